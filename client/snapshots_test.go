package client_test

import (
	"testing"

	"github.com/tarncatalog/tarn/client"
)

func snapshotsInHand(t *testing.T, table *client.Table) int {
	t.Helper()
	return len(must(table.Metadata())(t).Snapshots)
}

func TestLazySnapshotsLoadOnFirstNeed(t *testing.T) {
	bothWays(t, func(t *testing.T, connect connector) {
		other, url := startOrders(t)
		ctx := t.Context()
		for _, base := range []*disguise{nil, {}} {
			var full *client.Table
			for range 3 {
				full = must(other.UpdateTable(ctx, orders, appending))(t)
			}
			u := connect(t, url, newCache(), client.WithLazySnapshots())
			if base != nil { // Its tags are the same for both extents, so only the cache can keep them apart.
				base.lifetime, u.base = 1<<60, base
			}
			first, second := u.load(orders, 200), u.load(orders, 304)
			equal(t, snapshotsInHand(t, second), 1)
			for _, table := range []*client.Table{first, first, second} {
				equal(t, must(table.Snapshots(ctx))(t), must(full.Metadata())(t).Snapshots)
			}
			u.want(t, 200, 304)
			equal(t, snapshotsInHand(t, u.load(orders, 304)), 1)

			committed := must(u.CommitTable(ctx, orders, must(appending(first))(t)))(t)
			after := u.load(orders, 304)
			equal(t, snapshotsInHand(t, after), 1)
			equal(t, must(after.Snapshots(ctx))(t), must(committed.Metadata())(t).Snapshots)
			u.want(t, 304)

			// Loading the rest also brings the cache up to date.
			held := u.load(orders, 304)
			newer := must(other.UpdateTable(ctx, orders, appending))(t)
			equal(t, must(held.Snapshots(ctx))(t), must(committed.Metadata())(t).Snapshots)
			u.want(t, 200)
			equal(t, u.load(orders, 304).MetadataLocation(), newer.MetadataLocation())
		}
	})
}

func TestLazySnapshotsAreThoseOfTheTableInHand(t *testing.T) {
	t.Parallel()
	other, url := startOrders(t)
	u, ctx := connect(t, url, newCache(), client.WithLazySnapshots()), t.Context()
	for name, properties := range map[string]map[string]string{
		"v1": {"format-version": "1"}, "v2": nil, "short log": {"write.metadata.previous-versions-max": "1"},
	} {
		id, definition := named(name), oneColumn
		definition.Properties = properties
		must(other.CreateTable(ctx, id, definition))(t)
		held, want := []*client.Table{u.load(id, 200)}, [][]client.Snapshot{nil}
		for _, change := range []func(*client.Table) (client.TableCommit, error){appending, appending, staging, appending, staging, appending} {
			want = append(want, must(must(other.UpdateTable(ctx, id, change))(t).Metadata())(t).Snapshots)
			held = append(held, u.load(id, 200))
		}
		for i, table := range held {
			equal(t, must(table.Snapshots(ctx))(t), want[i])
		}
		u.want(t, 200, 304, 304, 304, 304, 304, 304)
	}
}

func TestLazySnapshotsAfterHistoryHasGone(t *testing.T) {
	t.Parallel()
	other, url := startOrders(t)
	u, ctx := connect(t, url, newCache(), client.WithLazySnapshots()), t.Context()
	var states []*client.Table
	for range 3 {
		states = append(states, must(other.UpdateTable(ctx, orders, appending))(t))
	}
	snapshots := must(states[2].Metadata())(t).Snapshots
	expired, rewritten, replaced := u.load(orders, 200), u.load(orders, 304), u.load(orders, 304)

	must(other.UpdateTable(ctx, orders, appending))(t)
	must(other.CommitTable(ctx, orders, client.TableCommit{Updates: []client.Update{
		{Action: "remove-snapshots", Fields: map[string]any{"snapshot-ids": []int64{snapshots[0].ID, snapshots[2].ID}}},
	}}))(t)
	equal(t, must(expired.Snapshots(ctx))(t), snapshots[1:]) // Its own head is in hand.

	must(other.RegisterTable(ctx, orders, client.Registration{MetadataLocation: states[0].MetadataLocation(), Overwrite: true}))(t)
	must(other.UpdateTable(ctx, orders, appending))(t) // It has a sequence number that the table in hand has too.
	_, err := rewritten.Snapshots(ctx)
	wantKind(t, err, client.ErrConflict)

	ok(t, other.DropTable(ctx, orders))
	must(other.CreateTable(ctx, orders, oneColumn))(t)
	_, err = replaced.Snapshots(ctx)
	wantKind(t, err, client.ErrNotFound)
}
