package client_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tarncatalog/tarn/client"
)

// outcome is all that a caller can see of a load.
func outcome(table *client.Table, err error) any {
	if refusal, is := errors.AsType[*client.Error](err); is {
		return fmt.Sprint(refusal.StatusCode, refusal.Type)
	} else if err != nil {
		panic(err)
	}
	var metadata any
	decoder := json.NewDecoder(bytes.NewReader(table.RawMetadata()))
	decoder.UseNumber()
	if err := decoder.Decode(&metadata); err != nil {
		panic(err)
	}
	return []any{table.MetadataLocation(), table.Config(), metadata}
}

func TestCachedAndUncachedClientsAgree(t *testing.T) {
	t.Parallel()
	g, ctx := startGuarded(t), t.Context()
	must(g.admin.CreateRef(ctx, client.RefBranch, "dev", ""))(t)
	privileges := []client.Privilege{client.PrivilegeWrite, client.PrivilegeCreate, client.PrivilegeDrop}
	ana, bo := g.enrol(t, "ana", privileges...), g.enrol(t, "bo", privileges...)
	must(g.admin.Grant(ctx, client.Securable{Kind: "branch", Name: "dev"}, principal("ana"), client.PrivilegeWrite))(t)
	kinds := []struct {
		connect connector
		options []client.Option
	}{
		{connect, []client.Option{ana}},
		{connect, []client.Option{bo, client.WithLazySnapshots()}},
		{connectByTransport, []client.Option{bo}},
		{connectByTransport, []client.Option{ana, client.WithLazySnapshots()}},
		{connect, []client.Option{ana, client.WithRef("dev")}},
	}
	var plain []*user
	for _, kind := range kinds {
		plain = append(plain, connect(t, g.URL, nil, kind.options...))
	}

	var total client.CacheStats
	runs, revoked := 0, false
	rapid.Check(t, func(rt *rapid.T) {
		runs++
		limits := client.CacheLimits{
			Sessions: rapid.IntRange(2, 6).Draw(rt, "sessions"), Tables: rapid.IntRange(1, 3).Draw(rt, "tables"),
			Bytes: rapid.SampledFrom([]int64{1 << 20, 4000}).Draw(rt, "bytes"),
		}
		cache := client.NewCache(limits)
		advance := clock(cache)
		var cached []*user
		for _, kind := range kinds {
			cached = append(cached, kind.connect(t, g.URL, cache, kind.options...))
		}
		ids := []client.Identifier{named(fmt.Sprint("a", runs)), named(fmt.Sprint("b", runs))}
		must(g.admin.CreateTable(ctx, ids[0], oneColumn))(t)

		for range 10 {
			who, which := rapid.IntRange(0, len(kinds)-1).Draw(rt, "who"), rapid.IntRange(0, 1).Draw(rt, "table")
			u, id := cached[who], ids[which]
			var err error
			switch rapid.SampledFrom([]string{"load", "append", "create", "set", "drop", "rename", "snapshots", "grant", "wait"}).Draw(rt, "step") {
			case "append":
				_, err = u.UpdateTable(ctx, id, appending)
			case "create":
				_, err = u.CreateTable(ctx, id, oneColumn)
			case "set": // Few values, so that tables change and change back.
				_, err = u.CommitTable(ctx, id, setting("k", rapid.SampledFrom([]string{"x", "y"}).Draw(rt, "value")))
			case "drop":
				err = u.DropTable(ctx, id)
			case "rename":
				err = u.RenameTable(ctx, id, ids[1-which])
			case "snapshots":
				var got, want *client.Table
				if got, err = u.LoadTable(ctx, id); err == nil {
					want = must(plain[who].LoadTable(ctx, id))(t)
					if diff := cmp.Diff(must(want.Snapshots(ctx))(t), must(got.Snapshots(ctx))(t)); diff != "" {
						rt.Fatalf("snapshots (-uncached +cached):\n%s", diff)
					}
				}
			case "grant":
				change := g.admin.Revoke
				if revoked = !revoked; !revoked {
					change = g.admin.Grant
				}
				must(change(ctx, salesNamespace, principal("bo"), privileges...))(t)
			case "wait":
				advance(6 * time.Minute)
			}
			if refusal, is := errors.AsType[*client.Error](err); err != nil && (!is || refusal.StatusCode >= 500) {
				rt.Fatal(err)
			}
			for _, i := range []int{who, rapid.IntRange(0, len(kinds)-1).Draw(rt, "witness")} {
				if diff := cmp.Diff(outcome(plain[i].LoadTable(ctx, id)), outcome(cached[i].LoadTable(ctx, id))); diff != "" {
					rt.Fatalf("session %d (-uncached +cached):\n%s", i, diff)
				}
			}
			if s := cache.Stats(); s.Sessions > limits.Sessions || s.Tables > s.Sessions*limits.Tables ||
				s.Bytes > int64(s.Sessions)*limits.Bytes || cache.Leftovers() > 0 {
				rt.Fatalf("the cache has %+v and %d leftovers", s, cache.Leftovers())
			}
		}
		stats := cache.Stats()
		total.Hits, total.Misses, total.Evictions = total.Hits+stats.Hits, total.Misses+stats.Misses, total.Evictions+stats.Evictions
	})
	t.Logf("%d runs: %+v", runs, total)
	if runs >= 100 && min(total.Hits, total.Misses, total.Evictions) < 20 {
		t.Errorf("the runs hardly used the cache: %+v", total)
	}
}
