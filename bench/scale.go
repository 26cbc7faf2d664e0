package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/internal/store/postgres"
	"github.com/tarncatalog/tarn/test/harness"
	"github.com/tarncatalog/tarn/test/pgtest"
)

const (
	// loadableTables is how many of a large catalog's tables have a file. They are more than the cache holds.
	loadableTables = 100_000
	scaleCache     = 256 << 20
	overheadTarget = 200e6 // bytes beyond the cache
	scalePage      = 100
)

// bigCatalog is a node whose one namespace holds many tables.
type bigCatalog struct {
	*harness.Process
	args           []string
	tables, stride int // every stride-th table has a file
}

// scale compares a very large catalog with a modest one.
func (b *bench) scale() (rows []row, err error) {
	ctx := context.Background()
	pg, stop, err := launchPostgres()
	if err != nil {
		return nil, err
	}
	defer stop()
	var both [2]*bigCatalog
	var contenders []*contender
	for i, tables := range []int{b.manyTables, mediumCatalog} {
		if both[i], err = b.newBigCatalog(ctx, pg, tables); err != nil {
			return nil, err
		}
		defer both[i].Kill()
		contenders = append(contenders, &contender{name: fmt.Sprint(tables, " tables"), target: targetOf(both[i].Process)})
	}
	among := fmt.Sprintf(", among %d tables", b.manyTables)
	add := func(what string, large, small float64) {
		rows = append(rows, row{
			what: what + among, tarn: perSecond(large), yardstick: perSecond(small) + ", among 10,000",
			ratio: timesUp(small/large) + " as long", target: fmt.Sprintf("%g× or less", growthTarget), missed: small > growthTarget*large,
		})
	}
	for _, name := range []string{loadGoal, appendGoal} {
		c, err := newContest(ctx, named(name), contenders)
		if err == nil {
			_, err = b.rates(ctx, c)
		}
		if err == nil {
			err = c.finish(ctx)
		}
		if err != nil {
			return nil, err
		}
		add(c.work.About, c.attempts[0].rate, c.attempts[1].rate)
	}
	for _, t := range []struct {
		what  string
		trial func(*bigCatalog) trial
	}{{"A page of 100 names", (*bigCatalog).pages}, {"First load of a table", b.firstLoads}} {
		rates, err := b.medians(t.what, t.trial(both[0]), t.trial(both[1]))
		if err != nil {
			return nil, err
		}
		add(t.what, rates[0], rates[1])
	}
	start := func(c *bigCatalog) trial {
		return func(time.Duration) (float64, error) { return b.timeStart(c.args...) }
	}
	starts, err := b.medians("Start to ready", start(both[0]), start(both[1]))
	if err != nil {
		return nil, err
	}
	peak, err := both[0].peakMemory()
	return append(rows,
		growthRow("Start to ready"+among, time.Duration(starts[0]*1e9), time.Duration(starts[1]*1e9), "among 10,000", growthTarget),
		row{
			what: "Peak memory with the caches full" + among, tarn: megabytes(peak), yardstick: megabytes(scaleCache) + ", `--cache-size`",
			target: "under " + megabytes(scaleCache+overheadTarget), missed: peak >= scaleCache+overheadTarget,
		}), err
}

func (b *bench) newBigCatalog(ctx context.Context, pg *pgtest.Server, tables int) (*bigCatalog, error) {
	fmt.Fprintf(os.Stderr, "Making %d tables\n", tables)
	database, dir, err := b.newStore(pg)
	if err != nil {
		return nil, err
	}
	s, err := postgres.Open(ctx, database, postgres.Options{Timeout: time.Minute})
	if err != nil {
		return nil, err
	}
	c := &bigCatalog{tables: tables, stride: max(1, tables/loadableTables)}
	l, err := lakeOn(ctx, s, dir, layout{tables: tables, real: changedTables, copyEvery: c.stride})
	if err != nil {
		return nil, err
	}
	l.close()
	if err := settle(ctx, pg.AdminURL(database)); err != nil {
		return nil, err
	}
	c.args = []string{"--store", database, "--warehouse", filepath.Join(dir, "warehouse"), "--cache-size", fmt.Sprint(scaleCache)}
	if c.Process, err = b.startTarn(c.args...); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *bigCatalog) path() string { return "/v1/namespaces/" + namespace[0] + "/tables" }

// pages has each client read on through the listing, and start again at its end.
func (c *bigCatalog) pages() trial {
	var tokens [clients]string
	return func(d time.Duration) (float64, error) {
		return rate(d, func(client int) error {
			reply, err := c.Do(harness.Request{Method: http.MethodGet, Path: fmt.Sprintf("%s?pageSize=%d&pageToken=%s", c.path(), scalePage, tokens[client])})
			var page struct {
				Identifiers []json.RawMessage
				Next        string `json:"next-page-token"`
			}
			if err = errors.Join(err, json.Unmarshal(reply.Body, &page)); err == nil && page.Next != "" && len(page.Identifiers) != scalePage {
				err = fmt.Errorf("a page has %d names", len(page.Identifiers))
			}
			tokens[client] = page.Next
			return err
		})
	}
}

// firstLoads has a new node load tables at random, none of them twice.
func (b *bench) firstLoads(c *bigCatalog) trial {
	return func(time.Duration) (float64, error) {
		node, err := b.startTarn(c.args...)
		if err != nil {
			return 0, err
		}
		defer node.Kill()
		start := time.Now()
		err = c.loadAll(node, rand.Perm(c.tables / c.stride)[:mediumCatalog/2])
		return mediumCatalog / 2 / time.Since(start).Seconds(), err
	}
}

// loadAll takes the places of tables among those that have a file.
func (c *bigCatalog) loadAll(node *harness.Process, places []int) error {
	var group errgroup.Group
	group.SetLimit(clients)
	for _, place := range places {
		group.Go(func() error {
			_, err := node.Do(harness.Request{Method: http.MethodGet, Path: c.path() + "/" + realTable(place*c.stride).Name()})
			return err
		})
	}
	return group.Wait()
}

func (c *bigCatalog) peakMemory() (peak float64, _ error) {
	for places := range slices.Chunk(rand.Perm(c.tables/c.stride), 1000) {
		failure := c.loadAll(c.Process, places)
		bytes, err := resident(c.PID())
		if peak = max(peak, bytes); failure != nil || err != nil {
			return 0, errors.Join(failure, err)
		}
	}
	return peak, nil
}

// settle does now what PostgreSQL would otherwise do after so many inserts, during the measurements.
func settle(ctx context.Context, adminURL string) error {
	conn, err := pgx.Connect(ctx, adminURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err = conn.Exec(ctx, "VACUUM ANALYZE"); err == nil {
		_, err = conn.Exec(ctx, "CHECKPOINT")
	}
	return err
}
