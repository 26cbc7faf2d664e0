package catalog

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
)

// TableDefinition describes a new table, in Iceberg's JSON. Only Schema is required.
type TableDefinition struct {
	Location                          string
	Schema, PartitionSpec, WriteOrder jsontext.Value
	Properties                        map[string]string
}

func (b *Branch) newTable(ctx context.Context, tx *ledger.Tx, path Path, id string, def TableDefinition) (_ *iceberg.Table, err error) {
	if def.Location == "" {
		if def.Location, err = b.defaultLocation(ctx, tx, path, id); err != nil {
			return nil, err
		}
	}
	return iceberg.NewTable(iceberg.TableDefinition{
		UUID: id, Location: def.Location, Properties: def.Properties,
		Schema: def.Schema, PartitionSpec: def.PartitionSpec, WriteOrder: def.WriteOrder,
	}, time.Now())
}

// CreateTable makes a table and its first metadata file.
func (b *Branch) CreateTable(ctx context.Context, path Path, def TableDefinition) (Metadata, error) {
	return b.writeOne(ctx, "Create", need{kind: Table, path: path, p: auth.Create}, func(tx *ledger.Tx) (version, error) {
		if err := reserve(ctx, tx, Table, path); err != nil {
			return version{}, err
		}
		base := unborn(ctx, Table, path)
		table, err := b.newTable(ctx, tx, path, base.row.ID, def)
		if err != nil {
			return version{}, err
		}
		return b.advance(ctx, tx, base, table)
	})
}

// StageTable returns the metadata that CreateTable would make, for a later commit
// to create. It reserves no name and writes no file.
func (b *Branch) StageTable(ctx context.Context, path Path, def TableDefinition) (Metadata, error) {
	staged, _, err := writeKeys(ctx, b, ledger.Request{}, needs(Table, path, auth.Create), func(tx *ledger.Tx) (jsontext.Value, error) {
		if err := reserve(ctx, tx, Table, path); err != nil {
			return nil, err
		}
		table, err := b.newTable(ctx, tx, path, uuid.NewString(), def)
		if err != nil {
			return nil, err
		}
		// Refuse now what the commit would refuse after the client has written its data.
		if _, err := b.claim(ctx, tx, path, nil, nil, table); err != nil {
			return nil, err
		}
		first, err := b.nextFile(table, "")
		if err != nil {
			return nil, err
		}
		// DuckDB writes its first manifest beside that file, and makes no directory for it.
		return table.JSON(), first.MakeParent()
	})
	return Metadata{JSON: staged}, err
}

// DropTable removes a table. With purge, its files are deleted after the commit and the catalog's hold, unless that is in CleanupByTarn.
func (b *Branch) DropTable(ctx context.Context, path Path, purge bool) error {
	return change(ctx, b, "Drop table "+path.String(), needs(Table, path, auth.Drop), func(tx *ledger.Tx) error { return b.dropTable(ctx, tx, path, purge) })
}

func (b *Branch) dropTable(ctx context.Context, tx *ledger.Tx, path Path, purge bool) error {
	entry, _, err := findPointer(ctx, tx.Get, Table, path)
	if err != nil {
		return err
	}
	tx.Delete(entry.Key)
	if !purge {
		return nil
	}
	return notePurge(tx, entry.ID)
}

// UnregisterTable removes a table, keeps its files, and returns its last state.
func (b *Branch) UnregisterTable(ctx context.Context, path Path) (Metadata, error) {
	return b.writeOne(ctx, "Unregister", need{kind: Table, path: path, p: auth.Drop}, func(tx *ledger.Tx) (version, error) {
		if err := b.checkNeeds(ctx, tx, needs(Table, path, auth.Read)); err != nil {
			return version{}, err
		}
		last, err := b.current(ctx, tx, Table, path)
		if err != nil {
			return version{}, err
		}
		tx.Delete(last.row.Key)
		r, err := newRecord(ctx, last.row, time.Now(), tx.Reader().Get)
		r.Unregistered = true
		return last.version, firstError(err, r.put(tx))
	})
}
