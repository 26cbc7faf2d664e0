package catalog

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// These tests write to the ledger as a newer release would.

const newerField = `"newer":{"big":9007199254740993}`

func (n *node) asNewer(line store.LineID, write func(*ledger.Tx) error) {
	n.t.Helper()
	must(n.t, errOf(n.svc.ledger.Update(n.ctx, ledger.Request{Line: line}, write)))
}

func (n *node) rowAt(line store.LineID, key store.Key) store.Row {
	n.t.Helper()
	snapshot, err := n.svc.ledger.Current(n.ctx, line)
	must(n.t, err)
	entry, err := snapshot.Get(n.ctx, key)
	if must(n.t, err); entry == nil {
		n.t.Fatalf("line %d has nothing at %q", line, key)
	}
	return entry.Row
}

// keeps adds a field to the object that follows within in an entry's body, and checks that each rewrite leaves it there.
func (n *node) keeps(line store.LineID, key store.Key, within string, rewrites ...func() error) {
	n.t.Helper()
	row := n.rowAt(line, key)
	row.Body = bytes.Replace(row.Body, []byte(within+"{"), []byte(within+"{"+newerField+","), 1)
	row.Body = bytes.Replace(row.Body, []byte(",}"), []byte("}"), 1)
	n.asNewer(line, func(tx *ledger.Tx) error {
		tx.PutRow(row, nil)
		return nil
	})
	row = n.rowAt(line, key)
	for i, rewrite := range rewrites {
		must(n.t, rewrite())
		after := n.rowAt(line, key)
		if after.Seq == row.Seq || !bytes.Contains(after.Body, []byte(newerField)) {
			n.t.Errorf("rewrite %d of %s %q took it from version %d to %d, and left %s", i, row.Kind, key.Name, row.Seq, after.Seq, after.Body)
		}
		row = after
	}
}

func (n *node) plant(line store.LineID, key store.Key, claims ...string) {
	n.t.Helper()
	n.asNewer(line, func(tx *ledger.Tx) error { return tx.Put(newRow(n.ctx, key, "gadget"), struct{}{}, claims) })
}

func comment(e *Editable) error {
	e.Comment += "."
	return nil
}

// inCatalog makes a catalog that holds namespace ns.
func (n *node) inCatalog(of Type) *node {
	name := Name{DefaultMetalake, string(of)}
	must(n.t, errOf(n.svc.AddCatalog(n.ctx, name, Definition{Type: of})))
	branch, err := n.svc.Branch(n.ctx, name)
	must(n.t, err)
	must(n.t, errOf(branch.CreateNamespace(n.ctx, ns, nil)))
	return &node{branch, n.site, n.tap, n.ctx}
}

// reput sends an entry back through CommitContents, with an edit.
func (n *node) reput(path Path, edit func(*Content)) func() error {
	return func() error {
		c, err := entryOf(new(n.rowAt(n.line, path.key()))).Content()
		must(n.t, err)
		edit(&c)
		return errOf(n.CommitContents(n.ctx, nil, []Operation{{Path: path, Put: &c}}))
	}
}

func TestRewritesOnABranchKeepUnknownFields(t *testing.T) {
	n, _ := twoNodes(t)
	ctx, view, udf := n.ctx, ns.Child("view"), ns.Child("udf")
	must(t, firstError(n.create(orders), n.createView(view), n.SetUncheckedPointers(ctx, true),
		errOf(n.CommitContents(ctx, nil, []Operation{{Path: udf, Put: &Content{Kind: Function, Fields: jsontext.Value(`{}`)}}}))))
	document := func(c *Content) { c.Documentation = &Documentation{Text: "text"} }
	_, first := n.load(orders)

	n.keeps(n.line, orders.key(), "",
		func() error { return n.set(orders, "a", "1") },
		func() error { return errOf(n.Register(ctx, Table, orders, first.Location, true)) },
		func() error {
			return firstError(n.Rename(ctx, Table, orders, other), n.Rename(ctx, Table, other, orders))
		},
		n.reput(orders, document),
		n.reput(orders, func(c *Content) { c.Pointer.Location = "s3://elsewhere/1.json" }),
		n.reput(orders, func(c *Content) { c.Pointer.Location = first.Location }))
	n.keeps(n.line, view.key(), "", n.reput(view, document), func() error { return errOf(n.CommitView(ctx, setProperty(view, "a", "1"))) })
	n.keeps(n.line, udf.key(), "", n.reput(udf, document))
	set := func(n *node, key string) error {
		return errOf(n.UpdateNamespace(ctx, ns, map[string]string{key: "1"}, nil))
	}
	n.keeps(n.line, ns.key(), "", func() error { return set(n, "a") }, n.reput(ns, document), func() error {
		return firstError(set(n.branch("dev"), "theirs"), set(n, "ours"), errOf(n.Merge(ctx, rev("dev"), MergeOptions{})))
	})

	files := n.inCatalog(Filesets)
	must(t, errOf(files.CreateFileset(ctx, orders, About{}, Storage{Managed: true})))
	files.keeps(files.line, orders.key(), `"fileset":`, func() error { return errOf(files.AlterAsset(ctx, Fileset, orders, comment)) })
	topics := n.inCatalog(Messaging)
	must(t, errOf(topics.CreateTopic(ctx, orders, About{})))
	topics.keeps(topics.line, orders.key(), "", func() error { return errOf(topics.AlterAsset(ctx, Topic, orders, comment)) })

	models := n.inCatalog(Models)
	model, err := models.CreateModel(ctx, orders, About{})
	must(t, err)
	models.keeps(models.line, orders.key(), `"model":`,
		func() error {
			return errOf(models.AddVersion(ctx, orders, VersionDraft{URIs: map[string]string{"a": "b"}}))
		},
		func() error { return errOf(models.AlterAsset(ctx, Model, orders, comment)) })
	models.keeps(models.line, versionKey(model.ID, 0), "", func() error {
		return errOf(models.AlterVersion(ctx, orders, "0", func(*VersionDraft) error { return nil }))
	})
}

