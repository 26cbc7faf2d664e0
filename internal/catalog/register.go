package catalog

import (
	"context"
	"slices"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Register adds a table or a view whose metadata file exists already. With
// overwrite, an entry of the same kind at path is pointed at the file instead.
func (b *Branch) Register(ctx context.Context, kind Kind, path Path, location string, overwrite bool) (Metadata, error) {
	return b.writeOne(ctx, "Register", kind, path, func(tx *ledger.Tx) (version, error) {
		base, err := registerOver(ctx, tx, kind, path, overwrite)
		if err != nil {
			return version{}, err
		}
		source, err := b.area.Resolve(location)
		if err != nil {
			return version{}, err
		}
		content, checksum, err := source.ReadMetadata("")
		if err != nil {
			return version{}, readError(location, err)
		}
		doc, err := parseDocument(kind, content)
		if err != nil {
			return version{}, refuse(ErrInvalid, "Cannot register %s as a %s: %v", location, kind, err)
		}
		var dirs []string
		if base.body.UUID == doc.UUID() {
			dirs = base.body.Dirs
		}
		if dirs, err = b.claim(dirs, nil, doc); err != nil {
			return version{}, err
		}
		if err := b.checkNotDoomed(ctx, tx, doc.UUID(), source); err != nil {
			return version{}, readError(location, err)
		}
		return point(tx, base, file{location, checksum}, doc, addDir(dirs, source.Parent()))
	})
}

func registerOver(ctx context.Context, tx *ledger.Tx, kind Kind, path Path, overwrite bool) (*current, error) {
	taken, err := occupant(ctx, tx, kind, path)
	switch {
	case err != nil:
		return nil, err
	case taken == nil:
		return unborn(kind, path), nil
	case !overwrite || taken.Kind != kind:
		return nil, nameTaken(taken, kind, path)
	}
	// The old file is not read: overwriting is how a table whose file has gone is mended.
	body, err := ledger.Decode[pointer](taken)
	return &current{row: taken.Row, body: body}, err
}

// checkNotDoomed keeps a register from racing with the deletion of its files. A
// job that is added later fails this transaction's check, or else sees its entry.
// One that is pending is refused here. One that has finished has taken the file.
func (b *Branch) checkNotDoomed(ctx context.Context, tx *ledger.Tx, uuid string, source warehouse.Path) error {
	pending, err := tx.PendingJobs(ctx, uuid)
	if err != nil {
		return err
	}
	for _, job := range pending {
		c, err := decodeCleanup(job)
		if err != nil {
			return err
		}
		if c.Purge != nil || slices.ContainsFunc(c.Expired, func(location string) bool {
			expired, err := b.area.Resolve(location)
			return err == nil && expired.String() == source.String()
		}) {
			return refuse(ErrConflict, "Cannot register %s: it is being deleted with the files of table %s", source, c.Table)
		}
	}
	return source.Exists()
}
