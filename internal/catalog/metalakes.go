package catalog

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

type metalakeBody struct {
	About     `json:",embed"`
	Disabled  bool           `json:"disabled,omitzero"`
	Owner     Owner          `json:"owner,omitzero"`
	UpdatedMS int64          `json:"updated-ms,omitzero"`
	Unknown   jsontext.Value `json:",embed"`
}

// Metalake is a group of catalogs, which share its labels.
type Metalake struct {
	Name string
	About
	// Disabled says that it cannot be altered, and that nothing in it can be read or written.
	Disabled bool
	Owner    Owner
	Audit
}

func describeMetalake(row store.Row) (Metalake, error) {
	body, err := decodeRow[metalakeBody](row)
	if err != nil {
		return Metalake{}, err
	}
	return Metalake{row.Name, body.clone(), body.Disabled, body.Owner.orCreator(row).shown(), auditOf(row, body.UpdatedMS)}, nil
}

func checkPlainName(kind Kind, name string) error {
	if !plainName(name) {
		return refuse(ErrInvalid, "Invalid %s name %.200q: it takes 1 to 64 letters, digits, underscores and hyphens, and does not start with a hyphen", kind, name)
	}
	return nil
}

func findMetalake(ctx context.Context, get getter, name string) (*ledger.Entry, *metalakeBody, error) {
	if plainName(name) {
		if entry, err := get(ctx, store.Key{Name: name}); err != nil {
			return nil, nil, err
		} else if entry != nil && entry.Kind == kindMetalake {
			body, err := ledger.Decode[metalakeBody](entry)
			return entry, body, err
		}
	}
	return nil, nil, refuse(ErrNoMetalake, "Metalake does not exist: %s", Path{name})
}

// enterMetalake is findMetalake for an operation that a disabled metalake refuses.
func enterMetalake(ctx context.Context, get getter, name string) (*ledger.Entry, *metalakeBody, error) {
	entry, body, err := findMetalake(ctx, get, name)
	if err == nil && body.Disabled {
		err = refuse(ErrMetalakeDisabled, "Metalake %s is disabled", name)
	}
	return entry, body, err
}

// Metalakes returns the metalakes in which the caller has a grant, in bytewise order of name.
func (s *Service) Metalakes(ctx context.Context) ([]Metalake, error) {
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return nil, err
	}
	var visible []Metalake
	for row, err := range children(ctx, root, "", kindMetalake) {
		may := err == nil && s.Caller(ctx).Admin
		if err == nil && !may {
			may, err = s.mayOnMetalake(ctx, root, &ledger.Entry{Row: row}, auth.Use)
		}
		if may {
			var m Metalake
			m, err = describeMetalake(row)
			visible = append(visible, m)
		}
		if err != nil {
			return nil, err
		}
	}
	if id := s.Caller(ctx); len(visible) == 0 && !id.Admin {
		return nil, s.deny(ctx, "%s has no grant", id.Name)
	}
	return visible, nil
}

// Metalake returns one metalake, even if it is disabled.
func (s *Service) Metalake(ctx context.Context, name string) (Metalake, error) {
	root, err := s.rootIfAllowed(ctx, name, auth.Use)
	if err != nil {
		return Metalake{}, err
	}
	entry, _, err := findMetalake(ctx, root.Get, name)
	if err != nil {
		return Metalake{}, err
	}
	return describeMetalake(entry.Row)
}

// CreateMetalake makes an empty metalake.
func (s *Service) CreateMetalake(ctx context.Context, name string, about About) (Metalake, error) {
	if err := firstError(s.needAdmin(ctx), checkPlainName(kindMetalake, name), about.check()); err != nil {
		return Metalake{}, err
	}
	return writeRoot(ctx, s, "Create metalake "+name, func(tx *ledger.Tx) (Metalake, error) {
		return putUnder(ctx, tx, newRow(ctx, store.Key{Name: name}, kindMetalake), name, metalakeBody{About: about}, describeMetalake)
	})
}

