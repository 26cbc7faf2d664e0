package server_test

import (
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/warehouse"
	"github.com/tarncatalog/tarn/test/s3test"
)

func onS3(t *testing.T) (server.Settings, *s3test.Bucket, *s3test.Proxy) {
	b := s3test.NewBucket(t)
	b.Setenv(t)
	proxy := b.NewProxy()
	t.Cleanup(proxy.Close)
	return server.Settings{Listen: "127.0.0.1:0", Data: t.TempDir(), Warehouse: b.URL("lake/"), S3: warehouse.S3Settings{Endpoint: proxy.URL + "/"}}, b, proxy
}

func TestS3IsCheckedAtTheStart(t *testing.T) {
	good, b, _ := onS3(t)
	for want, spoil := range map[string]func(*server.Settings){
		"--warehouse: s3:PutObject on s3://missing/": func(s *server.Settings) { s.Warehouse = "s3://missing" },
		"--allow-location: s3:ListBucket on s3://missing failed: there is no such bucket": func(s *server.Settings) {
			s.Warehouse, s.AllowLocation = "", []string{b.URL(""), "s3://missing"}
		},
		"set --s3-region to us-east-1": func(s *server.Settings) { s.S3.Region = "eu-west-1" },
		"--s3-region takes":            func(s *server.Settings) { s.S3.Region = "x/y" },
		"--s3-endpoint takes":          func(s *server.Settings) { s.S3.Endpoint = "localhost:9000" },
		"--sts-endpoint takes":         func(s *server.Settings) { s.S3.STSEndpoint = "http://key:hunter2@127.0.0.1" },
		"with no keys, host or port":   func(s *server.Settings) { s.Warehouse = "s3://key:hunter2@" + b.Name },
	} {
		s := good
		spoil(&s)
		if _, err := server.Open(t.Context(), s, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
	if n := start(t, good); n.Warehouse != b.URL("lake/lake") || len(b.List("")) != 0 {
		t.Errorf("the warehouse is %s, and holds %v", n.Warehouse, b.List(""))
	}
}

func TestALocalServerIgnoresAWS(t *testing.T) {
	s, _, proxy := onS3(t)
	broken := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(broken, []byte("no certificate"), 0o600))
	t.Setenv("AWS_CA_BUNDLE", broken)
	if _, err := server.Open(t.Context(), s, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), "SDK's settings") {
		t.Fatalf("a server on S3 started with %v", err)
	}
	s.Warehouse = ""
	n := start(t, s)
	n.call(200, "POST", "/v1/namespaces", `{"namespace":["a"]}`)
	n.call(200, "POST", "/v1/namespaces/a/tables", newTable)
	if got := proxy.Requests(); len(got) > 0 {
		t.Errorf("it made requests: %v", got)
	}
}

func TestS3FailureIsA503ThatChangesNothing(t *testing.T) {
	s, _, proxy := onS3(t)
	s.S3.Patience = 2 * time.Second
	n := start(t, s)
	const table, commit = "/v1/namespaces/a/tables/t", `{"updates":[{"action":"set-properties","updates":{"k":"v"}}]}`
	key := []string{"Idempotency-Key", "01890a5d-ac96-774b-bcce-b302099a8057"}
	n.call(200, "POST", "/v1/namespaces", `{"namespace":["a"]}`)
	n.call(200, "POST", "/v1/namespaces/a/tables", newTable)
	before, _ := n.call(200, "GET", table, "")
	for cause, fault := range map[string]s3test.Fault{
		"denies":         func(w http.ResponseWriter, _ *http.Request) bool { return s3test.Refuse(w, 403, "AccessDenied") },
		"no such bucket": func(w http.ResponseWriter, _ *http.Request) bool { return s3test.Refuse(w, 404, "NoSuchBucket") },
		"400 BadDigest":  func(w http.ResponseWriter, _ *http.Request) bool { return s3test.Refuse(w, 400, "BadDigest") },
		"in time":        func(_ http.ResponseWriter, r *http.Request) bool { return s3test.Hang(r) },
	} {
		proxy.Inject(fault)
		reply, _ := n.call(503, "POST", table, commit, key...)
		if !strings.Contains(reply, "Nothing was changed: s3:PutObject") || !strings.Contains(reply, cause) || strings.Contains(reply, "arn:") || strings.Contains(reply, "127.0.0.1") {
			t.Errorf("the reply is %s, want only %q", reply, cause)
		}
		if after, _ := n.call(200, "GET", table, ""); after != before {
			t.Errorf("after %q the table is %s", cause, after)
		}
	}
	proxy.Inject(nil)
	n.call(200, "POST", table, commit, key...)
	if n.stop(); !strings.Contains(n.log.String(), "arn:aws:iam") {
		t.Error("the log lacks the store's own words")
	}
}
