package ledger

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// The functions here follow first parents. A line's commits are in a row, so each takes
// a step for every line on the way, and not for every commit.

// Commit is a commit's header and its place in the history.
type Commit struct {
	store.Header
	Point  store.Point
	Parent store.Point // the first
}

// Log returns up to limit commits, from from back toward the empty commit, which is not among them.
func (l *Ledger) Log(ctx context.Context, from store.Point, limit int) (log []Commit, err error) {
	for from.Line != 0 && len(log) < limit {
		// One more than is wanted gives the last one's parent.
		headers, err := l.store.Headers(ctx, from.Line, from.Seq, limit-len(log)+1)
		if err != nil {
			return nil, err
		}
		if len(headers) == 0 || headers[0].ID != from.ID {
			return nil, fmt.Errorf("commit %s is no longer in the store", from.ID)
		}
		for i, h := range headers[:min(len(headers), limit-len(log))] {
			commit := Commit{Header: h.Header, Point: from}
			if i+1 < len(headers) {
				from = store.Point{Line: from.Line, Seq: h.Seq - 1, ID: headers[i+1].ID}
			} else if from, err = l.parentOf(ctx, from.Line); err != nil {
				return nil, err
			}
			commit.Parent = from
			log = append(log, commit)
		}
	}
	return log, nil
}

func (l *Ledger) parentOf(ctx context.Context, id store.LineID) (store.Point, error) {
	ln, err := l.Line(ctx, id)
	return ln.Parent, err
}

// PointOf returns a line's commit by its number. Number 0 is the line's parent.
func (l *Ledger) PointOf(ctx context.Context, id store.LineID, seq store.Seq) (store.Point, error) {
	if seq == 0 {
		return l.parentOf(ctx, id)
	}
	headers, err := l.store.Headers(ctx, id, seq, 1)
	if err != nil {
		return store.Point{}, err
	}
	if len(headers) == 0 || headers[0].Seq != seq {
		return store.Point{}, fmt.Errorf("line %d has no commit %d", id, seq)
	}
	return store.Point{Line: id, Seq: seq, ID: headers[0].ID}, nil
}

// Rows returns the rows that a commit wrote, in order of key. With store.ErrPruned, it returns those that are left.
func (l *Ledger) Rows(ctx context.Context, p store.Point) ([]store.Row, error) {
	log, err := l.store.Log(ctx, p.Line, p.Seq-1, p.Seq, math.MaxInt64)
	if len(log) == 0 {
		return nil, l.explain(ctx, err)
	}
	return log[0].Rows, l.explain(ctx, err)
}

// Back returns the commit n steps before from. It reports false if the history is shorter.
func (l *Ledger) Back(ctx context.Context, from store.Point, n int64) (_ store.Point, ok bool, err error) {
	for n > 0 && from.Line != 0 && err == nil {
		steps := min(store.Seq(n), from.Seq)
		n -= int64(steps)
		from, err = l.PointOf(ctx, from.Line, from.Seq-steps)
	}
	return from, n == 0, err
}

// AsOf returns the first commit, going back from from, that was made no later than t.
// Before the first commit, that is the empty one.
func (l *Ledger) AsOf(ctx context.Context, from store.Point, t time.Time) (_ store.Point, err error) {
	for from.Line != 0 && err == nil {
		if found, err := l.store.CommitAsOf(ctx, from.Line, from.Seq, t); err != nil || found.Line != 0 {
			return found, err
		}
		from, err = l.parentOf(ctx, from.Line)
	}
	return from, err
}

// Find returns up to two of a catalog's commits whose ids start with prefix.
func (l *Ledger) Find(ctx context.Context, owner store.LineID, prefix string) ([]store.Point, error) {
	return l.store.FindCommits(ctx, owner, prefix)
}

// Horizon returns the last of a catalog's commits at which files may have been deleted.
func (l *Ledger) Horizon(ctx context.Context, owner store.LineID) (store.Point, error) {
	return l.store.Horizon(ctx, owner)
}

// span is the commits of a line in (after, upTo].
type span struct {
	line        store.LineID
	after, upTo store.Seq
}

// fork returns the newest commit from which both a and b descend, and the commits
// that lead from it to either. A line's parent is on a line with a lower number.
func (l *Ledger) fork(ctx context.Context, a, b store.Point) (_ store.Point, between []span, err error) {
	for err == nil {
		if a.Line < b.Line || a.Line == b.Line && a.Seq < b.Seq {
			a, b = b, a
		}
		if a.Line == b.Line {
			if a.Seq > b.Seq {
				between = append(between, span{a.Line, b.Seq, a.Seq})
			}
			return b, between, nil
		}
		between = append(between, span{a.Line, 0, a.Seq})
		a, err = l.parentOf(ctx, a.Line)
	}
	return store.Point{}, nil, err
}

// Precedes reports whether early is late, or is reached by going back from it.
func (l *Ledger) Precedes(ctx context.Context, early, late store.Point) (bool, error) {
	common, _, err := l.fork(ctx, early, late)
	return common == early, err
}

// Written returns every key that may differ between two commits, each once.
func (l *Ledger) Written(ctx context.Context, a, b store.Point) ([]store.Key, error) {
	_, between, err := l.fork(ctx, a, b)
	if err != nil {
		return nil, err
	}
	return l.writtenIn(ctx, between)
}

func (l *Ledger) writtenIn(ctx context.Context, spans []span) (all []store.Key, err error) {
	seen := map[store.Key]bool{}
	for _, s := range spans {
		keys, err := l.store.Written(ctx, s.line, s.after, s.upTo)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			if !seen[key] {
				seen[key], all = true, append(all, key)
			}
		}
	}
	return all, nil
}
