package workload

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func small(name string) Work {
	w, _ := Named(name)
	w.Tables, w.Snapshots = min(w.Tables, 2*tablesPerTransaction), min(w.Snapshots, 2*swing+1)
	return w
}

func filled(t *testing.T, target Target, w Work) *Job {
	t.Helper()
	job, err := Open(t.Context(), target, w)
	must(t, err)
	must(t, job.Fill(t.Context()))
	return job
}

// times makes exactly n requests, however slow the machine is.
func times(t *testing.T, job *Job, n int) (r Result, err error) {
	for i := 0; i < n && err == nil; i++ {
		var one Result
		one, err = job.Run(t.Context(), Pace{})
		r.Done, r.Failed = r.Done+one.Done, r.Failed+one.Failed
	}
	return r, err
}

func TestEachWorkRunsAndLeavesNothing(t *testing.T) {
	tarn := servertest.Start(t, servertest.WithAuth(t))
	target := Target{URLs: []string{tarn.URL, tarn.URL}, SignIn: client.WithSecret("admin", servertest.AdminSecret), Connections: 3}
	for _, w := range All() {
		job := filled(t, target, small(w.Name))
		if r, err := times(t, job, 5); err != nil || r.Done != 5 || r.Failed > 0 {
			t.Errorf("%s: %+v, %v", w.Name, r, err)
		}
		must(t, job.Verify(t.Context()))
		if left, err := job.Drop(t.Context()); left || err != nil || job.Notes() != nil {
			t.Errorf("%s: files left: %t, notes: %q, error: %v", w.Name, left, job.Notes(), err)
		}
	}
	c, err := client.New(tarn.URL, target.SignIn)
	must(t, err)
	for ns, err := range c.ListNamespaces(t.Context(), nil) {
		t.Errorf("namespace %v is left (%v)", ns, err)
	}
}

func TestRacingWritersKeepATableNearItsSize(t *testing.T) {
	job := filled(t, Target{URLs: []string{servertest.Start(t).URL}, Connections: 4}, small("append-1x100"))
	const commits = 5 * swing
	before := sequenceOf(job.tables[0].head())
	must(t, job.each(t.Context(), commits, func(ctx context.Context, w *worker, _ int) error { return w.step(ctx) }))
	must(t, job.Verify(t.Context()))
	if table := job.tables[0]; sequenceOf(table.head()) != before+commits || len(table.ids) > job.work.Snapshots+swing {
		t.Errorf("the table went from commit %d to %d, and has %d snapshots", before, sequenceOf(table.head()), len(table.ids))
	}
}

// A fault stands between a job and a real server, which honest asks.
type fault func(r *http.Request, honest func() *httptest.ResponseRecorder) *httptest.ResponseRecorder

func behind(t *testing.T) (_ Target, set func(fault)) {
	upstream, err := url.Parse(servertest.Start(t).URL)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	var mu sync.Mutex
	var current fault
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		honest := func() *httptest.ResponseRecorder {
			reply := httptest.NewRecorder()
			proxy.ServeHTTP(reply, r)
			return reply
		}
		var reply *httptest.ResponseRecorder
		if current == nil {
			reply = honest()
		} else {
			reply = current(r, honest)
		}
		w.Header()["Etag"] = reply.Header()["Etag"]
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	}))
	t.Cleanup(front.Close)
	return Target{URLs: []string{front.URL}, Connections: 1}, func(f fault) {
		mu.Lock()
		defer mu.Unlock()
		current = f
	}
}

func answer(status int, body []byte) *httptest.ResponseRecorder {
	return &httptest.ResponseRecorder{Code: status, Body: bytes.NewBuffer(body)}
}

func editing(pattern, with string) fault {
	return func(_ *http.Request, honest func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		reply := honest()
		return answer(reply.Code, regexp.MustCompile(pattern).ReplaceAll(reply.Body.Bytes(), []byte(with)))
	}
}

