package server_test

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

const (
	adminSecret = servertest.AdminSecret
	signIn      = "grant_type=client_credentials"
	exchange    = "grant_type=urn:ietf:params:oauth:grant-type:token-exchange"
)

func secured(t *testing.T, s server.Settings) server.Settings {
	if servertest.WithAuth(t)(&s); s.Data == "" {
		s.Data = t.TempDir()
	}
	return s
}

func basic(text string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(text)) }

type tokenReply struct {
	Token   string `json:"access_token"`
	Kind    string `json:"issued_token_type"`
	Seconds int    `json:"expires_in"`
	Error   string `json:"error"`

	status int
	header http.Header
}

func (n *node) askToken(root, form string, header ...string) (reply tokenReply) {
	n.t.Helper()
	req, err := http.NewRequest("POST", n.URL+root+"/v1/oauth/tokens", strings.NewReader(form))
	must(n.t, err)
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	res, err := http.DefaultClient.Do(req)
	must(n.t, err)
	defer res.Body.Close()
	must(n.t, json.NewDecoder(res.Body).Decode(&reply))
	reply.status, reply.header = res.StatusCode, res.Header
	return reply
}

// token is "" for a secret that is refused.
func (n *node) token(secret string) string {
	return n.askToken("", signIn+"&client_secret="+url.QueryEscape(secret)).Token
}

// as calls a route of Tarn's own, and returns the reply's "secret" if it has one.
func (n *node) as(token string, status int, method, route, body string) string {
	n.t.Helper()
	text, _ := n.call(status, method, "/tarn/v1/"+route, body, "Authorization", "Bearer "+token)
	var reply struct{ Secret string }
	_ = json.Unmarshal([]byte(text), &reply)
	return reply.Secret
}

func (n *node) nameOf(token string) string {
	c, err := client.New(n.URL, client.WithToken(token))
	must(n.t, err)
	me, err := c.WhoAmI(n.t.Context())
	must(n.t, err)
	return me.Name
}

func TestTokenRoute(t *testing.T) {
	t.Parallel()
	n := start(t, secured(t, server.Settings{TokenLifetime: "15m"}))
	const odd = "é tl+1%41~?>"
	admin := n.token(adminSecret)
	secret := n.as(admin, 200, "POST", "create-principal", `{"name":"`+odd+`"}`)
	own := n.token(secret)
	if _, err := base64.RawStdEncoding.DecodeString(strings.Split(own, ".")[1]); err != nil {
		t.Errorf("Gravitino's client could not read the token: %v", err)
	}
	expired := strings.Split(own, ".")[0] + "." + base64.RawURLEncoding.EncodeToString([]byte(`{"iss":"tarn","sub":"admin","exp":1}`)) + ".AAAA"
	for _, c := range []struct{ root, form, authorization, want string }{
		{"", signIn + "&scope=PRINCIPAL_ROLE:ALL&client_id=admin&client_secret=" + adminSecret, "Bearer None", "admin"},
		{"/iceberg", signIn + "&client_secret=" + secret + "%0A", "", odd},
		{"/iceberg/main", signIn, basic(odd + ":" + secret), odd},
		{"/nessie/lake/iceberg/main", signIn, basic(url.QueryEscape(odd) + ":" + secret), odd},
		{"", signIn, basic(secret), odd},
		{"", signIn, basic(":" + adminSecret), "admin"},
		{"", exchange + "&subject_token=" + own, "bearer " + own, odd},
		{"", exchange + "&subject_token=" + own, basic(odd + ":" + secret), odd},
		{"", exchange + "&subject_token=" + expired, basic("admin:" + adminSecret), "admin"},
		{"", exchange + "&subject_token=" + admin, "Bearer " + own, "400 invalid_grant"},
		{"", exchange + "&subject_token=" + own, basic("admin:" + adminSecret), "400 invalid_grant"},
		{"", exchange + "&subject_token=" + own + "&actor_token=" + admin, "Bearer " + admin, "400 invalid_request"},
		{"", exchange + "&subject_token=" + own, "", "401 invalid_client"},
		{"", exchange + "&subject_token=" + own + "x", "Bearer " + own + "x", "401 invalid_client"},
		{"", exchange, "Bearer " + own, "400 invalid_request"},
		{"", signIn + "&client_id=admin&client_secret=" + secret, "", "401 invalid_client"},
		{"", signIn + "&client_id=%00" + strings.Repeat("x", 9000) + "&client_secret=" + adminSecret, "", "401 invalid_client"},
		{"", signIn + "&client_id=admin", "Bearer " + admin, "401 invalid_client"},
		{"", signIn + "&client_secret=a&client_secret=" + adminSecret, "", "400 invalid_request"},
		{"", "grant_type=password", "", "400 unsupported_grant_type"},
		{"", `{"grant_type":"client_credentials"}`, "", "400 invalid_request"},
		{"", signIn + "&scope=" + strings.Repeat("x", 64<<10), "", "400 invalid_request"},
	} {
		reply := n.askToken(c.root, c.form, "Authorization", c.authorization)
		got := fmt.Sprint(reply.status, " ", reply.Error)
		if reply.status == 200 && reply.Seconds == 900 && strings.HasSuffix(reply.Kind, ":access_token") {
			got = n.nameOf(reply.Token)
		}
		if got != c.want || reply.header.Get("Cache-Control") != "no-store" {
			t.Errorf("%.100s with %.20s: got %q and %v, want %q", c.form, c.authorization, got, reply.header, c.want)
		}
	}
	n.call(403, "GET", "/metrics", "", "Authorization", "Bearer "+own)
	if all, _ := n.call(200, "GET", "/metrics", "", "Authorization", "Bearer "+admin); !strings.Contains(all, `tarn_sign_in_failures_total{reason="bad_secret"} 4`) {
		t.Error("the failures were not counted")
	}
	_, id := n.call(200, "GET", "/v1/config", "", "Authorization", "Bearer "+admin)
	if line := lineOf(t, n.stop(), id); line["principal"] != "admin" {
		t.Errorf("logged %v", line)
	}
	for _, private := range []string{adminSecret, secret, own, admin, strings.Repeat("x", 100)} {
		if strings.Contains(n.log.String(), private) {
			t.Errorf("the log holds %.20s", private)
		}
	}
}

