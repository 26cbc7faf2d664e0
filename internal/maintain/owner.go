package maintain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/warehouse"
)

// ErrForeign reports directories that a table which Tarn does not know seems to use.
var ErrForeign = errors.New("a table that is not in this catalog may have files there")

// ownership tells the tables' own garbage from strangers' files. All that lies in a directory named
// after a table's id is that table's. A directory that a user chose may hold anything, so there a file must
// be one that an old manifest lists, or be of a kind that engines write and lie where they write it.
type ownership struct {
	*Collection
	metadataDirs map[string]bool
	sampled      map[string]bool // those of which a needed file has been checked
}

var tableFileSuffixes = []string{".parquet", ".orc", ".avro", ".puffin", ".stats"}

func parentOf(name string) string { return name[:strings.LastIndex(name, "/")+1] }

// note takes in the whole name of a listed file.
func (o ownership) note(file string) {
	if isMetadata(nameOf(file)) {
		o.metadataDirs[parentOf(file)] = true
	}
}

// namedAfterTable reports that dir's own name ends in an id.
func (o ownership) namedAfterTable(dir string) bool {
	const idLength = 36
	name := strings.ToLower(path.Base(dir))
	return len(name) >= idLength && o.IDs[name[len(name)-idLength:]]
}

// reserved reports a file under a directory that is named after a table.
func (o ownership) reserved(file string) bool {
	for dir := parentOf(file); strings.Count(dir, "/") > 3; dir = parentOf(dir[:len(dir)-1]) {
		if o.namedAfterTable(dir) {
			return true
		}
	}
	return false
}

func (o ownership) atHome(file, name string) bool {
	if o.Whole || o.reserved(file) {
		return true
	} else if !isMetadata(name) && !slices.Contains(tableFileSuffixes, path.Ext(name)) {
		return false
	}
	for dir := parentOf(file); holds(o.Dirs, dir); dir = parentOf(dir[:len(dir)-1]) {
		if table, ok := strings.CutSuffix(dir, "/data/"); ok && o.metadataDirs[table+"/metadata/"] {
			return true
		}
	}
	return o.metadataDirs[parentOf(file)] && (isMetadata(name) || strings.HasSuffix(parentOf(file), "/metadata/"))
}

// study reads a file that no root needs, if it may say whose the files around it are. It passes on an old manifest, and the files that it lists.
func (o ownership) study(ctx context.Context, file warehouse.Path, size int64, old bool, listed func(file string)) error {
	name, dir := nameOf(file.String()), file.Parent()
	switch {
	case size == 0, o.Whole:
	case isMetadata(name):
		return o.checkOwn(ctx, file, old)
	case old && path.Ext(name) == ".avro" && o.metadataDirs[dir] && slices.ContainsFunc(o.Dirs, func(dir string) bool { return !o.reserved(dir) }):
		err := readLinksAt(ctx, file, 0, func(l link) {
			if named, err := warehouse.Identify(l.location); err == nil {
				listed(named)
			}
		})
		if err == nil {
			listed(file.String())
		} else if !lasting(err) { // A write that failed may have left half of one.
			return fmt.Errorf("cannot read %s: %w", file, err)
		}
	}
	return nil
}

// studyNeeded checks one metadata file of each directory, since a stranger's may have a needed one's name.
func (o ownership) studyNeeded(ctx context.Context, file warehouse.Path) error {
	if !isMetadata(nameOf(file.String())) || o.sampled[file.Parent()] {
		return nil
	}
	o.sampled[file.Parent()] = true
	return o.checkOwn(ctx, file, true)
}

func (o ownership) checkOwn(ctx context.Context, file warehouse.Path, old bool) error {
	if table, ok := strings.CutSuffix(file.Parent(), "/metadata/"); ok && o.namedAfterTable(table) {
		return nil
	}
	content, _, err := file.ReadMetadata(ctx, "")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read %s: %w", file, err)
	}
	var ids struct {
		Table string `json:"table-uuid"`
		View  string `json:"view-uuid"`
	}
	switch parses := json.Unmarshal(content, &ids) == nil; {
	case !parses && old:
		return fmt.Errorf("cannot tell whose %s is, since it does not parse: delete it if a failed write left it", file)
	case !parses, o.IDs[strings.ToLower(cmp.Or(ids.Table, ids.View))]: // A young one may be half written.
		return nil
	}
	return fmt.Errorf("%w: see %s", ErrForeign, file)
}
