package delegate

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tarncatalog/tarn/internal/warehouse"
	"github.com/tarncatalog/tarn/test/s3test"
)

func TestAClientReachesItsScopeAndNoMore(t *testing.T) {
	l := newLake(t)
	other := s3test.NewBucket(t)
	other.Put("a/file", nil)
	for way, client := range map[string]func(Scope) *s3.Client{"vended": l.vended, "signed": l.signed} {
		for rights, want := range []string{Read: "read list", Write: "read list put copy parts", Delete: "read list put copy parts delete bulk"} {
			c := client(l.scope(Rights(rights), "a/", "data/a/"))
			for dir, want := range map[string]string{"a/": want, "data/a/deep/": want, "ab/": "", "a": "", "data/": "", "": ""} {
				if got := l.can(c, dir); got != want {
					t.Errorf("%s, with rights %d, in %q can %q; want %q", way, rights, dir, got, want)
				}
			}
			if errorOf(c.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: &other.Name, Key: new("a/file")})) == nil {
				t.Errorf("%s reads the same key in another bucket", way)
			}
		}
	}
}

func TestOddNamesWidenNothing(t *testing.T) {
	l := newLake(t)
	for dir, c := range map[string]struct {
		lookalike string
		vends     bool
	}{
		"x*/":              {"xy/", false},
		"x?/":              {"xy/", false},
		"x${*}/":           {"x${y}/", false},
		"${aws:username}/": {l.Keys.AccessKeyID + "/", false},
		"x$/":              {"x/", true},
		"$aws:username}/":  {l.Keys.AccessKeyID + "/", true},
		`x","y/`:           {"y/", true},
		"x'é😀<&>/":         {"x'e😀<&>/", true},
		"x y+%41/":         {"x y A/", true},
	} {
		scope := l.scope(Delete, dir, "a/")
		clients := map[string]*s3.Client{"signed": l.signed(scope)}
		if c.vends {
			clients["vended"] = l.vended(scope)
		} else if _, err := l.Vend(t.Context(), scope); !errors.Is(err, ErrInvalid) {
			t.Errorf("vending for %q = %v, want a refusal", dir, err)
		}
		for way, client := range clients {
			if got := strings.Replace(l.can(client, dir), " copy", "", 1); got != "read list put parts delete bulk" {
				t.Errorf("%s for %q can only %q there", way, dir, got)
			}
			if got := l.can(client, c.lookalike); got != "" {
				t.Errorf("%s for %q can %q in %q", way, dir, got, c.lookalike)
			}
		}
	}
}

func TestPolicyForAWS(t *testing.T) {
	d := offline(t, warehouse.S3Settings{Region: "cn-north-1"})
	got, err := d.policy(Scope{Role: "arn:aws-cn:iam::1:role/r", Dirs: []string{`s3://one/a*?${x}"é/`, "s3://two/b/"}})
	must(t, err)
	const odd = `a${*}${?}${$}{x}\"\u00e9/*`
	want := `{"Version":"2012-10-17","Statement":[
		{"Effect":"Allow","Action":["s3:GetObject"],"Resource":["arn:aws-cn:s3:::one/` + odd + `","arn:aws-cn:s3:::two/b/*"]},
		{"Effect":"Allow","Action":["s3:GetBucketLocation"],"Resource":["arn:aws-cn:s3:::one","arn:aws-cn:s3:::two"]},
		{"Effect":"Allow","Action":["s3:ListBucket"],"Resource":["arn:aws-cn:s3:::one"],"Condition":{"StringLike":{"s3:prefix":["` + odd + `"]}}},
		{"Effect":"Allow","Action":["s3:ListBucket"],"Resource":["arn:aws-cn:s3:::two"],"Condition":{"StringLike":{"s3:prefix":["b/*"]}}},
		{"Effect":"Allow","Action":["kms:Decrypt"],"Resource":["*"],"Condition":{"StringLike":{"kms:ViaService":["s3.*"]}}}]}`
	if want = strings.Join(strings.Fields(want), ""); got != want {
		t.Errorf("policy:\n%s\nwant:\n%s", got, want)
	}
}

func TestTheLimitOnAPolicyIsMetBeforeTheStores(t *testing.T) {
	l := newLake(t)
	var dirs []string
	for {
		dirs = append(dirs, fmt.Sprintf("%085d/", len(dirs)))
		if _, err := l.Vend(t.Context(), l.scope(Delete, dirs...)); err != nil {
			if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "STS allows 2048") || len(dirs) < 8 {
				t.Fatalf("with %d directories: %v", len(dirs), err)
			}
			return
		}
	}
}

// MinIO acts on parts of a request that a signature does not cover. The role's session must stop them.
func TestARequestChangedAfterSigningStaysInScope(t *testing.T) {
	l := newLake(t)
	l.Put("ab/file", []byte("private"))
	scope, bucket := l.scope(Delete, "a/"), l.Endpoint+"/"+l.Name
	status := func(r Request, body string, header ...string) int {
		signed, err := l.Sign(t.Context(), scope, r)
		must(t, err)
		if header != nil {
			signed.Header.Set(header[0], header[1])
		}
		response, err := l.send(r.Method, signed, body)
		must(t, err)
		must(t, response.Body.Close())
		return response.StatusCode
	}
	put := Request{Method: "PUT", URI: bucket + "/a/file"}
	if got := status(put, ""); got != http.StatusOK {
		t.Fatalf("the request as it was signed = %d", got)
	}
	if status(put, "", copySource, l.Name+"/ab/file"); len(l.Get("a/file")) > 0 {
		t.Error("an added header copied another table's file")
	}
	changed := deleting("ab/file") + strings.Repeat(" ", 20_000)
	checked := deleting("a/file") + strings.Repeat(" ", 20_001)
	if status(Request{Method: "POST", URI: bucket + "?delete", Body: checked}, changed); len(l.List("ab/")) == 0 {
		t.Error("a changed body deleted another table's file")
	}
	if err := l.CheckWithoutRole(t.Context(), "etl"); !errors.Is(err, ErrInvalid) {
		t.Errorf("signing here without a role = %v, want a refusal", err)
	}
	l.sts.Inject(func(w http.ResponseWriter, _ *http.Request) bool { return s3test.Refuse(w, 503, "ServiceUnavailable") })
	if err := l.CheckWithoutRole(t.Context(), "etl"); !errors.Is(err, warehouse.ErrUnavailable) {
		t.Errorf("signing without a role while STS is down = %v, want a failure", err)
	}
	l.sts.Inject(func(w http.ResponseWriter, _ *http.Request) bool { // As it answers a service account.
		w.Header().Set("Server", "MinIO")
		return s3test.Refuse(w, 403, "AccessDenied")
	})
	if err := l.CheckWithoutRole(t.Context(), "etl"); !errors.Is(err, ErrInvalid) {
		t.Errorf("signing without a role where none can be assumed = %v, want a refusal", err)
	}
	l.sts.Inject(func(w http.ResponseWriter, _ *http.Request) bool { return s3test.Refuse(w, 501, "NotImplemented") })
	must(t, l.CheckWithoutRole(t.Context(), "etl"))
}

func deleting(keys ...string) string {
	return "<Delete><Object><Key>" + strings.Join(keys, "</Key></Object><Object><Key>") + "</Key></Object></Delete>"
}
