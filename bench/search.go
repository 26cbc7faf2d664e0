package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tarncatalog/tarn/internal/catalog"
)

const (
	mediumCatalog = 10_000 // tables
	searchTarget  = 3.0    // times the medium catalog's cost
	searchPage    = 50
)

// searches each have a full page of hits in any catalog, or exactly one.
var searches = []struct {
	what, text string
	hits       int
}{
	{"a column that every table has", "amount", searchPage},
	{"the start of a name", "tab", searchPage},
	{"one table, by a common word and a rare one", "customer needle", 1},
}

// search compares the cost of a page in a large catalog with that in a medium one. Neither has a metadata file left to read.
func (b *bench) search() (rows []row, err error) {
	ctx := context.Background()
	var lakes [2]*lake
	for i, tables := range []int{largeCatalog, mediumCatalog} {
		fmt.Fprintln(os.Stderr, "Filling a catalog with", tables, "tables")
		if lakes[i], err = newFilelessLake(ctx, filepath.Join(b.dir, fmt.Sprint("search-", tables)), tables); err != nil {
			return nil, err
		}
		defer lakes[i].close()
	}
	for _, s := range searches {
		on := func(l *lake) trial {
			return medianTime(func() (time.Duration, error) { return l.search(ctx, s.text, s.hits) })
		}
		what := "Search for " + s.what + ", among 100,000 tables"
		times, err := b.medians(what, on(lakes[0]), on(lakes[1]))
		if err != nil {
			return nil, err
		}
		rows = append(rows, growthRow(what, time.Duration(times[0]), time.Duration(times[1]), "among 10,000", searchTarget))
	}
	return rows, nil
}

func newFilelessLake(ctx context.Context, dir string, tables int) (*lake, error) {
	l, err := newLake(ctx, dir, tables)
	if err != nil {
		return nil, err
	}
	branch, err := l.service.Branch(ctx, lakeName)
	if err == nil {
		err = branch.Rename(ctx, catalog.Table, realTable(tables/2), namespace.Child("needle"))
	}
	if err == nil {
		err = os.RemoveAll(filepath.Join(dir, "warehouse"))
	}
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *lake) search(ctx context.Context, text string, want int) (time.Duration, error) {
	start := time.Now()
	branch, err := l.service.Branch(ctx, lakeName)
	if err != nil {
		return 0, err
	}
	hits, _, err := branch.Search(ctx, text, catalog.SearchCursor{}, searchPage)
	if err == nil && len(hits) != want {
		err = fmt.Errorf("a search for %q has %d hits, not %d", text, len(hits), want)
	}
	return time.Since(start), err
}
