package client_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/client"
)

// patient is a cache whose loads wait for as long as the request ahead of them takes.
func patient() *client.Cache {
	cache := newCache()
	cache.SetPatience(time.Hour)
	return cache
}

// queue starts a load, and returns once that is waiting. Only a client's own cache is the first to wait on its context.
func (u *user) queue(ctx context.Context) (wait func() (*client.Table, error)) {
	w := watch(ctx)
	wait = inBackground(func() (*client.Table, error) { return u.LoadTable(w, orders) })
	<-w.waits
	return wait
}

func TestLoadsShareOnlyARequestThatBeganAfterThem(t *testing.T) {
	t.Parallel()
	other, url := startOrders(t)
	cache := patient()
	u := connect(t, url, cache)
	early := u.slowly(u.startLoad)
	must(other.CommitTable(t.Context(), orders, setting("k", "new")))(t)
	var late []func() (*client.Table, error)
	for range 8 {
		late = append(late, u.queue(t.Context()))
	}
	equal(t, property(t, must(early())(t), "k"), "")
	for _, wait := range late {
		equal(t, property(t, must(wait())(t), "k"), "new")
	}
	u.want(t, 200, 200)
	equal(t, []int{int(cache.Stats().Shared), cache.Leftovers()}, []int{7, 0})
}

func TestNoLoadSuffersForAnother(t *testing.T) {
	t.Parallel()
	_, url := startOrders(t)
	t.Run("that hangs", func(t *testing.T) {
		u := connect(t, url, newCache())
		hung := u.slowly(u.startLoad)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		must(u.LoadTable(ctx, orders))(t)
		must(hung())(t)
		u.want(t, 200, 200)
	})
	t.Run("that is cancelled", func(t *testing.T) {
		u := connect(t, url, patient())
		first := u.slowly(u.startLoad)
		impatient, giveUp := context.WithCancel(t.Context())
		quitter := u.queue(impatient)
		giveUp()
		if _, err := quitter(); !errors.Is(err, context.Canceled) {
			t.Fatalf("a cancelled load returned %v", err)
		}

		// Either may lead the next request. That one is cancelled while the other is sharing it.
		var waits [2]func() (*client.Table, error)
		var cancels [2]context.CancelFunc
		for i := range waits {
			ctx, cancel := context.WithCancel(context.WithValue(t.Context(), whose{}, i))
			waits[i], cancels[i] = u.queue(ctx), cancel
		}
		g := u.holdNext()
		must(first())(t)
		<-g.reached
		leader := g.ctx.Value(whose{}).(int)
		cancels[leader]()
		if _, err := waits[leader](); !errors.Is(err, context.Canceled) {
			t.Errorf("the cancelled load returned %v", err)
		}
		must(waits[1-leader]())(t)
		u.want(t, 200, 304, 304)
	})
}

type whose struct{}

func TestASlowReplyNeverReplacesANewerOne(t *testing.T) {
	bothWays(t, func(t *testing.T, connect connector) {
		other, url := startOrders(t)
		cache, ctx := newCache(), t.Context()
		cache.SetPatience(0)
		u := connect(t, url, cache)
		commit := func(value string) func() (*client.Table, error) {
			return func() (*client.Table, error) { return u.CommitTable(ctx, orders, setting("k", value)) }
		}

		finish := u.slowly(u.startLoad)
		must(commit("1")())(t)
		equal(t, property(t, must(finish())(t), "k"), "")
		u.want(t, 200)
		equal(t, property(t, u.load(orders, 304), "k"), "1")

		finish = u.slowly(commit("2"))
		must(commit("3")())(t)
		must(finish())(t)
		equal(t, property(t, u.load(orders, 304), "k"), "3")

		finish = u.slowly(commit("4"))
		must(other.CommitTable(ctx, orders, setting("k", "5")))(t)
		u.load(orders, 200)
		must(finish())(t)
		equal(t, property(t, u.load(orders, 304), "k"), "5")

		// A slow 304 stands for what was held when it was asked for.
		finish = u.slowly(u.startLoad)
		must(commit("6")())(t)
		equal(t, property(t, must(finish())(t), "k"), "5")
		u.want(t, 304)

		// The later of two overlapping replies is kept if it is the newer.
		first := u.slowly(commit("7"))
		second := u.slowly(commit("8"))
		must(first())(t)
		must(second())(t)
		equal(t, property(t, u.load(orders, 304), "k"), "8")
	})
}

func TestASlowReplyNeverUndoesAnEviction(t *testing.T) {
	bothWays(t, func(t *testing.T, connect connector) {
		other, url := startOrders(t)
		cache, ctx := newCache(), t.Context()
		cache.SetPatience(0)
		u := connect(t, url, cache)
		for name, evict := range map[string]func(){
			"drop":   func() { ok(t, u.DropTable(ctx, orders)) },
			"rename": func() { ok(t, u.RenameTable(ctx, orders, named("moved"))) },
			"404": func() {
				ok(t, other.DropTable(ctx, orders))
				_, err := u.startLoad()
				wantKind(t, err, client.ErrNotFound)
			},
		} {
			finish := u.slowly(u.startLoad)
			evict()
			must(finish())(t)
			if held := cache.Stats().Tables + cache.Leftovers(); held != 0 {
				t.Errorf("after a %s the cache holds %d", name, held)
			}
			must(other.CreateTable(ctx, orders, oneColumn))(t)
		}
	})
}

func TestConcurrentLoadsSeeEveryAcknowledgedCommit(t *testing.T) {
	bothWays(t, func(t *testing.T, connect connector) {
		other, url := startOrders(t)
		cache := newCache()
		u := connect(t, url, cache)
		const commits = 30
		var acknowledged atomic.Int64
		var readers sync.WaitGroup
		defer readers.Wait()
		for range 4 {
			readers.Go(func() {
				for floor := int64(0); floor < commits && !t.Failed(); {
					floor = acknowledged.Load()
					table, err := u.startLoad()
					var m *client.TableMetadata
					if err == nil {
						m, err = table.Metadata()
					}
					if err != nil {
						t.Error(err)
					} else if seen, _ := strconv.ParseInt(m.Properties["n"], 10, 64); seen < floor {
						t.Errorf("a load saw commit %d after %d was acknowledged", seen, floor)
					}
				}
			})
		}
		for n := range int64(commits) {
			writer := []*client.Client{other, u.Client}[n%2]
			must(writer.CommitTable(t.Context(), orders, setting("n", strconv.FormatInt(n+1, 10))))(t)
			acknowledged.Add(1)
		}
	})
}
