package delegate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/internal/warehouse"
	"github.com/tarncatalog/tarn/test/s3test"
)

func TestSessionsAreReusedForOneScopeAndHalfTheirLife(t *testing.T) {
	l := newLake(t)
	seen := map[string]bool{}
	isNew := func(scope Scope) bool {
		keys, err := l.Vend(t.Context(), scope)
		must(t, err)
		defer func() { seen[keys.AccessKeyID] = true }()
		return !seen[keys.AccessKeyID]
	}
	base := l.scope(Read, "a/")
	otherPrincipal, otherRole := base, base
	otherPrincipal.Principal, otherRole.Role = "etl#2", s3test.Role+"2"
	for _, scope := range []Scope{base, otherPrincipal, otherRole, l.scope(Write, "a/"), l.scope(Read, "b/"), l.scope(Read, "a/", "b/")} {
		if !isNew(scope) || isNew(scope) || len(l.sts.Requests()) != 1 {
			t.Errorf("%+v did not get one session of its own", scope)
		}
	}
	for _, c := range []struct {
		after time.Duration
		isNew bool
	}{{25 * time.Minute, false}, {31 * time.Minute, true}} {
		if l.now = func() time.Time { return time.Now().Add(c.after) }; isNew(base) != c.isNew {
			t.Errorf("after %v, a new session: want %t", c.after, c.isNew)
		}
	}
}

func TestWaitersShareOneCallThatOutlivesItsStarter(t *testing.T) {
	l := newLake(t)
	starter, leave := context.WithCancel(t.Context())
	release := make(chan struct{})
	open := sync.OnceFunc(func() { close(release) })
	defer open()
	l.sts.Inject(func(http.ResponseWriter, *http.Request) bool { leave(); <-release; return false })
	scope := l.scope(Read, "a/")
	if _, err := l.Vend(starter, scope); !errors.Is(err, context.Canceled) {
		t.Fatalf("a caller that left got %v", err)
	}
	var waiters errgroup.Group
	for range 8 {
		waiters.Go(func() error { return errorOf(l.Vend(t.Context(), scope)) })
	}
	open()
	must(t, waiters.Wait())
	if calls := len(l.sts.Requests()); calls != 1 {
		t.Errorf("STS had %d calls", calls)
	}
}

func TestFailuresOfSTS(t *testing.T) {
	l := newLake(t)
	for _, c := range []struct {
		status, calls int
		code, cause   string
		kind          error
	}{
		{403, 1, "AccessDenied", "must exist and trust Tarn", warehouse.ErrUnavailable},
		{503, 3, "ServiceUnavailable", "answered 503", warehouse.ErrUnavailable},
		{200, 1, "", "without a live session", warehouse.ErrUnavailable},
		{400, 1, "PackedPolicyTooLarge", "policy too large", ErrInvalid},
	} {
		l.sts.Inject(func(w http.ResponseWriter, _ *http.Request) bool {
			w.WriteHeader(c.status)
			if c.code != "" {
				fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code><Message>private</Message></Error></ErrorResponse>", c.code)
			}
			return true
		})
		_, err := l.Vend(t.Context(), l.scope(Read, "a/"))
		if calls := len(l.sts.Requests()); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.cause) || calls != c.calls {
			t.Errorf("%+v gave %v, in %d calls", c, err, calls)
		}
		if failure, ok := errors.AsType[*Failure](err); ok && strings.Contains(failure.Public(), "private") {
			t.Errorf("clients see the words of STS: %s", failure.Public())
		}
		if err := l.CheckRole(t.Context(), s3test.Role, "admin"); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%+v: checking the role gave %v", c, err)
		}
		l.sts.Requests()
	}
	l.sts.Inject(nil)
	must(t, errorOf(l.Vend(t.Context(), l.scope(Read, "a/"))))
	must(t, l.CheckRole(t.Context(), s3test.Role, "admin"))
}

func TestSessionNames(t *testing.T) {
	for principal, want := range map[string]string{
		"ana@example.com": "tarn-ana@example.com", "idp:zoë #2": "tarn-idp_zo___2", strings.Repeat("x", 99): "tarn-" + strings.Repeat("x", 59),
	} {
		if got := sessionName(principal); got != want {
			t.Errorf("sessionName(%q) = %q, want %q", principal, got, want)
		}
	}
}
