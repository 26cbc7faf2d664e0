package delegate

import (
	"errors"
	"io"
	"net/http"

	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"github.com/tarncatalog/tarn/internal/warehouse"
	"github.com/tarncatalog/tarn/test/s3test"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDelegate(t *testing.T, settings warehouse.S3Settings) *Delegate {
	store, err := warehouse.NewS3(t.Context(), settings)
	must(t, err)
	return New(store)
}

// offline returns a delegate for checks that contact nothing. Its own keys are temporary ones.
func offline(t *testing.T, settings warehouse.S3Settings) *Delegate {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "own-secret", "AWS_SESSION_TOKEN": "own-token", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ENDPOINT_URL": "", "AWS_ENDPOINT_URL_S3": "",
	} {
		t.Setenv(name, value)
	}
	settings.STSEndpoint = "http://127.0.0.1:1"
	return newDelegate(t, settings)
}

// lake is a real bucket, and a delegate that reaches STS through a proxy.
type lake struct {
	*s3test.Bucket
	*Delegate
	t   *testing.T
	sts *s3test.Proxy
}

func newLake(t *testing.T) *lake {
	l := &lake{Bucket: s3test.NewBucket(t), t: t}
	l.Setenv(t)
	l.sts = l.NewProxy()
	t.Cleanup(l.sts.Close)
	l.Delegate = newDelegate(t, warehouse.S3Settings{Endpoint: l.Endpoint, STSEndpoint: l.sts.URL})
	return l
}

func (l *lake) scope(rights Rights, dirs ...string) Scope {
	scope := Scope{Principal: "etl", Role: s3test.Role, Rights: rights}
	for _, dir := range dirs {
		scope.Dirs = append(scope.Dirs, l.URL(dir))
	}
	return scope
}

// vended returns a client that holds the scope's keys.
func (l *lake) vended(scope Scope) *s3.Client {
	keys, err := l.Vend(l.t.Context(), scope)
	must(l.t, err)
	return l.Client(keys)
}

// signed returns a client that has Tarn sign each request, with the server's own keys: only Tarn's checks hold it back.
func (l *lake) signed(scope Scope) *s3.Client {
	scope.Role = ""
	return s3.New(s3.Options{
		Region: s3test.Region, BaseEndpoint: &l.Endpoint, UsePathStyle: true, Credentials: aws.AnonymousCredentials{}, RetryMaxAttempts: 1,
		HTTPClient: doer(func(r *http.Request) (*http.Response, error) {
			body := new(strings.Builder)
			if r.Body != nil {
				_, err := io.Copy(body, r.Body)
				must(l.t, err)
			}
			signed, err := l.Sign(r.Context(), scope, Request{r.Method, r.URL.String(), r.Header, body.String()})
			if err != nil {
				return nil, err
			}
			return l.send(r.Method, signed, body.String())
		}),
	})
}

type doer func(*http.Request) (*http.Response, error)

func (d doer) Do(r *http.Request) (*http.Response, error) { return d(r) }

func (l *lake) send(method string, signed Signed, body string) (*http.Response, error) {
	r, err := http.NewRequestWithContext(l.t.Context(), method, signed.URI, strings.NewReader(body))
	must(l.t, err)
	r.Header = signed.Header
	return http.DefaultClient.Do(r)
}

// can tries each thing that a client might do to dir + "file", and names those that work.
func (l *lake) can(c *s3.Client, dir string) string {
	l.t.Helper()
	ctx, key := l.t.Context(), dir+"file"
	var worked []string
	try := func(name string, attempt func() error) {
		l.t.Helper()
		l.Put(key, []byte("data"))
		err := attempt()
		refusal, _ := errors.AsType[smithy.APIError](err)
		if err == nil {
			worked = append(worked, name)
		} else if !errors.Is(err, ErrDenied) && (refusal == nil || refusal.ErrorCode() != "AccessDenied" && refusal.ErrorCode() != "Forbidden") {
			l.t.Fatalf("%s in %q neither worked nor was denied: %v", name, dir, err)
		}
	}
	try("read", func() error { return errorOf(c.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &l.Name, Key: &key})) })
	try("list", func() error {
		return errorOf(c.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &l.Name, Prefix: &dir}))
	})
	try("put", func() error {
		return errorOf(c.PutObject(ctx, &s3.PutObjectInput{Bucket: &l.Name, Key: &key, Body: strings.NewReader("new")}))
	})
	try("copy", func() error {
		source := httpbinding.EscapePath(l.Name+"/"+key, false)
		return errorOf(c.CopyObject(ctx, &s3.CopyObjectInput{Bucket: &l.Name, Key: new("a/copy"), CopySource: &source}))
	})
	try("parts", func() error { return l.uploadInParts(c, key) })
	try("delete", func() error { return errorOf(c.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &l.Name, Key: &key})) })
	try("bulk", func() error {
		objects := []types.ObjectIdentifier{{Key: new("a/other")}, {Key: &key}}
		_, err := c.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &l.Name, Delete: &types.Delete{Objects: objects}})
		if err == nil && len(l.List(key)) > 0 {
			return ErrDenied // The store refuses key by key, in a 200.
		}
		return err
	})
	return strings.Join(worked, " ")
}

// uploadInParts aborts one upload, and completes another.
func (l *lake) uploadInParts(c *s3.Client, key string) error {
	ctx := l.t.Context()
	for _, abort := range []bool{true, false} {
		upload, err := c.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &l.Name, Key: &key})
		if err != nil {
			return err
		}
		id, one := upload.UploadId, new(int32(1))
		part, err := c.UploadPart(ctx, &s3.UploadPartInput{Bucket: &l.Name, Key: &key, UploadId: id, PartNumber: one, Body: strings.NewReader("part")})
		must(l.t, err)
		must(l.t, errorOf(c.ListParts(ctx, &s3.ListPartsInput{Bucket: &l.Name, Key: &key, UploadId: id})))
		if abort {
			must(l.t, errorOf(c.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &l.Name, Key: &key, UploadId: id})))
			continue
		}
		must(l.t, errorOf(c.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{Bucket: &l.Name, Key: &key, UploadId: id,
			MultipartUpload: &types.CompletedMultipartUpload{Parts: []types.CompletedPart{{ETag: part.ETag, PartNumber: one}}}})))
	}
	return nil
}

func errorOf[T any](_ T, err error) error { return err }
