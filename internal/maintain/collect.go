package maintain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/spill"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Collection deletes the old files in some tables' directories that no root needs. It keeps its
// lists of files on disk. After an error it can be run again, and nothing is deleted before every root has been read.
type Collection struct {
	Area *warehouse.Area
	// Dirs are the tables' own, and Spared are others' that may lie in them. Both are in the form of warehouse.Path.AsDir.
	Dirs, Spared []string
	// Whole says that Dirs are a fileset's, so that every file in them is its own.
	Whole bool
	// IDs holds, in lower case, the UUIDs and the ids of the tables and views that may have files there.
	IDs   map[string]bool
	Roots []Root
	// Before is the time from which a file is too young to delete.
	Before time.Time
	// Batch bounds the files that are deleted on one approval.
	Batch int
	// Approve is called before each batch of the given size, and returns the roots that have
	// appeared since the last call. Nil makes the collection a preview, which deletes nothing.
	Approve func(files int) ([]Root, error)
	// Deleted is called after each batch.
	Deleted func(files, bytes int64)
}

// Outcome is what a collection saw, apart from what it deleted.
type Outcome struct {
	Listed, Manifests int64
	// Young counts the files that nothing needs, and that were too young to delete.
	Young int64
}

// What a record says of a name. In order, the reasons to keep or to trust a file come before the file.
const (
	known  = "0"
	listed = "1"
)

// candidate is a file that may be garbage.
type candidate struct {
	dir  int    // into collector.dirs
	name string // from there
	size int64
}

func (f candidate) fields() []string {
	return []string{spill.Number(f.dir), f.name, spill.Number(f.size)}
}

func candidateOf(fields []string) candidate {
	return candidate{spill.Parse[int](fields[0]), fields[1], spill.Parse[int64](fields[2])}
}

// subject is the name of the file, or for a checksum that Hadoop keeps beside one, of that.
func (f candidate) subject() string {
	name := nameOf(f.name)
	if inner, ok := strings.CutSuffix(name, ".crc"); ok && strings.HasPrefix(inner, ".") {
		return inner[1:]
	}
	return name
}

// rank orders files so that each goes before those that lead to it. A run that stops midway can then find the rest again.
func rank(name string) string {
	switch {
	case isMetadata(name):
		return "2"
	case strings.HasSuffix(name, ".avro"):
		return "1"
	}
	return "0"
}

func isMetadata(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".metadata.json")
}

type collector struct {
	Collection
	Outcome
	dirs    []warehouse.Path
	owners  ownership
	marker  marker
	names   spill.Sorter // what is needed, and what is there
	garbage spill.Sorter // what unneeded manifests list, and what is not needed
	late    map[string]bool
}

// Run does the collection.
func (c Collection) Run(ctx context.Context) (Outcome, error) {
	r := &collector{Collection: c, late: map[string]bool{}}
	defer r.names.Close()
	defer r.garbage.Close()
	r.marker = marker{area: c.Area, seen: map[[16]byte]struct{}{}, needed: func(name string) { r.names.Add(name, known) }}
	r.owners = ownership{Collection: &r.Collection, metadataDirs: map[string]bool{}, sampled: map[string]bool{}}
	err := r.marker.mark(ctx, c.Roots)
	for _, step := range []func(context.Context) error{r.list, r.subtract, r.sweep} {
		if err == nil {
			err = step(ctx)
		}
	}
	r.Manifests = r.marker.manifests
	return r.Outcome, err
}

func (r *collector) list(ctx context.Context) error {
	last := ""
	for _, name := range slices.Sorted(slices.Values(r.Dirs)) {
		if last != "" && strings.HasPrefix(name, last) {
			continue
		}
		dir, err := r.Area.ResolveDir(name)
		if err != nil {
			return err
		} else if dir.AsDir() != name {
			return &warehouse.LocationError{Location: name, Reason: "it has become a symbolic link"}
		}
		last, r.dirs = name, append(r.dirs, dir)
		err = dir.Walk(ctx, func(file warehouse.File) error {
			f := candidate{len(r.dirs) - 1, file.Name, file.Size}
			if r.Listed++; hidden(f) && !r.Whole || holds(r.Spared, name+f.name) {
				return nil
			}
			age := "young"
			if file.Modified.Before(r.Before) {
				age = "old"
			}
			r.owners.note(name + f.name)
			r.names.Add(append([]string{f.subject(), listed, age}, f.fields()...)...)
			return nil
		})
		if err != nil {
			return fmt.Errorf("cannot list %s: %w", name, err)
		}
	}
	return nil
}

