package catalog

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/store"
)

// inbox stands for every receiver.
type inbox struct {
	got  []string
	room int // the events that it takes before it is down
}

var errDown = errors.New("the receiver is down")

func (*inbox) Check(string) error { return nil }

func (in *inbox) Send(_ context.Context, _ string, _ []byte, _ Name, e Event) error {
	if in.room == 0 {
		return errDown
	}
	in.got, in.room = append(in.got, e.Changes[0].Path().String()), in.room-1
	return nil
}

func (in *inbox) want(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(in.got, " "); got != want {
		t.Fatalf("the receiver has %q, want %q", got, want)
	}
}

func hooked(t *testing.T) (a, b *node, in *inbox) {
	a, b = twoNodes(t)
	in = &inbox{room: -1}
	a.svc.opts.Webhooks, b.svc.opts.Webhooks = in, in
	return a, b, in
}

func (n *node) addWebhook() {
	n.t.Helper()
	_, _, err := n.AddWebhook(n.ctx, "w", "http://receiver", "")
	must(n.t, err)
}

// takeOver is what a new leader does with the one webhook.
func (n *node) takeOver(lease store.LeaseID) *delivery {
	n.t.Helper()
	jobs, err := n.svc.ledger.PendingJobs(n.ctx)
	must(n.t, err)
	w, err := decodeWebhook(jobs[0])
	must(n.t, err)
	return &delivery{webhookJob: w, svc: n.svc, job: jobs[0], lease: lease}
}

func (n *node) webhook() Webhook {
	n.t.Helper()
	all, err := n.Webhooks(n.ctx)
	must(n.t, err)
	return all[0]
}

func TestWebhookGoesOnFromTheFirstEventThatWasNotAccepted(t *testing.T) {
	t.Parallel()
	a, b, in := hooked(t)
	a.addWebhook()
	must(t, a.do("mkdir a; mkdir b; mkdir c"))
	in.room = 1
	wantErr(t, a.takeOver("").step(a.ctx), errDown)
	if w := b.webhook(); w.Delivered != 1 || w.FailingSince.IsZero() || w.Error != errDown.Error() {
		t.Errorf("the webhook is %+v", w)
	}
	in.room = -1
	wantErr(t, a.takeOver("lost").step(a.ctx), store.ErrLeaseLost)
	must(t, b.takeOver("").step(b.ctx))
	in.want(t, "a b c b c")
	if w := b.webhook(); w.Delivered != 3 || !w.FailingSince.IsZero() || w.Error != "" {
		t.Errorf("the webhook is %+v", w)
	}
}

func TestWebhookIsSentWhatItsOwnerMayReadNow(t *testing.T) {
	t.Parallel()
	a, _, in := hooked(t)
	a.svc.opts.Auth = true
	a.ctx = auth.With(a.ctx, auth.System)
	must(t, a.do("create ns.open; create ns.closed"))
	a.grant("ana", "manage catalog; read ns.open")
	a.as("ana").addWebhook()
	d := a.takeOver("")
	a.revoke(principal("ana"), "manage catalog")
	must(t, a.do("set ns.closed 1; set ns.open 1"))
	must(t, d.step(t.Context()))

	must(t, a.do("set ns.open 2"))
	a.revoke(principal("ana"), "read ns.open")
	wantErr(t, d.step(t.Context()), ErrForbidden)
	must(t, a.svc.DropHolder(a.ctx, principal("ana")))
	a.grant("ana", "manage catalog")
	if err := d.step(t.Context()); err == nil || !strings.Contains(err.Error(), "has been dropped") {
		t.Errorf("with another principal of the owner's name: %v", err)
	}
	in.want(t, "ns.open")
}

func TestPruningWaitsForAWebhookForAWeek(t *testing.T) {
	t.Parallel()
	a, _, in := hooked(t)
	a.addWebhook()
	must(t, a.do("create ns.t; set ns.t 1; drop ns.t"))
	d := a.takeOver("")
	a.runGC(a.queueGC(0, false))
	must(t, d.step(a.ctx))
	in.want(t, "ns.t ns.t ns.t")

	must(t, a.do("create ns.u; set ns.u 1; set ns.u 2"))
	in.room, d.FailingSince = 0, time.Now().Add(-webhookGrace-time.Minute)
	wantErr(t, d.step(a.ctx), errDown)
	a.runGC(a.queueGC(0, false))
	wantErr(t, d.step(a.ctx), ErrCursorExpired)
}

func TestWebhookEndsWithItsRowOrItsCatalog(t *testing.T) {
	t.Parallel()
	a, b, in := hooked(t)
	a.addWebhook()
	removed := a.takeOver("")
	must(t, b.RemoveWebhook(b.ctx, "w"))
	jobs, err := a.svc.ledger.ListJobs(a.ctx, removed.job.Subject, 1)
	if must(t, err); !jobs[0].Done || string(jobs[0].Body) != "{}" {
		t.Errorf("its job is left as %+v", jobs[0])
	}
	b.addWebhook()
	must(t, b.do("mkdir a"))
	wantErr(t, removed.step(a.ctx), errWebhookGone)

	d := a.takeOver("")
	must(t, errOf(b.svc.AlterCatalog(b.ctx, b.name, renameTo("other"))))
	must(t, d.step(a.ctx))
	must(t, b.svc.DropCatalog(b.ctx, ParseName("other"), true))
	wantErr(t, d.step(a.ctx), errWebhookGone)
	in.want(t, "a")
}

func TestWebhookIsNotEndedByALeaderThatHasSeenOnlyItsJob(t *testing.T) {
	t.Parallel()
	a, leader, _ := hooked(t)
	early := leader.svc.Begin(leader.ctx, true)
	must(t, errOf(leader.svc.ledger.Snapshot(early, leader.control)))
	a.addWebhook()
	_, _, err := leader.takeOver("").open(early)
	must(t, err)
}
