package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Every exported operation passes one of the checks in this file and its neighbours before it
// reads a file or answers. Nothing is allowed without a grant or an ownership, and a refusal
// reads the same whether or not its object exists.

// access is what one caller holds in one catalog, as of one moment. It is shared, so nobody may change it.
type access struct {
	id      *auth.Identity
	control ledger.Snapshot
	held    []*holding
	// whole is the caller's rights on the catalog itself, its metalake's included.
	whole auth.Rights
}

type accessKey struct {
	id            *auth.Identity
	root, control string
}

// admitted reports that the caller has business in the catalog. Having made something in it is not enough,
// so that its grants show everyone who can enter it.
func (a *access) admitted() bool {
	return a.whole != 0 || slices.ContainsFunc(a.held, func(h *holding) bool { return h.admits })
}

func granted(held []*holding, id string) (rights auth.Rights, owns bool) {
	for _, h := range held {
		if g := h.grants[id]; g != nil {
			rights, owns = rights|auth.RightsOf(g.Privileges...), owns || g.Owns
		}
	}
	return rights, owns
}

// own returns the rights that hang on the row itself.
func (a *access) own(ctx context.Context, row store.Row) (auth.Rights, error) {
	rights, named := granted(a.held, row.ID)
	if !named && row.Creator != string(a.id.Handle) {
		return rights, nil
	}
	owner, err := ownerOf(ctx, a.control.Get, row)
	if err == nil && owner.includes(a.id) {
		return auth.All, nil
	}
	return rights, err
}

func (s *Service) metalakeRights(ctx context.Context, root ledger.Snapshot, id *auth.Identity, metalake *ledger.Entry) (auth.Rights, error) {
	body, err := ledger.Decode[metalakeBody](metalake)
	if err != nil {
		return 0, err
	} else if id.Admin || body.Owner.orCreator(metalake.Row).includes(id) {
		return auth.All, nil
	}
	held, err := s.holdingsOf(ctx, root, id.Grantees)
	rights, _ := granted(held, metalake.ID)
	return rights, err
}

func (s *Service) accessTo(ctx context.Context, root ledger.Snapshot, id *auth.Identity, metalakeName string, catalog *ledger.Entry) (*access, error) {
	body, err := ledger.Decode[catalogBody](catalog)
	if err != nil {
		return nil, err
	}
	control, err := s.ledger.Snapshot(ctx, body.Control)
	if err != nil {
		return nil, err
	}
	key := accessKey{id, root.Point().ID, control.Point().ID}
	if known, ok := s.accesses.GetIfPresent(key); ok {
		return known, nil
	}
	a := &access{id: id, control: control}
	if a.held, err = s.holdingsOf(ctx, control, id.Grantees); err != nil {
		return nil, err
	}
	metalake, _, err := findMetalake(ctx, root.Get, metalakeName)
	if err != nil {
		return nil, err
	}
	above, err := s.metalakeRights(ctx, root, id, metalake)
	if err != nil {
		return nil, err
	}
	if a.whole, err = a.own(ctx, catalog.Row); err != nil {
		return nil, err
	}
	a.whole |= above.Inherited()
	s.accesses.Set(key, a)
	return a, nil
}

// needOnCatalog checks a privilege on a catalog, which may be disabled. Whoever is admitted has auth.Use.
// It passes a missing catalog that the caller may know to be missing.
func (s *Service) needOnCatalog(ctx context.Context, root ledger.Snapshot, name Name, p auth.Privilege) error {
	id := s.Caller(ctx)
	if id.Admin {
		return nil
	}
	metalake, _, err := findMetalake(ctx, root.Get, name.Metalake)
	catalog, _, err := catalogIn(ctx, metalake, err, root.Get, name)
	switch {
	case err == nil:
		if a, err := s.accessTo(ctx, root, id, metalake.Name, catalog); err != nil || a.whole.Has(p) || p == auth.Use && a.admitted() {
			return err
		}
	case !errors.Is(err, ErrNoCatalog):
		return err
	case metalake != nil:
		if rights, err := s.metalakeRights(ctx, root, id, metalake); err != nil || rights.Has(auth.Browse) {
			return err
		}
	}
	if p == auth.Use {
		return s.notAdmitted(ctx, name)
	}
	return s.lacks(ctx, p, "catalog "+name.String())
}

func (s *Service) notAdmitted(ctx context.Context, name Name) error {
	return s.deny(ctx, "%s has no grant in catalog %.200s", s.Caller(ctx).Name, Path{name.String()})
}

