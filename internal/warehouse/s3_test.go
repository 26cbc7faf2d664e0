package warehouse

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/test/s3test"
)

// bucket is an area that has prefix "lake" of a real bucket, behind a proxy.
type bucket struct {
	*s3test.Bucket
	proxy *s3test.Proxy
	area  *Area
	t     *testing.T
}

func newBucket(t *testing.T) *bucket {
	b := &bucket{Bucket: s3test.NewBucket(t), t: t}
	b.Setenv(t)
	b.proxy = b.NewProxy()
	t.Cleanup(b.proxy.Close)
	return b.with(S3Settings{Endpoint: b.proxy.URL})
}

func (b bucket) with(settings S3Settings) *bucket {
	s, err := NewS3(b.t.Context(), settings)
	must(b.t, err)
	b.area, err = NewArea(s, []string{b.URL("lake")})
	must(b.t, err)
	return &b
}

func (b *bucket) at(name string) Path {
	b.t.Helper()
	p, err := b.area.Resolve(b.URL("lake/" + name))
	must(b.t, err)
	return p
}

func (b *bucket) wantRequests(want string) {
	b.t.Helper()
	if got := strings.Join(b.proxy.Requests(), " "); got != want {
		b.t.Fatalf("the requests were %q, want %q", got, want)
	}
}

func (b *bucket) wantKeys(want ...string) {
	b.t.Helper()
	if got := b.List(""); !slices.Equal(got, want) {
		b.t.Fatalf("the bucket holds %.300q, want %q", got, want)
	}
}

func wantErr(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("error = %v, want %v", err, want)
	}
}

var someJSON = []byte(`{"format-version":2,"location":"somewhere"}`)

func TestAnObjectIsWrittenOnceInOneRequest(t *testing.T) {
	b, ctx := newBucket(t), t.Context()
	b.proxy.Inject(func(w http.ResponseWriter, r *http.Request) bool { // As a store that knows only MD5.
		for name := range r.Header {
			if strings.Contains(name, "Checksum") || name == "X-Amz-Trailer" {
				return s3test.Refuse(w, http.StatusBadRequest, "InvalidArgument")
			}
		}
		return r.ContentLength != 0 && r.Header.Get("Content-Md5") == "" && s3test.Refuse(w, http.StatusBadRequest, "MissingContentMD5")
	})
	var files []Path
	for _, name := range []string{"v.metadata.json", "v.gz.metadata.json", `*/${x} '"&<é+%2F%/v.metadata.json`} {
		p := b.at(name)
		wantErr(t, p.Exists(ctx), fs.ErrNotExist)
		sum, err := p.WriteMetadata(ctx, someJSON)
		must(t, errors.Join(err, p.Glance(), p.Sync(), p.MakeParent(), p.MakeDir()))
		p.RemoveIfEmpty()
		b.wantRequests("GET PUT")
		if zipped := !bytes.Equal(b.Get("lake/"+name), someJSON); zipped != strings.HasSuffix(name, GzipSuffix) {
			t.Errorf("%s is compressed: %v", name, zipped)
		}
		_, err = p.WriteMetadata(ctx, []byte("{}"))
		wantErr(t, err, fs.ErrExist)
		if got, _, err := p.ReadMetadata(ctx, sum); err != nil || !bytes.Equal(got, someJSON) {
			t.Errorf("%s reads as %q, %v", name, got, err)
		}
		b.Put("lake/"+name, nil)
		must(t, p.Exists(ctx))
		_, _, err = p.ReadMetadata(ctx, sum)
		wantErr(t, err, ErrChanged)
		files = append(files, p)
		b.proxy.Requests()
	}
	must(t, RemoveAll(ctx, append(files, b.at("never there"))))
	b.wantRequests("POST")
	b.wantKeys()
}

func TestADirectoryIsNotTheObjectOfItsName(t *testing.T) {
	b, ctx := newBucket(t), t.Context()
	b.Put("lake/t", someJSON)
	_, _, err := b.at("t/").ReadMetadata(ctx, "")
	wantErr(t, err, ErrRefused)
	wantErr(t, b.at("t/").Exists(ctx), fs.ErrNotExist)
	must(t, errors.Join(b.at("").Exists(ctx), b.at("t/").Remove(ctx), b.at("t").RemoveTree(ctx, func() error { return nil })))
	b.wantKeys("lake/t")
}

func TestANameThatTheStoreRefusesIsTheCallersFault(t *testing.T) {
	b := newBucket(t)
	long := b.at(strings.Repeat("x", 300) + "/v.metadata.json")
	wantErr(t, long.Create(t.Context(), someJSON), ErrRefused)
	b.Put("lake/a", nil)
	must(t, RemoveAll(t.Context(), []Path{long, b.at("a")}))
	b.wantKeys()
}

func TestListingOnS3(t *testing.T) {
	b := newBucket(t)
	for _, key := range []string{"d/a b+c%20", "d/sub/deep/x", "d/sub-1", "d/empty/", "d/z\x01", "da/x"} {
		b.Put("lake/"+key, []byte("123")[:min(3, 3*len(key[strings.LastIndex(key, "/")+1:]))])
	}
	for name, want := range map[string]string{
		"d": "a b+c%20 false 3;empty true 0;sub true 0;sub-1 false 3;z\x01 false 3;", "d/sub/": "deep true 0;", "d/sub-1": "sub-1 false 3;", "d/empty": "",
	} {
		files, err := b.at(name).List(t.Context(), 5)
		got := ""
		for _, f := range files {
			if got += fmt.Sprintf("%s %v %d;", f.Name, f.IsDir, f.Size); f.IsDir != (f.Modified.Unix() == 0) {
				t.Errorf("%s was modified at %v", f.Name, f.Modified)
			}
		}
		if err != nil || got != want {
			t.Errorf("%s lists as %q, %v; want %q", name, got, err, want)
		}
	}
	_, err := b.at("d/su").List(t.Context(), 5)
	wantErr(t, err, fs.ErrNotExist)
	_, err = b.at("d").List(t.Context(), 4)
	wantErr(t, err, ErrRefused)
	must(t, b.at("d").RemoveTree(t.Context(), func() error { return nil }))
	b.wantKeys("lake/da/x")
}

func TestATreeOfSeveralPagesIsRemovedInBatches(t *testing.T) {
	b, ctx := newBucket(t), t.Context()
	var writers errgroup.Group
	writers.SetLimit(8)
	for i := range RemovalBatch + 2 {
		p := b.at(fmt.Sprint("*/", i))
		writers.Go(func() error { return p.Create(ctx, nil) })
	}
	must(t, writers.Wait())
	b.Put("lake/*x", nil)
	b.Put("lake/a/x", nil)
	top, yes, no := b.at("*"), func() error { return nil }, errors.New("no")

	wantErr(t, b.at("").RemoveTree(ctx, yes), ErrRefused)
	wantErr(t, top.RemoveTree(ctx, func() error { return no }), no)
	b.Put("lake/*/z/"+MarkerPrefix+"1", nil) // On the last page.
	wantErr(t, top.RemoveTree(ctx, yes), ErrRefused)
	b.Delete("lake/*/z/" + MarkerPrefix + "1")
	if files, err := top.List(ctx, 2*RemovalBatch); err != nil || len(files) != RemovalBatch+2 {
		t.Fatalf("after three refusals, %d files are left, %v", len(files), err)
	}

	b.proxy.Requests()
	must(t, top.RemoveTree(ctx, yes))
	b.wantRequests("GET GET GET POST GET POST")
	b.wantKeys("lake/*x", "lake/a/x")
}
