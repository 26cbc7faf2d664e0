package catalog

import (
	"context"
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/store"
)

// Written is a path that a commit wrote. Entry is nil if it was deleted.
type Written struct {
	Path  Path
	Entry *Entry
}

// Writes returns what a commit from Log wrote, in order of path. If that has been pruned it returns
// ErrBelowHorizon and, to a caller who may read everything, the writes that later commits still hold.
func (c Catalog) Writes(ctx context.Context, commit Commit) (writes []Written, err error) {
	rows, err := c.svc.ledger.Rows(ctx, commit.point)
	if err == nil {
		rows, err = c.shownWrites(ctx, commit, rows)
	} else if !c.mayAll(auth.Read) {
		rows = nil
	}
	for _, row := range rows {
		switch {
		case isHidden(row.Key):
		case row.Dead:
			writes = append(writes, Written{Path: pathOf(row.Key)})
		default:
			writes = append(writes, Written{pathOf(row.Key), entryOf(&row)})
		}
	}
	slices.SortFunc(writes, func(a, b Written) int { return slices.Compare(a.Path, b.Path) })
	return writes, err
}

// Standing compares a commit's history with another's, along first parents.
type Standing struct {
	Commits       int64  // in its own
	Ahead, Behind int64  // those that only it has, and that only the other has
	Common        string // the newest that both have
}

// Standing compares b's history with other's.
func (b *Branch) Standing(ctx context.Context, other *Branch) (Standing, error) {
	ours, err := b.point(ctx)
	if err != nil {
		return Standing{}, err
	}
	theirs, err := other.point(ctx)
	if err != nil {
		return Standing{}, err
	}
	common, ahead, behind, err := b.svc.ledger.Distance(ctx, ours, theirs)
	if err != nil {
		return Standing{}, err
	}
	_, shared, _, err := b.svc.ledger.Distance(ctx, common, store.Point{})
	return Standing{shared + ahead, ahead, behind, commitID(common)}, err
}

// PinCounted is Pin. It also counts the commits that a branch has taken since it was made or last reset.
func (b *Branch) PinCounted(ctx context.Context) (*Branch, int64, error) {
	pinned, err := b.Pin(ctx)
	if err != nil || b.pinned != nil || pinned.line != b.line {
		return pinned, 0, err
	}
	return pinned, int64(pinned.pinned.Seq), nil
}
