package catalog

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// CleanupMode says who may delete a catalog's old files.
type CleanupMode string

// The clean-up modes.
const (
	// CleanupByEngines is plain Iceberg. It is safe only while the catalog has one ref.
	CleanupByEngines CleanupMode = "engines"
	// CleanupByTarn keeps engines from deleting files, since they know nothing of other refs.
	CleanupByTarn CleanupMode = "tarn"
)

const kindSettings store.Kind = "settings"

var settingsKey = store.Key{Parent: "settings", Name: "catalog"}

type settingsBody struct {
	UncheckedPointers bool `json:"unchecked-pointers"`
	// After a switch back to CleanupByEngines, SwitchLine is the default branch's new line, and
	// SwitchCommit its head at the time. That is the one commit of an older line that is not below the horizon.
	SwitchLine   store.LineID `json:"switch-line,omitzero"`
	SwitchCommit storedPoint  `json:"switch-commit,omitzero"`
	// These are the StorageSettings. StorageAccess is empty until it is chosen.
	StorageAccess StorageAccess `json:"storage-access,omitzero"`
	STSRole       string        `json:"sts-role,omitzero"`
	StorageDelete bool          `json:"storage-delete,omitzero"`
	// These are the Retention. HasHeld says that there has been a hold, so the leader must look for its end.
	PurgeHoldMS  int64 `json:"purge-hold-ms,omitzero"`
	PurgeAfterMS int64 `json:"purge-after-ms,omitzero"`
	HasHeld      bool  `json:"has-held,omitzero"`
	// GC is nil unless the leader is to clean the catalog.
	GC      *GCSchedule    `json:"gc,omitzero"`
	Unknown jsontext.Value `json:",embed"`
}

// Status is a catalog's settings and state.
type Status struct {
	Name          Name
	Warehouse     string
	DefaultBranch string
	Cleanup       CleanupMode
	// Horizon is the default branch's oldest commit whose files are all kept. No ref can be set below it.
	Horizon string
	// UncheckedPointers lets Nessie's clients store metadata locations that fail Tarn's checks.
	UncheckedPointers bool
	Storage           StorageSettings
	Retention         Retention
	// GC is nil if the catalog has no schedule.
	GC *GCSchedule
}

// Status returns the catalog's settings and state.
func (c Catalog) Status(ctx context.Context) (Status, error) {
	control, err := c.svc.ledger.Snapshot(ctx, c.control)
	if err != nil {
		return Status{}, err
	}
	_, main, err := findRef(ctx, control.Get, c.defaultBranch)
	if err != nil {
		return Status{}, err
	}
	_, settings, err := findSettings(ctx, control.Get)
	if err != nil {
		return Status{}, err
	}
	horizon, err := c.horizonOf(ctx, control.Get, main.Line)
	status := Status{c.name, c.warehouse, c.defaultBranch, CleanupByEngines, commitID(horizon), settings.UncheckedPointers, settings.storage(), settings.retention(), settings.GC}
	if main.Protected {
		status.Cleanup = CleanupByTarn
	}
	return status, err
}

func findSettings(ctx context.Context, get getter) (store.Row, settingsBody, error) {
	entry, err := get(ctx, settingsKey)
	if entry == nil {
		return newRow(ctx, settingsKey, kindSettings), settingsBody{}, err
	}
	body, err := ledger.Decode[settingsBody](entry)
	if err != nil {
		return store.Row{}, settingsBody{}, err
	}
	return entry.Row, *body, nil
}

// SetUncheckedPointers changes Status.UncheckedPointers.
func (c Catalog) SetUncheckedPointers(ctx context.Context, accept bool) error {
	if err := c.need(ctx, auth.Manage); err != nil {
		return err
	}
	_, err := writeRefs(ctx, c, "", func(tx *ledger.Tx) (none struct{}, err error) {
		row, settings, err := findSettings(ctx, tx.Get)
		if err != nil || settings.UncheckedPointers == accept {
			return none, err
		}
		settings.UncheckedPointers = accept
		err = errors.Join(tx.Put(row, settings, nil), refEvent{Action: "configure"}.record(tx))
		if tx.Header().Message = "Refuse unchecked pointers"; accept {
			tx.Header().Message = "Accept unchecked pointers"
		}
		return none, err
	})
	return err
}

