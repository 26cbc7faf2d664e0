package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/maintain"
	"github.com/tarncatalog/tarn/internal/store"
)

// cleanup is the body of a job that deletes files. The job's subject is the
// table's UUID. One of Purge, Expired, Fileset and Sweep is set.
type cleanup struct {
	Warehouse string   `json:"warehouse"` // of the table's catalog
	Table     string   `json:"table"`     // for messages
	Dirs      []string `json:"dirs"`      // nothing outside them is deleted
	// Purge is the last metadata file of a table that was dropped.
	Purge *file `json:"purge,omitzero"`
	// Expired lists the metadata files that a commit pushed out of a table's log.
	Expired []string `json:"expired,omitzero"`
	// Fileset says that Table is a dropped fileset, whose id is the subject, and that all in Dirs is to go.
	Fileset bool `json:"fileset,omitzero"`
	// Sweep says that gc is deleting some of the table's files. The job has no work of its own: it keeps registers out.
	Sweep *sweepBy `json:"sweep,omitzero"`
}

// errNewerJob reports a job with a field that this release does not know. That field may
// say what to keep, so the job waits for a leader that knows it.
var errNewerJob = errors.New("only a newer release of Tarn can do this job")

// decodeCleanup returns what it does know of the job along with errNewerJob.
func decodeCleanup(job store.Job) (c cleanup, err error) {
	if err := json.Unmarshal(job.Body, &c, json.RejectUnknownMembers(true)); errors.Is(err, json.ErrUnknownName) {
		_ = json.Unmarshal(job.Body, &c)
		return c, fmt.Errorf("%w: %w", errNewerJob, err)
	} else if err != nil {
		return c, fmt.Errorf("job %d is damaged: %w", job.ID, err)
	}
	return c, nil
}

// expiredFiles returns the metadata files that a commit pushes out of the log,
// if the table asks for those to be deleted.
func expiredFiles(baseFile string, before, after *iceberg.Table) []string {
	if !strings.EqualFold(after.Property(iceberg.DeleteAfterCommit), "true") {
		return nil
	}
	return slices.DeleteFunc(unlogged(before, after), func(location string) bool { return location == baseFile })
}

// unlogged returns the files in before's metadata log that are not in after's.
func unlogged(before, after *iceberg.Table) (expired []string) {
	kept := map[string]bool{}
	for _, location := range after.PreviousFiles() {
		kept[location] = true
	}
	for _, location := range before.PreviousFiles() {
		if !kept[location] {
			expired = append(expired, location)
		}
	}
	return expired
}

// clean does one job. It is safe to run again from the start.
func (s *Service) clean(ctx context.Context, job store.Job, under store.LeaseID) error {
	c, err := decodeCleanup(job)
	if err != nil {
		return err
	}
	if c.Sweep != nil {
		if over, err := c.Sweep.over(ctx, s); !over {
			return err
		}
		return s.ledger.FinishJob(ctx, job.ID, under)
	}
	area, err := s.area(c.Warehouse)
	if err != nil {
		return err
	}
	if c.Fileset {
		if err := s.emptyDirs(ctx, area, c); err != nil {
			return err
		}
		return s.ledger.FinishJob(ctx, job.ID, under)
	}
	sweep := maintain.Sweep{Area: area, Dirs: c.Dirs, Logger: s.opts.Logger.With("table", c.Table, "job", job.ID)}
	claims := append(slices.Clip(c.Dirs), twinClaim(job.Subject))
	if sweep.Neighbours, err = s.neighbours(ctx, claims); errors.Is(err, errBranchedNeighbour) || errors.Is(err, errNewerNeighbour) {
		sweep.Logger.Warn("kept a table's files, because " + err.Error())
		return s.ledger.FinishJob(ctx, job.ID, under)
	} else if err != nil {
		return err
	}
	if c.Purge != nil {
		err = sweep.Purge(ctx, c.Purge.Location, c.Purge.Checksum)
	} else {
		err = sweep.DeleteMetadata(ctx, c.Expired)
	}
	if unreadable, ok := errors.AsType[*maintain.NeighbourError](err); ok {
		now, err := s.neighbours(ctx, claims)
		if err != nil {
			return err
		}
		if !slices.Contains(now, unreadable.Neighbour) {
			return unreadable // It has moved on, and may have cleaned up what was being read.
		}
		// A job that waited would block registering, and strike once the neighbour was dropped.
		sweep.Logger.Warn("kept the files of a purged table, because a table that may share them cannot be read", "error", unreadable)
	} else if err != nil {
		return err
	}
	return s.ledger.FinishJob(ctx, job.ID, under)
}
