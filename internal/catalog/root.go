package catalog

import (
	"context"
	"strings"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// The root line holds metalakes at its top, and each one's catalogs and labels under
// its id, so that a rename moves one row.
const (
	kindMetalake store.Kind = "metalake"
	kindCatalog  store.Kind = "catalog"
	kindLabel    store.Kind = "label"
)

func labelsParent(metalakeID string) string { return "labels/" + metalakeID }

// writeRoot is write for the root line. The message may hold a name that has yet to be checked.
func writeRoot[T any](ctx context.Context, s *Service, message string, decide func(*ledger.Tx) (T, error)) (T, error) {
	req := ledger.Request{Line: store.Root, Author: actor(ctx).Name, Message: strings.ReplaceAll(Path{message}.String(), "\x00", "")}
	checked := func(tx *ledger.Tx) (none T, _ error) {
		if _, err := s.callersSecret(ctx, tx); err != nil {
			return none, err
		}
		return decide(tx)
	}
	value, _, err := transact(ctx, Catalog{svc: s}, store.Root, checked, func(attempt func(*ledger.Tx) error) (ledger.Result, error) {
		return s.ledger.Update(ctx, req, attempt)
	})
	return value, err
}

func changeRoot(ctx context.Context, s *Service, message string, decide func(*ledger.Tx) error) error {
	_, err := writeRoot(ctx, s, message, func(tx *ledger.Tx) (struct{}, error) { return struct{}{}, decide(tx) })
	return err
}

// putUnder stores a root entry, new or old, under a name that is its own or is free, and describes the result.
func putUnder[T any](ctx context.Context, tx *ledger.Tx, row store.Row, name string, body any, describe func(store.Row) (T, error)) (none T, err error) {
	key := store.Key{Parent: row.Parent, Name: name}
	if taken, err := tx.Get(ctx, key); err != nil {
		return none, err
	} else if taken != nil && taken.ID != row.ID {
		return none, refuse(ErrExists, "%s already exists: %s", title(taken.Kind), name)
	}
	if key != row.Key {
		tx.Delete(row.Key)
	}
	row.Key = key
	if err := tx.Put(row, body, nil); err != nil {
		return none, err
	}
	stored, err := tx.Get(ctx, key)
	if err != nil {
		return none, err
	}
	return describe(stored.Row)
}