// hidden reports a file that engines pass over, and that is therefore somebody's note, or work in hand.
func hidden(f candidate) bool {
	parts := strings.Split(f.name, "/")
	parts[len(parts)-1] = f.subject()
	return slices.ContainsFunc(parts, func(part string) bool {
		// A partition's directory may start like that too.
		return (strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_")) && !strings.Contains(part, "=")
	})
}

func holds(dirs []string, name string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(name, dir) })
}

func (r *collector) path(f candidate) warehouse.Path { return r.dirs[f.dir].Listed(f.name) }

// subtract leaves in garbage the old files that no root needs.
func (r *collector) subtract(ctx context.Context) error {
	needed := ""
	return r.names.Each(ctx, func(fields []string) error {
		name := fields[0]
		if fields[1] == known {
			needed = name
			return nil
		}
		f, old := candidateOf(fields[3:]), fields[2] == "old"
		if name == needed {
			return r.owners.studyNeeded(ctx, r.path(f))
		}
		err := r.owners.study(ctx, r.path(f), f.size, old, func(file string) { r.garbage.Add(rank(nameOf(file)), nameOf(file), known, file) })
		if old {
			r.garbage.Add(append([]string{rank(name), name, listed}, f.fields()...)...)
		} else {
			r.Young++
		}
		return err
	})
}

// sweep deletes the garbage that is the tables' own.
func (r *collector) sweep(ctx context.Context) error {
	r.marker.needed = func(name string) { r.late[name] = true }
	var batch []candidate
	// To keep a file its name is enough. To prove it a table's own takes its whole path.
	name, owned := "", map[string]bool{}
	err := r.garbage.Each(ctx, func(fields []string) (err error) {
		if fields[1] != name {
			name = fields[1]
			clear(owned)
		}
		if fields[2] == known {
			owned[fields[3]] = true
		} else if f := candidateOf(fields[3:]); owned[r.path(f).String()] || r.owners.atHome(r.path(f).String(), fields[1]) {
			if batch = append(batch, f); len(batch) >= r.Batch {
				batch, err = nil, r.delete(ctx, batch)
			}
		}
		return err
	})
	if err != nil || len(batch) == 0 {
		return err
	}
	return r.delete(ctx, batch)
}

func (r *collector) delete(ctx context.Context, batch []candidate) error {
	// Marking takes time, in which more may land. A table that never rests is swept after the last round.
	for round := 0; r.Approve != nil && round < maxRounds; round++ {
		roots, err := r.Approve(len(batch))
		if err == nil {
			err = r.marker.mark(ctx, roots)
		}
		if err != nil {
			return err
		} else if len(roots) == 0 {
			break
		}
	}
	var files []warehouse.Path
	var bytes int64
	for _, f := range batch {
		if !r.late[f.subject()] {
			files, bytes = append(files, r.path(f)), bytes+f.size
		}
	}
	if r.Approve != nil {
		if err := warehouse.RemoveAll(ctx, files); err != nil {
			return fmt.Errorf("cannot delete: %w", err)
		}
	}
	r.Deleted(int64(len(files)), bytes)
	return nil
}

// maxRounds bounds the approvals of one batch.
const maxRounds = 4

// RemoveEmptyDirs removes the directories of tables that have no file left, and no writer.
func (c Collection) RemoveEmptyDirs() {
	for _, name := range c.Dirs {
		if dir, err := c.Area.ResolveDir(name); err == nil && dir.AsDir() == name {
			dir.RemoveEmptyTree()
		}
	}
}
