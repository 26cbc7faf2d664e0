package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// UndropOptions steers an undrop.
type UndropOptions struct {
	// ID picks among the entries that were dropped under one name. By default it is the newest.
	ID string
	// As is the path to give it, if not its old one.
	As Path
}

// Undropped is what an undrop brought back.
type Undropped struct {
	Path Path   `json:"path"`
	ID   string `json:"id"`
	// Of the entries that were dropped with a namespace, Inside came back with it, and Left could not.
	Inside int `json:"inside,omitzero"`
	Left   int `json:"left,omitzero"`
}

// Undrop brings an entry back as it was, under its old id, and so with its owner, labels and grants.
// A model comes with its versions, and a namespace with what was dropped in the same commit.
func (b *Branch) Undrop(ctx context.Context, kind Kind, path Path, opts UndropOptions) (Undropped, error) {
	to, message := path, fmt.Sprintf("Undrop %s %s", kind, path)
	if len(opts.As) > 0 {
		to, message = opts.As, fmt.Sprintf("%s as %s", message, opts.As)
	}
	done, _, err := write(ctx, b, message, needs(kind, to, auth.Create), func(tx *ledger.Tx) (Undropped, error) {
		u := undropper{b, tx, b.judge(tx.Snapshot())}
		found, err := u.judge.findDropped(ctx, kind, path, opts.ID)
		if err != nil {
			return Undropped{}, err
		}
		r := found[0]
		if err := u.judge.checkReturn(ctx, r, to.key()); err != nil {
			return Undropped{}, err
		}
		if err := u.restore(ctx, r, to); errors.Is(err, ErrPurged) && len(found) > 1 {
			return Undropped{}, refuse(ErrPurged, "%v. An earlier %s of that name has the id %s", err, kind, found[1].id)
		} else if err != nil {
			return Undropped{}, err
		}
		done := Undropped{Path: to, ID: r.id}
		if kind == Namespace {
			err = u.restoreInside(ctx, r, &done)
		}
		return done, err
	})
	return done, err
}

// undropper is one attempt at an undrop.
type undropper struct {
	*Branch
	tx    *ledger.Tx
	judge *judge
}

// restore stages nothing if it refuses.
func (u undropper) restore(ctx context.Context, r record, to Path) error {
	if err := u.checkHeld(ctx, r); err != nil {
		return err
	}
	row := r.row()
	if !knownOnBranch(row.Kind) {
		return unknownKind(row)
	} else if damage := Examine(row).Damage; damage != nil {
		return refuse(ErrInvalid, "Cannot undrop %s %s: %v", r.Kind, r.Path, damage)
	}
	for _, check := range []func(context.Context, record) error{u.checkAbsent, u.judge.checkDirs, u.checkFiles} {
		if err := check(ctx, r); err != nil {
			return err
		}
	}
	if taken, err := occupant(ctx, u.tx, r.Kind, to); errors.Is(err, ErrNoNamespace) {
		return refuse(ErrNoNamespace, "Cannot undrop %s %s: namespace %s does not exist. Undrop or create that first, or choose a name in another", r.Kind, r.Path, to.Parent())
	} else if err != nil {
		return err
	} else if taken != nil {
		return refuse(ErrExists, "Cannot undrop %s %s: %s %s exists. Choose another name, or rename that one first", r.Kind, r.Path, taken.Kind, to)
	}
	versions, err := r.remove(ctx, u.tx)
	row.Key = to.key()
	for _, row := range append(versions, row) {
		putWhole(u.tx, row)
	}
	return err
}

// checkHeld makes the write land only if no purge, and no collection that could pass its hold, has come since.
func (u undropper) checkHeld(ctx context.Context, r record) error {
	control, err := u.tx.Other(ctx, u.control)
	if err != nil {
		return err
	}
	purged, heldUntil, err := dropFate(ctx, control.Get, &r.droppedBody)
	if err != nil || !purged {
		return err
	}
	horizon, err := u.heldHorizon(ctx, u.tx)
	if err == nil && (r.Doomed || !heldUntil.After(time.Now()) || !heldUntil.After(horizon.At)) {
		return refuse(ErrPurged, "Cannot undrop %s %s: it was purged, and could be undropped only until %s", r.Kind, r.Path, heldUntil.UTC().Format(time.RFC3339))
	}
	return err
}

// checkAbsent refuses a second entry for one id, as after a repair, or for one table, which has been registered again.
func (u undropper) checkAbsent(ctx context.Context, r record) error {
	keys, err := u.svc.ledger.TermHolders(ctx, u.control, []string{idTerm(r.id)})
	table := uuidOf(new(r.row()))
	if err == nil && table != "" {
		var twins map[store.LineID][]store.Key
		twins, err = u.svc.claimants(ctx, []string{twinClaim(table)})
		keys = append(keys, twins[u.control]...)
	}
	if err != nil {
		return err
	}
	rows, err := u.tx.Snapshot().GetMany(ctx, slices.DeleteFunc(keys, isHidden))
	for _, row := range rows {
		if row.ID == r.id || table != "" && uuidOf(&row) == table {
			name := "another name"
			if visible, _ := u.judge.may(ctx, row, toName(row.Kind)); visible {
				name = "the name " + pathOf(row.Key).String()
			}
			return refuse(ErrConflict, "Cannot undrop %s %s: it is back already, under %s", r.Kind, r.Path, name)
		}
	}
	return err
}

func (u undropper) checkFiles(ctx context.Context, r record) error {
	if r.Kind == Fileset {
		return u.checkNotBeingEmptied(ctx, dirsOf(r.row()))
	}
	body, ok := r.metadataFile()
	if !ok {
		return nil
	}
	source, err := u.area.Resolve(body.File.Location)
	if err == nil {
		err = u.checkNotDoomed(ctx, u.tx, body.UUID, source, math.MaxInt64) // gc keeps what can be undropped.
	}
	if errors.Is(err, fs.ErrNotExist) {
		return refuse(ErrNoFile, "Cannot undrop %s %s: its last metadata file, %s, is gone. An engine may have purged it, as Spark does. Put its files back from a backup first",
			r.Kind, r.Path, body.File.Location)
	} else if errors.Is(err, ErrConflict) {
		return refuse(ErrConflict, "%s", strings.Replace(err.Error(), "Cannot register", fmt.Sprintf("Cannot undrop %s %s from", r.Kind, r.Path), 1))
	}
	return err
}

// restoreInside passes over what it must refuse, so one purged table does not keep the rest away.
func (u undropper) restoreInside(ctx context.Context, namespace record, done *Undropped) error {
	var inside []record
	depth := len(namespace.Path)
	for r, err := range records(ctx, u.tx.Snapshot()) {
		if err != nil {
			return err
		} else if r.DroppedMS == namespace.DroppedMS && r.isInside(namespace.Path) && len(r.Within) >= depth && r.Within[depth-1].ID == namespace.id {
			inside = append(inside, r)
		}
	}
	slices.SortFunc(inside, func(a, b record) int { return slices.Compare(a.Path, b.Path) })
	for _, r := range inside {
		err := u.judge.needOnDropped(ctx, r, auth.Drop)
		if err == nil {
			err = u.restore(ctx, r, slices.Concat(done.Path, r.Path[depth:]))
		}
		if _, refused := errors.AsType[*Error](classify(err)); refused {
			done.Left++
		} else if done.Inside++; err != nil {
			return err
		}
	}
	return nil
}
