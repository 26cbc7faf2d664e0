package catalog

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// findAgain returns each match's row by its id, or a dead one. places says where to look first.
func (c Catalog) findAgain(ctx context.Context, reader *ledger.Reader, matches []Match, places []store.Key) ([]store.Row, error) {
	if err := reader.Prefetch(ctx, places); err != nil {
		return nil, err
	}
	rows := make([]store.Row, len(matches))
	var moved []string
	for i, m := range matches {
		if entry, err := reader.Get(ctx, places[i]); err != nil {
			return nil, err
		} else if entry != nil && entry.ID == m.id {
			rows[i] = entry.Row
		} else {
			moved = append(moved, m.id)
		}
	}
	found, err := c.locate(ctx, reader.Snapshot, moved)
	for i, m := range matches {
		if rows[i].ID == "" {
			row, live := found[m.id]
			row.Dead = !live
			rows[i] = row
		}
	}
	return rows, err
}

// batch is one attempt at one commit of a run.
type batch struct {
	*runner
	tx      *ledger.Tx
	rules   *enforcer
	judge   *judge
	after   progressBody
	refused []Match
	purged  []string
	taken   int // how many of the matches it has dealt with
}

// decide takes the revised version of each match, tests the condition again, and only then acts.
// Every test and every expression sees the state before the batch, as those of one SQL statement do.
func (b *batch) decide(ctx context.Context, matches []Match, places []store.Key) (err error) {
	tx, l := b.tx, b.branch.lensIn(b.tx, b.tx.Before, b.scanner.now)
	rows, err := b.branch.findAgain(ctx, tx.Reader(), matches, places)
	if err != nil {
		return err
	}
	if b.rules, err = b.branch.newEnforcer(ctx, tx, b.Ref, viaBulk); err != nil {
		return err
	}
	expressions := append(slices.Collect(maps.Values(b.editor.expressions)), b.scanner.where)
	if err := l.prefetchMarks(ctx, rows, expressions...); err != nil {
		return err
	} else if b.rules != nil {
		if err := b.rules.prefetchMarks(ctx, rows); err != nil {
			return err
		}
	}
	b.judge = b.branch.judge(tx.Snapshot())
	for start := time.Now(); b.taken < len(matches); b.taken++ {
		i, m := b.taken, matches[b.taken]
		if i > 0 && !b.Atomic && time.Since(start) > b.branch.svc.batchTime {
			passed := matches[i-1].Path.key()
			b.after.Parent, b.after.Name = passed.Parent, passed.Name
			break
		}
		outcome, shown := &b.after.Skipped, false
		if !rows[i].Dead {
			if shown, err = b.judge.mayShow(ctx, rows[i]); err != nil {
				return err
			}
		}
		if !shown {
			m.Problem = ""
		} else {
			m.Path = pathOf(rows[i].Key)
			tx.Watch(rows[i].Key)
			err := tx.Try(func() (err error) {
				outcome, err = b.act(ctx, l.show(rows[i]), m.Problem)
				return err
			})
			if m.Problem, err = entryProblem(err); err != nil {
				return err
			}
		}
		if m.Problem != "" && b.Atomic {
			return refuse(ErrInvalid, "Nothing was changed, because %s %s was refused. %s", m.Kind, m.Path, m.Problem)
		} else if m.Problem != "" {
			outcome, b.refused = &b.after.Refused, append(b.refused, m)
		}
		*outcome++
		b.after.Matched++
	}
	if len(b.purged) == 0 {
		return nil
	}
	return editDetails(tx, func(d *commitDetails) { d.Purged = b.purged })
}

// act returns the count that the entry belongs to. problem is why the scan had no answer for it, if it had none.
func (b *batch) act(ctx context.Context, s seen, problem string) (*int64, error) {
	if holds, err := b.scanner.where.Holds(ctx, s); err != nil || !holds {
		return &b.after.Skipped, explainCEL(err, "The condition failed")
	} else if problem != "" { // No listing has shown it as a match.
		return nil, refuse(ErrInvalid, "%s", problem)
	}
	wanted := auth.Write
	if b.Delete {
		wanted = auth.Drop
	}
	changed, err := true, b.judge.need(ctx, s.entry.Row, wanted)
	if err != nil {
		return nil, err
	}
	if b.Delete {
		err = b.branch.dropEntry(ctx, b.tx, s.entry.Row, b.Purge)
	} else {
		changed, err = b.editor.apply(ctx, b.branch, b.tx, s, s)
	}
	if err != nil || !changed {
		return &b.after.Unchanged, err
	}
	if keys := slices.DeleteFunc(b.tx.TakeStaged(), isHidden); b.rules != nil {
		if _, err := b.rules.enforce(ctx, b.branch, b.tx, keys); err != nil {
			return nil, err
		}
	}
	if h := b.tx.Header(); h.Details != nil { // Adding each purge to all those before it would cost their square.
		err = editDetails(b.tx, func(d *commitDetails) { b.purged = append(b.purged, d.Purged...) })
		h.Details = nil
	}
	return &b.after.Changed, err
}

// dropEntry is the ordinary drop of an entry of any kind.
func (b *Branch) dropEntry(ctx context.Context, tx *ledger.Tx, row store.Row, purge bool) error {
	switch {
	case row.Kind == Namespace:
		return dropNamespace(ctx, tx, pathOf(row.Key))
	case row.Kind == Table && purge:
		return b.dropTable(ctx, tx, pathOf(row.Key), purge)
	}
	return b.dropTree(ctx, tx, row)
}
