package catalog

import (
	"context"
	"errors"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/store"
)

// KeyUsed reports whether a principal, in its present life or its last, has been answered under an idempotency key.
// It is for an admin, or for that principal, even if the catalog no longer admits it.
func (s *Service) KeyUsed(ctx context.Context, name Name, principal, key string) (bool, error) {
	if id := auth.From(ctx); id == nil || id.Name != principal {
		if err := s.needAdmin(ctx); err != nil {
			return false, err
		}
	}
	c, err := s.Catalog(auth.With(ctx, auth.System), name)
	if _, refused := errors.AsType[*Error](err); refused || checkHolder(principalNamed(principal)) != nil {
		return false, nil //nolint:nilerr // No key can have been used there.
	} else if err != nil {
		return false, err
	}
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return false, err
	}
	l, err := lifeOf(ctx, root.Get, principalNamed(principal))
	if err != nil {
		return false, err
	}
	for drops := max(0, l.body.Drops-1); drops <= l.body.Drops; drops++ {
		as := auth.With(ctx, &auth.Identity{Handle: auth.HandleOf(principal, drops)})
		if receipt, err := s.ledger.Receipt(ctx, c.receiptScope(as), key); receipt != nil || err != nil {
			return receipt != nil, err
		}
	}
	return false, nil
}
