package catalog

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Limits on filesets.
const (
	MaxLocations   = 32
	MaxListedFiles = 100_000
)

// Unnamed is the name of a fileset's location, or a model version's URI, that was given none. Gravitino's clients expect it.
const Unnamed = "unknown"

// Storage says where a fileset's files are. It never changes.
type Storage struct {
	// Managed says that Tarn makes the directories, and deletes them with the fileset.
	Managed bool
	// Locations has each location by name. A new managed fileset that has none gets one in its namespace's.
	Locations map[string]string
	// Default names one of Locations. It may be left out where there is only one.
	Default string
}

type filesetState struct {
	Managed   bool              `json:"managed"`
	Locations map[string]string `json:"locations"`
	Default   string            `json:"default-location"`
	Dirs      []string          `json:"dirs"` // the locations, in the form of warehouse.Path.AsDir
	Unknown   jsontext.Value    `json:",embed"`
}

func (body *assetBody) managed() bool { return body.Fileset != nil && body.Fileset.Managed }

// claims has each directory twice, since only the second tells a fileset's claim from a table's.
func (f *filesetState) claims() (claims []string) {
	if f != nil {
		for _, dir := range f.Dirs {
			claims = append(claims, dir, filesetClaim(dir))
		}
	}
	return claims
}

func filesetClaim(dir string) string { return "fileset:" + dir }

// CreateFileset makes a fileset, and a managed one's directories.
func (b *Branch) CreateFileset(ctx context.Context, path Path, about About, storage Storage) (Asset, error) {
	return b.createAsset(ctx, Fileset, path, about, func(tx *ledger.Tx, row store.Row, body *assetBody) (err error) {
		f := &filesetState{Managed: storage.Managed, Locations: maps.Clone(storage.Locations), Default: storage.Default}
		placed := len(f.Locations) == 0 && f.Managed
		if placed {
			location, err := b.defaultLocation(ctx, tx, path, row.ID)
			if err != nil {
				return err
			}
			f.Locations = map[string]string{cmp.Or(f.Default, Unnamed): location}
		}
		dirs, err := b.checkStorage(f)
		for i := 0; i < len(f.Dirs) && err == nil && !placed; i++ {
			err = b.checkPlace(ctx, tx.Snapshot(), path, f.Dirs[i])
		}
		if err == nil && !placed {
			err = b.checkNotBeingEmptied(ctx, f.Dirs)
		}
		if body.Fileset = f; err != nil || !f.Managed {
			return err
		}
		for _, dir := range dirs {
			if placed {
				tx.OnAbort(dir.RemoveIfEmpty)
			}
			if err := dir.MakeDir(); err != nil {
				return err
			}
		}
		return nil
	})
}

// checkStorage fills in f's Default and Dirs.
func (b *Branch) checkStorage(f *filesetState) (dirs []warehouse.Path, err error) {
	names := slices.Sorted(maps.Keys(f.Locations))
	if len(names) == 0 || len(names) > MaxLocations {
		return nil, refuse(ErrInvalid, "A fileset takes from 1 to %d locations, and only a managed one can be given none", MaxLocations)
	}
	if len(names) == 1 {
		f.Default = cmp.Or(f.Default, names[0])
	}
	if !slices.Contains(names, f.Default) {
		return nil, refuse(ErrInvalid, "The fileset's default location must be one of %.300q, not %.100q", names, f.Default)
	}
	for _, name := range names {
		if err := checkName(name); err != nil {
			return nil, refuse(ErrInvalid, "Invalid location name %.100q: %v", name, err)
		}
		dir, err := b.area.ResolveDir(f.Locations[name])
		if err != nil {
			return nil, err
		}
		if f.Managed && dir.HoldsPrefix() {
			return nil, refuse(ErrInvalid, "A managed fileset cannot have all of %s, since dropping it deletes what is there. "+
				"Name a directory inside that, or make the fileset external", f.Locations[name])
		}
		dirs, f.Dirs = append(dirs, dir), addDir(f.Dirs, dir.AsDir())
	}
	return dirs, nil
}

// FileLocation returns where a file of a fileset is. An empty name means the default location.
func (b *Branch) FileLocation(ctx context.Context, path Path, name, file string) (string, error) {
	place, err := b.findFile(ctx, path, name, file)
	return place.Location(), err
}

func (b *Branch) findFile(ctx context.Context, path Path, name, file string) (none warehouse.Path, err error) {
	fileset, err := b.LoadAsset(ctx, Fileset, path)
	if err != nil {
		return none, err
	}
	location, known := fileset.Storage.Locations[cmp.Or(name, fileset.Storage.Default)]
	if !known {
		return none, refuse(ErrNoLocation, "Fileset %s has no location named %.100q", path, name)
	}
	top, err := b.area.Resolve(location)
	if err != nil {
		return none, classify(err)
	}
	place, err := top.Within(file)
	return place, classify(err)
}

// File is a file or a directory in a fileset.
type File = warehouse.File

// ListFiles returns what one directory of a fileset holds, in order of name. Given a file, it returns that.
func (b *Branch) ListFiles(ctx context.Context, path Path, name, dir string) ([]File, error) {
	place, err := b.findFile(ctx, path, name, dir)
	if err != nil {
		return nil, err
	}
	files, err := place.List(ctx, MaxListedFiles)
	if errors.Is(err, fs.ErrNotExist) {
		if strings.Trim(dir, "/") == "" {
			return nil, nil // Nobody has made an external fileset's directory yet.
		}
		return nil, refuse(ErrNoFile, "Fileset %s has no file or directory %.300q", path, dir)
	}
	return files, classify(err)
}
