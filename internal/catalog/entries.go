package catalog

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// getter reads one key, from a snapshot or in a transaction.
type getter func(context.Context, store.Key) (*ledger.Entry, error)

var missing = map[Kind]Refusal{
	Namespace: ErrNoNamespace, Table: ErrNoTable, View: ErrNoView, Fileset: ErrNoFileset, Topic: ErrNoTopic, Model: ErrNoModel,
}

// find returns the entry of the given kind at path. An impossible name, a missing
// namespace and an entry of another kind all mean that it does not exist: Java
// relies on that when it tells "db.t.snapshots" from a table.
func find(ctx context.Context, get getter, kind Kind, path Path) (*ledger.Entry, error) {
	if path.check(kind) == nil {
		entry, err := get(ctx, path.key())
		if err != nil || entry != nil && entry.Kind == kind {
			return entry, err
		}
	}
	return nil, refuse(cmp.Or(missing[kind], ErrNoEntry), "%s does not exist: %s", title(kind), path)
}

// occupant prepares to put a new entry at path: its name must be legal, and its
// namespace must outlive the commit. It returns the entry that is there now, if any.
func occupant(ctx context.Context, tx *ledger.Tx, kind Kind, path Path) (*ledger.Entry, error) {
	if len(path) > 1 || len(path) == 1 && kind != Namespace {
		if _, err := find(ctx, tx.Parent, Namespace, path.Parent()); err != nil {
			return nil, err
		}
	}
	if err := path.check(kind); err != nil {
		return nil, refuse(ErrInvalid, "Invalid %s name %.200q: %v", kind, path, err)
	}
	return tx.Get(ctx, path.key())
}

// reserve is occupant for a name that must be free.
func reserve(ctx context.Context, tx *ledger.Tx, kind Kind, path Path) error {
	taken, err := occupant(ctx, tx, kind, path)
	if taken != nil {
		return nameTaken(taken, kind, path)
	}
	return err
}

func nameTaken(by *ledger.Entry, kind Kind, path Path) error {
	if by.Kind == kind {
		return refuse(ErrExists, "%s already exists: %s", title(kind), path)
	}
	return refuse(ErrExists, "%s with same name already exists: %s", title(by.Kind), path)
}

func (b *Branch) find(ctx context.Context, kind Kind, path Path) (*ledger.Entry, error) {
	snapshot, err := b.allowed(ctx, kind, path, auth.Use)
	if err != nil {
		return nil, err
	}
	return find(ctx, snapshot.Get, kind, path)
}

// Exists returns nil if there is an entry of the given kind at path. It reads no file.
func (b *Branch) Exists(ctx context.Context, kind Kind, path Path) error {
	_, err := b.find(ctx, kind, path)
	return err
}

// Page selects part of a listing.
type Page struct {
	After string // only names above this one
	Size  int    // 0 for all the rest
}

// List returns the names of one kind in a namespace, in bytewise order and as of
// one commit, and whether more follow. It leaves out what the caller may not see. Only namespaces are found at the top.
func (b *Branch) List(ctx context.Context, kind Kind, namespace Path, page Page) (names []string, more bool, err error) {
	snapshot, err := b.snapshot(ctx)
	j := b.judge(snapshot)
	if err == nil && len(namespace) > 0 {
		err = j.needAt(ctx, Namespace, namespace, auth.Use)
	}
	if err != nil {
		return nil, false, err
	}
	if len(namespace) > 0 || kind != Namespace {
		if _, err := find(ctx, snapshot.Get, Namespace, namespace); err != nil {
			return nil, false, err
		}
	}
	if page.After != "" && checkName(page.After) != nil {
		return nil, false, refuse(ErrInvalid, "Invalid page token")
	}
	q := store.Query{Parent: namespace.asParent(), Kind: kind, After: page.After, Limit: page.Size + 1, NamesOnly: b.mayAll(toName(kind))}
	if page.Size == 0 {
		q.Limit = 5000
	}
	for full := true; full && (page.Size == 0 || len(names) <= page.Size); {
		rows, err := snapshot.List(ctx, q)
		if err != nil {
			return nil, false, err
		}
		if full = len(rows) == q.Limit; full {
			q.After, q.Limit = rows[len(rows)-1].Name, max(q.Limit, 1000)
		}
		if rows, err = j.keep(ctx, rows, toName); err != nil {
			return nil, false, err
		}
		for _, row := range rows {
			names = append(names, row.Name)
		}
	}
	if page.Size > 0 && len(names) > page.Size {
		return names[:page.Size], true, nil
	}
	return names, false, nil
}

// Rename moves any entry but a namespace. It keeps its id and its files.
func (b *Branch) Rename(ctx context.Context, kind Kind, from, to Path) error {
	return change(ctx, b, fmt.Sprintf("Rename %s %s to %s", kind, from, to), toRename(kind, from, to), func(tx *ledger.Tx) error {
		return move(ctx, tx, kind, from, to)
	})
}

func toRename(kind Kind, from, to Path) []need {
	return []need{{kind: kind, path: from, p: auth.Drop}, {kind: kind, path: to, p: auth.Create}}
}

func move(ctx context.Context, tx *ledger.Tx, kind Kind, from, to Path) error {
	if kind == Namespace {
		return refuse(ErrUnsupported, "A namespace cannot be renamed")
	}
	entry, err := find(ctx, tx.Get, kind, from)
	if err != nil {
		return err
	}
	if taken, err := occupant(ctx, tx, kind, to); err != nil {
		return err
	} else if taken != nil {
		return refuse(ErrExists, "Cannot rename %s to %s. %s already exists", from, to, title(taken.Kind))
	}
	moved := entry.Row
	moved.Key = to.key()
	claims, err := claimsOf(moved)
	tx.Delete(entry.Key)
	tx.PutRow(moved, claims)
	return err
}
