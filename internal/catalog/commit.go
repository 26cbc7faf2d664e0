package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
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
	return b.writeOne(ctx, "Commit to", toCommit(c.Path, commit), func(tx *ledger.Tx) (version, error) {
		change := tableChange{path: c.Path, commits: []*iceberg.TableCommit{commit}}
		held, err := b.resent(ctx, tx, change)
		if err != nil {
			return version{}, err
		} else if held != nil {
			return held.version, nil
		}
		return b.applyChange(ctx, tx, change)
	})
}

func toCommit(path Path, first *iceberg.TableCommit) need {
	if first.Creates() {
		return need{kind: Table, path: path, p: auth.Create}
	}
	return need{kind: Table, path: path, p: auth.Write}
}

// tableChange is all that one request asks of one table. It makes one metadata file.
type tableChange struct {
	path          Path
	commits       []*iceberg.TableCommit
	inTransaction bool
}

// CommitTables applies every change, in order, or none.
func (b *Branch) CommitTables(ctx context.Context, changes []Change) error {
	if len(changes) == 0 || len(changes) > MaxTransactionTables {
		return refuse(ErrInvalid, "A transaction takes from 1 to %d table changes, and this one has %d", MaxTransactionTables, len(changes))
	}
	var paths []Path
	var wanted []need
	var tables []tableChange
	for _, c := range changes {
		commit, err := iceberg.ParseTableCommit(c.Requirements, c.Updates)
		if err != nil {
			return classify(err)
		}
		i := slices.IndexFunc(paths, func(p Path) bool { return slices.Equal(p, c.Path) })
		if i < 0 {
			i, paths, tables = len(paths), append(paths, c.Path), append(tables, tableChange{path: c.Path, inTransaction: true})
			wanted = append(wanted, toCommit(c.Path, commit))
		}
		tables[i].commits = append(tables[i].commits, commit)
	}
	message := fmt.Sprintf("Commit to table %s and %d more", paths[0], len(paths)-1)
	return change(ctx, b, message, wanted, func(tx *ledger.Tx) error {
		if held, err := b.resent(ctx, tx, tables...); err != nil || held != nil {
			return err
		}
		for _, table := range tables {
			if _, err := b.applyChange(ctx, tx, table); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *Branch) applyChange(ctx context.Context, tx *ledger.Tx, c tableChange) (version, error) {
	if c.commits[0].Creates() {
		return b.createByCommit(ctx, tx, c)
	}
	base, err := b.current(ctx, tx, Table, c.path)
	if err != nil {
		return version{}, err
	}
	before := b.served(base.doc).(*iceberg.Table)
	after, err := applyAll(before, base.File.Location, c.commits)
	if errors.Is(err, iceberg.ErrConflict) {
		after, err = b.rebase(ctx, tx, base, before, c, err)
	}
	if err != nil || after == before {
		return base.version, err
	}
	if after, err = b.keepStamp(before, after, c.commits); err != nil {
		return version{}, err
	}
	return b.commitVersion(ctx, tx, base, before, after)
}

// commitVersion moves a table from before, which is base as it is served, to after.
func (b *Branch) commitVersion(ctx context.Context, tx *ledger.Tx, base *current, before, after *iceberg.Table) (version, error) {
	if err := b.admitFile(tx, before, after); err != nil {
		return version{}, err
	}
	if old := expiredFiles(base.File.Location, before, after); len(old) > 0 {
		job := cleanup{Warehouse: b.warehouse, Table: pathOf(base.row.Key).String(), Dirs: base.body.Dirs, Expired: old}
		if err := tx.AddJob(base.body.UUID, job); err != nil {
			return version{}, err
		}
	}
	return b.advance(ctx, tx, base, after)
}

// applyAll logs the table's file once: the states in between have none.
func applyAll(table *iceberg.Table, file string, commits []*iceberg.TableCommit) (*iceberg.Table, error) {
	for _, commit := range commits {
		next, err := commit.Apply(table, file, time.Now())
		if err != nil {
			return nil, err
		}
		if next != table {
			table, file = next, ""
		}
	}
	return table, nil
}

func (b *Branch) createByCommit(ctx context.Context, tx *ledger.Tx, c tableChange) (version, error) {
	switch taken, err := occupant(ctx, tx, Table, c.path); {
	case err != nil:
		return version{}, err
	case taken != nil && taken.Kind == Table:
		return version{}, refuse(ErrConflict, "Requirement failed: table already exists")
	case taken != nil:
		return version{}, nameTaken(taken, Table, c.path)
	}
	base := unborn(ctx, Table, c.path)
	location, err := b.defaultLocation(ctx, tx, c.path, base.row.ID)
	if err != nil {
		return version{}, err
	}
	table, err := c.commits[0].Create(base.row.ID, location, time.Now())
	if err == nil {
		table, err = applyAll(table, "", c.commits[1:])
	}
	if err != nil {
		return version{}, err
	}
	return b.advance(ctx, tx, base, table)
}
