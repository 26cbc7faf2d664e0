package client_test

import (
	"testing"

	"github.com/tarncatalog/tarn/client"
)

func TestABulkRunKeepsToItsListing(t *testing.T) {
	t.Parallel()
	c, _ := startSales(t)
	ctx := t.Context()
	bulk := client.Bulk{Where: `kind == "namespace"`, BatchSize: 7, PropertyEdits: client.PropertyEdits{
		Set: map[string]string{"a": "1"}, SetExpr: map[string]string{"b": "name"}, Remove: []string{"c"},
	}}
	equal(t, must(c.ExplainBulk(ctx, bulk))(t), &client.BulkPlan{InSQL: []string{`the kind is one of ["namespace"]`}, Reads: []string{}, BatchSize: 7})
	listed := bulk
	for m, err := range c.ListMatches(ctx, bulk.Where) {
		ok(t, err)
		equal(t, m.Path, []string{"sales"})
		listed.Scan = m.Scan
	}
	must(c.CreateNamespace(ctx, client.Namespace{"late"}, nil))(t)

	id := must(c.StartBulk(ctx, listed))(t).ID
	run := must(c.LoadBulk(ctx, id))(t)
	for !run.Done {
		run = must(c.ContinueBulk(ctx, id))(t)
	}
	equal(t, run, &client.BulkRun{
		ID: id, Ref: "main", Bulk: bulk, Done: true, Matched: 1, Changed: 1,
		Commits: []string{must(c.LoadRef(ctx, "main"))(t).Head}, Refusals: []client.BulkMatch{},
	})

	_, err := c.ContinueBulk(ctx, "none")
	failsAs(t, err, client.ErrNotFound)
	bulk.Remove = []string{"\xff"}
	_, err = c.StartBulk(ctx, bulk)
	failsAs(t, err, client.ErrInvalid)
}

func TestRules(t *testing.T) {
	t.Parallel()
	c, _ := startSales(t)
	ctx := t.Context()
	rules := []client.Rule{
		{Name: "keep", When: `operation == "drop"`, Refuse: "No"},
		{Name: "stamp", When: "true", PropertyEdits: client.PropertyEdits{Set: map[string]string{"a": ""}}},
	}
	ok(t, c.AddRule(ctx, rules[1]))
	ok(t, c.AddRule(ctx, rules[0]))
	equal(t, must(c.ListRules(ctx))(t), rules)
	failsAs(t, c.AddRule(ctx, rules[0]), client.ErrAlreadyExists)
	failsAs(t, c.DropNamespace(ctx, orders.Namespace), client.ErrRuleViolation)
	ok(t, c.RemoveRule(ctx, "keep"))
	failsAs(t, c.RemoveRule(ctx, "keep"), client.ErrNotFound)
	ok(t, c.DropNamespace(ctx, orders.Namespace))
}
