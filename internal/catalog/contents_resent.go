package catalog

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// A commit that is sent twice, by a proxy or after a lost reply, clashes with itself, and on a clash
// Iceberg deletes the metadata file that it sent. So before a clash is reported, the versions that
// its key has had since the expected commit are searched for that file.

// maxResentVersions bounds that search. A resend follows its original closely.
const maxResentVersions = 1000

// resent returns the commit that has applied the operations already, if there is one.
func (c *committer) resent(ctx context.Context) (first Committed, found bool, err error) {
	budget := maxResentVersions
	for i, op := range c.ops {
		if op.Put == nil || op.Put.Pointer.Location == "" {
			continue
		}
		if c.then[i] != nil {
			if then, err := c.then[i].Content(); err != nil {
				return first, false, err
			} else if then.Pointer.Location == op.Put.Pointer.Location {
				continue // The client did not write this file.
			}
		}
		seq, err := c.firstHeld(ctx, op.Path.key(), op.Put.Pointer.Location, &budget)
		if err == nil && seq > 0 {
			first, err = c.appliedAt(ctx, seq, op)
			found = true
		}
		if err != nil { // Not even a failure to look may pass for "nothing was applied".
			return first, false, fmt.Errorf("%w: %w", ErrUnknownOutcome, err)
		} else if found {
			break
		}
	}
	return first, found, nil
}

// firstHeld returns the earliest of the branch's own commits since the expected one that put a checked file at key, or 0.
func (c *committer) firstHeld(ctx context.Context, key store.Key, location string, budget *int) (held store.Seq, err error) {
	floor := store.Seq(0)
	if c.expected.Line == c.line {
		floor = c.expected.Seq
	}
	for snapshot := c.tx.Snapshot(); *budget > 0; *budget-- { // A key that has not been written since costs nothing.
		entry, err := snapshot.Get(ctx, key)
		if entry == nil && err == nil {
			entry, err = snapshot.Last(ctx, key)
		}
		if errors.Is(err, ErrBelowHorizon) { // A file that only a pruned commit had is needed no more.
			return held, nil
		} else if err != nil || entry == nil || entry.Seq <= floor {
			return held, err
		}
		if entry.Kind == Table || entry.Kind == View {
			if body, err := ledger.Decode[pointer](entry); err != nil {
				return 0, err
			} else if (body.File.Location == location || body.Revised == location) && !body.File.unchecked() {
				held = entry.Seq
			}
		}
		if snapshot, err = c.svc.ledger.At(ctx, store.Point{Line: c.line, Seq: entry.Seq - 1}); err != nil {
			return 0, err
		}
	}
	return held, nil
}

// appliedAt describes the commit that took held's file, which must have left every path as the operations would.
func (c *committer) appliedAt(ctx context.Context, seq store.Seq, held Operation) (Committed, error) {
	p, err := c.svc.ledger.PointOf(ctx, c.line, seq)
	if err != nil {
		return Committed{}, err
	}
	snapshot, err := c.svc.ledger.At(ctx, p)
	if err != nil {
		return Committed{}, err
	}
	entries, err := entriesAt(ctx, snapshot, c.paths)
	if err != nil {
		return Committed{}, err
	}
	first, replaced := Committed{Commit: p.ID}, map[store.Key]bool{}
	for i := len(c.ops) - 1; i >= 0; i-- {
		op, entry := c.ops[i], entries[i]
		applied := !op.Delete || entry == nil || replaced[op.Path.key()]
		if op.Put != nil {
			if applied = entry != nil; applied {
				content, err := entry.Content()
				if err != nil {
					return Committed{}, err
				}
				if revisedFrom(entry, op.Put.Pointer.Location) {
					content.Pointer = op.Put.Pointer
				}
				applied = content.sameValue(op.Put) && (op.Put.ID == "" || op.Put.ID == content.ID)
			}
			replaced[op.Path.key()] = true
		}
		if !applied {
			return Committed{}, &HeldFileError{held.Path, held.Put.Pointer.Location, p.ID}
		}
	}
	for i, op := range c.ops {
		if op.Put != nil && op.Put.ID == "" {
			first.Added = append(first.Added, Added{op.Path, entries[i].ID})
		}
	}
	return first, nil
}

// revisedFrom reports that rules made the entry's file from the one at location.
func revisedFrom(entry *Entry, location string) bool {
	body, err := decodeRow[pointer](store.Row{Kind: entry.Kind, Body: entry.Body})
	return err == nil && body.Revised != "" && body.Revised == location
}

// HeldFileError stops a commit that clashes, and whose file another commit has taken.
// It comes with ErrUnknownOutcome, so that the client keeps the file.
type HeldFileError struct {
	Path             Path
	Location, Commit string
}

func (e *HeldFileError) Error() string {
	return fmt.Sprintf("This commit conflicts with the branch, but commit %s has already pointed %s at %s. Keep that file", e.Commit, e.Path, e.Location)
}
