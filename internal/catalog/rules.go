package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/predicate"
	"github.com/tarncatalog/tarn/internal/store"
)

// Limits on rules.
const (
	MaxRules            = 200 // of one catalog
	MaxRuleMessageBytes = 1024
)

// All of a catalog's rules are one row of its control line, so a write that meets none pays one cached read.
const kindRules store.Kind = "rules"

var rulesKey = store.Key{Parent: "settings", Name: "rules"}

// What rules see of a change.
const (
	opCreate, opUpdate, opRename, opDrop, opDeleteRef = "create", "update", "rename", "drop", "delete-ref"

	viaCommit, viaBulk, viaMerge, viaCherryPick, viaRevert, viaReset = "commit", "bulk", "merge", "cherry-pick", "revert", "reset"
)

var ruleScope = predicate.OverChanges(predicate.Words{
	"kind":      kindWords,
	"operation": {opCreate, opUpdate, opRename, opDrop, opDeleteRef},
	"via":       {viaCommit, viaBulk, viaMerge, viaCherryPick, viaRevert, viaReset},
})

// Rule acts on each change to an entry for which its condition holds. It either refuses the write, or edits the entry.
type Rule struct {
	Name    string `json:"name"`
	When    string `json:"when"`
	Refuse  string `json:"refuse,omitzero"` // the message
	Edits   `json:",embed"`
	Unknown jsontext.Value `json:",embed"`
}

type rulesBody struct {
	Rules   []Rule         `json:"rules"` // in order of name
	Unknown jsontext.Value `json:",embed"`

	once     sync.Once
	compiled []compiledRule
	failure  error
}

type compiledRule struct {
	Rule
	when   *predicate.Expression
	editor editor
}

func (r Rule) compile() (c compiledRule, err error) {
	switch c.Rule = r; {
	case len(r.Unknown) > 0:
		return c, fmt.Errorf("rule %s has parts that only a newer release of Tarn knows", r.Name)
	case (strings.TrimSpace(r.Refuse) == "") == (len(r.keys()) == 0):
		return c, refuse(ErrInvalid, "A rule either refuses, with a message, or changes properties")
	case len(r.Refuse) > MaxRuleMessageBytes:
		return c, refuse(ErrInvalid, "A rule's message may have at most %d bytes", MaxRuleMessageBytes)
	}
	if c.when, err = ruleScope.Condition(r.When); err != nil {
		return c, explainCEL(err, "Invalid condition")
	}
	c.editor, err = r.Edits.compile(ruleScope)
	return c, err
}

// compile fails if any rule does, so that none is ever passed over.
func (body *rulesBody) compile() ([]compiledRule, error) {
	body.once.Do(func() {
		for _, rule := range body.Rules {
			compiled, err := rule.compile()
			if body.compiled = append(body.compiled, compiled); err != nil {
				body.failure = refuse(ErrRule, "Rule %s cannot be run, so no write can land until it is removed: %v", rule.Name, err)
			}
		}
	})
	return body.compiled, body.failure
}

func (c compiledRule) expressions() []*predicate.Expression {
	return append(slices.Collect(maps.Values(c.editor.expressions)), c.when)
}

var noRules = &rulesBody{}

func findRules(ctx context.Context, get getter) (*ledger.Entry, *rulesBody, error) {
	entry, err := get(ctx, rulesKey)
	if entry == nil {
		return nil, noRules, err
	}
	body, err := ledger.Decode[rulesBody](entry)
	return entry, body, err
}

// storedRules returns the rules as they stood when the request began.
func (c Catalog) storedRules(ctx context.Context) (*rulesBody, error) {
	control, err := c.svc.ledger.Snapshot(ctx, c.control)
	if err != nil {
		return nil, err
	}
	_, body, err := findRules(ctx, control.Get)
	return body, err
}

// Rules returns the catalog's rules in order of name, which is the order in which they run. Nobody may change them.
func (c Catalog) Rules(ctx context.Context) ([]Rule, error) {
	if err := c.need(ctx, auth.Browse); err != nil {
		return nil, err
	}
	body, err := c.storedRules(ctx)
	if err != nil {
		return nil, err
	}
	return body.Rules, nil
}

// AddRule adds a rule, for every branch. Requests that have begun do not meet it.
func (c Catalog) AddRule(ctx context.Context, rule Rule) error {
	_, err := rule.compile()
	if err = firstError(checkPlainName("rule", rule.Name), err); err != nil {
		return err
	}
	return c.editRules(ctx, "Add", rule.Name, func(rules []Rule, at int, found bool) ([]Rule, error) {
		if found {
			return nil, refuse(ErrExists, "Rule already exists: %s", rule.Name)
		} else if len(rules) >= MaxRules {
			return nil, refuse(ErrInvalid, "A catalog may have at most %d rules", MaxRules)
		}
		return slices.Insert(rules, at, rule), nil
	})
}

// RemoveRule removes a rule.
func (c Catalog) RemoveRule(ctx context.Context, name string) error {
	return c.editRules(ctx, "Remove", name, func(rules []Rule, at int, found bool) ([]Rule, error) {
		if !found {
			return nil, refuse(ErrNoRule, "Rule does not exist: %s", Path{name})
		}
		return slices.Delete(rules, at, at+1), nil
	})
}

func (c Catalog) editRules(ctx context.Context, verb, name string, edit func(rules []Rule, at int, found bool) ([]Rule, error)) error {
	if err := c.need(ctx, auth.Manage); err != nil {
		return err
	}
	_, err := writeControl(ctx, c, "", []store.Key{rulesKey}, func(tx *ledger.Tx) (none struct{}, _ error) {
		entry, body, err := findRules(ctx, tx.Get)
		if err != nil {
			return none, err
		} else if entry == nil {
			entry = &ledger.Entry{Row: newRow(ctx, rulesKey, kindRules)}
		}
		at, found := slices.BinarySearchFunc(body.Rules, name, func(r Rule, name string) int { return strings.Compare(r.Name, name) })
		rules, err := edit(slices.Clone(body.Rules), at, found)
		if err == nil {
			err = firstError(tx.Put(entry.Row, &rulesBody{Rules: rules, Unknown: body.Unknown}, nil), refEvent{Action: "rule"}.record(tx))
		}
		tx.Header().Message = verb + " rule " + name
		return none, err
	})
	return err
}