func TestRewritesAboveBranchesKeepUnknownFields(t *testing.T) {
	n, _ := twoNodes(t)
	ctx, svc, ana := n.ctx, n.svc, Owner{Name: "ana"}
	reset := func(name string) func() error {
		return func() error { return errOf(n.ResetRef(ctx, name, Expected{}, rev("main"))) }
	}
	must(t, n.SetUncheckedPointers(ctx, true))
	n.keeps(n.control, refKey("main"), "", reset("main"),
		func() error { return n.SetCleanup(ctx, CleanupByTarn) }, func() error { return n.SetCleanup(ctx, CleanupByEngines) })
	n.keeps(n.control, settingsKey, "", func() error { return n.SetUncheckedPointers(ctx, false) },
		func() error { return firstError(n.SetCleanup(ctx, CleanupByTarn), n.SetCleanup(ctx, CleanupByEngines)) })
	for _, kind := range []RefKind{BranchRef, TagRef} {
		name := string(kind)
		must(t, errOf(n.CreateRef(ctx, kind, name, rev("main"))))
		n.keeps(n.control, refKey(name), "", reset(name), func() error {
			return firstError(errOf(n.DeleteRef(ctx, name, Expected{})), errOf(n.RestoreRef(ctx, name)))
		})
	}
	setting := func() error { return errOf(n.SetClientSetting(ctx, "gc", jsontext.Value(`1`))) }
	must(t, firstError(setting(), n.SetOwner(ctx, Object{}, ana), errOf(svc.CreateLabel(ctx, DefaultMetalake, "pii", About{}, nil))))
	n.keeps(n.control, store.Key{Parent: "client-settings", Name: "gc"}, "", setting)
	n.keeps(n.control, marksKey(n.catalogID), "", func() error { return n.SetOwner(ctx, Object{}, Owner{Name: "bo"}) },
		func() error { return n.on("main").Relabel(ctx, Object{}, []LabelValue{{Name: "pii"}}, nil) })

	n.keeps(store.Root, store.Key{Parent: labelsParent(n.entry.Parent), Name: "pii"}, "",
		func() error { return errOf(svc.AlterLabel(ctx, DefaultMetalake, "pii", comment)) },
		func() error { return svc.SetLabelOwner(ctx, DefaultMetalake, "pii", ana) })
	n.keeps(store.Root, n.entry.Key, "",
		func() error { return errOf(svc.AlterCatalog(ctx, n.name, comment)) }, func() error { return svc.EnableCatalog(ctx, n.name, false) })
	n.keeps(store.Root, store.Key{Name: DefaultMetalake}, "",
		func() error { return errOf(svc.AlterMetalake(ctx, DefaultMetalake, comment)) },
		func() error { return svc.SetMetalakeOwner(ctx, DefaultMetalake, ana) },
		func() error { return svc.EnableMetalake(ctx, DefaultMetalake, false) })
}

