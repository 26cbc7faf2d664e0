package webhook

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestOnlyListedHostsAreAllowed(t *testing.T) {
	hosts, err := ParseHosts([]string{" Hooks.Example.com ", "*.svc.test:8080", "127.0.0.1:9000", "[::1]"})
	if err != nil {
		t.Fatal(err)
	}
	for url, allowed := range map[string]bool{
		"https://hooks.example.com/secret": true, "HTTP://HOOKS.example.com:80": true, "http://a.b.svc.test:8080/": true,
		"http://127.0.0.1:9000?secret": true, "https://[::1]/": true,

		"https://hooks.example.com:8443/secret": false, "http://hooks.example.com:443": false, "https://hooks.example.com.other.test/": false,
		"https://xhooks.example.com/": false, "http://svc.test:8080/": false, "http://xsvc.test:8080/": false, "http://a.svc.test/": false,
		"http://127.0.0.1/": false, "https://hooks.example.com@other.test/": false, "https://user:secret@hooks.example.com/": false,
		"ftp://hooks.example.com/secret": false, "hooks.example.com/secret": false, "http://%zz/secret": false, "": false,
		"http://a.\u0130.svc.test:8080/": false, "https://hoo\u212As.example.com/": false,
		"https://hooks.example.com/" + strings.Repeat("x", MaxURLBytes): false,
	} {
		if err := hosts.Check(url); (err == nil) != allowed || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("Check(%.60q) = %v, want allowed = %v, and no secret", url, err, allowed)
		}
	}
	if (Hosts{}).Check("https://hooks.example.com") == nil {
		t.Error("a host is allowed by default")
	}
	for _, bad := range []string{"", "*", "*.", "https://hooks.example.com", "example.com/path", "example.com:0", "example.com:http", "a b"} {
		if _, err := ParseHosts([]string{bad}); err == nil {
			t.Errorf("ParseHosts took %q", bad)
		}
	}
}

func TestPostFollowsNoRedirectAndChecksTheHostAgain(t *testing.T) {
	var calls atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	hosts, _ := ParseHosts([]string{receiver.Listener.Addr().String()})
	post := func(hosts Hosts, want string) {
		t.Helper()
		err := New(hosts).Post(t.Context(), receiver.URL+"/secret", nil, "id", nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") || calls.Load() != 1 {
			t.Errorf("after %d calls, Post = %v, want %q", calls.Load(), err, want)
		}
	}
	post(hosts, "redirects are not followed")
	post(nil, "--allow-webhook-host")
	receiver.Close()
	post(hosts, "could not reach")
}

func TestAnErrorQuotesNothingOfABrokenReply(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", "http://%zz"+r.URL.Path)
		w.WriteHeader(http.StatusFound)
	}))
	defer receiver.Close()
	hosts, _ := ParseHosts([]string{receiver.Listener.Addr().String()})
	err := New(hosts).Post(t.Context(), receiver.URL+"/secret", nil, "id", nil)
	if err == nil || !strings.Contains(err.Error(), "no valid HTTP reply") || strings.Contains(err.Error(), "secret") {
		t.Errorf("Post = %v", err)
	}
}
