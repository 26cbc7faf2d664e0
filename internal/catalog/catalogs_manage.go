package catalog

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Definition describes a new catalog.
type Definition struct {
	Type Type // Relational if it is empty
	// Warehouse is where it puts new tables and filesets. It must be allowed already,
	// and by default it is under the node's warehouse.
	Warehouse string
	About
}

// Info describes a catalog.
type Info struct {
	Name Name
	Definition
	// Disabled says that it cannot be altered, and that nothing in it can be read or written.
	Disabled bool
	Audit
}

func describeCatalog(metalake string) func(store.Row) (Info, error) {
	return func(row store.Row) (Info, error) {
		body, err := decodeRow[catalogBody](row)
		if err != nil {
			return Info{}, err
		}
		def := Definition{cmp.Or(body.Type, Relational), body.Warehouse, body.clone()}
		return Info{Name{metalake, row.Name}, def, body.Disabled, auditOf(row, body.UpdatedMS)}, nil
	}
}

// Catalogs returns those of a metalake's catalogs that admit the caller, in bytewise order of name.
func (s *Service) Catalogs(ctx context.Context, metalake string) ([]Info, error) {
	root, err := s.rootIfAllowed(ctx, metalake, auth.Use)
	if err != nil {
		return nil, err
	}
	entry, _, err := enterMetalake(ctx, root.Get, metalake)
	if err != nil {
		return nil, err
	}
	rows, err := s.visibleCatalogs(ctx, root, entry)
	infos := make([]Info, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		infos[i], err = describeCatalog(metalake)(rows[i])
	}
	return infos, err
}

// Info describes a catalog, even if it is disabled.
func (s *Service) Info(ctx context.Context, name Name) (Info, error) {
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err == nil {
		err = s.needOnCatalog(ctx, root, name, auth.Use)
	}
	if err != nil {
		return Info{}, err
	}
	entry, _, err := findCatalog(ctx, root.Get, root.Get, name)
	if err != nil {
		return Info{}, err
	}
	return describeCatalog(name.Metalake)(entry.Row)
}

// Status is Info, and the catalog's settings and state too.
func (s *Service) Status(ctx context.Context, name Name) (Info, Status, error) {
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err == nil {
		err = s.needOnCatalog(ctx, root, name, auth.Use)
	}
	if err != nil {
		return Info{}, Status{}, err
	}
	entry, body, err := findCatalog(ctx, root.Get, root.Get, name)
	if err != nil {
		return Info{}, Status{}, err
	}
	info, err := describeCatalog(name.Metalake)(entry.Row)
	if err != nil {
		return Info{}, Status{}, err
	}
	status, err := Catalog{svc: s, name: name, warehouse: body.Warehouse, control: body.Control, defaultBranch: body.DefaultBranch}.Status(ctx)
	return info, status, err
}

// bootstrap makes the default metalake and catalog, unless the store has ever held anything.
func (s *Service) bootstrap(ctx context.Context) error {
	root, err := s.ledger.Latest(ctx, store.Root)
	if err != nil || root.Seq() > 0 {
		return err
	}
	if err := s.CreateCatalog(ctx, ParseName("")); !errors.Is(err, ErrExists) {
		return err
	}
	return nil
}

// CreateCatalog makes a relational catalog, and its metalake if that is missing.
func (s *Service) CreateCatalog(ctx context.Context, name Name) error {
	if err := s.MayAddCatalog(ctx, name.Metalake, Definition{}); err != nil {
		return err
	}
	_, err := s.addCatalog(ctx, name, Definition{}, func(tx *ledger.Tx) error {
		key := store.Key{Name: name.Metalake}
		if known, err := tx.Parent(ctx, key); err != nil || known != nil {
			return err
		}
		return tx.Put(newRow(ctx, key, kindMetalake), metalakeBody{}, nil)
	})
	return err
}

// AddCatalog makes a catalog, with an empty default branch, in a metalake that exists.
func (s *Service) AddCatalog(ctx context.Context, name Name, def Definition) (Info, error) {
	if err := s.MayAddCatalog(ctx, name.Metalake, def); err != nil {
		return Info{}, err
	}
	// Lines are never deleted, so a request that is sure to fail should make none.
	if _, err := s.Metalake(ctx, name.Metalake); err != nil {
		return Info{}, err
	}
	if _, err := s.Info(ctx, name); err == nil {
		return Info{}, refuse(ErrExists, "Catalog already exists: %s", name.Catalog)
	} else if !errors.Is(err, ErrNoCatalog) {
		return Info{}, err
	}
	return s.addCatalog(ctx, name, def, func(*ledger.Tx) error { return nil })
}

// MayAddCatalog refuses a caller who may not make such a catalog. Whoever owns a catalog can
// reach all of its warehouse, so only an admin chooses one.
func (s *Service) MayAddCatalog(ctx context.Context, metalake string, def Definition) error {
	_, err := s.rootIfAllowed(ctx, metalake, auth.Create)
	if id := s.Caller(ctx); err == nil && def.Warehouse != "" && !id.Admin {
		return s.deny(ctx, "%s does not hold role %s, which it takes to choose a catalog's warehouse", id.Name, auth.AdminRole)
	}
	return err
}

