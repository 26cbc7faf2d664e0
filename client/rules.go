package client

import (
	"context"
	"net/http"
)

// Rule acts on each change to an entry, on any branch, for which its CEL condition holds.
// It either refuses the write or edits the entry's properties. Only Tarn has rules.
type Rule struct {
	Name string `json:"name"`
	When string `json:"when"`
	// Refuse is the message that a writer gets, with [ErrRuleViolation].
	Refuse string `json:"refuse,omitempty"`
	PropertyEdits
}

// AddRule adds a rule to the catalog.
func (c *Client) AddRule(ctx context.Context, rule Rule) error {
	return c.writeCatalog(ctx, "/add-rule", rule.with(members{"name": rule.Name, "when": rule.When, "refuse": rule.Refuse}))
}

// ListRules returns the catalog's rules, by name.
func (c *Client) ListRules(ctx context.Context) ([]Rule, error) {
	return all[Rule]("rules", func(reply any) error { return c.tarn(ctx, "/rules", request{method: http.MethodGet, reply: reply}) })
}

// RemoveRule removes a rule.
func (c *Client) RemoveRule(ctx context.Context, name string) error {
	return c.writeCatalog(ctx, "/remove-rule", members{"name": name})
}
