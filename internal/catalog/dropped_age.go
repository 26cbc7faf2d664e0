package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/span"
	"github.com/tarncatalog/tarn/internal/store"
)

const (
	// MaxRetention bounds a hold, and the age at which drops are purged.
	MaxRetention = 3650 * 24 * time.Hour
	// tendInterval separates the leader's looks for drops that have aged, and holds that have ended.
	tendInterval = 5 * time.Minute
	// recordsPerCommit bounds a commit that marks, dooms or forgets records.
	recordsPerCommit = 1000
)

// Retention says how long a catalog keeps what is dropped.
type Retention struct {
	// Hold is how long a purged entry can still be undropped. A change does not touch what is purged already.
	Hold time.Duration
	// PurgeAfter is the age at which a drop is purged. 0 stands for never.
	PurgeAfter time.Duration
}

func (s settingsBody) retention() Retention {
	return Retention{time.Duration(s.PurgeHoldMS) * time.Millisecond, time.Duration(s.PurgeAfterMS) * time.Millisecond}
}

func (c Catalog) retention(ctx context.Context) (Retention, error) {
	control, err := c.svc.ledger.Latest(ctx, c.control)
	if err != nil {
		return Retention{}, err
	}
	_, settings, err := findSettings(ctx, control.Get)
	return settings.retention(), err
}

// SetRetention changes those parts of Status.Retention that are not nil.
func (c Catalog) SetRetention(ctx context.Context, hold, purgeAfter *time.Duration) error {
	if err := firstError(c.need(ctx, auth.Manage), checkRetention(hold, purgeAfter)); err != nil {
		return err
	}
	_, err := writeRefs(ctx, c, "", func(tx *ledger.Tx) (none struct{}, err error) {
		row, settings, err := findSettings(ctx, tx.Get)
		was := settings.retention()
		if hold != nil {
			settings.PurgeHoldMS = hold.Milliseconds()
		}
		if purgeAfter != nil {
			settings.PurgeAfterMS = purgeAfter.Milliseconds()
		}
		is := settings.retention()
		if err != nil || is == was {
			return none, err
		}
		settings.HasHeld = settings.HasHeld || is.Hold > 0
		err = errors.Join(tx.Put(row, settings, nil), refEvent{Action: "configure"}.record(tx))
		if tx.Header().Message = fmt.Sprintf("Hold purged entries for %s, and purge dropped ones after %s", span.Format(is.Hold), span.Format(is.PurgeAfter)); is.PurgeAfter == 0 {
			tx.Header().Message = fmt.Sprintf("Hold purged entries for %s, and keep dropped ones", span.Format(is.Hold))
		}
		return none, err
	})
	return err
}

// checkRetention passes a nil time.
func checkRetention(times ...*time.Duration) error {
	for _, d := range times {
		if d != nil && *d != 0 && (*d < time.Second || *d > MaxRetention) {
			return refuse(ErrInvalid, "Invalid time %s: a hold, or an age for purging, is 0, or from a second to %d days", *d, MaxRetention/(24*time.Hour))
		}
	}
	return nil
}

// purgeAged purges the drops, on any ref, that are older than the catalog's Retention.PurgeAfter, and returns their ids.
func (c Catalog) purgeAged(ctx context.Context, now time.Time, dryRun bool) (dropIDs []string, err error) {
	keep, err := c.retention(ctx)
	if err != nil || keep.PurgeAfter == 0 {
		return nil, err
	}
	control, err := c.svc.ledger.Latest(ctx, c.control)
	if err != nil {
		return nil, err
	}
	aged, seen := map[string]bool{}, map[store.Point]bool{}
	for ref, err := range children(ctx, control, refsParent, "") {
		var contents ledger.Snapshot
		if err == nil {
			_, contents, err = c.svc.contentsOf(ctx, ref)
		}
		if err != nil {
			return nil, err
		} else if seen[contents.Point()] {
			continue
		}
		seen[contents.Point()] = true
		err = eachFate(ctx, control, contents, func(r record, purged bool, _ time.Time) {
			if !purged && !r.Unregistered && now.Sub(time.UnixMilli(r.DroppedMS)) >= keep.PurgeAfter {
				aged[r.DropID] = true
			}
		})
		if err != nil {
			return nil, err
		}
	}
	if dropIDs = slices.Sorted(maps.Keys(aged)); dryRun {
		return dropIDs, nil
	}
	for some := range slices.Chunk(dropIDs, recordsPerCommit) {
		_, err := writeControl(ctx, c, "", nil, func(tx *ledger.Tx) (none struct{}, _ error) {
			if _, settings, err := findSettings(ctx, tx.Get); err != nil || settings.retention() != keep {
				return none, firstError(err, refuse(ErrConflict, "The catalog's settings changed while its dropped entries were being purged; try again"))
			}
			return none, markPurged(ctx, tx, fmt.Sprintf("Purge %d entries that were dropped over %s ago", len(some), span.Format(keep.PurgeAfter)), now.Add(keep.Hold), some...)
		})
		if err != nil {
			return nil, err
		}
	}
	return dropIDs, nil
}

// markPurged leaves a mark that is there already, so nothing shortens a hold.
func markPurged(ctx context.Context, tx *ledger.Tx, message string, heldUntil time.Time, dropIDs ...string) error {
	for _, id := range dropIDs {
		mark, err := tx.Get(ctx, purgeKey(id))
		if err == nil && mark == nil {
			err = tx.Put(newRow(ctx, purgeKey(id), kindPurge), purgeBody{HeldUntilMS: heldUntil.UnixMilli()}, nil)
		}
		if err != nil {
			return err
		}
	}
	err := refEvent{Action: "purge"}.record(tx)
	tx.Header().Message = message
	return err
}

// tendDropped is the leader's chore, for every catalog that is not disabled.
func (s *Service) tendDropped(ctx context.Context, now time.Time) error {
	root, err := s.ledger.Latest(ctx, store.Root)
	if err != nil {
		return err
	}
	if held, err := s.ledger.Held(ctx); held || err != nil {
		return err
	}
	var failures []error
	err = eachHome(ctx, root, func(metalake, row store.Row, _ Home) error {
		c, err := s.Catalog(auth.With(ctx, auth.System), Name{metalake.Name, row.Name})
		if err == nil {
			err = c.tendDropped(ctx, now)
		}
		if err != nil && !errors.Is(err, ErrCatalogDisabled) && !errors.Is(err, ErrMetalakeDisabled) && !errors.Is(err, ErrNoCatalog) {
			failures = append(failures, fmt.Errorf("catalog %s.%s: %w", metalake.Name, row.Name, err))
		}
		return nil
	})
	return errors.Join(append(failures, err)...)
}

func (c Catalog) tendDropped(ctx context.Context, now time.Time) error {
	control, err := c.svc.ledger.Latest(ctx, c.control)
	if err != nil {
		return err
	}
	_, settings, err := findSettings(ctx, control.Get)
	if err != nil {
		return err
	}
	marks, err := control.List(ctx, store.Query{Parent: purgesParent, Limit: 1})
	if err != nil || settings.PurgeAfterMS == 0 && !settings.HasHeld && len(marks) == 0 {
		return err
	}
	if _, err := c.purgeAged(ctx, now, false); err != nil {
		return err
	}
	if err := c.releaseHeld(ctx, now); err != nil || settings.PurgeAfterMS == 0 {
		return err
	}
	return c.forgetSpent(ctx, now)
}
