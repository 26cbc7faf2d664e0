package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
)

// maxLookBack bounds the older metadata files that are read to recognise a resend.
const maxLookBack = 100

// resent returns a table that already holds a snapshot which the request adds, or
// nil. Such a request is never applied, and never refused in the usual ways: the
// client would delete files that the table needs. Either all of it has landed
// before, or the error is ErrSnapshotHeld.
func (b *Branch) resent(ctx context.Context, tx *ledger.Tx, changes ...tableChange) (*current, error) {
	held, path, err := b.holder(ctx, tx, changes)
	if held == nil {
		return nil, err
	}
	for _, c := range changes {
		landed, err := b.landed(ctx, tx, c)
		if err != nil {
			return nil, err
		}
		if !landed {
			return nil, refuse(ErrSnapshotHeld, "Table %s already has a snapshot that this request adds, but table %s does not show "+
				"the rest of the request. Nothing was changed. Keep the snapshot's files, and load the table", path, c.path)
		}
	}
	return held, nil
}

func (b *Branch) holder(ctx context.Context, tx *ledger.Tx, changes []tableChange) (*current, Path, error) {
	for _, c := range changes {
		if !c.addsSnapshots() {
			continue
		}
		// Whoever may only create it must not be shown a table that another has made.
		if may, err := b.judge(tx.Snapshot()).mayAt(ctx, Table, c.path, auth.Read); err != nil {
			return nil, nil, err
		} else if !may {
			continue
		}
		table, err := b.current(ctx, tx, Table, c.path)
		if errors.Is(err, ErrNoTable) || errors.Is(err, ErrInvalid) {
			continue
		}
		if err != nil || table.doc.(*iceberg.Table).HoldsSnapshotOf(c.commits...) {
			return table, c.path, err
		}
	}
	return nil, nil, nil
}

func (c tableChange) addsSnapshots() bool {
	return slices.ContainsFunc(c.commits, (*iceberg.TableCommit).AddsSnapshots)
}

// landed looks for the version of the table that the change made, newest first.
func (b *Branch) landed(ctx context.Context, tx *ledger.Tx, c tableChange) (bool, error) {
	now, err := b.current(ctx, tx, Table, c.path)
	if errors.Is(err, ErrNoTable) || errors.Is(err, ErrNoFile) || errors.Is(err, ErrInvalid) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	table := now.doc.(*iceberg.Table)
	if !table.IsSubjectOf(c.commits...) {
		return false, nil
	}
	older := table.PreviousFiles()
	for back := 0; ; back++ {
		if c.addsSnapshots() && !table.HoldsSnapshotOf(c.commits...) {
			return false, nil
		}
		if table.Unstamped().Shows(c.commits...) || table.Stamped().Shows(c.commits...) {
			return true, nil
		}
		// Where the trail ends, a table that has moved on since it got the snapshot is believed.
		movedOn := back > 0 && c.addsSnapshots()
		if back == min(len(older), maxLookBack) {
			return movedOn, nil
		}
		previous, err := b.read(ctx, Table, file{Location: older[len(older)-1-back]})
		switch {
		case errors.Is(err, ErrStorage) || ctx.Err() != nil:
			return false, firstError(err, ctx.Err()) // The trail may go on.
		case err != nil && movedOn:
			return true, nil
		case err != nil:
			return false, tx.Recheck(ctx, now.row.Key) // A newer commit may have cleaned the file up.
		}
		table = previous.doc.(*iceberg.Table)
	}
}
