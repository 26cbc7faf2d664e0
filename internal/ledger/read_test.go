package ledger

import (
	"context"
	"runtime"
	"testing"

	"github.com/tarncatalog/tarn/internal/store"
)

func TestReadSeesAnotherNodesCommit(t *testing.T) {
	reader, writer := twoNodes(t)
	for n := range 3 {
		reader.want("n", n)
		must(t, writer.increment("n"))
	}
}

func TestWarmReadAsksTheStoreNothing(t *testing.T) {
	n := newNode(t, openStore(t), false)
	must(t, n.increment("n"))
	n.want("absent", 0)
	n.afterGet = func() { t.Error("read an entry") }
	n.afterHead = func() { t.Error("read the head") }
	n.want("n", 1)
	n.want("absent", 0)
}

// The second reader arrives after a commit that the query in flight has missed.
func TestReaderDoesNotJoinAQueryInFlight(t *testing.T) {
	reader, writer := twoNodes(t)
	seen := make(chan store.Seq, 1)
	reader.afterHead = func() {
		if err := writer.increment("n"); err != nil {
			t.Error(err)
		}
		waiting := make(chan struct{})
		go func() {
			snapshot, err := reader.Snapshot(onWait{t.Context(), waiting}, store.Root)
			if err != nil {
				t.Error(err)
				seen <- -1
				return
			}
			seen <- snapshot.Seq()
		}()
		<-waiting
		runtime.Gosched()
	}
	_, err := reader.Snapshot(t.Context(), store.Root)
	must(t, err)
	if seq := <-seen; seq != 1 {
		t.Fatalf("the second reader saw commit %d, want 1", seq)
	}
}

// onWait signals when its user starts to wait, which is when it asks for Done.
type onWait struct {
	context.Context
	waiting chan struct{}
}

func (c onWait) Done() <-chan struct{} {
	close(c.waiting)
	return c.Context.Done()
}

// A commit lands between a cache miss's query and its filling of the cache.
func TestSlowFillDoesNotHideACommit(t *testing.T) {
	s := openStore(t)
	must(t, newNode(t, s, true).increment("n"))
	n := newNode(t, s, false)
	n.afterGet = func() { must(t, n.increment("n")) }
	n.want("n", 1)
	n.want("n", 2)
}

// A node's own commits move the cursor past a head query's answer while that is on its way.
func TestSlowHeadQueryDoesNotRewind(t *testing.T) {
	n := newNode(t, openStore(t), false)
	ln := n.line(store.Root)
	commit := func(value string) {
		row := store.Row{Key: named("n"), Body: []byte(value)}
		<-ln.enqueue(&store.Write{Header: store.Header{ID: value}, Changes: []store.Change{{Row: row}}}).done
	}
	n.want("n", 0)
	n.beforeHead = func() { commit("1") }
	n.afterHead = func() { commit("2") }
	_, err := n.Current(t.Context(), store.Root)
	must(t, err)
	n.want("n", 2)
}

func TestRewoundHistoryEmptiesTheCache(t *testing.T) {
	for name, commits := range map[string]int{"shorter": 1, "as long": 2, "longer": 3} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t, openStore(t), true)
			must(t, n.increment("lost"))
			must(t, n.increment("lost"))
			n.want("lost", 2)

			restored := newNode(t, openStore(t), true)
			for range commits {
				must(t, restored.increment("kept"))
			}
			n.Store = restored.Store
			n.want("lost", 0)
			n.want("kept", commits)
		})
	}
}
