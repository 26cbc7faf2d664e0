package maintain

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Root is a version of a table or a view that must stay whole.
type Root struct {
	Neighbour
	// Edit, if set, gives the table that will have taken its place. It is for a preview.
	Edit func(*iceberg.Table) *iceberg.Table
}

// nameOf returns what a file is known by: the last part of its location, in lower case. Writers make
// that unique, and it is the same however the rest is spelled. Two files that share one are both kept.
func nameOf(location string) string {
	return strings.ToLower(location[strings.LastIndexAny(location, `/\`)+1:])
}

// marker follows roots to the files that they need. It reads each manifest list and manifest
// once, however many roots lead to it, and holds only a short hash of each. Data files pass through.
type marker struct {
	area   *warehouse.Area
	needed func(name string) // called by one goroutine at a time

	mu        sync.Mutex
	seen      map[[16]byte]struct{}
	manifests int64 // read so far
}

// need marks a file. With once, it reports whether that is the first time.
func (m *marker) need(location string, once bool) (first bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if once {
		sum := sha256.Sum256([]byte(location))
		if _, seen := m.seen[[16]byte(sum[:])]; seen {
			return false
		}
		m.seen[[16]byte(sum[:])] = struct{}{}
	}
	m.needed(nameOf(location))
	if strings.Contains(location, "%") { // Writers differ on whether a location is a URL.
		if decoded, err := url.PathUnescape(location); err == nil {
			m.needed(nameOf(decoded))
		}
	}
	return true
}

// mark fails at the first file that it cannot read.
func (m *marker) mark(ctx context.Context, roots []Root) error {
	// Each stage has its own workers, so none waits for a place that its own callers hold.
	outer, ctx := errgroup.WithContext(ctx)
	lists, manifests := make(chan link), make(chan link)
	send := func(to chan<- link, l link) {
		if m.need(l.location, true) {
			to <- l // Its receiver drains it, even after a failure.
		}
	}
	stage := func(next chan link, feed func(start func(string, func() error))) {
		outer.Go(func() error {
			var workers sync.WaitGroup
			places := make(chan struct{}, readers)
			feed(func(location string, read func() error) {
				places <- struct{}{}
				workers.Add(1)
				outer.Go(func() error {
					defer func() { <-places; workers.Done() }()
					if err := context.Cause(ctx); err != nil {
						return err
					} else if err := read(); err != nil {
						return fmt.Errorf("cannot read %s: %w", location, err)
					}
					return nil
				})
			})
			if workers.Wait(); next != nil {
				close(next)
			}
			return nil
		})
	}
	stage(lists, func(start func(string, func() error)) {
		for _, root := range roots {
			start(root.File, func() error {
				return m.markRoot(ctx, root, func(l link) { send(lists, l) }, func(l link) { send(manifests, l) })
			})
		}
	})
	stage(manifests, func(start func(string, func() error)) {
		for list := range lists {
			start(list.location, func() error { return readLinks(ctx, m.area, list, func(l link) { send(manifests, l) }) })
		}
	})
	stage(nil, func(start func(string, func() error)) {
		for manifest := range manifests {
			m.manifests++
			start(manifest.location, func() error {
				return readLinks(ctx, m.area, manifest, func(l link) {
					if !l.deleted {
						m.need(l.location, false)
					}
				})
			})
		}
	})
	return outer.Wait()
}

func (m *marker) markRoot(ctx context.Context, root Root, list, manifest func(link)) error {
	if m.need(root.File, false); !root.IsTable {
		return nil
	}
	table, err := readTable(ctx, m.area, root.File, root.Checksum)
	if err != nil {
		return err
	}
	if root.Edit != nil {
		table = root.Edit(table)
	}
	for _, location := range append(table.PreviousFiles(), table.StatisticsFiles()...) {
		m.need("\x00/"+location, true) // The prefix keeps it from passing for a manifest that has been read.
	}
	withRows := table.ManifestListsWithRows()
	for _, location := range table.ManifestLists() {
		list(link{location: location, hasRows: withRows[location]})
	}
	for _, location := range table.Manifests() {
		manifest(link{location: location})
	}
	return nil
}
