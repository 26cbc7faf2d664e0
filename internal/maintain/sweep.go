// Package maintain deletes the files that tables no longer need.
//
// A Sweep deletes what one table's metadata leads to, and a Collection what no version of it does.
//
// Invariant: a file is deleted only if it lies in one of the table's own directories, and no
// table or view with files in those directories needs it. If that cannot be told, nothing is deleted.
package maintain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Neighbour is a live table or view that may have files in a sweep's directories.
type Neighbour struct {
	File, Checksum string // its current metadata
	IsTable        bool
}

// NeighbourError reports a neighbour that cannot be read, and never will be
// unless its entry has moved on to another file. Nothing has been deleted.
type NeighbourError struct {
	Neighbour Neighbour
	Cause     error
}

func (e *NeighbourError) Error() string {
	return fmt.Sprintf("cannot tell which files the table at %s needs: %v", e.Neighbour.File, e.Cause)
}

// Sweep deletes files for one table. After an error it can be run again.
type Sweep struct {
	Area       *warehouse.Area
	Dirs       []string // the table's own, in the form of warehouse.Path.AsDir
	Neighbours []Neighbour
	Logger     *slog.Logger
}

// Purge deletes every file of a dropped table, given its last metadata file.
// A table that sets gc.enabled=false keeps them: it says that they are not its own.
func (s Sweep) Purge(ctx context.Context, location, checksum string) error {
	table, err := readTable(ctx, s.Area, location, checksum)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // It goes last, so an earlier run has finished.
	} else if err != nil {
		return s.giveUp(err)
	}
	if iceberg.ForbidsGC(table.Property(iceberg.GCEnabled)) {
		s.Logger.Info("kept the files of a purged table, because its gc.enabled is not true")
		return nil
	}
	// An earlier run may have deleted some manifests, and one that Tarn may not read is not the table's own.
	files, err := walk(ctx, s.Area, table, fs.ErrNotExist, warehouse.ErrRefused)
	if err != nil {
		return s.giveUp(err)
	}
	if files.metadata, err = s.withOlderFiles(ctx, files.metadata); err != nil {
		return err
	}
	needed, err := s.needed(ctx, true)
	if err != nil {
		return err
	}
	touched, err := s.remove(ctx, needed, append(files.leavesFirst(), []string{location})...)
	if err == nil && len(s.Neighbours) == 0 {
		s.removeEmptyDirs(touched)
	}
	return err
}

// DeleteMetadata deletes old metadata files, except one that is current for a neighbour.
func (s Sweep) DeleteMetadata(ctx context.Context, locations []string) error {
	needed, err := s.needed(ctx, false)
	if err != nil {
		return err
	}
	// The list comes from a metadata log, which a registered file can fill with anything.
	locations = slices.DeleteFunc(slices.Clone(locations), func(l string) bool { return !strings.Contains(path.Base(l), ".metadata.json") })
	_, err = s.remove(ctx, needed, locations)
	return err
}

// giveUp ends a purge that no later run could do, with every file in place: deleting
// the readable ones would cut the only path to the rest. Other errors pass through.
func (s Sweep) giveUp(err error) error {
	if !lasting(err) {
		return err
	}
	s.Logger.Warn("kept the files of a purged table, because some cannot be read", "error", err)
	return nil
}

// lasting tells a failure to read that would recur from a fault of the disk or the store.
func lasting(err error) bool {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return errors.Is(err, fs.ErrNotExist)
	}
	return errors.Is(err, errMalformed) || errors.Is(err, warehouse.ErrChanged) ||
		errors.Is(err, warehouse.ErrRefused) || errors.Is(err, iceberg.ErrInvalid)
}

// withOlderFiles extends a metadata log, which is capped, with the logs of its oldest files.
func (s Sweep) withOlderFiles(ctx context.Context, log []string) ([]string, error) {
	for visited := map[string]bool{}; len(log) > 0 && !visited[log[0]]; {
		visited[log[0]] = true
		if oldest, err := readTable(ctx, s.Area, log[0], ""); err == nil {
			log = slices.Concat(oldest.PreviousFiles(), log)
		} else if errors.Is(err, warehouse.ErrUnavailable) {
			return nil, err
		}
	}
	return log, nil
}

// needed returns each neighbour's current metadata file and, if deep, all that it leads to.
func (s Sweep) needed(ctx context.Context, deep bool) (map[string]bool, error) {
	needed := map[string]bool{}
	for _, n := range s.Neighbours {
		locations := []string{n.File}
		if deep && n.IsTable {
			table, err := readTable(ctx, s.Area, n.File, n.Checksum)
			var files reach
			if err == nil {
				files, err = walk(ctx, s.Area, table)
			}
			if lasting(err) {
				return nil, &NeighbourError{n, err}
			} else if err != nil {
				return nil, fmt.Errorf("read the table at %s: %w", n.File, err)
			}
			locations = append(slices.Concat(files.leavesFirst()...), n.File)
		}
		for _, location := range locations {
			name, err := warehouse.Identify(location)
			if err != nil {
				return nil, err
			}
			needed[name] = true
		}
	}
	return needed, nil
}

// remove deletes each group of files before it starts on the next, and returns the directories that held them.
func (s Sweep) remove(ctx context.Context, needed map[string]bool, groups ...[]string) (map[string]bool, error) {
	touched := map[string]bool{}
	for _, group := range groups {
		for locations := range slices.Chunk(group, warehouse.RemovalBatch) {
			var files []warehouse.Path
			for _, location := range locations {
				file, err := s.Area.Resolve(location)
				if errors.Is(err, warehouse.ErrRefused) || err == nil && (needed[file.String()] || !holds(s.Dirs, file.String())) {
					continue
				} else if err != nil {
					return nil, err
				}
				files, touched[file.Parent()] = append(files, file), true
			}
			if err := warehouse.RemoveAll(ctx, files); err != nil {
				return nil, err
			}
		}
	}
	return touched, nil
}

func (s Sweep) removeEmptyDirs(touched map[string]bool) {
	all := map[string]bool{}
	for dir := range touched {
		for ; holds(s.Dirs, dir); dir = dir[:strings.LastIndex(dir[:len(dir)-1], "/")+1] {
			all[dir] = true
		}
	}
	// In reverse order a directory comes before the one that holds it.
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(all))) {
		if p, err := s.Area.ResolveDir(dir); err == nil {
			p.RemoveIfEmpty()
		}
	}
}
