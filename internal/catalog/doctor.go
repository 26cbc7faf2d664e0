package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Doctor plans and makes the commits that mend a damaged store. It is no node: it
// sends no heartbeat, runs no job, and makes nothing of its own accord.
//
// Invariant: a remedy is an ordinary transaction, which first finds the fault still
// there. So it overwrites no commit that came after the check, and nodes see it as any other.
type Doctor struct {
	svc   *Service
	store store.Store
}

// NewDoctor returns a doctor for a store that nodes may be using.
func NewDoctor(s store.Store, opts Options) *Doctor {
	opts.Ledger = ledger.Options{Node: repairAuthor, Terms: newTerms, CacheBytes: 8 << 20}
	return &Doctor{&Service{opts: opts, ledger: ledger.New(s, opts.Ledger)}, s}
}

// Close waits for queued writes.
func (d *Doctor) Close() { d.svc.ledger.Close() }

// Remedy is what can be done about a fault.
type Remedy struct {
	Action string // for a person, and for the log
	Apply  func(context.Context) error
	// Cannot, if it is set instead, says why nothing can.
	Cannot string
}

// errMovedOn reports that a fault is no longer as it was found.
var errMovedOn = errors.New("it has changed since the check: check again")

// Applied takes the result of a Remedy's Apply. One that came too late is not done, and is no error.
func Applied(err error) (bool, error) {
	_, lost := errors.AsType[*ledger.ConflictError](err)
	if lost || errors.Is(err, errMovedOn) || errors.Is(err, ledger.ErrLineChanged) || errors.Is(err, ErrNoRef) {
		return false, nil
	}
	return err == nil, err
}

// Site is a state that is in use: a ref; with no Ref, a catalog's control line; or, if it is zero, the root line.
type Site struct {
	Home
	Ref string
}

const repairAuthor = "tarn repair"

// repairKey is written by a repair that changes no entry, so that it has a commit in the log.
var repairKey = store.Key{Parent: "repairs", Name: "last"}

// ref returns a site's ref as it is now. For any other site it names the line.
func (d *Doctor) ref(ctx context.Context, site Site) (*refBody, error) {
	if site.Ref == "" {
		return &refBody{Line: max(site.Control, store.Root), Protected: true}, nil
	}
	control, err := d.svc.ledger.Current(ctx, site.Control)
	if err != nil {
		return nil, err
	}
	_, ref, err := findRef(ctx, control.Get, site.Ref)
	return ref, err
}

func (d *Doctor) snapshot(ctx context.Context, site Site) (ledger.Snapshot, error) {
	ref, err := d.ref(ctx, site)
	if err != nil {
		return ledger.Snapshot{}, err
	} else if ref.Line == 0 {
		return d.svc.ledger.At(ctx, ref.Commit.point())
	}
	return d.svc.ledger.Current(ctx, ref.Line)
}

// still returns the entry that the check saw as row.
func still(ctx context.Context, get getter, row store.Row) (store.Row, error) {
	entry, err := get(ctx, row.Key)
	if entry == nil || entry.ID != row.ID || entry.Kind != row.Kind {
		return store.Row{}, firstError(err, errMovedOn)
	}
	return entry.Row, nil
}

// remedy is one commit at a site.
func (d *Doctor) remedy(site Site, action string, decide func(context.Context, *ledger.Tx) error) Remedy {
	return Remedy{Action: action, Apply: func(ctx context.Context) error { return d.commit(ctx, site, action, decide) }}
}

func (d *Doctor) commit(ctx context.Context, site Site, action string, decide func(context.Context, *ledger.Tx) error) error {
	ref, err := d.ref(ctx, site)
	if err != nil {
		return err
	}
	message := "Repair: " + strings.ReplaceAll(Path{action}.String(), "\x00", "")
	req := ledger.Request{Line: ref.Line, Unprotected: !ref.Protected, Author: repairAuthor, Message: message}
	if ref.Line == 0 { // A tag's commit cannot change, so the tag moves to one that follows it.
		req.Unprotected = false
		if req.Line, err = d.svc.ledger.CreateLine(ctx, site.Control, ref.Commit.point(), true); err != nil {
			return err
		}
	}
	var id string
	result, err := d.svc.ledger.Update(ctx, req, func(tx *ledger.Tx) error {
		err := decide(ctx, tx)
		if id = tx.LastID(); err == nil && site.Ref == "" && site.Control != 0 && tx.Header().Details == nil {
			err = refEvent{Action: "repair"}.record(tx)
		}
		tx.Header().Message = message
		return err
	})
	if err != nil || ref.Line != 0 {
		return err
	}
	tag := StoredRef{Name: site.Ref, Commit: ref.Commit.point()}
	return d.setRef(ctx, site.Home, tag, fmt.Sprintf("Move tag %s to a commit that mends it", site.Ref), req.Line, store.Point{Line: req.Line, Seq: result.Seq, ID: id})
}

// Record notes in a catalog's ref-log what was done without a commit. If that cannot be, it notes it on the root line.
func (d *Doctor) Record(ctx context.Context, home Home, action string) error {
	note := func(_ context.Context, tx *ledger.Tx) error {
		return tx.Put(newRow(ctx, repairKey, "repair"), struct{}{}, nil)
	}
	err := d.commit(ctx, Site{Home: home}, action, note)
	if errors.Is(err, ledger.ErrLineChanged) {
		err = d.commit(ctx, Site{}, action, note)
	}
	return err
}

// HoldDeletions keeps every node from deleting files until the store has passed a check.
func (d *Doctor) HoldDeletions(ctx context.Context) error {
	_, err := d.store.Append(ctx, store.Root, []*store.Write{{Jobs: []store.Job{store.NewHold("repair")}}})
	return err
}

// Held reports that there is a hold on deletions.
func (d *Doctor) Held(ctx context.Context) (bool, error) { return d.svc.ledger.Held(ctx) }

// CancelJob gives up a deletion of files.
func (d *Doctor) CancelJob(job store.Job) Remedy {
	action := fmt.Sprintf("Give up job %d, whose files stay", job.ID)
	return Remedy{Action: action, Apply: func(ctx context.Context) error {
		if err := d.Record(ctx, Home{}, fmt.Sprintf("%s. It was on %s, and read %s", action, job.Subject, job.Body)); err != nil {
			return err
		}
		return d.store.FinishJob(ctx, job.ID, "")
	}}
}
