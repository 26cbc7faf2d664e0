package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/maypok86/otter/v2"

	"github.com/tarncatalog/tarn/internal/cache"
	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// document is the content of a metadata file: an *iceberg.Table or an *iceberg.View.
type document interface {
	JSON() []byte
	UUID() string
	Location() string
	Property(key string) string
	Properties() map[string]string
	Schema() []byte
}

func parseDocument(kind Kind, content []byte) (document, error) {
	if kind == View {
		return iceberg.ParseView(content)
	}
	return iceberg.ParseTable(content)
}

// file identifies a metadata file and its content, so what is cached under it never goes stale.
type file struct {
	Location string `json:"metadata-location"`
	Checksum string `json:"checksum"`
}

// unchecked reports a location that a Nessie client sent and that failed Tarn's checks. Nothing may touch it.
func (f file) unchecked() bool { return f.Checksum == "" }

type cachedFile struct {
	doc  document
	path warehouse.Path
}

type metadataCache = cache.Cache[file, *cachedFile]

func newMetadataCache(bytes uint64) metadataCache {
	return otter.Must(&otter.Options[file, *cachedFile]{
		MaximumWeight: bytes,
		// A document is held parsed, rendered, and rendered for the other clean-up mode.
		Weigher: func(_ file, c *cachedFile) uint32 { return uint32(2048 + 4*len(c.doc.JSON())) },
	})
}

// open returns a committed file's content. Even when that is cached it looks for
// a local file, so that a table whose files have gone is not reported as healthy.
func (c Catalog) open(ctx context.Context, kind Kind, f file) (document, error) {
	if f.unchecked() {
		return nil, refuse(ErrInvalid, "This %s is an unchecked pointer to %.300q, stored through Nessie's API. Tarn does not read it: "+
			"use a Nessie client, or register a metadata file over it", kind, f.Location)
	}
	cached, ok := c.svc.metadata.GetIfPresent(f)
	var err error
	if c.svc.opts.Ledger.Metrics.MetadataCache.Count(ok); ok {
		err = cached.path.Glance()
	} else {
		// Requests share one read. If the one that makes it ends, the cache has another take over.
		cached, err = c.svc.metadata.Get(ctx, f, otter.LoaderFunc[file, *cachedFile](func(ctx context.Context, _ file) (*cachedFile, error) {
			return c.read(ctx, kind, f)
		}))
	}
	if err != nil {
		return nil, readError(f.Location, err)
	}
	return cached.doc, nil
}

func (c Catalog) read(ctx context.Context, kind Kind, f file) (*cachedFile, error) {
	path, err := c.area.Resolve(f.Location)
	if err != nil {
		return nil, err
	}
	content, _, err := path.ReadMetadata(ctx, f.Checksum)
	if errors.Is(err, warehouse.ErrChanged) {
		return nil, fmt.Errorf("%w %s: %w", ErrDamaged, f.Location, err)
	} else if err != nil {
		return nil, err
	}
	doc, err := parseDocument(kind, content)
	if err != nil {
		// The fault is not this request's, so the cause goes in as text and not as a kind.
		return nil, fmt.Errorf("%w %s: %s", ErrDamaged, f.Location, err.Error())
	}
	return &cachedFile{doc, path}, nil
}

// discard deletes a file that Tarn wrote and that nothing refers to, even if the request has ended.
// It does its best: one that stays harms nothing.
func (s *Service) discard(ctx context.Context, unused warehouse.Path) {
	remove := func() {
		if err := unused.Remove(context.WithoutCancel(ctx)); err != nil {
			s.opts.Logger.Warn("could not remove an unused file", "file", unused.Location(), "error", err)
		}
	}
	if warehouse.OnS3(unused.Location()) {
		go remove() // The store may be why the write failed, and the table's other writers are waiting.
	} else {
		remove()
	}
}

func readError(location string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return refuse(ErrNoFile, "Failed to open input stream for file: %s", location)
	}
	return classify(err)
}
