package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Migration is one entry as another catalog has it now.
type Migration struct {
	Kind       Kind
	Path       Path
	Location   string            // a table's or a view's metadata file
	Properties map[string]string // a namespace's
	// DryRun applies nothing. It takes a missing namespace for one that a real run would have made.
	DryRun bool
}

// MigrationOutcome says what Migrate made of an entry. Receipts and clients store these values.
type MigrationOutcome string

// The outcomes. Only the first two change what an entry points at.
const (
	MigrationAdded     MigrationOutcome = "added"
	MigrationAdvanced  MigrationOutcome = "advanced"
	MigrationUnchanged MigrationOutcome = "unchanged"
	MigrationKept      MigrationOutcome = "kept"     // Tarn's has moved on
	MigrationConflict  MigrationOutcome = "conflict" // taking the source's could lose something
)

// MigrationResult is an outcome and, for the last two, the reason.
type MigrationResult struct {
	Outcome MigrationOutcome `json:"outcome"`
	Reason  string           `json:"reason,omitzero"`
}

func kept(format string, args ...any) MigrationResult {
	return MigrationResult{MigrationKept, fmt.Sprintf(format, args...)}
}

func conflicting(format string, args ...any) MigrationResult {
	return MigrationResult{MigrationConflict, fmt.Sprintf(format, args...)}
}

// errWithheld ends a step of a migration that is not to be applied.
var errWithheld = errors.New("not to be applied")

// Migrate brings one entry from another catalog, or catches up with it. It compares and
// moves in one transaction, so it never replaces a commit that was made in Tarn.
func (b *Branch) Migrate(ctx context.Context, m Migration) (MigrationResult, error) {
	if m.Kind != Namespace && m.Kind != Table && m.Kind != View {
		return MigrationResult{}, refuse(ErrInvalid, "Cannot migrate a %.50q: the kinds are namespace, table and view", m.Kind)
	}
	if err := m.Path.check(m.Kind); err != nil {
		return MigrationResult{}, refuse(ErrInvalid, "Invalid %s name %.200q: %v", m.Kind, m.Path, err)
	}
	var planned MigrationResult
	result, _, err := write(ctx, b, fmt.Sprintf("Migrate %s %s", m.Kind, m.Path), []need{{path: m.Path, p: auth.Write, orCreate: true}}, func(tx *ledger.Tx) (_ MigrationResult, err error) {
		if planned, err = b.migrate(ctx, tx, m); err == nil && m.DryRun {
			err = errWithheld
		}
		return planned, err
	})
	if errors.Is(err, errWithheld) {
		return planned, nil
	}
	return result, err
}

func (b *Branch) migrate(ctx context.Context, tx *ledger.Tx, m Migration) (MigrationResult, error) {
	taken, err := occupant(ctx, tx, m.Kind, m.Path)
	switch {
	case err != nil && (!m.DryRun || !errors.Is(err, ErrNoNamespace)):
		return MigrationResult{}, err
	case taken != nil && taken.Kind != m.Kind:
		return conflicting("Tarn has a %s of this name", taken.Kind), nil
	case m.Kind == Namespace:
		return b.migrateNamespace(ctx, tx, m, taken)
	case taken == nil:
		return b.migrateNew(ctx, tx, m)
	}
	body, err := ledger.Decode[pointer](taken)
	if err != nil {
		return MigrationResult{}, err
	}
	return b.migrateOver(ctx, tx, m, &current{row: taken.Row, body: body})
}

// migrateNamespace never changes one that exists: nothing records which side set a property last.
func (b *Branch) migrateNamespace(ctx context.Context, tx *ledger.Tx, m Migration, taken *ledger.Entry) (MigrationResult, error) {
	if taken == nil {
		if err := b.checkProperties(ctx, tx, m.Path, nil, m.Properties); err != nil {
			return MigrationResult{}, err
		}
		return MigrationResult{Outcome: MigrationAdded}, tx.Put(newRow(ctx, m.Path.key(), Namespace), namespaceBody{Properties: m.Properties}, nil)
	}
	body, err := ledger.Decode[namespaceBody](taken)
	if err != nil {
		return MigrationResult{}, err
	}
	ours := b.withLocation(m.Path, body.Properties)
	differing := slices.DeleteFunc(slices.Sorted(maps.Keys(m.Properties)), func(key string) bool {
		value, set := ours[key]
		return set && value == m.Properties[key]
	})
	if len(differing) > 0 {
		return kept("the source has other values for these properties: %.500s", strings.Join(differing, ", ")), nil
	}
	return MigrationResult{Outcome: MigrationUnchanged}, nil
}

