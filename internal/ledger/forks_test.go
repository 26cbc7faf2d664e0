package ledger

import (
	"strconv"
	"testing"

	"github.com/tarncatalog/tarn/internal/store"
)

func (n *node) forkInTx(f Fork, meanwhile func()) (id store.LineID) {
	must(n.t, n.update(func(tx *Tx) (err error) {
		if id, err = tx.Fork(n.t.Context(), f); err != nil {
			return err
		}
		fire(&meanwhile)
		return increment(n.t.Context(), tx, "refs")
	}))
	return id
}

func TestShallowLinesLeaveRoomForForks(t *testing.T) {
	n, _ := twoNodes(t)
	var main store.Point
	for i := 1; i < 3*maxBases; i++ {
		main = n.bump(n.forkInTx(Fork{Parent: main, Shallow: true}, nil), "n")
		for from, depth := main, 0; depth < maxBases/2; depth++ {
			fork := n.on(n.forkInTx(Fork{Parent: from}, nil))
			same(t, "the base of a fork, after "+strconv.Itoa(i)+" resets", fork.at.bases[0], from)
			same(t, "what it reads", n.counters(fork, "n"), []int{i})
			from = n.bump(fork.line.id, "own")
		}
	}
}

func TestForkThatARestoreLostIsMadeAgain(t *testing.T) {
	for _, others := range []int{0, 1} { // The line's number is free, or taken.
		n, restored := newNode(t, openStore(t), true), newNode(t, openStore(t), true)
		for range others {
			restored.fork(store.Point{})
		}
		id := n.forkInTx(Fork{Owner: 77}, func() { n.Store = restored.Store })
		line, err := restored.Line(t.Context(), id)
		must(t, err)
		same(t, "its owner", line.Owner, 77)
	}
}
