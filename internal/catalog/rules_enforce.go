package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	if err := tx.Reader().Prefetch(ctx, keys); err != nil {
		return false, err
	}
	sides := [2]map[store.Key]store.Row{{}, {}}
	for i, get := range []getter{tx.Before, tx.Get} {
		for _, key := range keys {
			if entry, err := get(ctx, key); err != nil {
				return false, err
			} else if entry != nil {
				sides[i][key] = entry.Row
			}
		}
	}
	defer tx.TakeStaged() // What rules do is not judged again.
	err = e.each(ctx, treeOf(sides[0]), treeOf(sides[1]), func(c *changed) error {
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
		if same(was, is) {
			continue
		}
		c := &changed{enforcer: e, operation: opUpdate, written: is}
		switch {
		case was == nil:
			c.operation = opCreate
		case is == nil:
			c.operation = opDrop
		case was.Key != is.Key:
			c.operation = opRename
		}
		if was != nil {
			c.old = new(e.old.show(*was))
		}
		if is != nil {
			c.new = new(e.new.show(*is))
		}
		changes, rows = append(changes, c), append(rows, *cmp.Or(is, was))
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

func (e *enforcer) prefetchMarks(ctx context.Context, rows []store.Row) error {
	var expressions []*predicate.Expression
	for _, rule := range e.rules {
		if len(rows) > 1 {
			expressions = append(expressions, rule.expressions()...)
		}
	}
	return e.old.prefetchMarks(ctx, rows, expressions...)
}

// changed is what became of one entry, or of a ref, as a rule sees it.
type changed struct {
	*enforcer
	operation string
	old, new  *seen
	written   *store.Row // new, before any rule has edited it
}

// Field implements predicate.Subject.
func (c *changed) Field(_ context.Context, name string) (any, error) {
	switch {
	case name == "old" && c.old != nil:
		return *c.old, nil
	case name == "new" && c.new != nil:
		return *c.new, nil
	case name == "operation":
		return c.operation, nil
	case name == "via":
		return c.via, nil
	case name == "ref":
		return c.ref, nil
	case name == "principal":
		return anonymous, nil
	case name == "now":
		return c.enforcer.old.now, nil
	}
	return nil, nil
}

func (c *changed) String() string {
	if s := cmp.Or(c.old, c.new); s != nil {
		return fmt.Sprintf("%s %s %s on %s", c.operation, s.entry.Kind, pathOf(s.entry.Key), c.ref)
	}
	return "delete " + c.ref
}

func (c *changed) edit(ctx context.Context, b *Branch, tx *ledger.Tx, rule compiledRule) (did bool, err error) {
	if holds, err := rule.when.Holds(ctx, c); err != nil || !holds {
		return false, err
	}
	if did, err = rule.editor.apply(ctx, b, tx, *c.new, c); !did || err != nil {
		return false, err
	}
	if err := noteRevised(ctx, tx, c.written); err != nil {
		return false, err
	}
	c.new.entry, err = tx.Get(ctx, c.new.entry.Key)
	return true, err
}

// judge runs the rules that refuse.
func (c *changed) judge(ctx context.Context) error {
	for _, rule := range c.rules {
		if rule.Refuse == "" {
			continue
		}
		if holds, err := rule.when.Holds(ctx, c); err != nil {
			return c.failed(rule, err)
		} else if holds {
			return refuse(ErrRule, "Rule %s refuses to %s: %s", rule.Name, c, rule.Refuse)
		}
	}
	return nil
}

// failed refuses a write that a rule could not be run on. It leaves the server's own failures as they are.
func (c *changed) failed(rule compiledRule, err error) error {
	if _, lost := errors.AsType[*ledger.ConflictError](err); lost {
		return err
	}
	if refusal, ok := errors.AsType[*Error](classify(explainCEL(err, "Its condition failed"))); ok && refusal.Kind != ErrConflict {
		return refuse(ErrRule, "Rule %s failed on the request to %s. %s", rule.Name, c, refusal.Message)
	}
	return err
}