func TestUnknownKindsAreLeftAlone(t *testing.T) {
	n, _ := twoNodes(t)
	ctx, svc, gadget := n.ctx, n.svc, ns.Child("gadget")
	dev := n.branch("dev")
	n = n.on("main")
	dev.plant(dev.line, gadget.key())
	for _, key := range []store.Key{{Name: "gadget"}, {Parent: n.entry.Parent, Name: "gadget"}, {Parent: labelsParent(n.entry.Parent), Name: "gadget"}} {
		n.plant(store.Root, key)
	}
	n.plant(n.control, refKey("gadget"))
	n.plant(n.control, refKey("gizmo"))

	for what, c := range map[string]struct{ got, want error }{
		"drop its namespace":    {dev.DropNamespace(ctx, ns), ErrNotEmpty},
		"drop all around it":    {dev.DropNamespaceTree(ctx, ns), ErrUnsupported},
		"delete it as content":  {errOf(dev.CommitContents(ctx, nil, []Operation{{Path: gadget, Delete: true}})), ErrUnsupported},
		"take its name":         {dev.create(gadget), ErrExists},
		"drop it as a table":    {dev.purge(gadget), ErrNoTable},
		"merge it":              {errOf(n.Merge(ctx, rev("dev"), MergeOptions{})), ErrUnsupported},
		"revert it":             {errOf(dev.Revert(ctx, rev("dev"), MergeOptions{})), ErrUnsupported},
		"read it as a ref":      {errOf(n.At(ctx, rev("gadget"))), ErrUnsupported},
		"delete it as a ref":    {errOf(n.DeleteRef(ctx, "gadget", Expected{})), ErrUnsupported},
		"drop it as a metalake": {svc.DropMetalake(ctx, "gadget", true), ErrNoMetalake},
		"drop it as a catalog":  {svc.DropCatalog(ctx, Name{DefaultMetalake, "gadget"}, true), ErrNoCatalog},
		"drop it as a label":    {svc.DropLabel(ctx, DefaultMetalake, "gadget"), ErrNoLabel},
		"drop its catalog":      {svc.DropCatalog(ctx, n.name, true), ErrUnsupported},
		"drop its metalake":     {svc.DropMetalake(ctx, DefaultMetalake, true), ErrUnsupported},
	} {
		t.Run(what, func(t *testing.T) { wantErr(t, c.got, c.want) })
	}
	for page, want := range map[Page]string{{}: "[dev main] false", {Size: 1}: "[dev] true", {Size: 1, After: "dev"}: "[main] false"} {
		refs, more, err := n.Refs(ctx, "", page)
		var names []string
		for _, ref := range refs {
			names = append(names, ref.Name)
		}
		if got := fmt.Sprint(names, more); err != nil || got != want {
			t.Errorf("Refs(%v) = %s, %v; want %s", page, got, err, want)
		}
	}
	// One that a merge need not touch does not stop it.
	must(t, n.create(orders))
	must(t, errOf(dev.Merge(ctx, rev("main"), MergeOptions{})))
	dev.load(orders)
	dev.rowAt(dev.line, gadget.key())
}

func TestPurgeSparesAnUnknownNeighbour(t *testing.T) {
	n, _ := twoNodes(t)
	must(t, n.create(orders))
	table, _ := n.load(orders)
	n.plant(n.line, other.key(), table.Location()+"/")
	must(t, n.purge(orders))
	n.wantFiles(".json", 1)
	n.wantPending(0)
}

func TestNewerJobsDeleteNothing(t *testing.T) {
	for name, work := range map[string]string{
		"a purge with a new field":   `"purge":{"metadata-location":%[1]q,"checksum":%[2]q},"keep-days":7`,
		"a new field within a purge": `"purge":{"metadata-location":%[1]q,"checksum":%[2]q,"keep-days":7}`,
		"an expiry with a new field": `"keep-days":7,"expired":[%[1]q,%[2]q]`,
		"a new kind of job":          `"compact":[%[1]q,%[2]q]`,
	} {
		t.Run(name, func(t *testing.T) {
			n, _ := twoNodes(t)
			must(t, n.create(orders))
			body, err := decodeRow[pointer](n.rowAt(n.line, orders.key()))
			must(t, firstError(err, n.DropTable(n.ctx, orders, false)))
			job := fmt.Sprintf(`{"warehouse":%q,"table":"ns.orders","dirs":[%q],%s}`, n.warehouse, body.Dirs[0], fmt.Sprintf(work, body.File.Location, body.File.Checksum))
			n.asNewer(n.line, func(tx *ledger.Tx) error { return tx.AddJob(body.UUID, jsontext.Value(job)) })

			n.start()
			n.wantFiles(".json", 1)
			n.wantPending(1)
			wantErr(t, n.register(orders, body.File.Location), ErrConflict)
			external := Storage{Locations: map[string]string{"a": body.Dirs[0]}}
			wantErr(t, errOf(n.inCatalog(Filesets).CreateFileset(n.ctx, orders, About{}, external)), ErrConflict)
		})
	}
}
