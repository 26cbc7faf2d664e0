package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// withheld stands for the message of a commit or an event that speaks of what the caller may not see.
// The rest of it stays, so that a history has no gaps.
const withheld = "(withheld)"

// toName is what it takes to be told an entry's name.
func toName(Kind) auth.Privilege { return auth.Use }

// toShow is what it takes to be shown an entry with its content, as diffs, searches and conditions do.
func toShow(kind Kind) auth.Privilege {
	if kind == Namespace {
		return auth.Use
	}
	return auth.Read
}

func (j *judge) mayShow(ctx context.Context, row store.Row) (bool, error) {
	return j.may(ctx, row, toShow(row.Kind))
}

// shownAt is GetMany without what the caller may not be shown.
func (c Catalog) shownAt(ctx context.Context, snapshot ledger.Snapshot, keys []store.Key) (map[store.Key]store.Row, error) {
	rows, err := snapshot.GetMany(ctx, keys)
	if err != nil {
		return nil, err
	}
	return rows, hideAmong(ctx, c.judge(snapshot), rows)
}

// hideAmong removes what the caller may not be shown from rows of the snapshot.
func hideAmong[K comparable](ctx context.Context, j *judge, rows map[K]store.Row) error {
	if j.c.mayAll(auth.Read) {
		return nil
	}
	if err := j.prepare(ctx, slices.Collect(maps.Values(rows))); err != nil {
		return err
	}
	for key, row := range rows {
		if may, err := j.mayShow(ctx, row); err != nil {
			return err
		} else if !may {
			delete(rows, key)
		}
	}
	return nil
}

// shownEntries is entriesAt, with nil for what the caller may not be shown.
func (j *judge) shownEntries(ctx context.Context, paths []Path) ([]*Entry, error) {
	entries, err := entriesAt(ctx, j.at, paths)
	if err != nil || j.c.mayAll(auth.Read) {
		return entries, err
	}
	shown, err := j.c.shownAt(ctx, j.at, keys(paths))
	for i, e := range entries {
		if e != nil && shown[e.Path.key()].ID == "" {
			entries[i] = nil
		}
	}
	return entries, err
}

// shownWrites filters a commit's rows. A tombstone is judged by what it deleted.
func (c Catalog) shownWrites(ctx context.Context, commit Commit, rows []store.Row) (shown []store.Row, _ error) {
	if c.mayAll(auth.Read) {
		return rows, nil
	}
	for dead, p := range map[bool]store.Point{false: commit.point, true: commit.parent} {
		var keys []store.Key
		for _, row := range rows {
			if row.Dead == dead && !isHidden(row.Key) {
				keys = append(keys, row.Key)
			}
		}
		snapshot, err := c.svc.ledger.At(ctx, p)
		if err != nil {
			return nil, err
		}
		some, err := c.shownAt(ctx, snapshot, keys)
		if err != nil {
			return nil, err
		}
		for _, row := range some {
			row.Dead = dead
			shown = append(shown, row)
		}
	}
	return shown, nil
}

// maySeeCommit reports that the caller may browse all that a commit changed, and that it changed something.
func (c Catalog) maySeeCommit(ctx context.Context, commit Commit) (bool, error) {
	written, err := c.svc.ledger.Written(ctx, commit.parent, commit.point)
	if written = slices.DeleteFunc(written, isHidden); err != nil || len(written) == 0 {
		return false, err
	}
	for _, p := range []store.Point{commit.point, commit.parent} {
		snapshot, err := c.svc.ledger.At(ctx, p)
		if err != nil {
			return false, err
		}
		rows, err := snapshot.GetMany(ctx, written)
		if err != nil {
			return false, err
		}
		j := c.judge(snapshot)
		for _, row := range rows {
			if may, err := j.may(ctx, row, auth.Use); !may {
				return false, err
			}
		}
	}
	return true, nil
}

func (c Catalog) withhold(ctx context.Context, commits []Commit) error {
	if c.mayAll(auth.Browse) {
		return nil
	}
	for i, commit := range commits {
		if commit.principal == c.access.id.Handle {
			continue
		}
		if may, err := c.maySeeCommit(ctx, commit); err != nil && !errors.Is(err, ErrBelowHorizon) { // Nothing says what a pruned commit speaks of.
			return err
		} else if !may {
			commits[i].Author, commits[i].Principal, commits[i].Message, commits[i].Client = withheld, withheld, withheld, nil
		}
	}
	return nil
}

// maySeeEvent lets everyone see what became of refs. The other events name entries, or who holds what.
func (c Catalog) maySeeEvent(e refEvent) bool {
	switch {
	case c.mayAll(auth.Manage), e.Principal == c.access.id.Handle:
		return true
	case e.Action == "grant":
		return false
	}
	return c.mayAll(auth.Browse) || slices.Contains([]string{"create", "reset", "delete", "restore"}, e.Action)
}
