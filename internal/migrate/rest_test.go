package migrate_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tarncatalog/tarn/client"
)

// behind returns the URL of a gateway to l, which passes on each request that gate has not answered.
func (l *lake) behind(gate func(http.ResponseWriter, *http.Request) (answered bool)) string {
	target, err := url.Parse(l.URL)
	must(l.t, err)
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header.Del("Authorization")
	}}
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gate(w, r) {
			return
		} else if r.Method != http.MethodGet {
			l.t.Errorf("the source got %s %s", r.Method, r.URL)
		}
		proxy.ServeHTTP(w, r)
	}))
	l.t.Cleanup(gateway.Close)
	return gateway.URL
}

func answer(w http.ResponseWriter, status int, body any) bool {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return json.NewEncoder(w).Encode(body) == nil
}

func refuse(w http.ResponseWriter, status int, message string) bool {
	return answer(w, status, map[string]any{"error": map[string]any{"message": message, "type": "RESTException", "code": status}})
}

func TestARESTCatalog(t *testing.T) {
	from, to := twoLakes(t)
	from.tarn("namespace", "create", "sales.eu")
	from.tarn("namespace", "create", "`a.b/ü %`")
	odd := client.Identifier{Namespace: client.Namespace{"a.b/ü %"}, Name: " c.d?"}
	from.table("sales.odd")
	must(t, from.RenameTable(t.Context(), id("sales.odd"), odd))
	locations := map[string]string{"sales.a": from.table("sales.a"), "sales.b": from.table("sales.b"), "sales.eu.c": from.table("sales.eu.c"), "sales.v": from.view("v")}
	var requests atomic.Int64
	busyAndPaged := from.behind(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("pageToken") {
			r.URL.RawQuery += "&pageSize=1"
		}
		w.Header().Set("Retry-After", "0")
		return requests.Add(1) == 3 && refuse(w, http.StatusTooManyRequests, "slow down")
	})
	to.refuses("--from-catalog", busyAndPaged, "--from-catalog", "pond")
	to.refuses("without /v1", busyAndPaged+"/v1")
	notes := to.migrate(outcomes{
		"namespace sales": "added", "namespace sales.eu": "added", "namespace `a.b/ü %`": "added", "table `a.b/ü %`.` c.d?`": "added",
		"table sales.a": "added", "table sales.b": "added", "table sales.eu.c": "added", "view sales.v": "added",
	}, busyAndPaged, "--from-catalog", "lake")
	equal(t, "notes", notes, []string{})
	for name, location := range locations {
		equal(t, name, to.location(name), location)
	}
	equal(t, "tables", to.tarn("table", "list"), from.tarn("table", "list"))
	equal(t, "properties", to.tarn("namespace", "show", "sales"), from.tarn("namespace", "show", "sales"))
}

func TestASourceThatFailsInPart(t *testing.T) {
	from, to := twoLakes(t)
	from.tarn("namespace", "create", "hr")
	from.tarn("namespace", "create", "ops")
	from.table("hr.pay")
	from.table("sales.good")
	from.table("sales.bad")
	to.migrate(outcomes{
		"namespace sales": "added", "table sales.good": "added", "table sales.bad": "failed: failed to load it: broken",
		"namespace hr": "failed: failed to list tables: not yours", "namespace ops": "failed: failed to list views: only here",
	}, from.behind(func(w http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/tables/bad") && refuse(w, http.StatusInternalServerError, "broken") ||
			strings.HasSuffix(r.URL.Path, "/hr/tables") && refuse(w, http.StatusForbidden, "not yours") ||
			strings.HasSuffix(r.URL.Path, "/ops/views") && refuse(w, http.StatusBadRequest, "only here")
	}))
}

func TestASourceWithoutViewsOrNesting(t *testing.T) {
	from, to := twoLakes(t)
	from.table("sales.t")
	notes := to.migrate(outcomes{"namespace sales": "added", "table sales.t": "added"}, from.behind(func(w http.ResponseWriter, r *http.Request) bool {
		return (strings.HasSuffix(r.URL.Path, "/views") || r.URL.Query().Has("parent")) && refuse(w, http.StatusNotImplemented, "no")
	}))
	equal(t, "notes", notes, []string{"The source cannot list namespaces at level 2, so none were brought.", "The source cannot list views, so none were brought."})

	to.migrate(outcomes{"namespace sales": "unchanged", "table sales.t": "unchanged"}, from.behind(func(_ http.ResponseWriter, r *http.Request) bool {
		r.URL.RawQuery = "" // It ignores the parent.
		return false
	}))
}

