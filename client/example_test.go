package client_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarncatalog/tarn/client"
)

// Create a table, list it, and lose a race to change it.
func Example() {
	serverURL, stop := startTarn() // Yours might be "http://127.0.0.1:8181".
	defer stop()
	ctx := context.Background()

	c, err := client.New(serverURL)
	check(err)
	sales := client.Namespace{"sales"}
	_, err = c.CreateNamespace(ctx, sales, nil)
	check(err)
	table, err := c.CreateTable(ctx, client.Identifier{Namespace: sales, Name: "orders"}, client.TableDefinition{
		Schema: client.Schema{Fields: []client.Field{
			{ID: 1, Name: "id", Type: client.Type{Name: "long"}, Required: true},
		}},
	})
	check(err)

	for id, err := range c.ListTables(ctx, sales) {
		check(err)
		fmt.Println("found", id.Name)
	}

	// Both commits start from the same state, so only the first can land.
	for _, column := range []string{"email", "phone"} {
		base, err := table.Metadata()
		check(err)
		schema := base.CurrentSchema()
		schema.Fields = append(schema.Fields, client.Field{ID: base.LastColumnID + 1, Name: column, Type: client.Type{Name: "string"}})

		_, err = c.CommitTable(ctx, table.Identifier(), client.TableCommit{
			Requirements: []client.Requirement{
				{Type: "assert-current-schema-id", Fields: map[string]any{"current-schema-id": base.CurrentSchemaID}},
			},
			Updates: []client.Update{
				{Action: "add-schema", Fields: map[string]any{"schema": schema}},
				{Action: "set-current-schema", Fields: map[string]any{"schema-id": -1}},
			},
		})
		if errors.Is(err, client.ErrConflict) {
			fmt.Println("did not add", column+":", err)
			continue
		}
		check(err)
		fmt.Println("added", column)
	}
	// Output:
	// found orders
	// added email
	// did not add phone: Requirement failed: current schema changed: expected id 0 != 1 (HTTP 409 CommitFailedException)
}
