// Package examples_test runs the scripts in this directory against a real server.
package examples_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

func commitRace(t *testing.T, server string) (string, error) {
	t.Helper()
	// Reading the script here makes go test's cache notice when it changes.
	if _, err := os.ReadFile("commit-race.sh"); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "./commit-race.sh")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TARN_SERVER=" + server}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestCommitRace(t *testing.T) {
	const file = `-[0-9a-f-]{36}\.metadata\.json`
	want := regexp.MustCompile(`^Created race_\w+\.orders in 00000` + file + `
Writer A reads schema 0
Writer B reads schema 0
Writer A adds email: 200, now in 00001` + file + `
Writer B adds phone: 409 Requirement failed: current schema changed: expected id 0 != 1
The table has email and no phone, still in 00001` + file + `
$`)
	server := servertest.Start(t)
	for _, address := range []string{server.URL, strings.TrimPrefix(server.URL, "http://") + "/"} {
		if out, err := commitRace(t, address); err != nil || !want.MatchString(out) {
			t.Fatalf("against %s: %v\n%s", address, err, out)
		}
	}

	c, err := client.New(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	for ns, err := range c.ListNamespaces(t.Context(), nil) {
		t.Errorf("the script left %v behind (error: %v)", ns, err)
	}
}

// With its requirements stripped on the way, the second commit does overwrite
// the first. The script must notice.
func TestCommitRaceFailsOnALostUpdate(t *testing.T) {
	target, err := url.Parse(servertest.Start(t).URL)
	if err != nil {
		t.Fatal(err)
	}
	requirements := regexp.MustCompile(`"requirements": \[.*\]`)
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			t.Error(err)
		}
		body = requirements.ReplaceAll(body, []byte(`"requirements": []`))
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()

	if out, err := commitRace(t, proxy.URL); err == nil || !strings.Contains(out, "expected HTTP 409, got 200") {
		t.Fatalf("the script ended with %v, want a failure at the second commit:\n%s", err, out)
	}
}
