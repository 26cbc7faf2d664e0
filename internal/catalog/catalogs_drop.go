package catalog

import (
	"context"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// DropCatalog removes a catalog that is disabled, and in which no ref holds anything. With force it
// may be neither. Tables keep their files; managed filesets lose theirs, as if each had been dropped.
func (s *Service) DropCatalog(ctx context.Context, name Name, force bool) error {
	return changeRoot(ctx, s, "Drop catalog "+name.String(), func(tx *ledger.Tx) error {
		if err := s.needOnCatalog(ctx, tx.Snapshot(), name, auth.Manage); err != nil {
			return err
		}
		entry, body, err := findCatalog(ctx, tx.Parent, tx.Get, name)
		if err != nil {
			return err
		} else if !body.Disabled && !force {
			return refuse(ErrInUse, "Catalog %s is in use: disable it first, or force the drop", name)
		}
		return s.dropCatalog(ctx, tx, name, entry.Row, force)
	})
}

// dropCatalog seals the control line and every branch along with the commit. That is the parent
// guard between lines: a write inside the catalog either precedes the drop, or is refused.
func (s *Service) dropCatalog(ctx context.Context, tx *ledger.Tx, name Name, row store.Row, force bool) error {
	body, err := decodeRow[catalogBody](row)
	if err != nil {
		return err
	}
	control, err := s.ledger.Current(ctx, body.Control)
	if err != nil {
		return err
	}
	if _, rules, err := findRules(ctx, control.Get); err != nil {
		return err
	} else if len(rules.Rules) > 0 {
		return refuse(ErrRule, "Catalog %s has rules, which a drop would take with all that they protect. Remove them first", name)
	}
	tx.Fence(store.Fence{Line: body.Control, Head: control.Seq(), Horizon: store.AnySeq, Seal: true})
	for row, err := range children(ctx, control, refsParent, "") {
		if err != nil {
			return err
		}
		ref, contents, err := s.contentsOf(ctx, row)
		if err != nil {
			return err
		}
		if row.Kind == BranchRef {
			fence := store.Fence{Line: ref.Line, Head: store.AnySeq, Horizon: store.AnySeq, Seal: true}
			if !force {
				fence.Head = contents.Seq()
			}
			tx.Fence(fence)
		}
		if !force {
			err = checkEmpty(ctx, contents, name, row)
		} else if body.Type == Filesets && row.Kind == BranchRef && !ref.Protected {
			err = doomFilesets(ctx, tx, contents, body.Warehouse)
		}
		if err == nil && body.Type == Filesets && row.Kind == BranchRef && !ref.Protected {
			err = doomHeldFilesets(ctx, tx, contents, body.Warehouse)
		}
		if err != nil {
			return err
		}
	}
	tx.Delete(row.Key)
	tx.OnCommit(func() { s.unmarkWarehouse(ctx, body) })
	return nil
}

func (s *Service) contentsOf(ctx context.Context, row store.Row) (ref *refBody, contents ledger.Snapshot, err error) {
	if !knownRef(row.Kind) {
		return nil, contents, unknownKind(row)
	}
	if ref, err = decodeRow[refBody](row); err != nil {
		return nil, contents, err
	}
	if row.Kind == BranchRef {
		contents, err = s.ledger.Current(ctx, ref.Line)
	} else {
		contents, err = s.ledger.At(ctx, ref.Commit.point())
	}
	return ref, contents, err
}

func checkEmpty(ctx context.Context, contents ledger.Snapshot, name Name, ref store.Row) error {
	top, err := contents.List(ctx, store.Query{Limit: 1})
	if len(top) > 0 {
		return refuse(ErrNotEmpty, "Catalog %s is not empty: its %s %s holds %s %s", name, ref.Kind, ref.Name, top[0].Kind, top[0].Name)
	}
	return err
}

// doomFilesets may miss a fileset that is made meanwhile, whose files then stay.
func doomFilesets(ctx context.Context, tx *ledger.Tx, contents ledger.Snapshot, home string) (failure error) {
	_, err := walker{Catalog{}.judge(contents), func(e *Entry) bool {
		if e.Kind == Fileset {
			var body *assetBody
			if body, failure = decodeRow[assetBody](store.Row{Key: e.Path.key(), Kind: e.Kind, Body: e.Body}); failure == nil && body.managed() {
				failure = doomFiles(tx, home, e.Path, e.ID, body.Fileset)
			}
		}
		return failure == nil
	}}.within(ctx, nil, nil)
	return firstError(err, failure)
}

// unmarkWarehouse does its best: a marker that stays harms nothing.
func (s *Service) unmarkWarehouse(ctx context.Context, body *catalogBody) {
	if area, err := s.area(body.Warehouse); err == nil && body.Marker != "" {
		if marker, err := area.Resolve(warehouse.Join(body.Warehouse, body.Marker)); err == nil {
			s.discard(ctx, marker)
		}
	}
}

// stillThere returns the refusal for a catalog that has been dropped since the request found it.
func (c Catalog) stillThere(ctx context.Context) error {
	control, err := c.svc.ledger.Line(ctx, c.control)
	if err == nil && control.Sealed {
		return noCatalog(c.name)
	}
	return err
}
