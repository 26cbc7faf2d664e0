package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/store"
)

// Tx is one attempt at a write. It reads a snapshot together with its own
// changes, and records each read as a check that the commit must pass.
type Tx struct {
	// Cause is for the closure and its caller. The ledger does not read it.
	Cause string

	snapshot Snapshot
	reader   *Reader // of snapshot
	others   []*Reader
	fresh    []store.Key // staged since the last TakeStaged
	req      Request
	write    store.Write // what belongs to the transaction as a whole: checks, jobs, fences and receipt
	checked  map[store.Check]bool
	commits  []*draft // the last is the one being made
	staged   map[store.Key]store.Row
	onAbort  []func()
	onCommit []func()
}

func newTx(snapshot Snapshot, req Request) *Tx {
	tx := &Tx{
		snapshot: snapshot,
		reader:   snapshot.Reader(),
		req:      req,
		write:    store.Write{Base: snapshot.at.Head},
		checked:  map[store.Check]bool{},
		staged:   map[store.Key]store.Row{},
	}
	tx.NextCommit()
	return tx
}

// Snapshot is the state that the attempt began with. Reading it records no check.
func (tx *Tx) Snapshot() Snapshot { return tx.snapshot }

// Watch makes the write land only if nobody has written these keys since its snapshot.
func (tx *Tx) Watch(keys ...store.Key) {
	for _, key := range keys {
		tx.require(store.Check{Kind: store.Unchanged, Key: key})
	}
}

// Peek returns the live rows at keys, this Tx's changes included. It records no check.
func (tx *Tx) Peek(ctx context.Context, keys []store.Key) (map[store.Key]store.Row, error) {
	rows, err := tx.snapshot.GetMany(ctx, keys)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if row, staged := tx.staged[key]; row.Dead {
			delete(rows, key)
		} else if staged {
			rows[key] = row
		}
	}
	return rows, nil
}

// Staged returns the keys that this Tx has put or deleted.
func (tx *Tx) Staged() []store.Key { return slices.Collect(maps.Keys(tx.staged)) }

func (tx *Tx) require(check store.Check) {
	if !tx.checked[check] {
		tx.checked[check] = true
		tx.write.Checks = append(tx.write.Checks, check)
	}
}

// Get returns the entry at key, or nil. The write lands only if nobody has
// written that key since. An entry that this Tx has put has Seq 0.
func (tx *Tx) Get(ctx context.Context, key store.Key) (*Entry, error) {
	if row, ok := tx.staged[key]; ok {
		return (&Entry{Row: row}).orNil(), nil
	}
	return tx.Before(ctx, key)
}

// Before is Get without this Tx's changes.
func (tx *Tx) Before(ctx context.Context, key store.Key) (*Entry, error) {
	tx.Watch(key)
	return tx.reader.Get(ctx, key)
}

// Reader reads the snapshot, and records no check. What it has fetched serves the Tx's own reads too.
func (tx *Tx) Reader() *Reader { return tx.reader }

// Recheck is for a closure that finds the world outside the ledger at odds with
// an entry that it got. If the entry has changed since, Recheck returns an error
// that, returned in turn, counts as a lost race.
func (tx *Tx) Recheck(ctx context.Context, key store.Key) error {
	ln := tx.snapshot.line
	now, err := ln.Latest(ctx, ln.id)
	if err != nil {
		return err
	}
	entry, err := ln.get(ctx, now.at, key)
	if err == nil && entry.Seq > tx.write.Base.Seq {
		return &ConflictError{Check: store.Check{Kind: store.Unchanged, Key: key}}
	}
	return err
}

// Parent is Get for an entry that only has to stay alive: the write still lands
// if its body changes, so what is read from the body is advice.
func (tx *Tx) Parent(ctx context.Context, key store.Key) (*Entry, error) {
	entry, err := tx.reader.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	if _, staged := tx.staged[key]; staged || entry == nil {
		return tx.Get(ctx, key)
	}
	tx.require(store.Check{Kind: store.Alive, Key: key, ID: entry.ID})
	return entry, nil
}

// AnyChild returns one of parent's children, as this Tx has left them, or nil.
// The write lands only if that child is alive still, or there are none still.
func (tx *Tx) AnyChild(ctx context.Context, parent string) (*store.Row, error) {
	deleted := 0
	for key, row := range tx.staged {
		if key.Parent == parent && !row.Dead {
			return &row, nil
		} else if key.Parent == parent {
			deleted++
		}
	}
	children, err := tx.snapshot.List(ctx, store.Query{Parent: parent, Limit: deleted + 1})
	if err != nil {
		return nil, err
	}
	for _, child := range children {
		if _, gone := tx.staged[child.Key]; !gone {
			tx.require(store.Check{Kind: store.Alive, Key: child.Key, ID: child.ID})
			return &child, nil
		}
	}
	tx.RequireNoNewChild(parent)
	return nil, nil
}

// RequireNoNewChild makes the write land only if parent has no child that was put since its snapshot.
func (tx *Tx) RequireNoNewChild(parent string) {
	tx.require(store.Check{Kind: store.Empty, Key: store.Key{Parent: parent}})
}

// RequireHead makes the write land only if no other commit at all has followed its snapshot.
func (tx *Tx) RequireHead() {
	tx.Fence(store.Fence{Line: tx.snapshot.line.id, Head: tx.write.Base.Seq, Horizon: store.AnySeq})
}

// Fence checks or changes the state of a line along with the commit.
func (tx *Tx) Fence(f store.Fence) { tx.write.Fences = append(tx.write.Fences, f) }

// PendingJobs returns a subject's unfinished jobs. The write lands only if no job
// on that subject has been added since.
func (tx *Tx) PendingJobs(ctx context.Context, subject string) ([]store.Job, error) {
	jobs, err := tx.snapshot.line.store.JobsOn(ctx, subject)
	if err != nil {
		return nil, err
	}
	check := store.Check{Kind: store.NoNewJob, ID: subject}
	var pending []store.Job
	for _, job := range jobs {
		check.Job = job.ID
		if !job.Done {
			pending = append(pending, job)
		}
	}
	tx.require(check)
	return pending, nil
}

// AddJob stores a job along with the commit.
func (tx *Tx) AddJob(subject string, body any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	tx.write.Jobs = append(tx.write.Jobs, store.Job{Subject: subject, Body: encoded})
	return nil
}

// SetReceipt stores r along with the commit. If its key is taken, nothing lands.
func (tx *Tx) SetReceipt(r *store.Receipt) { tx.write.Receipt = r }

// OnAbort runs f once this attempt is certain never to land. It does not run
// when the outcome is unknown, so it may delete what only the commit would need.
func (tx *Tx) OnAbort(f func()) { tx.onAbort = append(tx.onAbort, f) }

// OnCommit runs f once this attempt is known to have landed.
func (tx *Tx) OnCommit(f func()) { tx.onCommit = append(tx.onCommit, f) }

func runAll(hooks []func()) {
	for _, f := range hooks {
		f()
	}
}
