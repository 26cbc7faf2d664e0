package client_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarncatalog/tarn/client"
)

// Make a table on a branch, and publish it.
func ExampleClient_Merge() {
	serverURL, stop := startShop()
	defer stop()
	ctx, refunds := context.Background(), client.Identifier{Namespace: client.Namespace{"sales"}, Name: "refunds"}
	main, err := client.New(serverURL)
	check(err)
	_, err = main.CreateRef(ctx, client.RefBranch, "etl", "main")
	check(err)
	etl, err := client.New(serverURL, client.WithRef("etl"))
	check(err)
	_, err = etl.CreateTable(ctx, refunds, oneColumn)
	check(err)

	_, err = main.LoadTable(ctx, refunds)
	fmt.Println("missing on main:", errors.Is(err, client.ErrNotFound))
	result, err := main.Merge(ctx, "etl", client.MergeOptions{Message: "Publish refunds"})
	check(err)
	for _, change := range result.Changes {
		fmt.Println(change.Action, change.Kind, change.Path)
	}
	// Output:
	// missing on main: true
	// added table [sales refunds]
}

// Set a property on every table that a condition selects.
func ExampleClient_StartBulk() {
	serverURL, stop := startShop()
	defer stop()
	ctx := context.Background()
	c, err := client.New(serverURL)
	check(err)

	run, err := c.StartBulk(ctx, client.Bulk{
		Where:         `kind == "table" && name.startsWith("ord")`,
		PropertyEdits: client.PropertyEdits{Set: map[string]string{"tier": "gold"}},
	})
	check(err)
	for !run.Done {
		run, err = c.ContinueBulk(ctx, run.ID)
		check(err)
	}
	fmt.Println("changed", run.Changed)
	// Output: changed 1
}

// Record a model, and find a version of it by an alias.
func ExampleClient_CreateAsset() {
	serverURL, stop := startTarn()
	defer stop()
	ctx, churn := context.Background(), client.Identifier{Namespace: client.Namespace{"sales"}, Name: "churn"}
	c, err := client.New(serverURL, client.WithWarehouse("models"))
	check(err)
	_, err = c.CreateCatalog(ctx, "models", client.CatalogDefinition{Type: client.CatalogModel})
	check(err)
	_, err = c.CreateNamespace(ctx, churn.Namespace, nil)
	check(err)

	_, err = c.CreateAsset(ctx, client.KindModel, churn, client.AssetDefinition{})
	check(err)
	_, err = c.AddModelVersion(ctx, churn, client.ModelVersionDefinition{
		URIs: map[string]string{client.UnnamedLocation: "s3://models/churn/0"}, Aliases: []string{"prod"},
	})
	check(err)
	version, err := c.LoadModelVersion(ctx, churn, "prod")
	check(err)
	fmt.Println(version.Number, version.URIs[client.UnnamedLocation])
	// Output: 0 s3://models/churn/0
}
