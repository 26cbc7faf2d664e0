package client

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
)

// TableCommit is one atomic change to a table: if every requirement holds, the
// server applies every update, in order.
type TableCommit struct {
	Requirements []Requirement
	Updates      []Update
}

// Requirement is a condition on a table's current state, in the terms of the
// Iceberg REST specification:
//
//	Requirement{Type: "assert-current-schema-id", Fields: map[string]any{"current-schema-id": 0}}
type Requirement struct {
	Type string
	// Fields holds the object's other members, which encoding/json encodes.
	Fields map[string]any
}

// Update is one step of a commit, in the terms of the Iceberg REST specification:
//
//	Update{Action: "set-current-schema", Fields: map[string]any{"schema-id": -1}}
type Update struct {
	Action string
	// Fields holds the object's other members, which encoding/json encodes.
	// This package's [Schema], [PartitionSpec], [SortOrder] and [Snapshot] fit.
	Fields map[string]any
}

// CommitTable applies commit and returns the table's new state. [Client.UpdateTable] also retries.
//
// After [ErrConflict] nothing was applied. After [ErrOutcomeUnknown] the commit
// may have been, so the files that it refers to must not be deleted.
func (c *Client) CommitTable(ctx context.Context, id Identifier, commit TableCommit) (*Table, error) {
	return c.commit(ctx, id, commit, 1)
}

func (c *Client) commit(ctx context.Context, id Identifier, commit TableCommit, rounds int) (*Table, error) {
	// Both lists are required, so neither may be null.
	requirements := make([]map[string]any, len(commit.Requirements))
	for i, r := range commit.Requirements {
		requirements[i] = tagged("type", r.Type, r.Fields)
	}
	updates := make([]map[string]any, len(commit.Updates))
	for i, u := range commit.Updates {
		updates[i] = tagged("action", u.Action, u.Fields)
	}
	t, err := c.table(ctx, id, request{
		method: http.MethodPost,
		rounds: rounds,
		route:  entryRoute(tables, id, ""),
		body:   map[string]any{"identifier": id, "requirements": requirements, "updates": updates},
	})
	// This is how Tarn says that the table has the snapshot already, and so needs its files.
	if e, ok := errors.AsType[*Error](err); ok && e.StatusCode == http.StatusUnprocessableEntity &&
		slices.ContainsFunc(commit.Updates, func(u Update) bool { return u.Action == "add-snapshot" }) {
		e.kind = ErrOutcomeUnknown
	}
	return t, err
}

func tagged(key, tag string, fields map[string]any) map[string]any {
	object := make(map[string]any, len(fields)+1)
	maps.Copy(object, fields)
	object[key] = tag
	return object
}