// AlterMetalake edits a metalake. A rename touches nothing inside it.
func (s *Service) AlterMetalake(ctx context.Context, name string, edit Edit) (Metalake, error) {
	return writeRoot(ctx, s, "Alter metalake "+name, func(tx *ledger.Tx) (Metalake, error) {
		if err := s.needOnMetalake(ctx, tx.Snapshot(), name, auth.Manage); err != nil {
			return Metalake{}, err
		}
		entry, body, err := enterMetalake(ctx, tx.Get, name)
		if err != nil {
			return Metalake{}, err
		}
		after, changed, err := edit.apply(name, body.About)
		if err = firstError(err, checkPlainName(kindMetalake, after.Name)); err != nil {
			return Metalake{}, err
		} else if !changed {
			return describeMetalake(entry.Row)
		}
		next := *body
		next.About, next.UpdatedMS = after.About, time.Now().UnixMilli()
		return putUnder(ctx, tx, entry.Row, after.Name, next, describeMetalake)
	})
}

// EnableMetalake enables or disables a metalake. Requests that have begun still finish.
func (s *Service) EnableMetalake(ctx context.Context, name string, enable bool) error {
	return changeRoot(ctx, s, enabling(enable)+" metalake "+name, func(tx *ledger.Tx) error {
		if err := s.needOnMetalake(ctx, tx.Snapshot(), name, auth.Manage); err != nil {
			return err
		}
		entry, body, err := findMetalake(ctx, tx.Get, name)
		if err != nil || body.Disabled != enable {
			return err
		}
		next := *body
		next.Disabled, next.UpdatedMS = !enable, time.Now().UnixMilli()
		return tx.Put(entry.Row, next, nil)
	})
}

func enabling(enable bool) string {
	if enable {
		return "Enable"
	}
	return "Disable"
}

// SetMetalakeOwner gives a metalake to another owner.
func (s *Service) SetMetalakeOwner(ctx context.Context, name string, owner Owner) error {
	return s.outwaitLag(ctx, changeRoot(ctx, s, "Set the owner of metalake "+name, func(tx *ledger.Tx) error {
		if err := s.needOnMetalake(ctx, tx.Snapshot(), name, auth.Manage); err != nil {
			return err
		}
		entry, body, err := enterMetalake(ctx, tx.Get, name)
		if err != nil {
			return err
		}
		next := *body
		if next.Owner, err = s.storedOwner(ctx, owner); err != nil {
			return err
		}
		return tx.Put(entry.Row, next, nil)
	}))
}

// DropMetalake removes a metalake that is disabled and has no catalog, and its labels.
// With force it may be neither, and its catalogs go as DropCatalog's do, all at once.
func (s *Service) DropMetalake(ctx context.Context, name string, force bool) error {
	return changeRoot(ctx, s, "Drop metalake "+name, func(tx *ledger.Tx) error {
		if err := s.needOnMetalake(ctx, tx.Snapshot(), name, auth.Manage); err != nil {
			return err
		}
		entry, body, err := findMetalake(ctx, tx.Get, name)
		if err != nil {
			return err
		} else if !body.Disabled && !force {
			return refuse(ErrInUse, "Metalake %s is in use: disable it first, or force the drop", name)
		}
		for _, parent := range []string{entry.ID, labelsParent(entry.ID)} {
			for row, err := range children(ctx, tx.Snapshot(), parent, "") {
				switch {
				case err != nil:
				case row.Kind == kindLabel:
					tx.Delete(row.Key)
				case row.Kind != kindCatalog:
					err = unknownKind(row)
				case force:
					err = s.dropCatalog(ctx, tx, Name{name, row.Name}, row, true)
				default:
					err = refuse(ErrNotEmpty, "Metalake %s is not empty: it holds catalog %s", name, row.Name)
				}
				if err != nil {
					return err
				}
			}
			tx.RequireNoNewChild(parent)
		}
		tx.Delete(entry.Key)
		return nil
	})
}
