package ledger

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/store"
)

// Tx is one attempt at a write. It reads a snapshot together with its own
// changes, and records each read as a check that the commit must pass.
type Tx struct {
	snapshot Snapshot
	write    store.Write
	checked  map[store.Check]bool
	staged   map[store.Key]int // index into write.Changes
	onAbort  []func()
	onCommit []func()
}

func newTx(snapshot Snapshot) *Tx {
	return &Tx{
		snapshot: snapshot,
		write:    store.Write{Base: snapshot.at.Head},
		checked:  map[store.Check]bool{},
		staged:   map[store.Key]int{},
	}
}

func (tx *Tx) require(check store.Check) {
	if !tx.checked[check] {
		tx.checked[check] = true
		tx.write.Checks = append(tx.write.Checks, check)
	}
}

// Get returns the entry at key, or nil. The write lands only if nobody has
// written that key since. An entry that this Tx has put has Seq 0.
func (tx *Tx) Get(ctx context.Context, key store.Key) (*Entry, error) {
	if i, ok := tx.staged[key]; ok {
		return (&Entry{Row: tx.write.Changes[i].Row}).orNil(), nil
	}
	tx.require(store.Check{Kind: store.Unchanged, Key: key})
	return tx.snapshot.Get(ctx, key)
}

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
	entry, err := tx.snapshot.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	if _, staged := tx.staged[key]; staged || entry == nil {
		return tx.Get(ctx, key)
	}
	tx.require(store.Check{Kind: store.Alive, Key: key, ID: entry.ID})
	return entry, nil
}

// AnyChild returns one of the children that parent had when the attempt began,
// or nil. The write lands only if that child is alive still, or there are none still.
func (tx *Tx) AnyChild(ctx context.Context, parent string) (*store.Row, error) {
	children, err := tx.snapshot.List(ctx, store.Query{Parent: parent, Limit: 1})
	if err != nil {
		return nil, err
	}
	if len(children) == 0 {
		tx.require(store.Check{Kind: store.Empty, Key: store.Key{Parent: parent}})
		return nil, nil
	}
	tx.require(store.Check{Kind: store.Alive, Key: children[0].Key, ID: children[0].ID})
	return &children[0], nil
}

// Put writes the entry that row names, with body as its JSON. Claims lists the
// directories in which it may have files; nil keeps those that the key has.
func (tx *Tx) Put(row store.Row, body any, claims []string) (err error) {
	if row.Body, err = json.Marshal(body, json.Deterministic(true)); err != nil {
		return fmt.Errorf("encode %s %q: %w", row.Kind, row.Name, err)
	}
	row.Seq, row.Dead = 0, false
	tx.stage(store.Change{Row: row, Claims: claims})
	return nil
}

// Delete removes the entry at key.
func (tx *Tx) Delete(key store.Key) {
	tx.stage(store.Change{Row: store.Row{Key: key, Dead: true}, Claims: []string{}})
}

func (tx *Tx) stage(change store.Change) {
	tx.require(store.Check{Kind: store.Unchanged, Key: change.Key}) // No write is blind.
	i, again := tx.staged[change.Key]
	if !again {
		tx.staged[change.Key] = len(tx.write.Changes)
		tx.write.Changes = append(tx.write.Changes, change)
		return
	}
	if change.Claims == nil {
		change.Claims = tx.write.Changes[i].Claims
	}
	tx.write.Changes[i] = change
}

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
