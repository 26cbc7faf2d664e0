package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// changed is what became of one entry, or of a ref, as a rule sees it.
type changed struct {
	*enforcer
	// operations has two for an entry that is both renamed and updated, so that neither hides the other.
	operations []string
	operation  string // the one that is being judged
	old, new   *seen
	written    *store.Row // new, before any rule has edited it
}

// Field implements predicate.Subject.
func (c *changed) Field(ctx context.Context, name string) (any, error) {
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
		return actor(ctx).Name, nil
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

// meets reports whether a rule's condition holds for any of the operations, and leaves c at the first such.
func (c *changed) meets(ctx context.Context, rule compiledRule) (bool, error) {
	for _, c.operation = range c.operations {
		if holds, err := rule.when.Holds(ctx, c); holds || err != nil {
			return holds, err
		}
	}
	return false, nil
}

func (c *changed) edit(ctx context.Context, b *Branch, tx *ledger.Tx, rule compiledRule) (did bool, err error) {
	if holds, err := c.meets(ctx, rule); err != nil || !holds {
		return false, err
	}
	if did, err = rule.editor.apply(ctx, b.trusted(), tx, *c.new, c); !did || err != nil {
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
		if holds, err := c.meets(ctx, rule); err != nil {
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
