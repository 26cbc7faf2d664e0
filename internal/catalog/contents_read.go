package catalog

import (
	"context"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Entries returns the entry, of any kind, at each path, or nil, as of one commit.
func (b *Branch) Entries(ctx context.Context, paths []Path) ([]*Entry, error) {
	snapshot, err := b.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := entriesAt(ctx, snapshot, paths)
	j := b.judge(snapshot)
	for i := 0; i < len(entries) && err == nil; i++ {
		p := auth.Read
		if entries[i] != nil {
			p = toShow(entries[i].Kind)
		}
		var may bool
		if may, err = j.mayAt(ctx, "", paths[i], p); err == nil && !may {
			err = b.lacksAt(ctx, auth.Read, "", paths[i])
		}
	}
	if err != nil {
		return nil, err
	}
	return entries, nil
}

// cachedReads is the most keys that are asked for singly, which the cache may answer, and not in one query.
const cachedReads = 8

func entriesAt(ctx context.Context, snapshot ledger.Snapshot, paths []Path) (entries []*Entry, err error) {
	var rows map[store.Key]store.Row
	if len(paths) > cachedReads {
		if rows, err = snapshot.GetMany(ctx, keys(paths)); err != nil {
			return nil, err
		}
	}
	entries = make([]*Entry, len(paths))
	for i, path := range paths {
		if path.checkContent(Table) != nil {
			continue
		}
		if len(paths) > cachedReads {
			if row, found := rows[path.key()]; found {
				entries[i] = entryOf(&row)
			}
		} else if entry, err := snapshot.Get(ctx, path.key()); err != nil {
			return nil, err
		} else if entry != nil {
			entries[i] = entryOf(&entry.Row)
		}
	}
	return entries, nil
}

// Walk yields the entries of one commit in order of path, level by level, from the first
// that is not below from. It costs what it yields, however much lies before from.
func (b *Branch) Walk(ctx context.Context, from Path) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		snapshot, err := b.snapshot(ctx)
		if slices.ContainsFunc(from, func(name string) bool { return !utf8.ValidString(name) || strings.ContainsRune(name, 0) }) {
			err = refuse(ErrInvalid, "Invalid start %.200q: a name must be UTF-8, without NUL", from)
		}
		if err == nil {
			_, err = walker{b.judge(snapshot), func(e *Entry) bool { return yield(e, nil) }}.within(ctx, nil, from)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// walker's methods report whether to go on.
type walker struct {
	*judge // of the snapshot, which leaves out what the caller may not be shown
	yield  func(*Entry) bool
}

// within walks a namespace from a path relative to it.
func (w walker) within(ctx context.Context, namespace, from Path) (bool, error) {
	q := store.Query{Parent: namespace.asParent(), Limit: 128}
	if len(from) > 0 {
		q.After = from[0]
		first, err := w.shownEntries(ctx, []Path{namespace.Child(from[0])})
		if err != nil {
			return false, err
		}
		if first[0] != nil {
			if on, err := w.visit(ctx, first[0], from[1:]); !on {
				return false, err
			}
		}
	}
	for ; ; q.Limit = min(4*q.Limit, 5000) {
		rows, err := w.at.List(ctx, q)
		full := len(rows) == q.Limit
		if full {
			q.After = rows[len(rows)-1].Name
		}
		if err == nil {
			rows, err = w.keep(ctx, rows, toShow)
		}
		if err != nil {
			return false, err
		}
		for _, row := range rows {
			if on, err := w.visit(ctx, entryOf(&row), nil); !on {
				return false, err
			}
		}
		if !full {
			return true, nil
		}
	}
}

func (w walker) visit(ctx context.Context, e *Entry, from Path) (bool, error) {
	if len(from) == 0 && !w.yield(e) {
		return false, nil
	}
	if e.Kind != Namespace {
		return true, nil
	}
	return w.within(ctx, e.Path, from)
}

// DiffByPath is Diff for a client that knows entries by path: a rename is a drop and an addition,
// and another entry under the same path is a change. It yields in order of path, from the first that is not below from.
func (b *Branch) DiffByPath(ctx context.Context, to *Branch, from Path) iter.Seq2[Difference, error] {
	return func(yield func(Difference, error) bool) {
		if err := b.diffByPath(ctx, to, from, func(d Difference) bool { return yield(d, nil) }); err != nil {
			yield(Difference{}, err)
		}
	}
}

func (b *Branch) diffByPath(ctx context.Context, to *Branch, from Path, yield func(Difference) bool) error {
	before, err := b.snapshot(ctx)
	if err != nil {
		return err
	}
	after, err := to.snapshot(ctx)
	if err != nil {
		return err
	}
	written, err := b.svc.ledger.Written(ctx, before.Point(), after.Point())
	if err != nil {
		return err
	}
	var paths []Path
	for _, key := range written {
		if path := pathOf(key); slices.Compare(path, from) >= 0 {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, slices.Compare)
	old, now := b.judge(before), b.judge(after)
	for some := range slices.Chunk(paths, 500) { // One page need not read every body.
		was, err := old.shownEntries(ctx, some)
		if err != nil {
			return err
		}
		is, err := now.shownEntries(ctx, some)
		if err != nil {
			return err
		}
		for i, a := range was {
			z := is[i]
			differs := (a == nil) != (z == nil) || a != nil && (a.ID != z.ID || !slices.Equal(a.Body, z.Body))
			if differs && !yield(Difference{a, z}) {
				return nil
			}
		}
	}
	return nil
}
