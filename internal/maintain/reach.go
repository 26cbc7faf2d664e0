package maintain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// reach lists the files that a table's metadata leads to, as it spells them.
type reach struct {
	data, manifests, manifestLists, statistics, metadata []string
}

// leavesFirst orders the files so that each comes before those that lead to it.
// A deletion that stops midway can then find the rest again.
func (r reach) leavesFirst() [][]string {
	return [][]string{r.data, r.manifests, r.manifestLists, r.statistics, r.metadata}
}

// readers is how many manifests are read at once. On an object store, most of the time goes in waiting.
const readers = 8

// walk follows a table's manifests. It fails at the first that it cannot read,
// unless the cause is of a kind in passOver.
func walk(ctx context.Context, area *warehouse.Area, table *iceberg.Table, passOver ...error) (reach, error) {
	r := reach{manifestLists: table.ManifestLists(), statistics: table.StatisticsFiles(), metadata: table.PreviousFiles()}
	seen := map[string]bool{}
	var mu sync.Mutex
	add := func(to *[]string, location string) {
		mu.Lock()
		defer mu.Unlock()
		if !seen[location] {
			seen[location] = true
			*to = append(*to, location)
		}
	}
	for _, location := range table.Manifests() {
		add(&r.manifests, location)
	}
	follow := func(sources []string, found *[]string) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(readers)
		for _, source := range sources {
			group.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				err := readLinks(ctx, area, link{location: source}, func(l link) { add(found, l.location) })
				if err != nil && !slices.ContainsFunc(passOver, func(kind error) bool { return errors.Is(err, kind) }) {
					return fmt.Errorf("read %s: %w", source, err)
				}
				return nil
			})
		}
		return group.Wait()
	}
	if err := follow(r.manifestLists, &r.manifests); err != nil {
		return r, err
	}
	err := follow(r.manifests, &r.data)
	return r, err
}
