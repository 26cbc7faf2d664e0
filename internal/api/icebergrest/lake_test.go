package icebergrest_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
	"github.com/tarncatalog/tarn/test/s3test"
)

const (
	delegation = "X-Iceberg-Access-Delegation"
	configure  = "/tarn/v1/catalogs/lake/configure"
)

// lake is a server with sign-in, whose default catalog vends for a real bucket. Its requests are the admin's.
type lake struct {
	*api
	bucket *s3test.Bucket
	store  *s3test.Proxy // has the server's requests to S3 and STS
	token  string
}

type bearer struct{ token *string }

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Header.Get("Authorization") == "" {
		r.Header.Set("Authorization", "Bearer "+*b.token)
	}
	r.Close = true
	return http.DefaultTransport.RoundTrip(r)
}

func startLake(t *testing.T) *lake {
	l := &lake{bucket: s3test.NewBucket(t)}
	l.bucket.Setenv(t)
	l.store = l.bucket.NewProxy()
	t.Cleanup(l.store.Close)
	l.api = &api{t: t, data: t.TempDir(), base: "/v1/", client: &http.Client{Transport: bearer{&l.token}}}
	l.adjust = append(l.adjust, servertest.WithAuth(t), func(s *server.Settings) {
		s.Data, s.Warehouse, s.S3.Endpoint = l.data, l.bucket.URL("wh"), l.store.URL
	})
	l.open()
	l.token = l.Token(t, servertest.AdminSecret)
	l.post("namespaces", newNamespace("db")).want(200)
	l.post(configure, object(`"sts-role":`+quote(s3test.Role))).want(204)
	return l
}

// principal makes one with a privilege on a path, or on the catalog, and returns its request headers.
func (l *lake) principal(name, privilege string, path ...string) []string {
	secret := l.post("/tarn/v1/create-principal", object(`"name":`+quote(name))).at("secret")
	l.change("grant", "to", name, privilege, path...)
	return []string{"Authorization", "Bearer " + l.Token(l.t, secret), delegation, "vended-credentials"}
}

func (l *lake) change(verb, direction, name, privilege string, path ...string) {
	on := `"kind":"catalog"`
	if len(path) > 0 {
		on = `"path":` + quote(path)
	}
	l.post("/tarn/v1/"+verb, fmt.Sprintf(`{"on":{"catalog":"lake",%s},%q:{"name":%q},"privileges":[%q]}`, on, direction, name, privilege)).want(200)
}

func (r *reply) setting(key string) string {
	config, _ := r.value.(map[string]any)["config"].(map[string]any)
	value, _ := config[key].(string)
	return value
}

// keysCan names what the keys in a reply can do in a directory, on the real store.
func (l *lake) keysCan(r *reply, dir string) string {
	l.t.Helper()
	r.want(200)
	config := r.value.(map[string]any)["storage-credentials"].([]any)[0].(map[string]any)["config"].(map[string]any)
	return l.can(dir, aws.Credentials{
		AccessKeyID: config["s3.access-key-id"].(string), SecretAccessKey: config["s3.secret-access-key"].(string), SessionToken: config["s3.session-token"].(string),
	})
}

func (l *lake) can(dir string, keys aws.Credentials) (worked string) {
	c, ctx, bucket, key := l.bucket.Client(keys), l.t.Context(), &l.bucket.Name, l.keyIn(dir)
	if _, err := c.HeadObject(ctx, &s3.HeadObjectInput{Bucket: bucket, Key: &key}); err == nil {
		worked += "HEAD "
	}
	if _, err := c.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: &key}); err == nil {
		worked += "PUT "
	}
	if _, err := c.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: &key}); err == nil {
		worked += "DELETE "
	}
	return strings.TrimSpace(worked)
}

func (l *lake) keyIn(dir string) string {
	key := strings.TrimPrefix(dir, l.bucket.URL("")) + "/file"
	l.bucket.Put(key, nil)
	return key
}

// signs names what a route signs in a directory.
func (l *lake) signs(route, dir string, header ...string) string {
	l.t.Helper()
	var signed []string
	for _, method := range []string{"HEAD", "PUT", "DELETE"} {
		body := map[string]any{"region": s3test.Region, "method": method, "uri": l.store.URL + "/" + l.bucket.Name + "/" + l.keyIn(dir), "headers": struct{}{}}
		if r := l.post(route, quote(body), header...); r.status == 200 {
			signed = append(signed, method)
		} else {
			r.refused(403, "Forbidden", "Access denied")
		}
	}
	return strings.Join(signed, " ")
}