// migrateNew takes a free name, unless the entry came before and has since been dropped or renamed.
func (b *Branch) migrateNew(ctx context.Context, tx *ledger.Tx, m Migration) (MigrationResult, error) {
	gone := &pointer{}
	last, err := tx.Snapshot().Last(ctx, m.Path.key())
	if last != nil && last.Kind == m.Kind {
		gone, err = ledger.Decode[pointer](last)
	}
	if err != nil {
		return MigrationResult{}, err
	}
	if b.sameFile(gone.Migrated, m.Location) {
		return kept("it was dropped or renamed in Tarn"), nil
	}
	return b.bring(ctx, tx, m, unborn(ctx, m.Kind, m.Path), func(theirs document) (MigrationResult, error) {
		if last == nil { // Its rows may have been pruned.
			if gone, err = b.findDroppedTwin(ctx, tx, theirs.UUID()); err != nil {
				return MigrationResult{}, err
			} else if b.sameFile(gone.Migrated, m.Location) {
				return kept("it was dropped or renamed in Tarn"), nil
			}
		}
		if gone.Migrated != "" && strings.EqualFold(gone.UUID, theirs.UUID()) {
			return conflicting("it was dropped or renamed in Tarn, and has changed at the source"), nil
		}
		twin, err := b.findTwin(ctx, tx, theirs.UUID())
		if twin != nil && !b.mayAll(auth.Browse) {
			return conflicting("Tarn has this %s under another name; one side has renamed it", m.Kind), nil
		} else if twin != nil {
			return conflicting("Tarn has this %s as %s; one side has renamed it", m.Kind, twin), nil
		}
		return MigrationResult{Outcome: MigrationAdded}, err
	})
}

// findDroppedTwin returns the body of the branch's dropped table or view with the given UUID, or an empty one.
func (b *Branch) findDroppedTwin(ctx context.Context, tx *ledger.Tx, uuid string) (*pointer, error) {
	if uuid == "" {
		return &pointer{}, nil
	}
	keys, err := b.svc.claimants(ctx, []string{twinClaim(uuid)})
	if err != nil {
		return nil, err
	}
	rows, err := tx.Peek(ctx, slices.DeleteFunc(keys[b.control], func(key store.Key) bool { return key.Parent != droppedParent }))
	for _, row := range rows { // A record claims only what its own entry did.
		r, err := recordOf(row)
		if err != nil {
			return nil, err
		}
		if body, err := decodeRow[pointer](r.row()); err != nil || body.Migrated != "" {
			return body, err
		}
	}
	return &pointer{}, err
}

// findTwin returns where the branch has the table or view with the given UUID, or nil.
func (b *Branch) findTwin(ctx context.Context, tx *ledger.Tx, uuid string) (Path, error) {
	if uuid == "" { // Format version 1 needs none.
		return nil, nil
	}
	keys, err := b.svc.claimants(ctx, []string{twinClaim(uuid)})
	if err != nil {
		return nil, err
	}
	for _, key := range keys[b.control] {
		entry, err := tx.Get(ctx, key)
		if err != nil {
			return nil, err
		} else if entry == nil || entry.Kind != Table && entry.Kind != View {
			continue
		}
		if body, err := ledger.Decode[pointer](entry); err != nil {
			return nil, err
		} else if strings.EqualFold(body.UUID, uuid) {
			return pathOf(key), nil
		}
	}
	return nil, nil
}

func (b *Branch) migrateOver(ctx context.Context, tx *ledger.Tx, m Migration, base *current) (MigrationResult, error) {
	// Neither of these reads the source's file, which Tarn's commits may have cleaned up.
	switch brought := b.sameFile(base.body.Migrated, m.Location); {
	case !base.body.File.unchecked() && b.sameFile(base.body.File.Location, m.Location):
		if brought {
			return MigrationResult{Outcome: MigrationUnchanged}, nil
		}
		agreed := *base.body // It was registered by hand. Later runs compare with this.
		agreed.Migrated = m.Location
		return MigrationResult{Outcome: MigrationUnchanged}, tx.Put(base.row, agreed, nil)
	case brought:
		return kept("it has changed only in Tarn"), nil
	}
	return b.bring(ctx, tx, m, base, func(theirs document) (MigrationResult, error) {
		ours, err := b.previousFile(ctx, base)
		if err != nil {
			return MigrationResult{}, err
		}
		result := b.compareSides(m, base.body, ours, theirs)
		if result.Outcome == MigrationAdvanced {
			err = b.admitOverwrite(ctx, tx, base, theirs)
		}
		return result, err
	})
}

// bring points base's entry at the source's file, if judge finds that it is added or advanced.
func (b *Branch) bring(ctx context.Context, tx *ledger.Tx, m Migration, base *current, judge func(document) (MigrationResult, error)) (result MigrationResult, _ error) {
	marked := *base.body
	marked.Migrated = m.Location
	_, err := b.adopt(ctx, tx, &current{row: base.row, body: &marked}, m.Location, func(theirs document) (err error) {
		if result, err = judge(theirs); err == nil && result.Outcome != MigrationAdded && result.Outcome != MigrationAdvanced {
			return errWithheld
		}
		return err
	})
	if errors.Is(err, errWithheld) {
		return result, nil
	}
	return result, err
}