// need checks a privilege on the catalog itself.
func (c Catalog) need(ctx context.Context, p auth.Privilege) error {
	if c.access == nil || c.access.whole.Has(p) {
		return nil
	}
	return c.svc.lacks(ctx, p, "catalog "+c.name.String())
}

// mayChangeSomething is false for a caller who can only look.
func (c Catalog) mayChangeSomething() bool {
	if c.access == nil {
		return true
	}
	rights := c.access.whole
	for _, h := range c.access.held {
		for _, g := range h.grants {
			if g.Owns {
				return true
			} else if !knownRef(g.Kind) {
				rights |= auth.RightsOf(g.Privileges...)
			}
		}
	}
	return rights.Has(auth.Write) || rights.Has(auth.Drop) || rights.Has(auth.Create)
}

func (s *Service) lacks(ctx context.Context, p auth.Privilege, what string) error {
	return s.deny(ctx, "%s lacks the %s privilege on %s", s.Caller(ctx).Name, p, Path{what})
}

// mayOnMetalake gives auth.Use to whoever is admitted to one of its catalogs.
func (s *Service) mayOnMetalake(ctx context.Context, root ledger.Snapshot, metalake *ledger.Entry, p auth.Privilege) (bool, error) {
	id := s.Caller(ctx)
	if rights, err := s.metalakeRights(ctx, root, id, metalake); err != nil || rights.Has(p) || p != auth.Use {
		return rights.Has(p), err
	}
	catalogs, err := s.visibleCatalogs(ctx, root, metalake)
	return len(catalogs) > 0, err
}

func (s *Service) visibleCatalogs(ctx context.Context, root ledger.Snapshot, metalake *ledger.Entry) (visible []store.Row, err error) {
	id := s.Caller(ctx)
	for row, err := range children(ctx, root, metalake.ID, kindCatalog) {
		var a *access
		if err == nil && !id.Admin {
			a, err = s.accessTo(ctx, root, id, metalake.Name, &ledger.Entry{Row: row})
		}
		if err != nil {
			return nil, err
		} else if a == nil || a.admitted() {
			visible = append(visible, row)
		}
	}
	return visible, nil
}

func (s *Service) needOnMetalake(ctx context.Context, root ledger.Snapshot, name string, p auth.Privilege) error {
	if s.Caller(ctx).Admin {
		return nil
	}
	metalake, _, err := findMetalake(ctx, root.Get, name)
	if err == nil {
		if may, err := s.mayOnMetalake(ctx, root, metalake, p); err != nil || may {
			return err
		}
	} else if !errors.Is(err, ErrNoMetalake) {
		return err
	}
	return s.lacks(ctx, p, "metalake "+name)
}

// rootIfAllowed returns the root line, if the caller has p on a metalake there.
func (s *Service) rootIfAllowed(ctx context.Context, metalake string, p auth.Privilege) (ledger.Snapshot, error) {
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return root, err
	}
	return root, s.needOnMetalake(ctx, root, metalake, p)
}

// NeedSomeGrant refuses a caller who holds nothing anywhere. It guards what is about no one object, such as metrics.
func (s *Service) NeedSomeGrant(ctx context.Context) error {
	if s.Caller(ctx).Admin {
		return nil
	}
	_, err := s.Metalakes(ctx)
	return err
}

// refRights returns the caller's rights on a ref.
func (c Catalog) refRights(ctx context.Context, ref store.Row) (auth.Rights, error) {
	a := c.access
	rights, err := a.own(ctx, ref)
	if c.isOpen(ref) {
		rights |= auth.RightsOf(openBranch.Privileges...)
	}
	return rights | a.whole.Inherited(), err
}

// isOpen reports that openBranch stands for everyone's grant on a ref.
func (c Catalog) isOpen(ref store.Row) bool {
	return ref.Name == c.defaultBranch && !slices.ContainsFunc(c.access.held, func(h *holding) bool { return h.grantee == everyone && h.grants[ref.ID] != nil })
}

// needOnRef checks privileges on a ref. Whoever is admitted may see every ref, so a missing one is no secret.
func (c Catalog) needOnRef(ctx context.Context, ref store.Row, privileges ...auth.Privilege) error {
	if c.access == nil {
		return nil
	}
	rights, err := c.refRights(ctx, ref)
	for _, p := range privileges {
		if err == nil && !rights.Has(p) {
			return c.svc.lacks(ctx, p, string(ref.Kind)+" "+ref.Name)
		}
	}
	return err
}
