package catalog

import (
	"context"
	"errors"

	"github.com/tarncatalog/tarn/internal/lock"
	"github.com/tarncatalog/tarn/internal/store"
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
	keys, err := c.writtenLately(ctx, head)
	if err != nil || len(keys) == 0 {
		return func() {}, err
	}
	lease, err := l.Leases().Take(ctx, main.line, lock.Paths(keys[:min(len(keys), maxPaused)]...))
	if err != nil {
		return nil, err
	}
	return lease.Release, nil
}

// writtenLately returns what the commits up to head have written, looking less far back where they have been pruned.
func (c Catalog) writtenLately(ctx context.Context, head store.Point) ([]store.Key, error) {
	for back := int64(maxPaused); ; back /= 2 {
		since, _, err := c.svc.ledger.Back(ctx, head, back)
		if err != nil {
			return nil, err
		}
		if keys, err := c.svc.ledger.Written(ctx, since, head); back == 0 || !errors.Is(err, ErrBelowHorizon) {
			return keys, err
		}
	}
}
