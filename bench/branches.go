package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/catalog"
)

const (
	smallCatalog  = 1_000 // tables
	largeCatalog  = 100_000
	changedTables = 10
	growthTarget  = 1.5 // times the small catalog's cost
)

// branches compares the cost of a branch and of a merge in a large catalog with that in a small one.
func (b *bench) branches() (rows []row, err error) {
	ctx := context.Background()
	var lakes [2]*lake
	for i, tables := range []int{largeCatalog, smallCatalog} {
		fmt.Fprintln(os.Stderr, "Filling a catalog with", tables, "tables")
		if lakes[i], err = newLake(ctx, filepath.Join(b.dir, fmt.Sprint("lake-", tables)), tables); err != nil {
			return nil, err
		}
		defer lakes[i].close()
	}
	// Merges go first, so that neither catalog is made of branches more than of tables by then.
	for _, work := range []struct {
		what string
		step func(*lake, context.Context) (time.Duration, error)
	}{
		{fmt.Sprintf("Merge of %d changed tables", changedTables), (*lake).merge},
		{"New branch", (*lake).branch},
	} {
		on := func(l *lake) trial { return medianTime(func() (time.Duration, error) { return work.step(l, ctx) }) }
		what := work.what + ", among 100,000 tables"
		times, err := b.medians(what, on(lakes[0]), on(lakes[1]))
		if err != nil {
			return nil, err
		}
		rows = append(rows, growthRow(what, time.Duration(times[0]), time.Duration(times[1]), "among 1,000", growthTarget))
	}
	return rows, nil
}

// medianTime repeats a step that times its own work, at least once.
func medianTime(step func() (time.Duration, error)) trial {
	return func(d time.Duration) (float64, error) {
		var times []float64
		for start := time.Now(); len(times) == 0 || time.Since(start) < d; {
			took, err := step()
			if err != nil {
				return 0, err
			}
			times = append(times, float64(took))
		}
		return median(times), nil
	}
}

// newBranch makes a branch of the default one, and finds it as a request would.
func (l *lake) newBranch(ctx context.Context) (*catalog.Branch, error) {
	c, err := l.service.Catalog(ctx, lakeName)
	if err != nil {
		return nil, err
	}
	name := "branch-" + uuid.NewString()
	if _, err := c.CreateRef(ctx, catalog.BranchRef, name, catalog.Revision{}); err != nil {
		return nil, err
	}
	return l.service.At(ctx, lakeName, catalog.Revision{Ref: name})
}

// branch includes the first read, so that no cost can hide by being put off.
func (l *lake) branch(ctx context.Context) (time.Duration, error) {
	start := time.Now()
	branch, err := l.newBranch(ctx)
	if err == nil {
		err = branch.Exists(ctx, catalog.Table, realTable(0))
	}
	return time.Since(start), err
}

// merge changes the real tables on a new branch, and times only their merge into the default one.
func (l *lake) merge(ctx context.Context) (time.Duration, error) {
	branch, err := l.newBranch(ctx)
	if err != nil {
		return 0, err
	}

	update := fmt.Appendf(nil, `{"action":"set-properties","updates":{"run":"%s"}}`, uuid.NewString())
	for i := range changedTables {
		if _, err := branch.CommitTable(ctx, catalog.Change{Path: realTable(i), Updates: []jsontext.Value{update}}); err != nil {
			return 0, err
		}
	}

	start := time.Now()
	target, err := l.service.Branch(ctx, lakeName)
	if err != nil {
		return 0, err
	}
	result, err := target.Merge(ctx, branch.Revision(), catalog.MergeOptions{})
	took := time.Since(start)
	if err == nil && (!result.Applied || len(result.Changes) != changedTables) {
		err = fmt.Errorf("a merge of %d tables had %d changes and %d conflicts", changedTables, len(result.Changes), len(result.Conflicts))
	}
	return took, err
}
