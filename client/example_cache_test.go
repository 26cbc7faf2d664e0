package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"

	"github.com/tarncatalog/tarn/client"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// startShop runs a server that has the empty table sales.orders.
func startShop() (url string, stop func()) {
	url, stop = startTarn()
	c, err := client.New(url)
	check(err)
	_, err = c.CreateNamespace(context.Background(), orders.Namespace, nil)
	check(err)
	_, err = c.CreateTable(context.Background(), orders, oneColumn)
	check(err)
	return url, stop
}

// Give each user a client, and bound the memory of them all with one cache.
func ExampleCache() {
	serverURL, stop := startShop()
	defer stop()
	ctx := context.Background()
	cache := client.NewCache(client.CacheLimits{Sessions: 500, Bytes: 16 << 20})

	ana, err := client.New(serverURL, client.WithCache(cache), client.WithToken("anas-token"))
	check(err)
	bo, err := client.New(serverURL, client.WithCache(cache), client.WithToken("bos-token"))
	check(err)
	defer bo.Close()
	for _, user := range []*client.Client{ana, ana, ana, bo} {
		_, err := user.LoadTable(ctx, orders)
		check(err)
	}
	stats := cache.Stats()
	fmt.Println(stats.Hits, "hits and", stats.Misses, "misses in", stats.Sessions, "sessions")
	ana.Close()
	fmt.Println(cache.Stats().Sessions, "session left")
	// Output:
	// 2 hits and 2 misses in 2 sessions
	// 1 session left
}

// Any REST client gains the cache. For apache/iceberg-go, pass the transport to rest.WithCustomTransport.
func ExampleCache_Transport() {
	serverURL, stop := startShop()
	defer stop()
	cache := client.NewCache(client.CacheLimits{})

	web := &http.Client{Transport: cache.Transport(nil)}
	for range 2 {
		resp, err := web.Get(serverURL + "/v1/namespaces/sales/tables/orders")
		check(err)
		check(resp.Body.Close())
		fmt.Println(resp.Status, "after", cache.Stats().Hits, "hits")
	}
	// Output:
	// 200 OK after 0 hits
	// 200 OK after 1 hits
}

// Add a column to whatever the schema is by then, through any node that is up.
func ExampleClient_UpdateTable() {
	serverURL, stop := startShop()
	defer stop()
	stoppedURL, stopOther := startTarn()
	stopOther()
	c, err := client.New(stoppedURL, client.WithFailover(serverURL))
	check(err)

	table, err := c.UpdateTable(context.Background(), orders, func(table *client.Table) (client.TableCommit, error) {
		base, err := table.Metadata()
		if err != nil {
			return client.TableCommit{}, err
		}
		schema := base.CurrentSchema()
		schema.Fields = append(schema.Fields, client.Field{ID: base.LastColumnID + 1, Name: "email", Type: client.Type{Name: "string"}})
		return client.TableCommit{
			Requirements: []client.Requirement{
				{Type: "assert-current-schema-id", Fields: map[string]any{"current-schema-id": base.CurrentSchemaID}},
				{Type: "assert-last-assigned-field-id", Fields: map[string]any{"last-assigned-field-id": base.LastColumnID}},
			},
			Updates: []client.Update{
				{Action: "add-schema", Fields: map[string]any{"schema": schema}},
				{Action: "set-current-schema", Fields: map[string]any{"schema-id": -1}},
			},
		}, nil
	})
	if errors.Is(err, client.ErrOutcomeUnknown) {
		log.Print("keep the commit's files, and load the table to find out")
	}
	check(err)
	metadata, err := table.Metadata()
	check(err)
	for _, field := range metadata.CurrentSchema().Fields {
		fmt.Println(field.Name, field.Type.Name)
	}
	// Output:
	// id long
	// email string
}

// Load a long history only for the query that travels in time.
func ExampleTable_Snapshots() {
	serverURL, stop := startShop()
	defer stop()
	ctx := context.Background()
	c, err := client.New(serverURL, client.WithLazySnapshots())
	check(err)
	for range 3 {
		_, err := c.UpdateTable(ctx, orders, appending)
		check(err)
	}

	table, err := c.LoadTable(ctx, orders)
	check(err)
	metadata, err := table.Metadata()
	check(err)
	all, err := table.Snapshots(ctx)
	check(err)
	fmt.Println(len(metadata.Snapshots), "of", len(all), "came with the table")
	// Output: 1 of 3 came with the table
}
