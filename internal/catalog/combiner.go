package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// MaxMergedEntries bounds the entries that one merge, cherry-pick or revert may change.
const MaxMergedEntries = 50_000

// historyKey is written by every merge, cherry-pick and revert, and shown by nothing. So two
// of them on one branch cannot both land unseen by each other, and bring in one entry under
// two names; and a merge that changes no entry still has a row to commit. No name can spell it.
var historyKey = store.Key{Parent: "\x01", Name: "history"}

// combiner is one attempt at a merge, a cherry-pick or a revert.
type combiner struct {
	*Branch
	tx      *ledger.Tx
	opts    MergeOptions
	choices map[store.Key]Side
	result  MergeResult
	// These count what the result leaves out too.
	offered, changed int
}

func (c *combiner) mark() error {
	return c.tx.Put(store.Row{Key: historyKey, Kind: "marker"}, struct{}{}, nil)
}

// holdHorizon keeps a clean-up from passing a commit between its check and this write.
func (c *combiner) holdHorizon(ctx context.Context) error {
	// Read before any other ref is, gc's horizon cannot have passed that ref's head.
	if _, err := c.heldHorizon(ctx, c.tx); err != nil || c.protected {
		return err
	}
	line, err := c.svc.ledger.Line(ctx, c.line)
	c.tx.Fence(store.Fence{Line: c.line, Head: store.AnySeq, Horizon: line.Horizon})
	return err
}

// apply stages the changes that lead from bases to theirs, on top of what the transaction has so far.
func (c *combiner) apply(ctx context.Context, bases []store.Point, theirs store.Point) (err error) {
	if slices.Contains(bases, theirs) {
		return nil
	}
	covered := map[store.Key]bool{}
	for _, key := range c.tx.Staged() {
		covered[key] = true
	}
	for _, base := range bases {
		for _, side := range []store.Point{theirs, c.tx.Snapshot().Point()} {
			keys, err := c.svc.ledger.Written(ctx, base, side)
			if err != nil {
				return err
			}
			for _, key := range keys {
				covered[key] = true
			}
		}
	}
	keys := slices.Collect(maps.Keys(covered))
	m := threeWay{bases: make([]tree, len(bases)), choices: c.choices, fallback: c.opts.Default, keepShape: c.opts.KeepShape}
	for i, base := range bases {
		if m.bases[i], err = c.treeAt(ctx, base, keys); err != nil {
			return err
		}
	}
	if m.theirs, err = c.treeAt(ctx, theirs, keys); err != nil {
		return err
	}
	rows, err := c.tx.Peek(ctx, keys)
	if err != nil {
		return err
	}
	m.ours = treeOf(rows)
	if err := m.run(covered); err != nil || len(m.offered) == 0 {
		return err
	}
	if err := c.checkHeldHorizon(ctx, c.tx, theirs); err != nil {
		return err
	}
	hidden, err := c.authorize(ctx, &m, theirs)
	if err != nil {
		return err
	}
	if err := c.combineAppends(ctx, &m); err != nil {
		return err
	}
	if err := c.stage(ctx, &m, hidden); err != nil || len(c.result.Unsettled()) > 0 {
		return err
	}
	if err := c.stageVersions(ctx, &m, theirs, keys); err != nil {
		return err
	}
	return c.recordStep(ctx, rows, theirs)
}

// stage watches only the entries that their side changed, so commits to others do not disturb it.
// It leaves the hidden ones out of the result.
func (c *combiner) stage(ctx context.Context, m *threeWay, hidden map[identity]bool) error {
	c.offered += len(m.offered)
	for _, id := range m.offered {
		keys := m.keysOf(id)
		c.tx.Watch(keys...)
		for i, key := range keys {
			if !hidden[id] && !slices.Contains(keys[:i], key) {
				c.result.Offered = append(c.result.Offered, pathOf(key))
			}
		}
	}
	giveTwinsTheirOwnIDs(m)
	changed := slices.DeleteFunc(identities(m.ours, m.result), func(id identity) bool { return same(m.ours[id], m.result[id]) })
	c.result.Changes = append(c.result.Changes, differences(m.ours.without(hidden), m.result.without(hidden))...)
	c.result.Conflicts = append(c.result.Conflicts, m.conflicts...)
	if c.changed += len(changed); c.changed > MaxMergedEntries {
		return refuse(ErrInvalid, "This would change more than %d entries at once. Merge an earlier commit of the source first", MaxMergedEntries)
	}
	if len(changed) == 0 || len(c.result.Unsettled()) > 0 {
		return nil
	}

	for _, id := range changed { // First, since another entry may take the key.
		if row := cmp.Or(m.ours[id], m.result[id]); !knownOnBranch(row.Kind) {
			return unknownKind(*row)
		}
		if old := m.ours[id]; old != nil {
			if c.tx.Delete(old.Key); old.Kind == Namespace && m.result[id] == nil {
				c.tx.RequireNoNewChild(pathOf(old.Key).asParent())
			}
		}
	}
	for _, id := range changed {
		if row := m.result[id]; row != nil {
			claims, err := claimsOf(*row)
			if err != nil {
				return err
			}
			c.tx.PutRow(*row, claims)
		}
	}
	for _, id := range changed {
		if row := m.result[id]; row != nil && row.Parent != "" {
			if _, err := find(ctx, c.tx.Parent, Namespace, pathOf(row.Key).Parent()); err != nil {
				return err
			}
		}
	}
	return c.mark()
}

// giveTwinsTheirOwnIDs covers a namespace that one side renamed and the other kept, which are two from here on.
func giveTwinsTheirOwnIDs(m *threeWay) {
	uses := map[string]int{}
	for _, row := range m.result {
		uses[row.ID]++
	}
	for id, row := range m.result {
		if uses[row.ID] > 1 && m.ours[id] == nil {
			twin := *row
			twin.ID = newID()
			m.result[id] = &twin
		}
	}
}

func claimsOf(row store.Row) ([]string, error) {
	if row.Kind == kindDropped {
		r, err := recordOf(row)
		if err != nil {
			return nil, err
		}
		row = r.row()
	}
	if row.Kind == Fileset {
		body, err := decodeRow[assetBody](row)
		if err != nil {
			return nil, err
		}
		return body.Fileset.claims(), nil
	}
	if row.Kind != Table && row.Kind != View {
		return nil, nil
	}
	body, err := decodeRow[pointer](row)
	if err != nil {
		return nil, err
	}
	return body.claims(), nil
}
