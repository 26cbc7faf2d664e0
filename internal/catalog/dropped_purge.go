package catalog

import (
	"context"
	"fmt"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Purge gives up a dropped entry, on every ref that has the same drop. Once the catalog's hold has ended, its files
// go as if it had been dropped with purge. If several that are not purged had the name, id must say which.
func (b *Branch) Purge(ctx context.Context, kind Kind, path Path, id string) (Dropped, error) {
	done, err := writeControl(ctx, b.Catalog, "", nil, func(tx *ledger.Tx) (Dropped, error) {
		if b.refusal != nil {
			return Dropped{}, b.refusal
		}
		contents, err := b.readFrom(ctx, tx)
		if err != nil {
			return Dropped{}, err
		}
		j := b.judge(contents.Snapshot)
		found, err := j.findDropped(ctx, kind, path, id)
		if err != nil {
			return Dropped{}, err
		}
		r, err := toPurge(ctx, tx.Get, found)
		if err == nil {
			err = b.checkPurger(ctx, j, r)
		}
		if err == nil { // An undrop that comes first must not be followed by a purge.
			_, err = contents.Get(ctx, droppedKey(r.id))
		}
		if err != nil {
			return Dropped{}, err
		}
		purged, heldUntil, err := dropFate(ctx, tx.Get, &r.droppedBody)
		if err != nil || purged {
			return r.describe(heldUntil), err
		}
		_, settings, err := findSettings(ctx, tx.Get)
		heldUntil = time.Now().Add(settings.retention().Hold).Truncate(time.Millisecond)
		return r.describe(heldUntil), firstError(err, markPurged(ctx, tx, fmt.Sprintf("Purge %s %s", kind, path), heldUntil, r.DropID))
	})
	if now := time.Now(); err == nil && !done.HeldUntil.After(now) { // The purge stands, and the leader does what is left of it.
		b.svc.janitor.report(ctx, "could not start to delete a purged entry's files", b.releaseHeld(ctx, now, done.ID))
	}
	return done, err
}

// readFrom returns b's contents to a transaction on the control line, which lands only if what it gets from them is unchanged.
func (b *Branch) readFrom(ctx context.Context, tx *ledger.Tx) (*ledger.Reader, error) {
	if b.pinned != nil {
		snapshot, err := b.snapshot(ctx)
		return snapshot.Reader(), err
	}
	entry, ref, err := findRef(ctx, tx.Get, b.rev.Ref)
	if err != nil {
		return nil, err
	} else if entry.Kind != BranchRef {
		return nil, refuse(ErrNoRef, "Branch does not exist: %s", b.rev)
	}
	return tx.Other(ctx, ref.Line)
}

// toPurge does not guess, as an undrop may: a purge that was sent twice would take a second table.
func toPurge(ctx context.Context, control getter, found []record) (record, error) {
	var open []record
	for _, r := range found {
		if purged, _, err := dropFate(ctx, control, &r.droppedBody); err != nil {
			return r, err
		} else if !purged {
			open = append(open, r)
		}
	}
	if r := found[0]; len(open) > 1 {
		return r, refuse(ErrAmbiguous, "%d dropped %ss had the name %s: say by its id which to purge. The newest is %s", len(open), r.Kind, r.Path, open[0].id)
	}
	return append(open, found[0])[0], nil
}

// checkPurger asks what the drop did. A branch of one's own is no way to purge what the default branch has dropped.
func (b *Branch) checkPurger(ctx context.Context, j *judge, r record) error {
	if b.mayAll(auth.Manage) {
		return nil
	} else if b.pinned != nil {
		return b.need(ctx, auth.Manage)
	}
	if err := j.needOnDropped(ctx, r, auth.Drop); err != nil {
		return err
	}
	main, err := j.defaultBranch(ctx)
	if err != nil {
		return err
	}
	refs := []store.Row{*b.ref}
	if onMain, err := main.Get(ctx, droppedKey(r.id)); err != nil {
		return err
	} else if onMain != nil && onMain.ID == r.DropID {
		ref, _, err := findRef(ctx, b.access.control.Get, b.defaultBranch)
		if err != nil {
			return err
		}
		refs = append(refs, ref.Row)
	}
	for _, ref := range refs {
		if err := b.needOnRef(ctx, ref, auth.Write); err != nil {
			return err
		}
	}
	return nil
}
