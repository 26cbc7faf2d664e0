package catalog

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// stillRef returns a ref that has not been moved since it was read as was.
func stillRef(ctx context.Context, tx *ledger.Tx, was StoredRef) (*ledger.Entry, *refBody, error) {
	entry, body, err := findRef(ctx, tx.Get, was.Name)
	if err == nil && (body.Line != was.Line || body.Commit.point() != was.Commit) {
		err = errMovedOn
	}
	return entry, body, err
}

// setRef gives a branch a line whose tip is at, or puts a tag there. The horizon does not
// bear on it, because the ref keeps the entries that it had.
func (d *Doctor) setRef(ctx context.Context, home Home, was StoredRef, action string, line store.LineID, at store.Point) error {
	made, err := d.svc.ledger.Line(ctx, line)
	if err != nil {
		return err
	}
	return d.commit(ctx, Site{Home: home}, action, func(ctx context.Context, tx *ledger.Tx) error {
		entry, old, err := stillRef(ctx, tx, was)
		if err != nil {
			return err
		}
		next := *old
		if was.Line == 0 {
			next.Commit = storedPoint(at)
		} else {
			next.Line = line
		}
		tx.Fence(store.Fence{Line: line, Token: made.Token, Head: store.AnySeq, Horizon: store.AnySeq, Protect: old.Protected, Seal: was.Line == 0})
		event := refEvent{Action: "reset", Ref: was.Name, Kind: entry.Kind, Old: old, New: commitID(at)}
		return errors.Join(tx.Put(entry.Row, next, nil), event.record(tx))
	})
}

// MoveRef takes a ref back to the last commit before the damage in its history. What the
// ref holds, which is read from layers, then follows as a new commit: going back alone would
// undo every later write. With link, that commit has the old head as its second parent.
func (d *Doctor) MoveRef(home Home, ref StoredRef, good store.Point, layers []store.Point, link bool) Remedy {
	action := fmt.Sprintf("Move %s to its last good commit, %s, and commit on that all that it has gained since", ref.Name, commitID(good))
	return Remedy{Action: action, Apply: func(ctx context.Context) error {
		l, top := d.svc.ledger, layers[0]
		if ref.Line != 0 { // A busy branch would outrun the copy. If the repair stops here, the next finds the seal.
			err := d.commit(ctx, Site{Home: home}, action, func(ctx context.Context, tx *ledger.Tx) error {
				tx.Fence(store.Fence{Line: ref.Line, Head: store.AnySeq, Horizon: store.AnySeq, Seal: true})
				_, _, err := stillRef(ctx, tx, ref)
				return err
			})
			if err != nil {
				return err
			}
			sealed, err := l.Line(ctx, ref.Line)
			if err != nil {
				return err
			}
			top.Seq, top.ID = sealed.Head.Seq, sealed.Head.ID
		}
		header := store.Header{Author: repairAuthor, Message: "Repair: Carry over what came after the damage in the history of " + ref.Name}
		if head, err := l.PointOf(ctx, top.Line, top.Seq); link && err == nil && (head == top || top.Seq == 0) {
			header.Merged = head
		}
		fork := ledger.Fork{Owner: home.Control, Parent: good, Protected: ref.Protected, Shallow: true}
		line, at, err := l.Salvage(ctx, fork, append([]store.Point{top}, layers[1:]...), header)
		if err != nil {
			return err
		}
		return d.setRef(ctx, home, ref, action, line, at)
	}}
}

// Protect puts a branch in CleanupByTarn, which of the two modes is the one that cannot lose a file.
func (d *Doctor) Protect(home Home, ref StoredRef) Remedy {
	return d.remedy(Site{Home: home}, fmt.Sprintf("Put %s in the tarn clean-up mode", ref.Name), func(ctx context.Context, tx *ledger.Tx) error {
		entry, body, err := stillRef(ctx, tx, ref)
		if err != nil {
			return err
		}
		return protect(tx, entry, body, store.AnySeq)
	})
}

// RestoreControlLine makes the row of a control line again, if its commits are still there.
func (d *Doctor) RestoreControlLine(ctx context.Context, home Home) (Remedy, error) {
	if log, err := d.store.Headers(ctx, home.Control, math.MaxInt64, 1); len(log) == 0 {
		return Remedy{Cannot: "its commits have gone too: restore them from a backup"}, err
	}
	return d.restoreLine(home, store.Line{ID: home.Control}), nil
}

// RestoreBranchLine makes the row of a branch's line again, from the event in the ref-log that gave the branch that line.
func (d *Doctor) RestoreBranchLine(ctx context.Context, home Home, first StoredRef, retired bool) (Remedy, error) {
	log, err := d.store.Headers(ctx, home.Control, first.Seq, 1)
	var event refEvent
	if err != nil || len(log) == 0 || log[0].Seq != first.Seq || json.Unmarshal(log[0].Details, &event) != nil || event.New == "" || log[0].Author == repairAuthor {
		return Remedy{Cannot: "the ref-log does not say where the line started: restore its row from a backup"}, err
	}
	start, err := Catalog{svc: d.svc, control: home.Control}.findCommit(ctx, event.New)
	if err != nil {
		return Remedy{}, err
	}
	if log, err = d.store.Headers(ctx, first.Line, math.MaxInt64, 1); err != nil {
		return Remedy{}, err
	}
	line := store.Line{ID: first.Line, Origin: store.Origin{Owner: home.Control, Parent: start, Base: start}, Sealed: retired, Protected: first.Protected}
	if !first.Protected && len(log) > 0 { // Any of its commits may have let files be deleted.
		line.Horizon = log[0].Seq
	}
	return d.restoreLine(home, line), nil
}

func (d *Doctor) restoreLine(home Home, line store.Line) Remedy {
	action := fmt.Sprintf("Rebuild the row of line %d from the logs", line.ID)
	return Remedy{Action: action, Apply: func(ctx context.Context) error {
		line.Token = newID()
		if made, err := d.store.RestoreLine(ctx, line); !made {
			return firstError(err, errMovedOn)
		}
		return d.Record(ctx, home, action)
	}}
}
