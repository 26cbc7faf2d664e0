package warehouse

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/test/s3test"
)

func (b *bucket) try() error { return b.area.Try(b.t.Context(), b.URL("lake"), ToWrite) }

func TestTryUsesEveryPermissionAndLeavesNothing(t *testing.T) {
	b := newBucket(t)
	must(t, b.area.Try(t.Context(), b.URL("lake"), ToList))
	b.wantRequests("GET")
	for _, denied := range []action{"", writing, reading, listing, deleting} {
		b.wantKeys()
		b.proxy.Inject(func(w http.ResponseWriter, r *http.Request) bool {
			asked := map[string]action{"PUT": writing, "GET": reading, "DELETE": deleting}[r.Method]
			if r.URL.Query().Has("list-type") {
				asked = listing
			}
			return asked == denied && s3test.Refuse(w, http.StatusForbidden, "AccessDenied")
		})
		if err := b.try(); denied == "" {
			must(t, err)
		} else {
			wantFailure(t, err, string(denied)+" on ")
			wantFailure(t, err, "denies")
		}
	}
}

func TestTryNamesTheCause(t *testing.T) {
	process := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(process, []byte("[default]\ncredential_process = echo hunter2\n"), 0o600))
	for name, c := range map[string]struct {
		env   []string
		cause string
	}{
		"no keys":          {[]string{"AWS_ACCESS_KEY_ID", "", "AWS_SECRET_ACCESS_KEY", ""}, "no credentials"},
		"a broken process": {[]string{"AWS_ACCESS_KEY_ID", "", "AWS_SECRET_ACCESS_KEY", "", "AWS_CONFIG_FILE", process}, "no credentials"},
		"unknown key":      {[]string{"AWS_ACCESS_KEY_ID", "nobody"}, "does not know Tarn's access key"},
		"wrong secret":     {[]string{"AWS_SECRET_ACCESS_KEY", "hunter2"}, "secret key is wrong"},
		"wrong token":      {[]string{"AWS_SESSION_TOKEN", "hunter2"}, "session token"},
		"wrong region":     {[]string{"AWS_REGION", "eu-west-1"}, "not in region eu-west-1; set --s3-region to " + s3test.Region},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBucket(t)
			for i := 0; i < len(c.env); i += 2 {
				t.Setenv(c.env[i], c.env[i+1])
			}
			err := b.with(S3Settings{Endpoint: b.Endpoint}).try()
			if wantFailure(t, err, c.cause); strings.Contains(err.Error(), "hunter2") {
				t.Errorf("the error shows a secret: %v", err)
			}
		})
	}
	b := newBucket(t)
	wantFailure(t, b.with(S3Settings{Endpoint: strings.Replace(b.proxy.URL, "http", "https", 1)}).try(), "speaks http")
	b.Name = "missing"
	wantFailure(t, b.with(S3Settings{Endpoint: b.Endpoint}).try(), "no such bucket")
	b.proxy.Close()
	wantFailure(t, b.with(S3Settings{Endpoint: b.proxy.URL}).try(), "cannot be reached")
}

func TestTryFindsThatPathStyleIsNeeded(t *testing.T) {
	b := newBucket(t)
	// Every name that is known leads to the store, which takes buckets only as subdomains of localhost.
	named := func(host string, subdomains, pathStyle bool) *bucket {
		return b.with(S3Settings{Endpoint: "http://" + host, PathStyle: pathStyle, dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if !subdomains && address != host+":80" {
				return nil, &net.OpError{Op: "dial", Err: &net.DNSError{Name: address, IsNotFound: true}}
			}
			return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(b.Endpoint, "http://"))
		}})
	}
	must(t, named("localhost", true, false).try())
	must(t, named("store.test", false, true).try())
	wantFailure(t, named("store.test", false, false).try(), "add --s3-path-style")
	wantFailure(t, named("store.test", true, false).try(), "add --s3-path-style")
	b.Name = "missing"
	wantFailure(t, named("store.test", false, false).try(), "no such bucket")
}

func TestAPrivateCertificateAuthority(t *testing.T) {
	b := newBucket(t)
	front := httptest.NewUnstartedServer(b.proxy.Store)
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	defer front.Close()
	wantFailure(t, b.with(S3Settings{Endpoint: front.URL}).try(), "certificate is not trusted")

	bundle := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600))
	t.Setenv("AWS_CA_BUNDLE", bundle)
	must(t, b.with(S3Settings{Endpoint: front.URL}).try())
}

func TestFlagsBeatTheSDKsSettings(t *testing.T) {
	b := newBucket(t)
	t.Setenv("AWS_ENDPOINT_URL_S3", b.proxy.URL)
	if s := b.with(S3Settings{}).area.s3; s.Endpoint() != b.proxy.URL || s.STSEndpoint() != b.proxy.URL || !s.PathStyle() || s.Region() != s3test.Region {
		t.Errorf("from the environment: %+v", s.settings)
	}
	t.Setenv("AWS_REGION", "eu-west-1")
	must(t, b.with(S3Settings{Endpoint: b.Endpoint, Region: s3test.Region}).try())
	b.wantRequests("")
}