func TestAStrangerIsRefusedBeforeTheBody(t *testing.T) {
	t.Parallel()
	n := start(t, secured(t, server.Settings{}))
	for path, shape := range map[string]string{
		"/v1/namespaces": `"NotAuthorizedException"`, "/nowhere": `"code":401`, "/metrics": `"code":401`, "/tarn/v1/sign-in": `"code":401`,
		"/api/v2/trees": `"status":401`, "/api/metalakes": `"stack":[]`, "/v1/namespaces/oauth/tokens": `"code":401`, "/api/v1/oauth/tokens": `"status":401`,
	} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(n.URL, "http://"))
		must(t, err)
		defer conn.Close()
		must(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000\r\n\r\n", path)
		res, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must(t, err)
		if body := n.receive(res, 401, "POST", " "+path); !strings.Contains(body, shape) || res.Header.Get("WWW-Authenticate") != `Bearer realm="tarn"` {
			t.Errorf("%s: %s %v", path, body, res.Header)
		}
		must(t, res.Body.Close())
	}
	for _, open := range []string{"/healthz", "/readyz", "/tarn/v1/sign-in"} {
		n.call(200, "GET", open, "")
	}
}

func TestFailuresAreLimitedForEachSource(t *testing.T) {
	t.Parallel()
	for _, public := range []string{"https://tarn.example", ""} {
		n := start(t, secured(t, server.Settings{PublicURL: public}))
		secret := n.as(n.token(adminSecret), 200, "POST", "create-principal", `{"name":"etl"}`)
		try := func(from, credential string) tokenReply {
			return n.askToken("", signIn, "Authorization", basic(credential), "X-Forwarded-For", "192.0.2.99, "+from)
		}
		for _, name := range []string{"admin", "etl"} {
			tries := 1
			for try("192.0.2.1", name+":wrong").status == 401 && tries < 50 {
				tries++
			}
			if last := try("192.0.2.1", name+":wrong"); tries <= 10 || last.status != 429 || last.header.Get("Retry-After") == "" {
				t.Errorf("after %d tries as %s: %+v", tries, name, last)
			}
		}
		got := fmt.Sprint(try("192.0.2.1", "admin:"+adminSecret).status, try("192.0.2.1", "etl:"+secret).status, try("192.0.2.2", "admin:"+adminSecret).status)
		if want := map[bool]string{true: "429 200 200", false: "429 200 429"}[public != ""]; got != want {
			t.Errorf("with --public-url %q, a chosen secret, a generated one and another source got %s, want %s", public, got, want)
		}
	}
}

func TestSecretsEndOnEveryNode(t *testing.T) {
	t.Parallel()
	for _, reads := range []string{"strict", "bounded"} {
		s := secured(t, sharedSettings(t))
		a := start(t, s)
		if s.Reads = reads; reads == "bounded" {
			s.MaxStaleness = "400ms"
		}
		b := start(t, s)
		admin := b.token(adminSecret)
		check := func(status int, tokens ...string) {
			t.Helper()
			for _, token := range tokens {
				b.as(token, status, "GET", "whoami", "")
			}
		}
		check(200, admin)
		first := a.as(admin, 200, "POST", "create-principal", `{"name":"etl"}`)
		one := a.token(first)
		check(200, one)
		a.as(one, 403, "POST", "rotate-secret", `{"name":"admin"}`)
		two := a.token(a.as(one, 200, "POST", "rotate-secret", `{"name":"etl","grace-ms":600000}`))
		check(200, one, two)
		if reply := b.askToken("", signIn+"&client_secret="+first); reply.status != 200 || reply.Seconds > 600 {
			t.Errorf("in its grace period, the old secret got %+v", reply)
		}
		three := a.token(a.as(admin, 200, "POST", "rotate-secret", `{"name":"etl"}`))
		check(401, one, two)
		check(200, three)
		a.as(three, 200, "POST", "revoke-secret", `{"name":"etl","all":true}`)
		check(401, three)
		four := a.token(a.as(admin, 200, "POST", "rotate-secret", `{"name":"etl"}`))
		check(200, four)
		a.as(admin, 204, "POST", "drop-principal", `{"name":"etl"}`)
		check(401, four)
		a.as(admin, 200, "POST", "create-principal", `{"name":"etl"}`)
		if check(401, four); b.token(first) != "" {
			t.Error("a secret outlived its principal")
		}
		a.as(admin, 400, "POST", "revoke-secret", `{"name":"admin","all":true}`)
		a.as(admin, 200, "POST", "create-principal", `{"name":"oidc:ana"}`)
		a.as(admin, 400, "POST", "rotate-secret", `{"name":"oidc:ana"}`)
	}
}

