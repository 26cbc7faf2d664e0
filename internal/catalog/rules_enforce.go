package catalog

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/predicate"
	"github.com/tarncatalog/tarn/internal/store"
)

// Invariant: every write to a branch passes through enforceRules inside its transaction, which
// checks all that a rule read. So a rule judges the version that is really replaced.

// enforcer runs a catalog's rules for one attempt at a write.
type enforcer struct {
	rules    []compiledRule
	ref, via string
	old, new *lens
}

// newEnforcer returns nil if there are no rules.
func (c Catalog) newEnforcer(ctx context.Context, tx *ledger.Tx, ref, via string) (*enforcer, error) {
	body, err := c.storedRules(ctx)
	if err != nil || len(body.Rules) == 0 {
		return nil, err
	}
	rules, err := body.compile()
	now := time.Now()
	return &enforcer{rules, ref, cmp.Or(via, viaCommit), c.lensIn(tx, tx.Before, now), c.lensIn(tx, tx.Get, now)}, err
}

// enforceRules runs the rules on what tx has staged since they last ran. value points to the write's answer, or is nil.
func (b *Branch) enforceRules(ctx context.Context, tx *ledger.Tx, value any) error {
	keys := slices.DeleteFunc(tx.TakeStaged(), isHidden)
	if len(keys) == 0 {
		return nil
	}
	e, err := b.newEnforcer(ctx, tx, b.rev.Ref, tx.Cause)
	if e == nil || err != nil {
		return err
	}
	edited, err := e.enforce(ctx, b, tx, keys)
	if answer, ok := value.(revisable); ok && edited && err == nil {
		return answer.revise(ctx, b, tx)
	}
	return err
}

// enforce judges the change from the snapshot to tx's state at keys, and reports whether a rule edited anything.
func (e *enforcer) enforce(ctx context.Context, b *Branch, tx *ledger.Tx, keys []store.Key) (edited bool, err error) {
	before, after, err := stagedTrees(ctx, tx, keys)
	if err != nil {
		return false, err
	}
	defer tx.TakeStaged() // What rules do is not judged again.
	err = e.each(ctx, before, after, func(c *changed) error {
		// Edits come first, so that the rules that refuse see what will be stored.
		for _, rule := range e.rules {
			if rule.Refuse != "" || c.new == nil {
				continue
			}
			did, err := c.edit(ctx, b, tx, rule)
			if edited = edited || did; err != nil {
				return c.failed(rule, err)
			}
		}
		return c.judge(ctx)
	})
	return edited, err
}

func (e *enforcer) each(ctx context.Context, before, after tree, visit func(*changed) error) error {
	var changes []*changed
	var rows []store.Row
	for _, id := range identities(before, after) {
		was, is := before[id], after[id]
		switch {
		case was != nil && is != nil && replaces(*was, *is):
			changes = append(changes, e.change(was, nil), e.change(nil, is))
		case !same(was, is):
			changes = append(changes, e.change(was, is))
		default:
			continue
		}
		rows = append(rows, *cmp.Or(is, was))
	}
	if err := e.prefetchMarks(ctx, rows); err != nil {
		return err
	}
	for _, c := range changes {
		if err := visit(c); err != nil {
			return err
		}
	}
	return nil
}

// replaces reports that another namespace has taken the name, or another table has been registered over the entry.
func replaces(was, is store.Row) bool {
	if was.ID != is.ID || was.Kind != Table && was.Kind != View {
		return was.ID != is.ID
	}
	before, err1 := decodeRow[pointer](was)
	after, err2 := decodeRow[pointer](is)
	return err1 == nil && err2 == nil && !strings.EqualFold(before.UUID, after.UUID)
}

func (e *enforcer) change(was, is *store.Row) *changed {
	c := &changed{enforcer: e, written: is}
	switch {
	case was == nil:
		c.operations = []string{opCreate}
	case is == nil:
		c.operations = []string{opDrop}
	case was.Key == is.Key:
		c.operations = []string{opUpdate}
	case bytes.Equal(was.Body, is.Body):
		c.operations = []string{opRename}
	default:
		c.operations = []string{opRename, opUpdate}
	}
	if was != nil {
		c.old = new(e.old.show(*was))
	}
	if is != nil {
		c.new = new(e.new.show(*is))
	}
	return c
}

func (e *enforcer) prefetchMarks(ctx context.Context, rows []store.Row) error {
	var expressions []*predicate.Expression
	for _, rule := range e.rules {
		if len(rows) > 1 {
			expressions = append(expressions, rule.expressions()...)
		}
	}
	return e.old.prefetchMarks(ctx, rows, expressions...)
}
