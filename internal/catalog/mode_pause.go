package catalog

import (
	"context"

	"github.com/tarncatalog/tarn/internal/lock"
)

// maxPaused bounds the commits that show which entries are busy, and the keys in the lease on them.
const maxPaused = 1000

// pauseWriters takes a lease on what the default branch has had written lately. The switch back to
// CleanupByEngines needs a head that stays still, and a busy branch's never does. Its fence keeps it right either way.
func (c Catalog) pauseWriters(ctx context.Context) (resume func(), err error) {
	l := c.svc.ledger
	main, err := c.at(ctx, l.Latest, Revision{})
	if err != nil || !main.protected {
		return func() {}, err
	}
	head, err := main.point(ctx)
	if err != nil {
		return nil, err
	}
	since, _, err := l.Back(ctx, head, maxPaused)
	if err != nil {
		return nil, err
	}
	keys, err := l.Written(ctx, since, head)
	if err != nil || len(keys) == 0 {
		return func() {}, err
	}
	lease, err := l.Leases().Take(ctx, main.line, lock.Paths(keys[:min(len(keys), maxPaused)]...))
	if err != nil {
		return nil, err
	}
	return lease.Release, nil
}
