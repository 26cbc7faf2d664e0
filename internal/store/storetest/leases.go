package storetest

import (
	"errors"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

func exclusive(k store.Key) store.Lock { return store.Lock{Key: k, Exclusive: true} }

func shared(k store.Key) store.Lock { return store.Lock{Key: k} }

func (f *fixture) queue(id store.LeaseID, locks ...store.Lock) store.LeaseState {
	f.Helper()
	state, err := f.QueueLease(f.Context(), store.Lease{ID: id, Line: f.line, Holder: "node", Locks: locks}, time.Hour)
	f.must(err)
	return state
}

// granted returns those of the leases that are granted now.
func (f *fixture) granted(ids ...store.LeaseID) (granted []store.LeaseID) {
	f.Helper()
	for _, id := range ids {
		state, err := f.LeaseState(f.Context(), id)
		if f.must(err); state.Granted {
			granted = append(granted, id)
		}
	}
	return granted
}

func (f *fixture) lost(what string, err error) {
	f.Helper()
	if !errors.Is(err, store.ErrLeaseLost) {
		f.Fatalf("%s: %v, want ErrLeaseLost", what, err)
	}
}

func leaseOrder(f *fixture) {
	first := f.queue("table", shared(parent), exclusive(child))
	f.equal("a sibling", f.queue("sibling", shared(parent), exclusive(key("ns", "u"))).Granted, true)
	waiting := f.queue("parent", exclusive(parent))
	// It conflicts with no holder, but may not overtake a waiter.
	f.queue("late", shared(parent), exclusive(key("ns", "v")))
	f.equal("the first", first.Granted, true)
	f.equal("epochs grow", waiting.Epoch > first.Epoch, true)
	f.equal("a repeat", f.queue("table", shared(parent), exclusive(child)), first)

	f.must(f.ReleaseLease(f.Context(), "table"))
	f.equal("with one sharer left", f.granted("sibling", "parent", "late"), []store.LeaseID{"sibling"})
	f.must(f.ReleaseLease(f.Context(), "sibling"))
	f.equal("with none left", f.granted("parent", "late"), []store.LeaseID{"parent"})
	f.must(f.ReleaseLease(f.Context(), "parent"))
	f.must(f.ReleaseLease(f.Context(), "parent"))
	f.equal("at last", f.granted("late"), []store.LeaseID{"late"})
	f.lost("renewing a released lease", f.RenewLease(f.Context(), "parent", time.Hour))

	f.line = f.newLine()
	f.equal("on another line", f.queue("apart", exclusive(parent)).Granted, true)
}

func under(lease store.LeaseID, changes ...store.Change) *store.Write {
	w := write(start, nil, changes...)
	w.Lease = lease
	return w
}

func leasesHonoured(f *fixture) {
	f.queue("holder", shared(parent), exclusive(child))
	f.queue("waiter", exclusive(child))
	blocked := store.Outcome{Failed: &store.Check{Kind: store.Unleased, Key: child}}
	f.equal("outcomes", f.append(
		under("", put(key("ns", "u"), "u", 1), put(child, "t", 1)),
		under("", put(parent, "ns", 1)), // Shared leases hold up only other leases.
		under("waiter", put(child, "t", 1)),
		under("holder", put(child, "t", 1)),
		under("holder", put(child, "t", 2)),
		under("", del(child)),
		under("waiter", put(child, "t", 3)),
		under("", del(child)),
	), []store.Outcome{blocked, {Seq: 1}, blocked, {Seq: 2}, {Failed: &store.Check{Kind: store.LeaseLive}}, blocked, {Seq: 3}, {Seq: 4}})
}

func leasedChildren(f *fixture) {
	f.queue("holder", exclusive(store.Children(child.Parent)))
	f.equal("outcomes", f.append(
		under("", put(child, "t", 1)),
		under("", put(parent, "ns", 1), put(key("other", child.Name), "u", 1)),
		under("holder", put(child, "t", 1)),
	), []store.Outcome{{Failed: &store.Check{Kind: store.Unleased, Key: child}}, {Seq: 1}, {Seq: 2}})
}

func leaseExpiry(f *fixture) {
	w := write(start, nil, put(parent, "ns", 1))
	w.Jobs = []store.Job{{Subject: "t", Body: []byte(`{}`)}}
	job := f.append(w)[0].Jobs[0]
	f.queue("frozen", shared(parent), exclusive(child))
	f.queue("next", exclusive(child))
	f.must(f.RenewLease(f.Context(), "frozen", -time.Second))

	f.equal("granted", f.granted("next"), []store.LeaseID{"next"})
	_, err := f.LeaseState(f.Context(), "frozen")
	f.lost("its state", err)
	f.lost("renewing it", f.RenewLease(f.Context(), "frozen", time.Hour))
	f.lost("finishing a job under it", f.FinishJob(f.Context(), job, "frozen"))
	f.equal("pending jobs", len(f.pending()), 1)
	f.must(f.FinishJob(f.Context(), job, "next"))
	f.equal("pending jobs", len(f.pending()), 0)
	f.equal("outcomes", f.append(under("frozen", put(key("", "any"), "any", 1)), under("next", put(child, "t", 1)), under("", del(child))),
		[]store.Outcome{{Failed: &store.Check{Kind: store.LeaseLive}}, {Seq: 2}, {Seq: 3}})

	f.queue("live", exclusive(child))
	for _, want := range []int{1, 0} {
		reaped, err := f.ReapLeases(f.Context())
		f.must(err)
		f.equal("reaped", reaped, want)
	}
	f.equal("granted", f.granted("live"), []store.LeaseID{"live"})
}

func nodes(f *fixture) {
	for _, beat := range [][2]string{{"b", `{"n":1}`}, {"a", `{"n":2}`}, {"gone", `{}`}, {"b", `{"n":3}`}} {
		f.must(f.Beat(f.Context(), beat[0], []byte(beat[1])))
	}
	f.must(f.ForgetNode(f.Context(), "gone"))
	f.must(f.ForgetNode(f.Context(), "gone"))
	got, err := f.Nodes(f.Context())
	f.must(err)
	for i := range got {
		f.equal("a plausible silence", got[i].Silence >= 0 && got[i].Silence < time.Hour, true)
		f.equal("its formats", []store.Format{got[i].Oldest, got[i].Newest}, []store.Format{store.OldestFormat, store.NewestFormat})
		got[i].Silence, got[i].Oldest, got[i].Newest = 0, 0, 0
	}
	f.equal("nodes", got, []store.Node{{ID: "a", Body: []byte(`{"n":2}`)}, {ID: "b", Body: []byte(`{"n":3}`)}})
}