// SetCleanup switches the clean-up mode. CleanupByEngines needs the default branch to be the only ref.
func (c Catalog) SetCleanup(ctx context.Context, mode CleanupMode) error {
	if err := c.need(ctx, auth.Manage); err != nil {
		return err
	}
	if mode != CleanupByEngines && mode != CleanupByTarn {
		return refuse(ErrInvalid, "Invalid clean-up mode %.50q: use %s or %s", mode, CleanupByEngines, CleanupByTarn)
	}
	if mode == CleanupByEngines {
		resume, err := c.pauseWriters(ctx)
		if err != nil {
			return err
		}
		defer resume()
	}
	_, err := writeRefs(ctx, c, c.defaultBranch, func(tx *ledger.Tx) (none struct{}, err error) {
		main, body, err := findRef(ctx, tx.Get, c.defaultBranch)
		if err != nil || body.Protected == (mode == CleanupByTarn) {
			return none, err
		}
		if mode == CleanupByTarn {
			err = protect(tx, main, body, store.AnySeq)
		} else {
			err = c.unprotect(ctx, tx, main, body)
		}
		tx.OnCommit(func() { c.logCleanup(mode) })
		return none, errors.Join(err, refEvent{Action: "configure", Cleanup: mode}.record(tx))
	})
	return err
}

// protect switches to CleanupByTarn under the default branch's own lock, so a commit
// that was decided under the old mode either precedes the switch or is decided again.
func protect(tx *ledger.Tx, main *ledger.Entry, body *refBody, horizon store.Seq) error {
	tx.Fence(store.Fence{Line: body.Line, Head: store.AnySeq, Horizon: horizon, Protect: true})
	protected := *body
	protected.Protected = true
	return tx.Put(main.Row, protected, nil)
}

// unprotect moves the default branch to a new line. That numbers it above every deleted
// branch, whose commits fall below the horizon: engines will take their files for orphans.
func (c Catalog) unprotect(ctx context.Context, tx *ledger.Tx, main *ledger.Entry, body *refBody) error {
	refs, err := tx.Snapshot().List(ctx, store.Query{Parent: refsParent, Limit: 2})
	if err != nil {
		return err
	}
	for _, ref := range refs {
		if ref.Name != c.defaultBranch {
			return refuse(ErrConflict, "Engines would delete files that %s %s needs. Delete every ref but %s first", ref.Kind, ref.Name, c.defaultBranch)
		}
	}
	tx.RequireHead() // Even a branch that came and went would have a line above the new one.
	line, err := c.svc.ledger.Line(ctx, body.Line)
	if err != nil {
		return err
	}
	tx.Fence(store.Fence{Line: line.ID, Head: line.Head.Seq, Horizon: store.AnySeq, Seal: true})
	if err := c.setRef(ctx, tx, main.Row, line.Tip(), false); err != nil {
		return err
	}
	_, moved, err := findRef(ctx, tx.Get, c.defaultBranch)
	if err != nil {
		return err
	}
	row, settings, err := findSettings(ctx, tx.Get)
	settings.SwitchLine, settings.SwitchCommit = moved.Line, storedPoint(line.Tip())
	return errors.Join(err, tx.Put(row, settings, nil))
}

func (c Catalog) logCleanup(mode CleanupMode) {
	meaning := "engines may expire snapshots and delete files"
	if mode == CleanupByTarn {
		meaning = "engines are told not to delete files, and commits that expire snapshots are refused"
	}
	c.svc.opts.Logger.Warn("switched a catalog's clean-up mode: "+meaning, "catalog", c.name.String(), "mode", mode)
}
