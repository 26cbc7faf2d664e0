package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// doomFiles arranges for a managed fileset that tx drops to lose its directories.
func doomFiles(tx *ledger.Tx, home string, path Path, id string, f *filesetState) error {
	return tx.AddJob(id, cleanup{Warehouse: home, Table: path.String(), Dirs: f.Dirs, Fileset: true})
}

func (b *Branch) checkNotBeingEmptied(ctx context.Context, dirs []string) error {
	jobs, err := b.svc.ledger.PendingJobs(ctx)
	for _, job := range jobs {
		if c, err := decodeCleanup(job); (c.Fileset || errors.Is(err, errNewerJob)) && overlap(c.Dirs, dirs) {
			return refuse(ErrConflict, "The files of fileset %s are being deleted from that location; try again", c.Table)
		}
	}
	return err
}

var errShared = errors.New("another fileset, or a table, has files there")

// emptyDirs deletes a dropped fileset's directories, except those that anything else has a part of.
//
// Sharing is judged after each set of files has been listed, and before it is deleted. A newcomer's
// files are written after its commit, so either they were not listed, or the newcomer is seen.
func (s *Service) emptyDirs(ctx context.Context, area *warehouse.Area, c cleanup) error {
	for _, dir := range c.Dirs {
		top, err := area.ResolveDir(dir)
		if err == nil && top.AsDir() != dir {
			err = &warehouse.LocationError{Location: dir, Reason: "it has become a symbolic link"}
		}
		if err == nil {
			err = top.RemoveTree(ctx, func() error { return s.checkUnshared(ctx, dir) })
		}
		if errors.Is(err, errShared) || errors.Is(err, errBranchedNeighbour) || errors.Is(err, warehouse.ErrRefused) {
			s.opts.Logger.Warn("kept the files of a dropped fileset", "fileset", c.Table, "location", dir, "error", err.Error())
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) checkUnshared(ctx context.Context, dir string) error {
	// A table that was dropped without a purge keeps its files, so any table's claim counts, however old.
	all, err := s.claimants(ctx, []string{dir})
	if err != nil {
		return err
	}
	filesets, err := s.claimants(ctx, []string{filesetClaim(dir)})
	if err != nil {
		return err
	}
	for control, keys := range all {
		if slices.ContainsFunc(keys, func(key store.Key) bool { return !slices.Contains(filesets[control], key) }) {
			return errShared
		}
	}
	live, err := s.claimingRows(ctx, []string{filesetClaim(dir)})
	if err != nil {
		return err
	}
	for control, rows := range live {
		line, err := s.ledger.Line(ctx, control)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if !knownOnBranch(row.Kind) {
				return errShared
			}
			body, err := decodeRow[assetBody](row)
			if err != nil {
				return err
			}
			// A sealed control line is a dropped catalog's, whose managed filesets went with it.
			if body.Fileset != nil && overlap(body.Fileset.Dirs, []string{dir}) && (!line.Sealed || !body.managed()) {
				return errShared
			}
		}
	}
	return nil
}
