// Command icebergo times reloads of one table for "make bench", through apache/iceberg-go or
// through Tarn's client. Its tests run iceberg-go through the client's transport.
//
//	icebergo WAY URL NAMESPACE TABLE SNAPSHOTS DURATION
//
// It prints the seconds that one load takes.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/apache/iceberg-go/catalog/rest"

	"github.com/tarncatalog/tarn/client"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "icebergo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 6 {
		return errors.New("want WAY URL NAMESPACE TABLE SNAPSHOTS DURATION")
	}
	want, errCount := strconv.Atoi(args[4])
	duration, errTime := time.ParseDuration(args[5])
	cache := client.NewCache(client.CacheLimits{})
	load, errWay := loader(ctx, args[0], args[1], args[2], args[3], cache)
	if err := errors.Join(errCount, errTime, errWay); err != nil {
		return err
	}
	var loads int64
	var start time.Time
	for warm := false; loads == 0 || time.Since(start) < duration; warm = true {
		if got, err := load(); err != nil {
			return err
		} else if got != want {
			return fmt.Errorf("the table has %d snapshots, not %d", got, want)
		}
		if warm {
			loads++
		} else {
			start = time.Now()
		}
	}
	took := time.Since(start)
	if hits := cache.Stats().Hits; args[0] != "plain" && hits != loads {
		return fmt.Errorf("only %d of %d loads got a 304", hits, loads)
	}
	fmt.Println(took.Seconds() / float64(loads))
	return nil
}

// loader returns a function that loads the table, decoded and the caller's own, and counts its snapshots.
func loader(ctx context.Context, way, url, namespace, name string, cache *client.Cache) (func() (int, error), error) {
	var options []rest.Option
	switch way {
	case "client":
		c, err := client.New(url, client.WithCache(cache))
		return func() (int, error) {
			table, err := c.LoadTable(ctx, client.Identifier{Namespace: client.Namespace{namespace}, Name: name})
			if err != nil {
				return 0, err
			}
			m, err := table.Metadata()
			if err != nil {
				return 0, err
			}
			return len(m.Snapshots), nil
		}, err
	case "transport":
		options = append(options, rest.WithCustomTransport(cache.Transport(nil)))
	case "plain":
	default:
		return nil, fmt.Errorf("the way is client, transport or plain, not %q", way)
	}
	catalog, err := rest.NewCatalog(ctx, "tarn", url, options...)
	return func() (int, error) {
		table, err := catalog.LoadTable(ctx, []string{namespace, name})
		if err != nil {
			return 0, err
		}
		return len(table.Metadata().Snapshots()), nil
	}, err
}