// CheckDefinition says why no catalog could be made from def.
func (s *Service) CheckDefinition(name Name, def Definition) error {
	if _, known := kindsOf[cmp.Or(def.Type, Relational)]; !known {
		return refuse(ErrInvalid, "Invalid catalog type %.50q: use %s, %s, %s or %s", def.Type, Relational, Filesets, Messaging, Models)
	}
	err := firstError(checkPlainName(kindMetalake, name.Metalake), checkPlainName(kindCatalog, name.Catalog), def.check())
	if err != nil || def.Warehouse == "" {
		return err
	}
	// A catalog may use all of its warehouse, so a request must not be able to choose one freely.
	allowed, err := s.area(s.opts.Warehouse)
	if err == nil {
		_, err = allowed.ResolveDir(def.Warehouse)
	}
	return classify(err)
}

func (s *Service) addCatalog(ctx context.Context, name Name, def Definition, first func(*ledger.Tx) error) (_ Info, err error) {
	if err := s.CheckDefinition(name, def); err != nil {
		return Info{}, err
	}
	body := catalogBody{Type: cmp.Or(def.Type, Relational), About: def.About, DefaultBranch: DefaultBranch}
	if body.Warehouse, err = s.warehouseFor(name, def.Warehouse); err != nil {
		return Info{}, classify(err)
	}
	if err := s.tryWarehouse(ctx, body.Warehouse); err != nil {
		return Info{}, err
	}
	// The lines come first. If the catalog's commit then fails, nothing refers to them.
	if body.Control, err = s.createControlLine(ctx); err != nil {
		return Info{}, err
	}
	marker, err := s.markWarehouse(ctx, &body)
	if err != nil {
		return Info{}, classify(err)
	}
	info, err := writeRoot(ctx, s, "Create catalog "+name.String(), func(tx *ledger.Tx) (Info, error) {
		if err := s.needOnMetalake(ctx, tx.Snapshot(), name.Metalake, auth.Create); err != nil {
			return Info{}, err
		}
		if err := first(tx); err != nil {
			return Info{}, err
		}
		metalake, _, err := enterMetalake(ctx, tx.Parent, name.Metalake)
		if err != nil {
			return Info{}, err
		}
		if err := s.checkOwnWarehouse(ctx, tx.Snapshot(), body.Warehouse); err != nil {
			return Info{}, err
		}
		row := newRow(ctx, store.Key{Parent: metalake.ID, Name: name.Catalog}, kindCatalog)
		return putUnder(ctx, tx, row, name.Catalog, body, describeCatalog(name.Metalake))
	})
	if marker != nil && err != nil && !errors.Is(err, ErrUnknownOutcome) {
		s.discard(ctx, *marker)
	}
	return info, err
}

func (s *Service) warehouseFor(name Name, chosen string) (string, error) {
	switch {
	case chosen != "":
		return warehouse.Prefix(chosen)
	case name.Metalake == DefaultMetalake:
		return warehouse.Join(s.opts.Warehouse, name.Catalog), nil
	}
	return warehouse.Join(s.opts.Warehouse, name.String()), nil
}

func (s *Service) createControlLine(ctx context.Context) (store.LineID, error) {
	control, err := s.ledger.CreateLine(ctx, 0, store.Point{}, false)
	if err != nil {
		return 0, err
	}
	_, err = s.ledger.Update(ctx, ledger.Request{Line: control, Author: actor(ctx).Name}, func(tx *ledger.Tx) error {
		return errors.Join(
			Catalog{svc: s, control: control}.setRef(ctx, tx, newRow(ctx, refKey(DefaultBranch), BranchRef), store.Point{}, false),
			refEvent{Action: "create", Ref: DefaultBranch, Kind: BranchRef, New: EmptyCommit, Principal: signedIn(ctx)}.record(tx),
		)
	})
	return control, err
}

// AlterCatalog edits a catalog. A rename touches nothing inside it, and leaves its warehouse where it is.
func (s *Service) AlterCatalog(ctx context.Context, name Name, edit Edit) (Info, error) {
	describe := describeCatalog(name.Metalake)
	return writeRoot(ctx, s, "Alter catalog "+name.String(), func(tx *ledger.Tx) (Info, error) {
		if err := s.needOnCatalog(ctx, tx.Snapshot(), name, auth.Manage); err != nil {
			return Info{}, err
		}
		entry, body, err := enterCatalog(ctx, tx.Parent, tx.Get, name)
		if err != nil {
			return Info{}, err
		}
		after, changed, err := edit.apply(name.Catalog, body.About)
		if err = firstError(err, checkPlainName(kindCatalog, after.Name)); err != nil {
			return Info{}, err
		} else if !changed {
			return describe(entry.Row)
		}
		next := *body
		next.About, next.UpdatedMS = after.About, time.Now().UnixMilli()
		return putUnder(ctx, tx, entry.Row, after.Name, next, describe)
	})
}

// EnableCatalog enables or disables a catalog. Requests that have begun still finish.
func (s *Service) EnableCatalog(ctx context.Context, name Name, enable bool) error {
	return changeRoot(ctx, s, enabling(enable)+" catalog "+name.String(), func(tx *ledger.Tx) error {
		if err := s.needOnCatalog(ctx, tx.Snapshot(), name, auth.Manage); err != nil {
			return err
		}
		entry, body, err := findCatalog(ctx, tx.Parent, tx.Get, name)
		if err != nil || body.Disabled != enable {
			return err
		}
		next := *body
		next.Disabled, next.UpdatedMS = !enable, time.Now().UnixMilli()
		return tx.Put(entry.Row, next, nil)
	})
}
