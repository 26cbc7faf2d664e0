package catalog

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

func sortGrants(grants []Grant) []Grant {
	slices.SortFunc(grants, func(a, b Grant) int {
		return cmp.Or(cmp.Compare(a.On.Metalake, b.On.Metalake), cmp.Compare(a.On.Catalog, b.On.Catalog), cmp.Compare(a.On.Ref, b.On.Ref),
			slices.Compare(a.On.Path, b.On.Path), cmp.Compare(a.To.Kind, b.To.Kind), cmp.Compare(a.To.Name, b.To.Name))
	})
	return grants
}

// GrantsOn returns the grants on one object, without those that it inherits. It takes auth.Manage.
func (s *Service) GrantsOn(ctx context.Context, on Securable) ([]Grant, error) {
	t, err := s.findTarget(ctx, on, auth.Manage)
	if err != nil {
		return nil, err
	}
	root, err := s.ledger.Snapshot(ctx, store.Root)
	line := root
	if err == nil && t.catalog != nil {
		line, err = s.ledger.Snapshot(ctx, t.catalog.control)
	}
	if err != nil {
		return nil, err
	}
	keys, err := describeAll(ctx, line, granteesParent, kindGrantee, func(row store.Row) (store.Key, error) { return row.Key, nil })
	if err != nil {
		return nil, err
	}
	grantees := map[store.Key]auth.Grantee{grantKey(everyone, t.id): everyone}
	for _, key := range keys {
		grantees[grantKey(granteeOf(key), t.id)] = granteeOf(key)
	}
	rows, err := line.GetMany(ctx, slices.Collect(maps.Keys(grantees)))
	if err != nil {
		return nil, err
	}
	var grants []Grant
	for key, g := range grantees {
		body := &openBranch
		if row, stored := rows[key]; stored {
			if body, err = decodeRow[grantBody](row); err != nil {
				return nil, err
			}
		} else if g != everyone || !t.defaultBranch {
			continue
		}
		if alive, err := isAlive(ctx, root.Get, g); err != nil {
			return nil, err
		} else if alive && len(body.Privileges) > 0 {
			grants = append(grants, Grant{t.shown, g.Holder(), slices.Clone(body.Privileges)})
		}
	}
	return sortGrants(grants), nil
}

// GrantsTo returns the grants that a holder has itself, and not by a role or a group. It covers one metalake or,
// if that is empty, all. It is for an admin, or for whoever is or holds the holder.
func (s *Service) GrantsTo(ctx context.Context, to auth.Holder, metalake string) ([]Grant, error) {
	if id := s.Caller(ctx); !slices.ContainsFunc(id.Grantees, func(g auth.Grantee) bool { return g.Holder() == to }) {
		if err := s.needAdmin(ctx); err != nil {
			return nil, err
		}
	}
	metalakes, err := s.Metalakes(ctx)
	if err != nil {
		return nil, err
	}
	g, err := s.findGrantee(ctx, to)
	if err != nil {
		return nil, err
	}
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return nil, err
	}
	var grants []Grant
	for _, m := range metalakes {
		if metalake == "" || metalake == m.Name {
			some, err := s.grantsInMetalake(ctx, root, m.Name, g)
			if err != nil && !errors.Is(err, ErrNoMetalake) {
				return nil, err
			}
			grants = append(grants, some...)
		}
	}
	return sortGrants(grants), nil
}

func (s *Service) grantsInMetalake(ctx context.Context, root ledger.Snapshot, name string, g auth.Grantee) (grants []Grant, err error) {
	metalake, _, err := findMetalake(ctx, root.Get, name)
	if err != nil {
		return nil, err
	}
	if h, err := s.holdingOf(ctx, root, g); err != nil {
		return nil, err
	} else if h != nil && h.grants[metalake.ID] != nil {
		on := Securable{Metalake: name, Kind: kindMetalake, ID: metalake.ID}
		grants = append(grants, Grant{on, g.Holder(), slices.Clone(h.grants[metalake.ID].Privileges)})
	}
	rows, err := s.visibleCatalogs(ctx, root, metalake)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		c, err := s.catalogOf(Name{name, row.Name}, &ledger.Entry{Row: row})
		if err != nil {
			return nil, err
		}
		some, err := c.grantsTo(ctx, g.Holder())
		if err != nil {
			return nil, err
		}
		grants = append(grants, some...)
	}
	return grants, nil
}

// grantsTo checks no privilege.
func (c Catalog) grantsTo(ctx context.Context, to auth.Holder) (grants []Grant, err error) {
	g, err := c.svc.findGrantee(ctx, to)
	if err != nil {
		return nil, err
	}
	control, err := c.svc.ledger.Snapshot(ctx, c.control)
	if err != nil {
		return nil, err
	}
	bodies := map[string]*grantBody{}
	if g == everyone {
		main, _, err := findRef(ctx, control.Get, c.defaultBranch)
		if err != nil {
			return nil, err
		}
		bodies[main.ID] = &grantBody{Privileges: openBranch.Privileges, Kind: BranchRef, Name: Path{main.Name}}
	}
	if h, err := c.svc.holdingOf(ctx, control, g); err != nil {
		return nil, err
	} else if h != nil {
		maps.Copy(bodies, h.grants)
	}
	main, err := c.defaultHead(ctx, control)
	if err != nil {
		return nil, err
	}
	entries, err := c.locate(ctx, main, slices.Collect(maps.Keys(bodies)))
	if err != nil {
		return nil, err
	}
	for id, body := range bodies {
		on := Securable{Metalake: c.name.Metalake, Catalog: c.name.Catalog, Kind: body.Kind, ID: id}
		switch row, there := entries[id]; {
		case len(body.Privileges) == 0:
			continue
		case knownRef(body.Kind):
			on.Ref = body.Name.String()
			if ref, err := control.Get(ctx, refKey(on.Ref)); err != nil {
				return nil, err
			} else if ref == nil || ref.ID != id { // A ref that is deleted never comes back with its id.
				continue
			}
		case there:
			on.Path = pathOf(row.Key)
		case body.Kind != kindCatalog:
			on.Path, on.Gone = body.Name, true
		}
		grants = append(grants, Grant{on, to, slices.Clone(body.Privileges)})
	}
	return grants, nil
}
