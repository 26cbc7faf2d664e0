package warehouse

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/test/s3test"
)

func once(fault s3test.Fault) s3test.Fault {
	var spent atomic.Bool
	return func(w http.ResponseWriter, r *http.Request) bool { return !spent.Swap(true) && fault(w, r) }
}

func refusing(status int, code string) s3test.Fault {
	return func(w http.ResponseWriter, _ *http.Request) bool { return s3test.Refuse(w, status, code) }
}

func wantFailure(t *testing.T, err error, cause string) {
	t.Helper()
	failure, ok := errors.AsType[*StoreError](err)
	if !ok || errors.Is(err, fs.ErrNotExist) || !strings.Contains(failure.Public(), cause) || strings.Contains(failure.Public(), "private") {
		t.Fatalf("error = %v, want the store's failure, with %q", err, cause)
	}
}

func TestAWriteWhoseAnswerIsLostSucceeds(t *testing.T) {
	b := newBucket(t)
	b.proxy.Inject(once(func(w http.ResponseWriter, r *http.Request) bool { return b.proxy.Cut(w, r, -1) }))
	must(t, b.at("v").Create(t.Context(), someJSON))
	b.wantRequests("PUT PUT GET")
}

func TestAPassingFaultIsRetried(t *testing.T) {
	b := newBucket(t)
	for code, status := range map[string]int{"SlowDown": 503, "ConditionalRequestConflict": 409, "Busy": 429} {
		b.proxy.Inject(once(refusing(status, code)))
		must(t, b.at(code).Create(t.Context(), someJSON))
		b.wantRequests("PUT PUT")
	}
}

func TestAStoreThatLacksConditionsAndBatches(t *testing.T) {
	b := newBucket(t)
	b.proxy.Inject(func(w http.ResponseWriter, r *http.Request) bool {
		return (r.Header.Get("If-None-Match") != "" || r.Method == "POST") && s3test.Refuse(w, 501, "NotImplemented")
	})
	must(t, errors.Join(b.at("a").Create(t.Context(), nil), b.at("b").Create(t.Context(), nil)))
	b.wantRequests("PUT PUT PUT")
	must(t, RemoveAll(t.Context(), []Path{b.at("a"), b.at("b")}))
	b.wantKeys()
}

func TestAStoresFailureIsNeverAMissingOrDamagedFile(t *testing.T) {
	b, ctx := newBucket(t), t.Context()
	b.Put("lake/v", someJSON)
	t.Setenv("AWS_MAX_ATTEMPTS", "10")
	hasty := b.with(S3Settings{Endpoint: b.proxy.URL, Patience: 50 * time.Millisecond})
	for _, c := range []struct {
		*bucket
		cause string
		fault s3test.Fault
	}{
		{b, "answered 404", func(w http.ResponseWriter, r *http.Request) bool { http.NotFound(w, r); return true }},
		{b, "no such bucket", refusing(404, "NoSuchBucket")},
		{b, "denies", refusing(403, "AccessDenied")},
		{hasty, "in time", func(_ http.ResponseWriter, r *http.Request) bool { return s3test.Hang(r) }},
	} {
		b.proxy.Inject(c.fault)
		_, _, readErr := c.at("v").ReadMetadata(ctx, "sha256:0")
		_, listErr := c.at("d").List(ctx, 1)
		for _, err := range []error{
			readErr, listErr, c.at("v").Exists(ctx), c.at("w").Create(ctx, nil), c.at("v").Remove(ctx), RemoveAll(ctx, []Path{c.at("v"), c.at("w")}),
		} {
			wantFailure(t, err, c.cause)
		}
	}
	b = newBucket(t)
	b.proxy.Inject(refusing(500, "InternalError"))
	wantFailure(t, b.at("w").Create(ctx, nil), "s3:PutObject on "+b.URL("lake/w")+" failed: the store answered 500 InternalError")
	b.wantRequests("PUT PUT PUT")
}

func TestABrokenDownload(t *testing.T) {
	b := newBucket(t)
	p := b.at("v" + GzipSuffix)
	sum, err := p.WriteMetadata(t.Context(), someJSON)
	must(t, err)
	for _, bytesSent := range []int{0, 1, 12} {
		cut := func(w http.ResponseWriter, r *http.Request) bool { return b.proxy.Cut(w, r, bytesSent) }
		b.proxy.Inject(once(cut))
		if got, _, err := p.ReadMetadata(t.Context(), sum); err != nil || !bytes.Equal(got, someJSON) {
			t.Fatalf("cut once after %d bytes, it reads as %q, %v", bytesSent, got, err)
		}
		b.proxy.Inject(cut)
		_, _, err = p.ReadMetadata(t.Context(), sum)
		wantFailure(t, err, "cut short")
	}
	b.proxy.Inject(func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "{")
		_ = http.NewResponseController(w).Flush()
		return s3test.Hang(r)
	})
	_, _, err = b.with(S3Settings{Endpoint: b.proxy.URL, Patience: 400 * time.Millisecond}).at("v").ReadMetadata(t.Context(), sum)
	wantFailure(t, err, "in time")
}

func TestACallerThatLeavesIsNotTheStoresFailure(t *testing.T) {
	b := newBucket(t)
	ctx, cancel := context.WithCancel(t.Context())
	b.proxy.Inject(func(_ http.ResponseWriter, r *http.Request) bool { cancel(); return s3test.Hang(r) })
	wantErr(t, b.at("v").Create(ctx, nil), context.Canceled)
}

func TestAnAnswerOf200CanBeAFailure(t *testing.T) {
	b := newBucket(t)
	b.Put("lake/other/x", nil)
	answering := func(method, body string) s3test.Fault {
		return func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == method {
				fmt.Fprint(w, body)
			}
			return r.Method == method
		}
	}
	b.proxy.Inject(answering("POST", `<DeleteResult><Error><Key>lake/b</Key><Code>AccessDenied</Code></Error></DeleteResult>`))
	wantFailure(t, RemoveAll(t.Context(), []Path{b.at("a"), b.at("b")}), "denies")
	for _, listed := range []string{`<Contents><Key>lake/other/x</Key></Contents>`, `<IsTruncated>true</IsTruncated>`} {
		b.proxy.Inject(answering("GET", `<ListBucketResult>`+listed+`</ListBucketResult>`))
		wantFailure(t, b.at("d").RemoveTree(t.Context(), func() error { return nil }), "not S3's")
	}
	b.wantKeys("lake/other/x")
}
