package ledger

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/store"
)

// draft is a commit that a Tx is making.
type draft struct {
	store.Write
	index map[store.Key]int // into Changes
}

func newID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}

func (tx *Tx) current() *draft { return tx.commits[len(tx.commits)-1] }

// NextCommit starts another commit, which takes the changes that follow.
// A Tx's commits land together, and one that changes nothing is left out.
func (tx *Tx) NextCommit() {
	header := store.Header{ID: newID(), Author: tx.req.Author, Message: tx.req.Message}
	tx.commits = append(tx.commits, &draft{store.Write{Header: header}, map[store.Key]int{}})
}

// LastID returns the id of the last commit that this Tx would make now, if there is one.
func (tx *Tx) LastID() string {
	for _, d := range slices.Backward(tx.commits) {
		if len(d.Changes) > 0 {
			return d.Header.ID
		}
	}
	return ""
}

// Header returns the header of the commit being made. All but its ID and Time may be changed.
func (tx *Tx) Header() *store.Header { return &tx.current().Header }

// RaiseHorizon says that files which earlier commits need may be deleted once this one lands.
func (tx *Tx) RaiseHorizon() { tx.current().RaisesHorizon = true }

// Put writes the entry that row names, with body as its JSON. Claims lists the
// directories in which it may have files, and may leave out those that the key has claimed before.
func (tx *Tx) Put(row store.Row, body any, claims []string) (err error) {
	if row.Body, err = json.Marshal(body, json.Deterministic(true)); err != nil {
		return fmt.Errorf("encode %s %q: %w", row.Kind, row.Name, err)
	}
	tx.PutRow(row, claims)
	return nil
}

// PutRow is Put for a row that has its body.
func (tx *Tx) PutRow(row store.Row, claims []string) {
	row.Seq, row.Dead = 0, false
	tx.stage(store.Change{Row: row, Claims: claims})
}

// Delete removes the entry at key.
func (tx *Tx) Delete(key store.Key) { tx.stage(store.Change{Row: store.Row{Key: key, Dead: true}}) }

func (tx *Tx) stage(change store.Change) {
	tx.Watch(change.Key) // No write is blind.
	tx.staged[change.Key], tx.fresh = change.Row, append(tx.fresh, change.Key)
	d := tx.current()
	if i, again := d.index[change.Key]; again {
		change.Claims = slices.Concat(d.Changes[i].Claims, change.Claims)
		d.Changes[i] = change
		return
	}
	d.index[change.Key] = len(d.Changes)
	d.Changes = append(d.Changes, change)
}

// TakeStaged returns the keys that have been put or deleted since the last call. One may come twice.
func (tx *Tx) TakeStaged() (keys []store.Key) {
	keys, tx.fresh = tx.fresh, nil
	return keys
}

// Try runs f, and if that fails, forgets its changes, jobs and hooks. What it read must still hold.
// f may not start a commit, nor write a key that was written before it.
func (tx *Tx) Try(f func() error) error {
	d := tx.current()
	was, jobs, fresh, aborts, commits := d.Write, tx.write.Jobs, tx.fresh, len(tx.onAbort), len(tx.onCommit)
	err := f()
	if err != nil {
		for _, change := range d.Changes[len(was.Changes):] {
			delete(tx.staged, change.Key)
			delete(d.index, change.Key)
		}
		runAll(tx.onAbort[aborts:])
		d.Write, tx.write.Jobs, tx.fresh, tx.onAbort, tx.onCommit = was, jobs, fresh, tx.onAbort[:aborts], tx.onCommit[:commits]
	}
	return err
}

// Discard forgets every change, job, fence and hook, for a closure that turns out to have only read.
func (tx *Tx) Discard() {
	runAll(tx.onAbort)
	tx.onAbort, tx.onCommit = nil, nil
	tx.commits, tx.write.Jobs, tx.write.Fences, tx.fresh = nil, nil, nil, nil
	clear(tx.staged)
	tx.NextCommit()
}

// writes returns the chain to commit, which is empty if there is nothing to store.
func (tx *Tx) writes() []*store.Write {
	var chain []*store.Write
	now := time.Now()
	for _, d := range tx.commits {
		if len(d.Changes) > 0 {
			d.Header.Time, d.Chained = now, true
			chain = append(chain, &d.Write)
		}
	}
	whole := tx.write
	whole.Fences = slices.Concat(whole.Fences, tx.fencesOnOthers())
	switch {
	case len(chain) > 0:
		whole.Header, whole.Changes, whole.RaisesHorizon = chain[0].Header, chain[0].Changes, chain[0].RaisesHorizon
		chain[0] = &whole
		return chain
	case len(whole.Jobs) > 0 || slices.ContainsFunc(whole.Fences, func(f store.Fence) bool { return f.Seal || f.Protect }):
		return []*store.Write{&whole}
	case whole.Receipt != nil:
		// A closure that only read took effect at its snapshot, and has nothing to check.
		return []*store.Write{{Receipt: whole.Receipt}}
	}
	return nil
}