func TestSignInCostsNoQueryAndAnOutageIsNo401(t *testing.T) {
	t.Parallel()
	s, proxy := proxiedSettings(t)
	n := start(t, secured(t, s))
	seen, unseen := "Bearer "+n.token(adminSecret), "Bearer "+n.token(adminSecret)
	n.call(200, "POST", "/v1/namespaces", `{"namespace":["db"]}`, "Authorization", seen)
	await(t, "a read of one query", func() bool {
		before := proxy.Count("")
		n.call(200, "GET", "/v1/namespaces/db", "", "Authorization", seen)
		return proxy.Count("")-before == 1
	})
	proxy.Refuse(true)
	proxy.CutAll()
	n.call(503, "GET", "/v1/config", "", "Authorization", seen)
	n.call(503, "GET", "/v1/config", "", "Authorization", unseen)
	if reply := n.askToken("", signIn+"&client_secret="+adminSecret); reply.status != 503 {
		t.Errorf("the token route answered %+v", reply)
	}
	proxy.Refuse(false)
}

func TestAResentWriteThatLandedGetsNo401Or403(t *testing.T) {
	t.Parallel()
	const used, unused = "0190a1b2-0000-7000-8000-000000000001", "0190a1b2-0000-7000-8000-000000000002"
	n := start(t, secured(t, server.Settings{}))
	admin := n.token(adminSecret)
	etl := "Bearer " + n.token(n.as(admin, 200, "POST", "create-principal", `{"name":"etl","roles":["admin"]}`))
	send := func(status int, authorization, key string) {
		t.Helper()
		n.call(status, "POST", "/v1/namespaces", `{"namespace":["db"]}`, "Authorization", authorization, "Idempotency-Key", key)
	}
	send(200, etl, used)
	n.as(admin, 200, "POST", "unassign-roles", `{"name":"etl","roles":["admin"]}`)
	send(500, etl, used)
	send(403, etl, unused)
	n.as(admin, 200, "POST", "rotate-secret", `{"name":"etl"}`)
	send(500, etl, used)
	send(401, etl, unused)
	send(401, "", used)
	n.as(admin, 204, "POST", "drop-principal", `{"name":"etl"}`)
	send(500, etl, used)
}

func TestAnEndedSecretCannotLetItselfBackIn(t *testing.T) {
	t.Parallel()
	n := start(t, secured(t, server.Settings{}))
	admin := n.token(adminSecret)
	leaked := n.token(n.as(admin, 200, "POST", "create-principal", `{"name":"etl","roles":["admin"]}`))
	held := []func(){
		n.startPost("/tarn/v1/rotate-secret", leaked, `{"name":"etl"}`, 403),
		n.startPost("/tarn/v1/create-principal", leaked, `{"name":"back","roles":["admin"]}`, 403),
	}
	replaced := n.token(n.as(admin, 200, "POST", "rotate-secret", `{"name":"etl"}`))
	for _, finish := range held {
		finish()
	}
	newest := n.token(n.as(admin, 200, "POST", "rotate-secret", `{"name":"etl","grace-ms":3600000}`))
	n.as(replaced, 403, "POST", "rotate-secret", `{"name":"etl"}`)
	n.as(newest, 200, "POST", "rotate-secret", `{"name":"etl"}`)
}

func TestAStartThatTurnsSignInOffSaysSo(t *testing.T) {
	t.Parallel()
	settings := secured(t, server.Settings{})
	start(t, settings).stop()
	if lines := fmt.Sprint(start(t, server.Settings{Data: settings.Data}).stop()); !strings.Contains(lines, "has been used with sign-in") {
		t.Errorf("the log has %s", lines)
	}
}

func TestWithAuthOffCredentialsAreIgnored(t *testing.T) {
	t.Parallel()
	n := start(t, server.Settings{Data: t.TempDir()})
	for _, as := range []client.Option{client.WithToken("None"), client.WithSecret("a", "b")} {
		c, err := client.New(n.URL, as)
		must(t, err)
		if me, err := c.WhoAmI(t.Context()); err != nil || me.SignedIn {
			t.Errorf("whoami: %+v, %v", me, err)
		}
	}
}
