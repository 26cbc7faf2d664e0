package server_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log/slog"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/server"
)

func TestWhenAuthIsOn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		args     string
		loopback bool
		on       bool
		warning  string
	}{
		{"", true, false, ""},
		{"--auth on", true, true, ""},
		{"", false, true, "in the clear"},
		{"--auth False", false, false, "no sign-in"},
		{"--public-url https://tarn.example", true, true, ""},
		{"--public-url http://tarn.example", true, true, "in the clear"},
		{"--public-url https://tarn.example --auth off", true, false, "no sign-in"},
		{"--admin-secret-file f", true, true, ""},
	} {
		var log strings.Builder
		s := parse(t, c.args)
		on, err := s.SettleAuth(c.loopback, slog.New(slog.NewTextHandler(&log, nil)))
		if err != nil || on != c.on || !strings.Contains(log.String(), c.warning) || c.warning == "" && log.Len() > 0 {
			t.Errorf("%+v: auth is %v, with %v and the log %q", c, on, err, &log)
		}
	}
}

func TestBadAccessSettings(t *testing.T) {
	t.Parallel()
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "file")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	issuers := func(settings ...string) server.Settings { return server.Settings{OIDCIssuers: settings} }
	for want, s := range map[string]server.Settings{
		"--auth must be on or off": {Auth: "maybe"},
		"between 1s and 24h":       {TokenLifetime: "25h"},
		"--public-url must":        {PublicURL: "https://a:hunter2@tarn.example"},
		"go together":              {TLSCert: file("")},
		"--tls-key: no such file":  {TLSCert: file(""), TLSKey: "hunter2"},
		"find any PEM data":        {TLSCert: file("x"), TLSKey: file("hunter2")},
		"32 to 1024 characters":    {AdminSecretFile: file("hunter2\n")},
		"too easy":                 {AdminSecretFile: file(strings.Repeat("ab", 20))},
		"without spaces or colons": {AdminSecretFile: file("hunter2:" + adminSecret)},
		"more than one line":       {AdminSecretFile: file(adminSecret + "\nhunter2")},
		"cannot read the file":     {AdminSecretFile: "hunter2"},
		"needs audience":           issuers("http://127.0.0.1:1"),
		"https unless":             issuers("http://id.invalid"),
		`unknown key "aud"`:        issuers("http://127.0.0.1:1 aud=a"),
		"an alias is":              issuers("http://127.0.0.1:1 audience=a alias=a:b"),
		"alias=oidc comes twice":   issuers("http://127.0.0.1:1 audience=a", "http://127.0.0.1:2 audience=a"),
		"no use with --auth off":   {Auth: "off", OIDCIssuers: []string{"http://127.0.0.1:1 audience=a"}},
	} {
		s.Listen, s.Data = "127.0.0.1:0", t.TempDir()
		if _, err := server.Open(t.Context(), s, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	utf16 := "\xff\xfe" + strings.Join(strings.Split(adminSecret+"\r\n", ""), "\x00") + "\x00"
	for _, saved := range []string{"\ufeff" + adminSecret + "\r\n", utf16} {
		if start(t, server.Settings{Data: t.TempDir(), AdminSecretFile: file(saved)}).token(adminSecret) == "" {
			t.Errorf("a secret saved as %q does not work", saved)
		}
	}
}

func TestPublicURL(t *testing.T) {
	t.Parallel()
	n := start(t, server.Settings{Data: t.TempDir(), Auth: "off", PublicURL: "https://tarn.example/lake/"})
	config, _ := n.call(200, "GET", "/v1/config", "", "Origin", "https://tarn.example")
	if !strings.Contains(config, `"https://tarn.example/lake/api/"`) || strings.Contains(config, "127.0.0.1") {
		t.Errorf("the config is %s", config)
	}
	n.call(403, "GET", "/v1/config", "", "Origin", "http://tarn.example")
	for host, status := range map[string]int{"TARN.example": 200, "other.example": 403} {
		req, err := http.NewRequest("GET", n.URL+"/v1/config", nil)
		must(t, err)
		req.Host = host
		res, err := http.DefaultClient.Do(req)
		must(t, err)
		n.receive(res, status, "GET", "/v1/config")
		must(t, res.Body.Close())
	}
}

// certify writes a new self-signed pair, and returns a configuration that trusts it alone.
func certify(t *testing.T, s server.Settings) *tls.Config {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	chain := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	must(t, os.WriteFile(s.TLSCert, chain, 0o600))
	must(t, os.WriteFile(s.TLSKey, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(chain)
	return config
}

func TestTLS(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := server.Settings{Data: dir, TLSCert: filepath.Join(dir, "cert"), TLSKey: filepath.Join(dir, "key")}
	first := certify(t, s)
	n := start(t, s)
	address := strings.TrimPrefix(n.URL, "https://")
	get := func(trust *tls.Config, path string) string {
		conn, err := net.Dial("tcp", address)
		must(t, err)
		defer conn.Close()
		if trust != nil {
			trust.ServerName = "127.0.0.1"
			conn = tls.Client(conn, trust)
		}
		_, _ = io.WriteString(conn, "GET "+path+" HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
		reply, _ := io.ReadAll(conn)
		return string(reply)
	}
	for got, want := range map[string]string{
		get(first, "/v1/config"): `"https://localhost/api/"`,
		get(first, "/v1/%"):      `"type":"BadRequestException"`,
		get(nil, "/v1/config"):   "This port takes https://",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	second := certify(t, s)
	await(t, "the renewed certificate", func() bool { return strings.Contains(get(second, "/healthz"), "200 OK") })
	must(t, os.WriteFile(s.TLSKey, []byte("half written"), 0o600))
	n.RecheckCertificate()
	if got := get(second, "/healthz"); !strings.Contains(got, "200 OK") {
		t.Errorf("with a broken key file: %q", got)
	}
	if n.stop(); !strings.Contains(n.log.String(), "kept the old TLS certificate") {
		t.Error("the broken file was not logged")
	}
}
