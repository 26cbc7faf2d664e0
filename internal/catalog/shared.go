package catalog

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// A node that has its own disk at a warehouse's path would acknowledge commits whose
// files no other node can read. So a catalog on a shared store leaves a marker in its
// warehouse, and a node that cannot see every marker does not start.

const markerText = "Tarn's nodes look for this file to check that they share this warehouse. Keep it.\n"

// tryWarehouse says why a new catalog could not keep its files at home.
func (s *Service) tryWarehouse(ctx context.Context, home string) error {
	area, err := s.area(home)
	if err == nil {
		err = area.Try(ctx, home, warehouse.ToWrite)
	}
	return classify(err)
}

// markWarehouse writes a new catalog's marker, and names it in body. It returns nil if none is needed.
func (s *Service) markWarehouse(ctx context.Context, body *catalogBody) (*warehouse.Path, error) {
	if s.exclusive {
		return nil, nil
	}
	area, err := s.area(body.Warehouse)
	if err != nil {
		return nil, err
	}
	body.Marker = warehouse.MarkerPrefix + uuid.NewString()
	marker, err := area.Resolve(warehouse.Join(body.Warehouse, body.Marker))
	if err != nil {
		return nil, err
	}
	return &marker, marker.Create(ctx, []byte(markerText))
}

func (s *Service) checkShared(ctx context.Context) error { return s.eachShared(ctx, s.findMarker) }

// markImported marks the catalogs that were made on a store of one node, and imported into this one.
func (s *Service) markImported(ctx context.Context) error {
	return s.eachShared(ctx, func(ctx context.Context, name Name, seen *ledger.Entry) error {
		if body, err := ledger.Decode[catalogBody](seen); err != nil || body.Marker != "" {
			return s.findMarker(ctx, name, seen) // It may be newer than this node's first check.
		}
		return changeRoot(ctx, s, "Mark the warehouse of catalog "+name.String(), func(tx *ledger.Tx) error {
			entry, err := tx.Get(ctx, seen.Key)
			if entry == nil {
				return err
			}
			body, err := ledger.Decode[catalogBody](entry)
			if err != nil {
				return err
			} else if body.Marker != "" { // Another node came first.
				return s.findMarker(ctx, name, entry)
			}
			next := *body
			marker, err := s.markWarehouse(ctx, &next)
			if err != nil {
				return fmt.Errorf("mark the warehouse of catalog %s: %w", name, err)
			}
			tx.OnAbort(func() { s.discard(ctx, *marker) })
			return tx.Put(entry.Row, next, nil)
		})
	})
}

// eachShared visits every catalog, unless there can be no other node.
func (s *Service) eachShared(ctx context.Context, visit func(context.Context, Name, *ledger.Entry) error) error {
	root, err := s.ledger.Latest(ctx, store.Root)
	if err != nil || s.exclusive {
		return err
	}
	return eachCatalog(ctx, root, func(metalake, row store.Row) error {
		return visit(ctx, Name{metalake.Name, row.Name}, &ledger.Entry{Row: row})
	})
}

func (s *Service) findMarker(ctx context.Context, name Name, entry *ledger.Entry) error {
	body, err := ledger.Decode[catalogBody](entry)
	if err != nil || body.Marker == "" {
		return err
	}
	area, err := s.area(body.Warehouse)
	if err != nil {
		return err
	}
	marker, err := area.Resolve(warehouse.Join(body.Warehouse, body.Marker))
	if err == nil {
		err = marker.Exists(ctx)
	}
	switch {
	case errors.Is(err, ErrStorage):
		return fmt.Errorf("look for the warehouse of catalog %s: %w", name, err)
	case err != nil && warehouse.OnS3(body.Warehouse):
		return fmt.Errorf("this node does not share the warehouse of catalog %s: %w. Give it the --s3-endpoint that the other nodes have; "+
			"if it has that and only the object was deleted, make an empty one", name, err)
	case err != nil:
		return fmt.Errorf("this node does not share the warehouse of catalog %s: %w. Mount %s as the other nodes do; "+
			"if it is mounted and only that file was deleted, make an empty one", name, err, body.Warehouse)
	}
	return nil
}
