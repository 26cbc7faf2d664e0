package catalog

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

const (
	metadataPathProperty = "write.metadata.path"
	compressionProperty  = "write.metadata.compression-codec"
)

// pathProperties send a table's files somewhere other than its location.
var pathProperties = []string{
	metadataPathProperty, "write.data.path", "write.object-storage.path", "write.folder-storage.path",
}

// defaultLocation places a new table or view, whose namespace has been found.
// The id keeps it apart from every other that has had, or will have, the name.
func (b *Branch) defaultLocation(ctx context.Context, tx *ledger.Tx, p Path, id string) (string, error) {
	entry, err := find(ctx, tx.Parent, Namespace, p.Parent())
	if err != nil {
		return "", err
	}
	namespace, err := ledger.Decode[namespaceBody](entry)
	if err != nil {
		return "", err
	}
	home := b.withLocation(p.Parent(), namespace.Properties)[locationProperty]
	return warehouse.Join(home, warehouse.Segment(p.Name())+"-"+id), nil
}

func namedLocations(doc document) []string {
	named := []string{doc.Location()}
	for _, key := range pathProperties {
		if location := doc.Property(key); location != "" {
			named = append(named, location)
		}
	}
	return named
}

// claim checks the locations that doc names and base, which may be nil, does not.
// It returns dirs with those added. None is ever taken away: files stay where
// they were written.
func (b *Branch) claim(ctx context.Context, tx *ledger.Tx, at Path, dirs []string, base, doc document) ([]string, error) {
	var known []string
	before := dirs
	if base != nil {
		known = namedLocations(base)
	} else if err := b.admits(Table); err != nil {
		return nil, err
	}
	for _, location := range namedLocations(doc) {
		if slices.Contains(known, location) {
			continue
		}
		dir, err := b.area.ResolveDir(location)
		if err == nil && !covers(dirs, dir.AsDir()) {
			err = b.checkPlace(ctx, tx.Snapshot(), at, dir.AsDir())
		}
		if err != nil {
			return nil, err
		}
		dirs = addDir(dirs, dir.AsDir())
	}
	return dirs, b.checkStillLendable(ctx, before, dirs)
}

func covers(dirs []string, dir string) bool {
	return slices.ContainsFunc(dirs, func(have string) bool { return strings.HasPrefix(dir, have) })
}

func addDir(dirs []string, dir string) []string {
	if covers(dirs, dir) {
		return dirs
	}
	return append(slices.Clip(dirs), dir)
}

func metadataDir(doc document) string {
	if dir := doc.Property(metadataPathProperty); dir != "" {
		return dir
	}
	return warehouse.Join(doc.Location(), "metadata")
}

// nextFile names the metadata file that follows previous, which may be empty.
// The random part means that no name is ever used twice.
func (b *Branch) nextFile(doc document, previous string) (warehouse.Path, error) {
	suffix := ".metadata.json"
	switch codec := doc.Property(compressionProperty); strings.ToLower(codec) {
	case "", "none":
	case "gzip":
		suffix = warehouse.GzipSuffix
	default:
		return warehouse.Path{}, refuse(ErrInvalid, "Invalid %s %.50q: use none or gzip", compressionProperty, codec)
	}
	version := uint64(0)
	digits, _, _ := strings.Cut(path.Base(previous), "-")
	if last, err := strconv.ParseUint(digits, 10, 31); err == nil {
		version = last + 1
	}
	return b.area.Resolve(warehouse.Join(metadataDir(doc), fmt.Sprintf("%05d-%s%s", version, uuid.NewString(), suffix)))
}
