// Package appends combines appends that were made to one table without seeing each other: a stale
// commit with those that overtook it, and a merge's source with its target.
//
// Invariant: what a snapshot did is judged by its manifests, and any doubt is an *iceberg.Obstacle.
// A new manifest list names only what the head has, and the files that the appends added.
package appends

import (
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/errgroup"

	"github.com/tarncatalog/tarn/internal/cache"
	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/iceberg/manifest"
)

const (
	// maxReadBytes bounds the uncompressed manifests that are read for one table in one commit.
	maxReadBytes = 4 << 30
	cacheBytes   = 64 << 20
	readers      = 4
)

// Storage holds the files of one table. Its errors are passed on, except that a missing file is an obstacle.
type Storage interface {
	// Check refuses a location that is not the table's to read. Nothing is read or taken from a cache without it.
	Check(location string) error
	// Read returns up to limit bytes of a file.
	Read(ctx context.Context, location string, limit int64) ([]byte, error)
	// Create durably writes a new file among the table's metadata, and returns its location.
	Create(ctx context.Context, name string, content []byte) (string, error)
}

// A Cache keeps what a busy table's commits would read again and again. It is safe for concurrent use.
type Cache struct {
	files cache.Cache[cacheKey, cached]
}

// cacheKey names a file with the snapshot that wrote it. Once that has been committed, the file never changes.
type cacheKey struct {
	location   string
	snapshotID int64
	list       bool
}

type cached struct {
	list *manifest.List
	live []fileID
}

// NewCache returns an empty cache, which is bounded in bytes.
func NewCache() *Cache {
	return &Cache{otter.Must(&otter.Options[cacheKey, cached]{
		MaximumWeight: cacheBytes,
		Weigher: func(key cacheKey, c cached) uint32 {
			if c.list != nil {
				return uint32(2*c.list.Size() + 200*len(c.list.Manifests))
			}
			return uint32(200 + len(key.location) + 8*len(c.live))
		},
	})}
}

// A fileID stands for a data file's location, under any of the schemes by which clients spell it.
type fileID uint64

var seed = maphash.MakeSeed()

func idOf(location string) fileID {
	if scheme, rest, found := strings.Cut(location, ":"); found && !strings.Contains(scheme, "/") {
		location = rest
	}
	return fileID(maphash.String(seed, strings.TrimLeft(location, "/")))
}

// Files reads and writes the manifests of one table, for one attempt at a commit.
type Files struct {
	storage Storage
	cache   *Cache
	read    atomic.Int64
}

// On returns the files in storage.
func (c *Cache) On(storage Storage) *Files { return &Files{storage: storage, cache: c} }

func load[T interface{ Size() int }](ctx context.Context, f *Files, location string, parse func([]byte) (T, error)) (none T, _ error) {
	if f.read.Load() > maxReadBytes {
		return none, iceberg.TooLarge.Because("more than %d GiB of manifests would have to be read", maxReadBytes>>30)
	} else if err := f.storage.Check(location); err != nil {
		return none, err
	}
	content, err := f.storage.Read(ctx, location, manifest.MaxBytes+1)
	if err != nil {
		return none, explain(location, err)
	}
	parsed, err := parse(content)
	if err != nil {
		return none, explain(location, err)
	}
	f.read.Add(int64(parsed.Size()))
	return parsed, nil
}

func explain(location string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return iceberg.Expired.Because("file %.300s has gone", location)
	case errors.Is(err, manifest.ErrTooLarge):
		return iceberg.TooLarge.Because("file %.300s is %v", location, err)
	case errors.Is(err, manifest.ErrMalformed):
		return iceberg.Unreadable.Because("file %.300s is %v", location, err)
	}
	return err
}

func (f *Files) remember(key cacheKey, read func() (cached, error)) (cached, error) {
	if c, ok := f.cache.files.GetIfPresent(key); ok {
		return c, f.storage.Check(key.location)
	}
	c, err := read()
	if err == nil {
		f.cache.files.Set(key, c)
	}
	return c, err
}

// list returns the manifest list of a snapshot that has been committed. For nil it returns nil.
func (f *Files) list(ctx context.Context, s *iceberg.Snapshot) (*manifest.List, error) {
	if s == nil {
		return nil, nil
	} else if s.ManifestList == "" {
		return nil, iceberg.Format.Because("snapshot %d has no manifest list", s.ID)
	}
	c, err := f.remember(cacheKey{s.ManifestList, s.ID, true}, func() (c cached, err error) {
		c.list, err = load(ctx, f, s.ManifestList, manifest.ReadList)
		return c, err
	})
	return c.list, err
}

func (f *Files) entries(ctx context.Context, m manifest.Manifest) (*manifest.File, error) {
	if m.Encrypted {
		return nil, iceberg.Format.Because("manifest %.300s is encrypted", m.Path)
	}
	return load(ctx, f, m.Path, manifest.Read)
}

// live returns the files that some committed manifests hold, as often as each is there.
func (f *Files) live(ctx context.Context, manifests []manifest.Manifest) (map[fileID]int, error) {
	found := make([]cached, len(manifests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for i, m := range manifests {
		group.Go(func() (err error) {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			found[i], err = f.remember(cacheKey{m.Path, m.SnapshotID.Value, false}, func() (c cached, _ error) {
				file, err := f.entries(ctx, m)
				if err != nil {
					return c, err
				}
				for _, e := range file.Entries {
					if e.Status != manifest.Deleted {
						c.live = append(c.live, idOf(e.Path))
					}
				}
				return c, nil
			})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	counts := map[fileID]int{}
	for _, c := range found {
		for _, id := range c.live {
			counts[id]++
		}
	}
	return counts, nil
}
