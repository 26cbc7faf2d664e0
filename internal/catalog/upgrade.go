package catalog

import (
	"context"
	"errors"

	"github.com/tarncatalog/tarn/internal/cluster"
)

// Upgrade reports on the store's format and on those of its nodes.
func (s *Service) Upgrade(ctx context.Context) (cluster.Upgrade, error) {
	if err := s.needAdmin(ctx); err != nil {
		return cluster.Upgrade{}, err
	}
	return s.member.Upgrade(ctx)
}

// FinalizeUpgrade moves the store to the newest format, unless a live node does not support that.
// It returns the formats before and after.
func (s *Service) FinalizeUpgrade(ctx context.Context) (from, to int, err error) {
	if err := s.needAdmin(ctx); err != nil {
		return 0, 0, err
	}
	before, after, err := s.member.Finalize(ctx)
	if blocked, ok := errors.AsType[*cluster.BlockedError](err); ok {
		err = refuse(ErrConflict, "%v", blocked)
	}
	return int(before), int(after), err
}
