package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tarncatalog/tarn/test/harness"
	"github.com/tarncatalog/tarn/test/pgtest"
	"github.com/tarncatalog/tarn/test/s3test"
)

// fleet is several setups of Tarn that run at once.
type fleet struct {
	*bench
	pg         *pgtest.Server
	contenders []*contender
	stops      []func()
}

// setups compares ways to run Tarn. It has a table of its own, and no targets.
func (b *bench) setups() (_ []row, err error) {
	ctx := context.Background()
	pg, stop, err := launchPostgres()
	if err != nil {
		return nil, err
	}
	defer stop()
	f := &fleet{bench: b, pg: pg}
	defer func() {
		for _, stop := range f.stops {
			stop()
		}
	}()
	if err := f.start(); err != nil {
		return nil, err
	}
	header, rows := []string{"Setup"}, make([][]string, len(f.contenders))
	for _, name := range []string{loadGoal, appendGoal} {
		c, err := newContest(ctx, named(name), f.contenders)
		if err == nil {
			_, err = b.rates(ctx, c)
		}
		if err == nil {
			err = c.finish(ctx)
		}
		if err != nil {
			return nil, err
		}
		header = append(header, c.work.About, "Of the first")
		for i, a := range c.attempts {
			rows[i] = append(rows[i], perSecond(a.rate), fmt.Sprintf("%.0f%%", 100*a.rate/c.attempts[0].rate))
		}
	}
	text := markdownHeader(header...)
	for i, who := range f.contenders {
		text += markdownRow(append([]string{who.name}, rows[i]...)...)
	}
	cold, err := f.coldLoads(ctx)
	if err != nil {
		return nil, err
	}
	return nil, b.manual.replace("setups", text+cold)
}

func (f *fleet) start() (err error) {
	for _, delay := range []time.Duration{0, time.Millisecond} {
		for _, nodes := range []int{1, 2, 4} {
			err = errors.Join(err, f.addCluster(nodes, delay))
		}
	}
	if err := errors.Join(err, f.add("SQLite", 1, nil)); err != nil {
		return err
	}
	store, err := s3test.Start()
	if err != nil {
		return err
	}
	database, err := f.pg.CreateDatabase()
	if err := errors.Join(err, store.MakeBucket("setups")); err != nil {
		return err
	}
	return f.add("PostgreSQL, 1 node, files on S3", 1, store.Env(), "--store", database, "--warehouse", "s3://setups", "--s3-endpoint", store.Endpoint)
}

func (f *fleet) addCluster(nodes int, delay time.Duration) error {
	database, warehouse, err := f.newStore(f.pg)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("PostgreSQL, %d nodes", nodes)
	if nodes == 1 {
		name = "PostgreSQL, 1 node"
	}
	if delay > 0 {
		var stop func()
		if database, stop, err = delayed(database, delay); err != nil {
			return err
		}
		name, f.stops = name+fmt.Sprintf(", %d ms away", delay.Milliseconds()), append(f.stops, stop)
	}
	return f.add(name, nodes, nil, "--store", database, "--warehouse", warehouse)
}

func (f *fleet) add(name string, count int, env []string, args ...string) error {
	var nodes []*harness.Process
	for range count {
		node, err := f.startTarnWith(env, args...)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		nodes, f.stops = append(nodes, node), append(f.stops, node.Kill)
	}
	f.contenders = append(f.contenders, &contender{name: name, target: targetOf(nodes...)})
	return nil
}

// coldLoads has a node that has just started load each of many tables, and then load them again.
func (f *fleet) coldLoads(ctx context.Context) (string, error) {
	database, warehouse, err := f.newStore(f.pg)
	if err != nil {
		return "", err
	}
	args := []string{"--store", database, "--warehouse", warehouse}
	if err := f.add("the writer", 1, nil, args...); err != nil {
		return "", err
	}
	c, err := newContest(ctx, named("append-1000x100"), f.contenders[len(f.contenders)-1:])
	if err != nil {
		return "", err
	}
	var rates [2][]float64
	for range f.rounds {
		node, err := f.startTarn(args...)
		if err != nil {
			return "", err
		}
		for i := range rates {
			rate, failure := c.attempts[0].job.LoadEach(ctx, []string{node.URL})
			rates[i], err = append(rates[i], rate), errors.Join(err, failure)
		}
		if node.Kill(); err != nil {
			return "", err
		}
	}
	return markdownRow("PostgreSQL, 1 node, each of 1,000 tables once, cold caches", perSecond(median(rates[0])), "", "", "") +
		markdownRow("The same again, warm", perSecond(median(rates[1])), "", "", ""), c.finish(ctx)
}
