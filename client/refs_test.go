package client_test

import (
	"errors"
	"fmt"
	"iter"
	"testing"

	"github.com/tarncatalog/tarn/client"
)

func gather[T any](t *testing.T, all iter.Seq2[T, error]) (items []T) {
	t.Helper()
	for item, err := range all {
		ok(t, err)
		items = append(items, item)
	}
	return items
}

func TestBranchAndMerge(t *testing.T) {
	c, server := startSales(t, client.WithAuthor("ana"))
	ctx := t.Context()
	// A client's ref need not exist for it to be created.
	etl := must(client.New(server.URL, client.WithWarehouse("default.lake"), client.WithRef("etl/1")))(t)
	equal(t, must(etl.CreateRef(ctx, client.RefBranch, "etl/1", ""))(t).SwitchedCleanup, client.CleanupByTarn)
	must(etl.CreateTable(ctx, orders, oneColumn))(t)
	if _, err := c.LoadTable(ctx, orders); !errors.Is(err, client.ErrNotFound) {
		t.Fatalf("before the merge, main's LoadTable = %v", err)
	}
	equal(t, gather(t, c.Diff(ctx, "", "etl/1"))[0].Details[0], client.ChangeDetail{Subject: "column", Name: "id", After: new("long required")})

	for owner, on := range map[string]*client.Client{"ana": c, "bo": etl} {
		must(on.UpdateNamespaceProperties(ctx, orders.Namespace, client.PropertyChange{Set: map[string]string{"owner": owner}}))(t)
	}
	result, err := c.Merge(ctx, "etl/1", client.MergeOptions{})
	if !errors.Is(err, client.ErrMergeConflict) || errors.Is(err, client.ErrConflict) {
		t.Fatalf("Merge = %v, want ErrMergeConflict alone: a retry cannot help", err)
	}
	sales := []string{"sales"}
	equal(t, result.Conflicts, []client.MergeConflict{{Kind: "namespace", Path: sales, Reason: "both-changed", OursPath: sales, TheirsPath: sales}})

	result = must(c.Merge(ctx, "etl/1", client.MergeOptions{Theirs: [][]string{sales}, ExpectedHead: result.Head, Message: "Publish"}))(t)
	must(c.LoadTable(ctx, orders))(t)
	equal(t, must(c.LoadNamespace(ctx, sales))(t).Properties["owner"], "bo")
	newest := gather(t, c.Log(ctx, ""))[0]
	equal(t, []string{newest.ID, newest.Author, newest.Message}, []string{result.Head, "ana", "Publish"})
}

func TestTheLogGoesOnPastAPage(t *testing.T) {
	c, _ := startSales(t)
	for i := range 100 {
		must(c.CreateNamespace(t.Context(), client.Namespace{fmt.Sprint("n", i)}, nil))(t)
	}
	log := gather(t, c.Log(t.Context(), "main"))
	equal(t, len(log), 101)
	equal(t, log[100].Changes, []client.Change{{Action: "added", Kind: "namespace", Path: []string{"sales"}}})
}

func TestEachFaultOfARefHasItsOwnKind(t *testing.T) {
	c, server := startSales(t)
	ctx := t.Context()
	must(c.CreateTable(ctx, orders, oneColumn))(t)
	ok(t, c.PurgeTable(ctx, orders))
	must(c.CreateRef(ctx, client.RefTag, "v1", ""))(t)
	must(c.CreateRef(ctx, client.RefBranch, "gone", ""))(t)
	on := func(warehouse, ref string) *client.Client {
		return must(client.New(server.URL, client.WithWarehouse(warehouse), client.WithRef(ref)))(t)
	}
	gone := on("", "gone")
	must(gone.LoadNamespace(ctx, orders.Namespace))(t)
	must(c.DeleteRef(ctx, "gone", client.ExpectedRef{}))(t)

	failure := func(_ any, err error) error { return err }
	cases := map[error][]error{
		client.ErrUnknownRef: {
			failure(c.LoadRef(ctx, "nope")), failure(on("", "nope").LoadTable(ctx, orders)), failure(gone.LoadTable(ctx, orders)),
			failure(on("lake@nope", "").LoadTable(ctx, orders)),
		},
		client.ErrUnknownWarehouse: {failure(on("nope", "v1").LoadTable(ctx, orders)), failure(on("nope", "").LoadCatalog(ctx))},
		client.ErrAlreadyExists:    {failure(c.CreateRef(ctx, client.RefBranch, "v1", ""))},
		client.ErrStaleHead:        {failure(c.DeleteRef(ctx, "v1", client.ExpectedRef{Head: "01234567"}))},
		client.ErrReadOnly:         {failure(on("", "v1").CreateTable(ctx, orders, oneColumn)), failure(c.Revert(ctx, "main", client.MergeOptions{Into: "v1"}))},
		client.ErrBelowHorizon:     {failure(c.ResetRef(ctx, "main", "main~1", client.ExpectedRef{}))},
		client.ErrConflict:         {c.SetCleanup(ctx, client.CleanupByEngines)},
		client.ErrInvalid: {
			failure(client.New(server.URL, client.WithWarehouse("lake@a"), client.WithRef("b"))),
			failure(c.Merge(ctx, "v1", client.MergeOptions{Ours: [][]string{{"\xff"}}})),
		},
		client.ErrNotFound: nil,
	}
	for want, errs := range cases {
		for _, err := range errs {
			for kind := range cases {
				if errors.Is(err, kind) != errors.Is(want, kind) {
					t.Errorf("%v should be of the kind %q alone; checked %q", err, want, kind)
				}
			}
		}
	}
}
