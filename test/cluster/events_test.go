//go:build unix

package cluster

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/tarncatalog/tarn/client"
)

// receiver takes webhooks as a user's would, checking them with the specification's own library.
type receiver struct {
	t  *testing.T
	mu sync.Mutex

	secret  string
	down    bool
	refused int
	seen    map[string]bool
	commits map[string][]string // by branch, without repeats
	// stall, if set, is told of the next request, which then gets no answer.
	stall chan struct{}
}

func (r *receiver) with(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *receiver) await(what string, done func() bool) {
	r.t.Helper()
	await(r.t, what, func() (yes bool) {
		r.with(func() { yes = done() })
		return yes
	})
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	r.mu.Lock()
	if stall := r.stall; stall != nil {
		r.stall = nil
		r.mu.Unlock()
		close(stall)
		<-req.Context().Done()
		return
	}
	defer r.mu.Unlock()
	if r.down {
		r.refused++
		panic(http.ErrAbortHandler)
	}
	var e struct {
		SpecVersion, ID, Source, Type, Subject string
		Data                                   client.Event
	}
	verifier, err := standardwebhooks.NewWebhook(r.secret)
	if err == nil {
		err = verifier.Verify(body, req.Header)
	}
	if err != nil || json.Unmarshal(body, &e) != nil || !strings.HasPrefix(req.Header.Get("Content-Type"), "application/cloudevents+json") ||
		e.SpecVersion != "1.0" || e.ID != req.Header.Get("Webhook-Id") || e.Source != "/tarn/v1/catalogs/default.lake" || e.Type != "tarn."+string(e.Data.Type) {
		r.t.Errorf("%v in %v %s", err, req.Header, body)
	}
	if e.Data.Commit != nil && !r.seen[e.ID] {
		r.seen[e.ID], r.commits[e.Subject] = true, append(r.commits[e.Subject], e.Data.Commit.ID)
	}
	w.WriteHeader(http.StatusNoContent)
}

func TestAWebhookAndAWatcherGetEveryCommitThroughFailures(t *testing.T) {
	t.Parallel()
	r := &receiver{t: t, seen: map[string]bool{}, commits: map[string][]string{}}
	listener := httptest.NewServer(r)
	t.Cleanup(listener.Close)
	c, flags := newCluster(t), []string{"--lock-ttl", "2s", "--allow-webhook-host", listener.Listener.Addr().String()}
	victim := c.start(t, "victim", flags...)
	victim.awaitLead(t)
	heir := c.start(t, "heir", flags...)

	branches, writers := []string{"main", "dev"}, map[string]*client.Client{}
	for _, branch := range branches {
		var err error
		writers[branch], err = client.New(heir.URL, client.WithRef(branch))
		must(t, err)
	}
	hook, err := writers["main"].AddWebhook(t.Context(), client.Webhook{Name: "audit", URL: listener.URL + "/hidden-path"})
	must(t, err)
	r.with(func() { r.secret = hook.Secret })

	watcher, err := client.New(victim.URL, client.WithFailover(heir.URL))
	must(t, err)
	watched, watching := map[string][]string{}, make(chan struct{})
	begun := sync.OnceFunc(func() { close(watching) })
	go func() {
		defer begun()
		for e, err := range watcher.Watch(t.Context(), client.WatchOptions{}) {
			if begun(); err == nil && e.Commit != nil { // An error ends it, and the commits that it then lacks fail the test.
				r.with(func() { watched[e.Ref] = append(watched[e.Ref], e.Commit.ID) })
			}
		}
	}()
	<-watching

	_, err = writers["main"].CreateRef(t.Context(), client.RefBranch, "dev", "")
	must(t, err)
	made := 0
	write := func() {
		for range 60 {
			for _, branch := range branches {
				made++
				_, err := writers[branch].CreateNamespace(t.Context(), client.Namespace{fmt.Sprint("n", made)}, nil)
				must(t, err)
			}
		}
	}
	write()
	r.await("the first leader has sent some", func() bool { return len(r.seen) > 0 })

	// The leader dies with an event on its way, and the next finds the receiver down.
	stalled := make(chan struct{})
	r.with(func() { r.stall, r.down = stalled, true })
	write()
	<-stalled
	victim.Kill()
	write()
	r.await("the heir has failed twice", func() bool { return r.refused >= 2 })
	if hooks, err := writers["main"].ListWebhooks(t.Context()); err != nil || hooks[0].FailingSince.IsZero() {
		t.Errorf("the webhook is listed as %+v, %v", hooks, err)
	}
	r.with(func() { r.down = false })
	write()

	r.await("both have every commit", func() bool { return len(r.seen) >= made && len(watched["main"])+len(watched["dev"]) >= made })
	for _, branch := range branches {
		var log []string
		for commit, err := range writers[branch].Log(t.Context(), branch) {
			must(t, err)
			log = slices.Insert(log, 0, commit.ID)
		}
		r.with(func() {
			if !slices.Equal(r.commits[branch], log) || !slices.Equal(watched[branch], log) {
				t.Errorf("%s has\n%v\nthe webhook got\n%v\nand the watcher\n%v", branch, log, r.commits[branch], watched[branch])
			}
		})
	}
	if log := heir.LogTail(); !strings.Contains(log, "a webhook is failing") || strings.Contains(log, "hidden-path") || strings.Contains(log, hook.Secret[6:]) {
		t.Errorf("the log must tell of the failure, and hold no secret:\n%s", log)
	}
}