const (
	token  = "tok-hunter2"
	secret = `s/"hunter2:+`
)

// guarded asks for the token, and gives it for the secret. Its refusals echo whatever it was sent.
func guarded(w http.ResponseWriter, r *http.Request) bool {
	sent := r.Header.Get("Authorization")
	if r.URL.Path != "/v1/oauth/tokens" && r.URL.Path != "/sso" {
		return (sent != "Bearer "+token || strings.HasSuffix(r.URL.Path, "/tables/private")) && refuse(w, http.StatusUnauthorized, "bad "+sent+r.Header.Get("X-Key"))
	}
	if r.PostFormValue("grant_type") != "client_credentials" || r.PostFormValue("client_id") != "ana" || r.PostFormValue("client_secret") != secret ||
		r.PostFormValue("scope") != map[string]string{"/v1/oauth/tokens": "catalog", "/sso": "all"}[r.URL.Path] {
		return answer(w, http.StatusUnauthorized, map[string]string{"error": "invalid_client", "error_description": sent + r.PostFormValue("client_secret") + r.PostForm.Encode()})
	}
	return answer(w, http.StatusOK, map[string]any{"access_token": token, "token_type": "bearer", "expires_in": 3600})
}

func TestSigningInToASource(t *testing.T) {
	from := newLake(t)
	from.tarn("namespace", "create", "sales")
	from.table("sales.t")
	from.table("sales.private")
	source, sso := from.behind(guarded), from.behind(guarded)+"/sso"
	want := outcomes{"namespace sales": "added", "table sales.t": "added", "table sales.private": "failed: bad Bearer xxxxx"}
	for name, options := range map[string][]string{
		"token":           {"token=" + token},
		"token in a file": {"token=@" + writeFile(t, "\ufeff"+token+"\r\n")},
		"header":          {"header.Authorization=Bearer " + token},
		"credential":      {"credential=ana:" + secret},
		"another issuer":  {"credential=ana:" + secret, "oauth2-server-uri=" + sso, "scope=all"},
	} {
		t.Run(name, func(t *testing.T) {
			var flags []string
			for _, option := range options {
				flags = append(flags, "--from-option", option)
			}
			newLake(t, from.Warehouse).migrate(want, source, flags...)
		})
	}
	for variable, value := range map[string]string{"TARN_FROM_TOKEN": token, "TARN_FROM_CREDENTIAL": "ana:" + secret} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, value)
			newLake(t, from.Warehouse).migrate(want, source)
		})
	}
}

func TestSecretsAreNeverPrinted(t *testing.T) {
	from, to := twoLakes(t)
	source := from.behind(guarded)
	withPassword := strings.Replace(source, "://", "://ana:hunter2@", 1)
	for _, c := range []struct{ want, from, option string }{
		{"TARN_FROM_TOKEN", source, "scope=none"},
		{"bad Bearer xxxxx", source, "token=old-hunter2"},
		{"bad xxxxx", source, "header.X-Key=hunter2"},
		{"invalid_client", source, "credential=bo:" + secret},
		{"invalid_client", source, "credential=hunter2"},
		{"bad Basic xxxxx", withPassword, "scope=none"},
		{"must have the form", withPassword + ":port", "scope=none"},
		{"cannot have a query", source + "?token=hunter2", "scope=none"},
		{"unknown --from-option", source, "hunter2=="},
		{"cannot be read", source, "token=@hunter2"},
		{"is for a REST catalog", "tables.csv", "token=hunter2"},
	} {
		message := to.refuses(c.want, c.from, "--from-option", c.option)
		if strings.Contains(message, "hunter2") || strings.Contains(message, base64.RawStdEncoding.EncodeToString([]byte("ana:hunter2"))) {
			t.Errorf("a secret was printed: %s", message)
		}
	}
}

func TestATokenStaysWithItsHost(t *testing.T) {
	from, to := twoLakes(t)
	elsewhere := from.behind(func(_ http.ResponseWriter, r *http.Request) bool {
		if sent := fmt.Sprint(r.Header, r.PostFormValue("client_secret")); strings.Contains(sent, "hunter2") {
			t.Errorf("another server got %s", sent)
		}
		return false
	})
	source := from.behind(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, elsewhere+r.URL.RequestURI(), http.StatusTemporaryRedirect)
		return true
	})
	to.migrate(outcomes{"namespace sales": "added"}, source, "--from-option", "token="+token, "--from-option", "header.X-Key=hunter2")
	to.refuses("sign in", source, "--from-option", "credential=ana:"+secret)
}
