package storetest

import (
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

const anySeq = store.AnySeq

var (
	closed = store.Outcome{Failed: &store.Check{Kind: store.LineOpen}}
	fenced = store.Outcome{Failed: &store.Check{Kind: store.Fenced}}
)

func fencing(fences ...store.Fence) *store.Write {
	w := write(start, nil, put(parent, "ns", 1))
	w.Fences = fences
	return w
}

func raising() *store.Write {
	w := write(start, nil, put(child, "t", 1))
	w.RaisesHorizon = true
	return w
}

// onRoot appends to the root line, which stands in for a control line.
func (f *fixture) onRoot(writes ...*store.Write) []store.Outcome {
	f.Helper()
	root := *f
	root.line = store.Root
	return root.append(writes...)
}

func closedLines(f *fixture) {
	try := func() []store.Outcome {
		unprotected, idle := write(start, nil, put(child, "t", 1)), write(start, nil)
		unprotected.Unprotected, idle.Unprotected = true, true
		return f.append(unprotected, write(start, nil, put(child, "t", 2)), idle)
	}
	f.equal("on an open line", try(), []store.Outcome{{Seq: 1}, {Seq: 2}, {}})
	f.onRoot(fencing(store.Fence{Line: f.line, Head: anySeq, Horizon: anySeq, Protect: true}))
	f.equal("on a protected line", try(), []store.Outcome{closed, {Seq: 3}, {}})
	f.onRoot(fencing(store.Fence{Line: f.line, Head: anySeq, Horizon: anySeq, Seal: true}))
	f.equal("protected, after a seal", f.state(f.line).Protected, true)
	f.onRoot(fencing(store.Fence{Line: f.line, Head: anySeq, Horizon: anySeq, Protect: true}))
	f.equal("on a sealed line", try(), []store.Outcome{closed, closed, {}})
}

func fences(f *fixture) {
	f.append(raising(), write(start, nil, put(child, "t", 2)))
	bystander := f.newLine()
	seal := store.Fence{Line: bystander, Seal: true, Protect: true}
	loser := fencing(seal)
	loser.Checks = []store.Check{unchanged}
	f.equal("outcomes", f.onRoot(
		fencing(seal, store.Fence{Line: f.line, Head: 1, Horizon: anySeq}),
		fencing(seal, store.Fence{Line: f.line, Head: anySeq, Horizon: 0}),
		fencing(seal, store.Fence{Line: 999, Head: anySeq, Horizon: anySeq}),
		fencing(seal, store.Fence{Line: f.line, Token: "another", Head: 2, Horizon: 1}),
		fencing(store.Fence{Line: f.line, Token: f.state(f.line).Token, Head: 2, Horizon: 1}, store.Fence{Line: bystander}),
		loser,
	), []store.Outcome{fenced, fenced, fenced, fenced, {Seq: 1}, {Failed: &unchanged}})
	f.equal("closed by a loser", f.state(bystander).Sealed || f.state(bystander).Protected, false)

	bare := write(start, nil)
	bare.Fences = []store.Fence{seal}
	f.equal("a fence with no commit", f.onRoot(bare), []store.Outcome{{}})
	f.equal("closed by a winner", f.state(bystander).Sealed && f.state(bystander).Protected, true)
}

func ownFences(f *fixture) {
	own := func(head, horizon store.Seq) *store.Write {
		return fencing(store.Fence{Line: f.line, Head: head, Horizon: horizon})
	}
	f.equal("outcomes", f.append(own(0, 0), own(0, anySeq), own(1, 0), raising(), own(anySeq, 0), own(3, 0), own(3, 3)),
		[]store.Outcome{{Seq: 1}, fenced, {Seq: 2}, {Seq: 3}, fenced, fenced, {Seq: 4}})
	f.equal("the next batch", f.append(own(3, 3), own(4, 3)), []store.Outcome{fenced, {Seq: 5}})
}

func horizons(f *fixture) {
	horizon := func(owner store.LineID) store.Point {
		p, err := f.Horizon(f.Context(), owner)
		f.must(err)
		return p
	}
	older, newer, elsewhere := f.ownedLine(7), f.ownedLine(7), f.ownedLine(6)
	f.ownedLine(7)
	f.line = elsewhere
	f.append(raising())
	f.equal("before any is raised", horizon(7), store.Point{})

	f.line = newer
	last, loser, idle := raising(), raising(), raising()
	loser.Checks, idle.Changes = []store.Check{absent}, nil
	f.append(raising(), last, fencing(), loser, idle)
	f.commit(put(child, "t", 2))
	f.line = older
	f.append(raising())
	f.equal("the owner's", horizon(7), store.Point{Line: newer, Seq: 2, ID: last.Header.ID})
	f.equal("the older line's own", f.state(older).Horizon, store.Seq(1))
}

// chain returns three writes, of which the first has the checks and the receipt.
func chain(name string, checks ...store.Check) []*store.Write {
	first := keyed(receipt(name), write(start, checks, put(key(name, "1"), "1", 1)))
	second, third := write(start, nil, put(key(name, "2"), "2", 1)), write(start, nil, put(key(name, "1"), "1", 2))
	second.Chained, third.Chained = true, true
	return []*store.Write{first, second, third}
}

func chains(f *fixture) {
	f.commit(put(parent, "ns", 1))
	batch := append(chain("lost", absent, unchanged), chain("won", absent)...)
	batch = append(append(batch, chain("won")...), fencing())
	lost, repeat := store.Outcome{Failed: &unchanged}, store.Outcome{Duplicate: true}
	f.equal("outcomes", f.append(batch...), []store.Outcome{lost, lost, lost, {Seq: 2}, {Seq: 3}, {Seq: 4}, repeat, repeat, repeat, {Seq: 5}})
	f.equal("the loser's rows", f.names(5, store.Query{Parent: "lost", Limit: 9}), []string(nil))
	f.equal("a key, within the chain", f.get(3, key("won", "1")), at(2, put(key("won", "1"), "1", 1)))
	f.equal("and after it", f.get(5, key("won", "1")), at(4, put(key("won", "1"), "1", 2)))
}

func leasedChains(f *fixture) {
	lease := store.Lease{ID: "lease", Line: f.line, Locks: []store.Lock{{Key: key("held", "2"), Exclusive: true}}}
	_, err := f.QueueLease(f.Context(), lease, time.Hour)
	f.must(err)
	held := store.Outcome{Failed: &store.Check{Kind: store.Unleased, Key: key("held", "2")}}
	f.equal("outcomes", f.append(append(chain("free"), chain("held")...)...), []store.Outcome{{Seq: 1}, {Seq: 2}, {Seq: 3}, held, held, held})
	holder := chain("held")
	holder[0].Lease = lease.ID
	f.equal("the holder's", f.append(holder...), []store.Outcome{{Seq: 4}, {Seq: 5}, {Seq: 6}})
}

func racingSeals(f *fixture) {
	for range 30 {
		line := f.newLine()
		submit := func(to store.LineID, w *store.Write) func() error {
			return func() error {
				_, err := f.Append(f.Context(), to, []*store.Write{w})
				return err
			}
		}
		f.race(submit(line, fencing()), submit(store.Root, fencing(store.Fence{Line: line, Seal: true})))
		f.equal("sealed, if and only if empty", f.state(line).Sealed, f.state(line).Head.Seq == 0)
	}
}
