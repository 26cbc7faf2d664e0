package storetest

import (
	"fmt"
	"strconv"
	"sync"

	"github.com/tarncatalog/tarn/internal/store"
)

var (
	parent = key("", "ns")
	child  = key("ns", "t")

	unchanged = store.Check{Kind: store.Unchanged, Key: parent}
	absent    = store.Check{Kind: store.Unchanged, Key: child}
	alive     = store.Check{Kind: store.Alive, Key: parent, ID: "ns"}
	empty     = store.Check{Kind: store.Empty, Key: key("ns", "")}
)

// Each case reads a line that holds only parent. Then its rival's commits land.
var checkCases = []struct {
	name  string
	check store.Check
	rival []store.Change
	holds bool
}{
	{"unchanged, beside another key", unchanged, []store.Change{put(child, "t", 1)}, true},
	{"changed", unchanged, []store.Change{put(parent, "ns", 2)}, false},
	{"changed and changed back", unchanged, []store.Change{put(parent, "ns", 2), put(parent, "ns", 1)}, false},
	{"deleted", unchanged, []store.Change{del(parent)}, false},
	{"still absent", absent, []store.Change{put(key("ns", "u"), "u", 1)}, true},
	{"created", absent, []store.Change{put(child, "t", 1)}, false},
	{"created and deleted", absent, []store.Change{put(child, "t", 1), del(child)}, false},
	{"alive, with a new body", alive, []store.Change{put(parent, "ns", 2)}, true},
	{"dropped", alive, []store.Change{del(parent)}, false},
	{"dropped and made again", alive, []store.Change{del(parent), put(parent, "another", 1)}, false},
	{"empty, beside a like name", empty, []store.Change{put(key("ns2", "t"), "t", 1)}, true},
	{"empty again", empty, []store.Change{put(child, "t", 1), del(child)}, true},
	{"given a child", empty, []store.Change{put(child, "t", 1)}, false},
}

func judgeChecks(f *fixture, submit func(writes []*store.Write) store.Outcome) {
	for _, c := range checkCases {
		f.line = f.newLine()
		f.commit(put(parent, "ns", 1))
		base := f.tip()
		var writes []*store.Write
		for _, change := range c.rival {
			writes = append(writes, write(base, nil, change))
		}
		untouched := store.Check{Kind: store.Unchanged, Key: key("", "mine")}
		writes = append(writes, write(base, []store.Check{untouched, c.check}, put(untouched.Key, "mine", 1)))
		want := store.Outcome{Failed: &c.check}
		if c.holds {
			want = store.Outcome{Seq: base.Seq + store.Seq(len(writes))}
		}
		f.equal(c.name, submit(writes), want)
	}
}

func checksAcrossBatches(f *fixture) {
	judgeChecks(f, func(writes []*store.Write) (last store.Outcome) {
		for _, w := range writes {
			last = f.append(w)[0]
		}
		return last
	})
}

func checksWithinBatch(f *fixture) {
	judgeChecks(f, func(writes []*store.Write) store.Outcome { return f.append(writes...)[len(writes)-1] })
}

// A line does not hold the children that it inherits, so the check cannot be about those that the writer saw.
func oldChildren(f *fixture) {
	f.commit(put(child, "t", 1))
	base := f.tip()
	f.equal("outcomes", f.append(
		write(base, []store.Check{empty}, put(parent, "ns", 1)),
		write(base, nil, put(child, "t", 2)),
		write(base, []store.Check{empty}, put(parent, "ns", 2)),
	), []store.Outcome{{Seq: 2}, {Seq: 3}, {Failed: &empty}})
}

func otherHistory(f *fixture) {
	f.commit(put(parent, "ns", 1))
	old := f.tip()
	f.commit(put(parent, "ns", 2))
	refused := store.Outcome{Failed: &store.Check{Kind: store.SameHistory}}
	f.equal("outcomes", f.append(
		write(store.Head{Seq: 1, ID: "lost"}, nil, put(child, "t", 1)),
		write(store.Head{Seq: 2, ID: "lost"}, nil, put(child, "t", 1)),
		write(store.Head{Seq: 9, ID: "lost"}, nil, put(child, "t", 1)),
		write(old, nil, put(child, "t", 1)),
	), []store.Outcome{refused, refused, refused, {Seq: 3}})
}

func loser(f *fixture) {
	f.commit(put(parent, "ns", 1))
	lost := write(start, []store.Check{unchanged}, claiming(put(child, "t", 1), "/w/t/"))
	lost.Receipt, lost.Jobs = receipt("key"), []store.Job{{Subject: "t", Body: []byte(`{}`)}}
	// The second write conflicts only with the loser, so it lands.
	next := write(f.tip(), []store.Check{empty, absent}, del(parent))
	next.Receipt = receipt("key")
	f.equal("outcomes", f.append(lost, next), []store.Outcome{{Failed: &unchanged}, {Seq: 2}})
	f.equal("its row", f.get(2, child), at(0, del(child)))
	f.equal("its claims", f.claimants("/w/"), []string(nil))
	f.equal("its jobs", f.pending(), []store.Job(nil))
}

// race runs the functions at once, and fails on any error.
func (f *fixture) race(racers ...func() error) {
	f.Helper()
	errs := make([]error, len(racers))
	var wg sync.WaitGroup
	for i, racer := range racers {
		wg.Go(func() { errs[i] = racer() })
	}
	wg.Wait()
	for _, err := range errs {
		f.must(err)
	}
}

func racingCounters(f *fixture) {
	const writers, each = 4, 15
	f.commit(put(parent, "ns", 0))
	increment := func() error {
		for done := 0; done < each; {
			heads, err := f.Heads(f.Context(), []store.LineID{f.line})
			if err != nil {
				return err
			}
			head := heads[f.line]
			row, err := f.Get(f.Context(), f.line, head.Seq, parent)
			if err != nil {
				return err
			}
			var n int
			if _, err := fmt.Sscanf(string(row.Body), `{"v":%d}`, &n); err != nil {
				return err
			}
			outcomes, err := f.Append(f.Context(), f.line, []*store.Write{write(head, []store.Check{unchanged}, put(parent, "ns", n+1))})
			if err != nil {
				return err
			}
			if outcomes[0].Failed == nil {
				done++
			}
		}
		return nil
	}
	f.race(increment, increment, increment, increment)
	f.equal("the counter", f.get(f.head(), parent), at(1+writers*each, put(parent, "ns", writers*each)))
}

func racingOrphans(f *fixture) {
	for round := range 50 {
		name := strconv.Itoa(round)
		ns, table := key("", name), key(name, "t")
		next := f.commit(put(ns, name, 1)) + 1
		base := f.tip()
		submit := func(check store.Check, change store.Change) func() error {
			return func() error {
				_, err := f.Append(f.Context(), f.line, []*store.Write{write(base, []store.Check{check}, change)})
				return err
			}
		}
		f.race(
			submit(store.Check{Kind: store.Alive, Key: ns, ID: name}, put(table, "t", 1)),
			submit(store.Check{Kind: store.Empty, Key: key(name, "")}, del(ns)),
		)
		f.equal("the head, after one winner", f.head(), next)
		f.equal("the child is dead with its parent", f.get(next, table).Dead, f.get(next, ns).Dead)
	}
}
