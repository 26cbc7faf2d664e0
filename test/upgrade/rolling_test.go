//go:build unix

package upgrade

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/test/harness"
)

// balancer sends requests to its nodes in turn, and never repeats one.
type balancer struct {
	slots [2]struct {
		sync.RWMutex // read-locked by each request, and locked while the node is out of service
		*node
	}
	sent atomic.Int64
}

func (b *balancer) do(requests ...harness.Request) (reply harness.Reply, err error) {
	for len(requests) > 0 && err == nil {
		if slot := &b.slots[b.sent.Add(1)%int64(len(b.slots))]; slot.TryRLock() {
			if reply, err = slot.Do(requests[0]); err != nil {
				err = fmt.Errorf("%s: %w", slot.name, err)
			}
			requests = requests[1:]
			slot.RUnlock()
		}
	}
	return reply, err
}

// appendTo commits the snapshot numbered round, and so must find the one before it, whichever node answers.
func (b *balancer) appendTo(ref, table string, round int64) error {
	reply, err := b.do(on(ref, harness.LoadTable(table)))
	if err != nil {
		return err
	}
	head, err := harness.HeadOf(reply)
	if err != nil {
		return err
	} else if head.Sequence != round-1 {
		return fmt.Errorf("table %s has %d appends, and %d were acknowledged", table, head.Sequence, round-1)
	}
	_, err = b.do(on(ref, harness.Append{Table: table, Base: head, Snapshot: round}.Request()))
	return err
}

// workers returns the load. Each is called with 1, 2, 3 and so on.
func (b *balancer) workers() map[string]func(round int64) error {
	const admin = "/tarn/v1/catalogs/lake/"
	setShared := func(key string) func(int64) error {
		return func(round int64) error {
			return errOf(b.do(post(harness.LoadTable("shared").Path, object{"requirements": []object{},
				"updates": []object{{"action": "set-properties", "updates": object{key: fmt.Sprint(round)}}}})))
		}
	}
	return map[string]func(int64) error{
		"direct": func(round int64) error { return b.appendTo("main", "direct", round) },
		"left":   setShared("left"),
		"right":  setShared("right"),
		"merged": func(round int64) error {
			err := errOf(b.do(post(admin+"create-ref", object{"kind": "branch", "name": "etl"})))
			if err == nil {
				err = b.appendTo("etl", "merged", round)
			}
			if err == nil {
				err = errOf(b.do(post(admin+"merge", object{"source": "etl"}), post(admin+"delete-ref", object{"name": "etl"})))
			}
			return err
		},
		"brief": func(int64) error {
			return errOf(b.do(harness.CreateTable("brief", nil), harness.RenameTable("brief", "briefer"),
				harness.Request{Method: http.MethodDelete, Path: harness.LoadTable("briefer").Path}))
		},
	}
}

// rolling upgrades one node, rolls it back, and then upgrades both, while no request may fail.
func rolling(t *testing.T, older, newer build) {
	s, b := onPostgres(t), &balancer{}
	newer.binary(t)
	for i := range b.slots {
		b.slots[i].node = s.start(older)
	}
	_, err := b.do(harness.CreateNamespace(), harness.CreateTable("direct", nil), harness.CreateTable("merged", nil), harness.CreateTable("shared", nil))
	must(t, err)

	running, stop := context.WithCancel(t.Context())
	defer stop()
	load, running := errgroup.WithContext(running)
	rounds := map[string]*atomic.Int64{}
	for name, work := range b.workers() {
		done := new(atomic.Int64)
		rounds[name] = done
		load.Go(func() error {
			for ; running.Err() == nil; done.Add(1) {
				if err := work(done.Load() + 1); err != nil {
					return err
				}
			}
			return nil
		})
	}
	progress := func() {
		for name, done := range rounds {
			goal := done.Load() + 3
			await(t, name+" makes progress", func() bool { return done.Load() >= goal || running.Err() != nil })
		}
	}
	for _, step := range []struct {
		slot int
		to   build
	}{{0, newer}, {0, older}, {0, newer}, {1, newer}} {
		progress()
		func() {
			slot := &b.slots[step.slot]
			slot.Lock()
			defer slot.Unlock()
			must(t, slot.Stop())
			slot.node = s.start(step.to)
		}()
	}
	progress()
	stop()
	must(t, load.Wait())

	count := func(name string) string { return strconv.FormatInt(rounds[name].Load(), 10) }
	check := &teller{TB: t, turns: []*side{{newer, b.slots[0].node}, {newer, b.slots[1].node}}}
	check.want("table show work.direct", "metadata.last-sequence-number", count("direct"))
	check.want("table show work.merged", "metadata.last-sequence-number", count("merged"))
	check.want("table show work.shared", "metadata.properties.left", count("left"), "metadata.properties.right", count("right"))
	check.want("table list", "*.name", "direct merged shared")
	s.fsck(older, newer)
	t.Logf("no failure in %s appends, %s merges, %s and %s commits to one table, and %s drops", count("direct"), count("merged"), count("left"), count("right"), count("brief"))
}
