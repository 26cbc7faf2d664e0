package catalog

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// putContent stages c at path, as the next state of old or, if that is nil, as a new entry. It returns the entry's id.
func (b *Branch) putContent(ctx context.Context, tx *ledger.Tx, path Path, old *ledger.Entry, c *Content) (string, error) {
	if old == nil {
		old = &ledger.Entry{Row: newRow(ctx, path.key(), c.Kind)}
		old.Body = []byte("{}")
	}
	row := old.Row
	row.Key = path.key()
	switch c.Kind {
	case Table, View:
		body, err := ledger.Decode[pointer](old)
		if err != nil {
			return "", err
		}
		next := *body
		if next.Unknown, err = withExtras(body.Unknown, c); err != nil {
			return "", err
		}
		if c.Pointer == body.current() { // As in a rename, the file was judged when it came.
			return row.ID, tx.Put(row, next, next.claims())
		}
		if row.Key != old.Key {
			tx.PutRow(row, next.claims()) // The new key has claimed nothing yet.
		}
		return row.ID, b.putPointer(ctx, tx, &current{row: row, body: &next}, c.Pointer)
	case Namespace:
		body, err := ledger.Decode[namespaceBody](old)
		if err != nil {
			return "", err
		}
		if err := b.checkProperties(ctx, tx, path, body.Properties, c.Properties); err != nil {
			return "", err
		}
		rest, err := withExtras(body.Unknown, c)
		if err != nil {
			return "", err
		}
		return row.ID, tx.Put(row, namespaceBody{c.Properties, rest}, nil)
	}
	body, err := withExtras(old.Body, c)
	if err != nil {
		return "", err
	}
	return row.ID, tx.Put(row, body, nil)
}

// putPointer moves base's entry to a client's file. A catalog that accepts unchecked pointers takes one that
// cannot be verified. It does not take a sound file that the clean-up mode refuses, or that is being deleted.
func (b *Branch) putPointer(ctx context.Context, tx *ledger.Tx, base *current, p Pointer) error {
	var verdict error
	_, err := b.adopt(ctx, tx, base, p.Location, func(doc document) error {
		if err := checkIDs(p, doc); err != nil {
			return err
		}
		before, err := b.previousFile(ctx, base)
		if verdict = err; err == nil {
			verdict = b.admitFile(tx, before, doc)
		}
		return verdict
	})
	if err = classify(err); verdict != nil || !errors.Is(err, ErrInvalid) && !errors.Is(err, ErrNoFile) {
		return err
	}
	control, failure := b.svc.ledger.Latest(ctx, b.control)
	if failure != nil {
		return failure
	}
	_, settings, failure := findSettings(ctx, control.Get)
	if failure != nil {
		return failure
	}
	if !settings.UncheckedPointers {
		return refuse(ErrInvalid, "The pointer for %s %s fails Tarn's checks: %v", base.row.Kind, pathOf(base.row.Key), err)
	}
	if !b.protected && !base.body.File.unchecked() {
		tx.RaiseHorizon() // Nothing shows that the client keeps the old file's snapshots.
	}
	return putUnchecked(tx, base.row, base.body, p)
}

// putUnchecked gives the entry no checksum, UUID or directories, so that no read or purge comes near its files.
func putUnchecked(tx *ledger.Tx, row store.Row, old *pointer, p Pointer) error {
	body := pointer{File: file{Location: p.Location}, Unknown: old.Unknown}
	if row.Kind == View {
		body.View = &viewSummary{p.Version, p.Schema}
	} else {
		body.Summary = &iceberg.Summary{SnapshotID: p.Version, SchemaID: p.Schema, SpecID: p.Spec, SortOrderID: p.SortOrder}
	}
	return tx.Put(row, body, nil)
}

// checkIDs matters because Nessie's clients believe the ids over the file, and REST clients see only the file.
func checkIDs(sent Pointer, doc document) error {
	var body pointer
	body.summarize(doc)
	held := body.current()
	if held.Location = sent.Location; held == sent {
		return nil
	}
	describe := func(p Pointer) string {
		if body.View != nil {
			return fmt.Sprintf("version %d and schema %d", p.Version, p.Schema)
		}
		return fmt.Sprintf("snapshot %d, schema %d, spec %d and sort order %d", p.Version, p.Schema, p.Spec, p.SortOrder)
	}
	return refuse(ErrInvalid, "it gives %s, but %s has %s", describe(sent), sent.Location, describe(held))
}
