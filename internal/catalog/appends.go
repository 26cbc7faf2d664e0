package catalog

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/telemetry"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// zeroRefusals shows every reason from the start, so that a rate sees its first refusal.
func zeroRefusals(metrics *telemetry.Metrics) {
	for _, reason := range iceberg.Reasons {
		metrics.RebaseRefusals.WithLabelValues(string(reason))
		metrics.CombineRefusals.WithLabelValues(string(reason))
	}
}

// rebase applies a commit that has met a conflict on a table which rebases appends. Otherwise it returns the conflict.
func (b *Branch) rebase(ctx context.Context, tx *ledger.Tx, base *current, before *iceberg.Table, c tableChange, conflict error) (*iceberg.Table, error) {
	if !before.RebasesAppends() || !c.addsSnapshots() {
		return nil, conflict
	}
	metrics := b.svc.opts.Ledger.Metrics
	after, err := b.rebased(ctx, tx, base, before, c)
	if obstacle, ok := errors.AsType[*iceberg.Obstacle](err); ok {
		metrics.RebaseRefusals.WithLabelValues(string(obstacle.Reason)).Inc()
		return nil, refuse(ErrConflict, "%v. It was not rebased (%s): %v", conflict, obstacle.Reason, obstacle)
	} else if err != nil {
		return nil, err
	}
	tx.OnCommit(metrics.Rebases.Inc)
	return after, nil
}

func (b *Branch) rebased(ctx context.Context, tx *ledger.Tx, base *current, before *iceberg.Table, c tableChange) (*iceberg.Table, error) {
	if c.inTransaction {
		return nil, iceberg.NotAppend.Because("the commit is part of a transaction")
	}
	plan, err := c.commits[0].Rebase(before, time.Now())
	if err != nil {
		return nil, err
	}
	err = b.svc.manifests.On(&manifestStorage{b, tx, before, base.body.Dirs}).Rebase(ctx, plan)
	if err != nil && !errors.Is(err, iceberg.ErrConflict) && ctx.Err() == nil {
		// After a conflict the client tries again by itself. After a failure it could not tell whether it had committed.
		b.svc.opts.Logger.Warn("could not rebase an append", "catalog", b.name.String(), "table", c.path.String(), "error", err)
		return nil, iceberg.Unreadable.Because("the table's manifests could not be read or written")
	} else if err != nil {
		return nil, err
	}
	return plan.Onto.Table(base.File.Location)
}

// manifestStorage confines the manifests that are read to a table's own directories. What it writes goes if tx is abandoned.
type manifestStorage struct {
	b     *Branch
	tx    *ledger.Tx
	table *iceberg.Table
	dirs  []string
}

func (s *manifestStorage) resolve(location string) (warehouse.Path, error) {
	path, err := s.b.area.Resolve(location)
	if errors.Is(err, warehouse.ErrRefused) || err == nil && !covers(s.dirs, path.String()) {
		return path, iceberg.Unreadable.Because("file %.300q is outside the table's directories", location)
	}
	return path, err
}

func (s *manifestStorage) Check(location string) error {
	_, err := s.resolve(location)
	return err
}

func (s *manifestStorage) Read(ctx context.Context, location string, limit int64) ([]byte, error) {
	path, err := s.resolve(location)
	if err != nil {
		return nil, err
	}
	file, err := path.Open(ctx)
	if errors.Is(err, warehouse.ErrRefused) {
		return nil, iceberg.Unreadable.Because("%v", err)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit))
}

func (s *manifestStorage) Create(ctx context.Context, name string, content []byte) (string, error) {
	path, err := s.resolve(warehouse.Join(metadataDir(s.table), name))
	if err != nil {
		return "", err
	}
	s.tx.OnAbort(func() { s.b.svc.discard(ctx, path) }) // First, since a write to S3 can fail and still land.
	return path.Location(), path.Create(ctx, content)
}
