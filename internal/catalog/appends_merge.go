package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/iceberg/appends"
	"github.com/tarncatalog/tarn/internal/store"
)

// AppendsMode says what a merge does about a table that both sides have changed, and for which no side is named.
type AppendsMode int

// The modes.
const (
	IgnoreAppends AppendsMode = iota
	// SuggestAppends marks the unsettled conflicts that CombineAppends would not have.
	SuggestAppends
	// CombineAppends replays the source's snapshots on the target, where they only append.
	CombineAppends
)

// maxSuggestions bounds the tables whose files a merge reads only to say that they would combine.
const maxSuggestions = 20

// Combined is a table whose appends a merge has combined, or would.
type Combined struct {
	Path Path `json:"path"`
	// Snapshots counts those that are replayed. The target has the source's others already.
	Snapshots int `json:"snapshots"`
}

// combinable is a table that has been judged fit to combine.
type combinable struct {
	id     identity
	ours   *current
	replay *appends.Replay
}

// combineAppends settles what it can of m's conflicts. The caller has been shown to have the right to write those tables.
// It writes files only if the merge can then be applied.
func (c *combiner) combineAppends(ctx context.Context, m *threeWay) error {
	if c.opts.Appends == IgnoreAppends || c.tx.Cause != viaMerge {
		return nil
	}
	var tables []combinable
	var remaining []Conflict
	suggestions := 0
	for _, conflict := range m.conflicts {
		id, open := m.openTable(conflict)
		switch {
		case open && c.opts.Appends == CombineAppends:
			table, err := c.judgeAppends(ctx, m, id)
			if obstacle, ok := errors.AsType[*iceberg.Obstacle](err); ok {
				conflict.NotCombined = obstacle
				break
			} else if err != nil { // Not an obstacle, or a default side would settle what a second try might combine.
				return err
			}
			tables = append(tables, table)
			c.result.Combined = append(c.result.Combined, Combined{pathOf(m.result[id].Key), table.replay.Snapshots()})
			if conflict.Reason = BothRenamed; !m.renamedByBoth(id) {
				continue
			}
		case open && conflict.Settled == "" && suggestions < maxSuggestions:
			_, err := c.judgeAppends(ctx, m, id)
			conflict.Combinable, suggestions = err == nil, suggestions+1
		}
		remaining = append(remaining, conflict)
	}
	m.conflicts = remaining
	c.countAppends(m.conflicts, len(tables))
	if slices.ContainsFunc(m.conflicts, func(conflict Conflict) bool { return conflict.Settled == "" }) {
		return nil
	}
	for _, table := range tables {
		if err := c.replay(ctx, m, table); err != nil {
			return err
		}
	}
	return nil
}

// openTable reports a conflict over the content of a table that stays, and for which no side was named.
func (m *threeWay) openTable(c Conflict) (identity, bool) {
	if c.Reason != BothChanged || c.Ours == nil || c.Ours.Kind != Table {
		return "", false
	}
	id := identity(c.Ours.ID)
	return id, m.result[id] != nil && m.chosen(m.keysOf(id)...) == ""
}

func (m *threeWay) renamedByBoth(id identity) bool {
	ours, theirs := m.ours[id].Key, m.theirs[id].Key
	// Where the bases disagree on the entry, its name has not been merged either.
	unsure := slices.ContainsFunc(m.bases, func(t tree) bool { return !same(t[id], m.bases[0][id]) })
	return ours != theirs && (unsure || m.bases[0][id].Key != ours && m.bases[0][id].Key != theirs)
}

func (c *combiner) countAppends(conflicts []Conflict, combined int) {
	if c.opts.DryRun {
		return
	}
	metrics := c.svc.opts.Ledger.Metrics
	for _, conflict := range conflicts {
		if conflict.NotCombined != nil {
			metrics.CombineRefusals.WithLabelValues(string(conflict.NotCombined.Reason)).Inc()
		}
	}
	c.tx.OnCommit(func() { metrics.Combined.Add(float64(combined)) })
}

func (c *combiner) judgeAppends(ctx context.Context, m *threeWay, id identity) (table combinable, err error) {
	var sides []*current
	var tables []*iceberg.Table
	for i, t := range append([]tree{m.ours, m.theirs}, m.bases...) {
		side, err := c.tableIn(ctx, t[id], []string{"the target", "the source", "the merge's base"}[min(i, 2)])
		if err != nil {
			return table, err
		}
		sides, tables = append(sides, side), append(tables, c.served(side.doc).(*iceberg.Table))
	}
	ours, theirs := sides[0].body, sides[1].body
	plan, err := iceberg.PlanReplay(tables[2:], tables[0], tables[1], time.Now())
	if err != nil {
		return table, err
	}
	// The target's claims must go on protecting all of its files, and its readers must be let at them.
	if slices.ContainsFunc(theirs.Dirs, func(dir string) bool { return !covers(ours.Dirs, dir) }) ||
		slices.ContainsFunc(theirs.Uses, func(dir string) bool { return !covers(ours.Dirs, dir) && !covers(ours.Uses, dir) }) {
		return table, iceberg.OtherChanges.Because("the source has had files in a directory that is not the target's")
	}
	replay, err := c.svc.manifests.On(&manifestStorage{c.Branch, c.tx, tables[0], ours.Dirs}).Judge(ctx, plan)
	return combinable{id, sides[0], replay}, err
}

// tableIn opens one side's version of a table.
func (c *combiner) tableIn(ctx context.Context, row *store.Row, side string) (*current, error) {
	if row == nil {
		return nil, iceberg.History.Because("%s does not have the table", side)
	}
	body, err := decodeRow[pointer](*row)
	if err != nil {
		return nil, err
	}
	doc, err := c.open(ctx, Table, body.File)
	switch {
	case errors.Is(err, ErrNoFile):
		return nil, iceberg.Expired.Because("the metadata file of %s has gone", side)
	case errors.Is(err, ErrInvalid), errors.Is(err, ErrDamaged):
		return nil, iceberg.Unreadable.Because("the metadata file of %s is damaged, or is not one that Tarn reads", side)
	case err != nil:
		return nil, err
	}
	return &current{version{File: body.File, Seq: row.Seq, doc: doc}, *row, body}, nil
}

// replay commits to our side's table as a client would, and makes that the merge's result, under whichever name.
func (c *combiner) replay(ctx context.Context, m *threeWay, table combinable) error {
	merged := *m.result[table.id]
	if m.result[table.id], merged.Body = &merged, table.ours.row.Body; table.replay.Snapshots() == 0 {
		return nil
	}
	after, err := table.replay.Write(ctx, table.ours.File.Location)
	if obstacle, ok := errors.AsType[*iceberg.Obstacle](err); ok {
		return refuse(ErrConflict, "Cannot combine the appends to table %s: %v", pathOf(merged.Key), obstacle)
	} else if err != nil {
		return err
	}
	if _, err := c.commitVersion(ctx, c.tx, table.ours, c.served(table.ours.doc).(*iceberg.Table), after); err != nil {
		return err
	}
	written, err := c.tx.Get(ctx, table.ours.row.Key)
	if err == nil {
		merged.Body = written.Body
	}
	return err
}