func TestEachWrongAnswerIsCaught(t *testing.T) {
	var first *httptest.ResponseRecorder
	for name, test := range map[string]struct {
		work, want string
		fault      fault
	}{
		"a stale load": {"mix", "was acknowledged", func(r *http.Request, honest func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
			if r.Method != http.MethodGet || r.URL.RawQuery != "" {
				return honest()
			} else if r.Header.Del("If-None-Match"); first == nil {
				first = honest()
			}
			return first
		}},
		"a stale 304": {"mix", "was acknowledged", func(r *http.Request, honest func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
			if r.Header.Get("If-None-Match") != "" {
				return answer(http.StatusNotModified, nil)
			}
			return honest()
		}},
		"a lost commit": {"transaction", "were acknowledged", func(r *http.Request, honest func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
			if r.Method == http.MethodPost {
				return answer(http.StatusNoContent, nil)
			}
			return honest()
		}},
		"a reply without its commit": {"append-1x100", "lacks that commit", editing(`"current-snapshot-id":\d+`, `"current-snapshot-id":-1`)},
		"a lost snapshot":            {"load-100", "which are not the", editing(`"snapshots":\[.*?\}\},`, `"snapshots":[`)},
		"another table":              {"load-100", "has UUID", editing(`"table-uuid":"`, `"table-uuid":"x`)},
		"a name twice":               {"list", "twice", editing(tableName(2), tableName(3))},
		"a name missing":             {"list", "ends after", editing(`\{[^{]*`+tableName(2)+`[^}]*\},`, "")},
	} {
		t.Run(name, func(t *testing.T) {
			target, set := behind(t)
			work := small(test.work)
			if work.kind == mixing {
				work.Tables = 1
			}
			job := filled(t, target, work)
			set(test.fault)
			rounds := 3
			if work.kind == mixing {
				rounds = 1000 // It ends at the first wrong answer.
			}
			_, err := times(t, job, rounds)
			if err == nil {
				err = job.Verify(t.Context())
			}
			if !errors.Is(err, ErrWrong) || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want a wrong answer with %q", err, test.want)
			}
		})
	}
}

func TestTwoWinnersAreWrong(t *testing.T) {
	var table table
	must(t, table.landed(newID(1)))
	winner := newID(2)
	must(t, errors.Join(table.landed(winner), table.landed(winner)))
	if err := table.landed(winner ^ 1); !errors.Is(err, ErrWrong) {
		t.Errorf("a second winner gave %v", err)
	}
}

func TestALostReplyIsAnErrorAndNoWrongAnswer(t *testing.T) {
	target, set := behind(t)
	job := filled(t, target, small("append-1x100"))
	set(func(r *http.Request, honest func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		if reply := honest(); r.Method == http.MethodGet {
			return reply
		}
		return answer(http.StatusBadGateway, nil)
	})
	if r, err := times(t, job, 3); err != nil || r.Done != 0 || r.Failed != 3 {
		t.Errorf("got %+v, %v", r, err)
	}
	must(t, job.Verify(t.Context()))
}

func TestAnExpiryWhoseReplyIsLostStillCounts(t *testing.T) {
	target, set := behind(t)
	set(func(r *http.Request, honest func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if reply := honest(); !bytes.Contains(body, []byte("remove-snapshots")) {
			return reply
		}
		return answer(http.StatusBadGateway, nil)
	})
	job := filled(t, target, small("append-1x100"))
	if err := job.Verify(t.Context()); err != nil || job.Notes() != nil {
		t.Errorf("got %v, and notes %q", err, job.Notes())
	}
}

func TestWhatACatalogLacksIsReported(t *testing.T) {
	target, set := behind(t)
	set(func(r *http.Request, honest func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); strings.HasSuffix(r.URL.Path, "/commit") || bytes.Contains(body, []byte("remove-snapshots")) {
			return answer(http.StatusNotImplemented, nil)
		}
		reply := honest()
		return answer(reply.Code, reply.Body.Bytes())
	})
	for _, name := range []string{"unchanged-1", "transaction"} {
		job, err := Open(t.Context(), target, small(name))
		must(t, err)
		if err := job.Fill(t.Context()); !errors.Is(err, ErrUnsupported) {
			t.Errorf("%s: %v", name, err)
		}
	}
	job := filled(t, target, small("append-1x100"))
	if r, err := times(t, job, 3*swing); err != nil || r.Failed > 0 || len(job.Notes()) != 1 {
		t.Errorf("without expiry: %+v, %v, notes %q", r, err, job.Notes())
	}
}
