package catalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
)

// MaxTransactionTables bounds the changes in one transaction.
const MaxTransactionTables = 1000

// Change is a commit to one table or view, in Iceberg's JSON.
type Change struct {
	Path                  Path
	Requirements, Updates []jsontext.Value
}

// CommitTable applies a change, or creates the table if the change asserts that.
func (b *Branch) CommitTable(ctx context.Context, c Change) (Metadata, error) {
	commit, err := iceberg.ParseTableCommit(c.Requirements, c.Updates)
	if err != nil {
		return Metadata{}, classify(err)
	}
	return b.writeOne(ctx, "Commit to", Table, c.Path, func(tx *ledger.Tx) (version, error) {
		held, err := b.holder(ctx, tx, c.Path, commit)
		if err != nil {
			return version{}, err
		} else if held != nil {
			return held.version, nil
		}
		return b.applyCommit(ctx, tx, c.Path, commit)
	})
}

// CommitTables applies every change, in order, or none.
func (b *Branch) CommitTables(ctx context.Context, changes []Change) error {
	if len(changes) == 0 || len(changes) > MaxTransactionTables {
		return refuse(ErrInvalid, "A transaction takes from 1 to %d table changes, and this one has %d", MaxTransactionTables, len(changes))
	}
	paths := make([]Path, len(changes))
	commits := make([]*iceberg.TableCommit, len(changes))
	for i, c := range changes {
		commit, err := iceberg.ParseTableCommit(c.Requirements, c.Updates)
		if err != nil {
			return classify(err)
		}
		paths[i], commits[i] = c.Path, commit
	}
	message := fmt.Sprintf("Commit to table %s and %d more", paths[0], len(paths)-1)
	return change(ctx, b, message, paths, func(tx *ledger.Tx) error {
		if landed, err := b.landed(ctx, tx, paths, commits); err != nil || landed {
			return err
		}
		for i, commit := range commits {
			if _, err := b.applyCommit(ctx, tx, paths[i], commit); err != nil {
				return err
			}
		}
		return nil
	})
}

// holder returns the table at path if it already has the snapshots that commit
// adds. Such a commit is a resend, and must succeed: on a conflict the client
// would delete files that the table now needs.
func (b *Branch) holder(ctx context.Context, tx *ledger.Tx, path Path, commit *iceberg.TableCommit) (*current, error) {
	if !commit.AddsSnapshots() {
		return nil, nil
	}
	table, err := b.current(ctx, tx, Table, path)
	if errors.Is(err, ErrNoTable) {
		return nil, nil
	}
	if err != nil || !commit.AppliedTo(table.doc.(*iceberg.Table)) {
		return nil, err
	}
	return table, nil
}

// landed reports a resent transaction: it adds snapshots, and its tables have them all.
func (b *Branch) landed(ctx context.Context, tx *ledger.Tx, paths []Path, commits []*iceberg.TableCommit) (landed bool, err error) {
	for i, commit := range commits {
		if !commit.AddsSnapshots() {
			continue
		}
		if held, err := b.holder(ctx, tx, paths[i], commit); held == nil {
			return false, err
		}
		landed = true
	}
	return landed, nil
}

func (b *Branch) applyCommit(ctx context.Context, tx *ledger.Tx, path Path, commit *iceberg.TableCommit) (version, error) {
	if commit.Creates() {
		return b.createByCommit(ctx, tx, path, commit)
	}
	base, err := b.current(ctx, tx, Table, path)
	if err != nil {
		return version{}, err
	}
	before := base.doc.(*iceberg.Table)
	after, err := commit.Apply(before, base.File.Location, time.Now())
	if err != nil || after == before {
		return base.version, err
	}
	if old := expiredFiles(base.File.Location, before, after); len(old) > 0 {
		job := cleanup{Warehouse: b.warehouse, Table: path.String(), Dirs: base.body.Dirs, Expired: old}
		if err := tx.AddJob(base.body.UUID, job); err != nil {
			return version{}, err
		}
	}
	return b.advance(tx, base, after)
}

func (b *Branch) createByCommit(ctx context.Context, tx *ledger.Tx, path Path, commit *iceberg.TableCommit) (version, error) {
	switch taken, err := occupant(ctx, tx, Table, path); {
	case err != nil:
		return version{}, err
	case taken != nil && taken.Kind == Table:
		return version{}, refuse(ErrConflict, "Requirement failed: table already exists")
	case taken != nil:
		return version{}, nameTaken(taken, Table, path)
	}
	base := unborn(Table, path)
	location, err := b.defaultLocation(ctx, tx, path, base.row.ID)
	if err != nil {
		return version{}, err
	}
	table, err := commit.Create(base.row.ID, location, time.Now())
	if err != nil {
		return version{}, err
	}
	return b.advance(tx, base, table)
}
