package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Securable names something that takes grants: a metalake, or one of its catalogs, or a ref or an entry of that.
type Securable struct {
	Metalake string
	Catalog  string // empty for the metalake itself
	Ref      string // set for a branch or a tag itself
	// Path is set for an entry. It is looked for at At, and the grant then holds on every ref.
	Path Path
	At   Revision
	// Kind is "metalake", "catalog", a RefKind or an entry's Kind. A request may leave it out.
	Kind Kind
	// ID is the object's. Revoke takes it in place of Path, for an entry that has been dropped.
	ID string
	// Gone says, in a result, that the entry is not on the default branch. Path is then what it was at the grant.
	Gone bool
}

func (o Securable) catalog() Name { return Name{o.Metalake, o.Catalog} }

func (o Securable) String() string {
	switch {
	case o.Catalog == "":
		return "metalake " + o.Metalake
	case o.Ref != "":
		return fmt.Sprintf("%s %s", o.Kind, o.Ref)
	case len(o.Path) > 0:
		return fmt.Sprintf("%s %s", o.Kind, o.Path)
	}
	return "catalog " + o.catalog().String()
}

// Grant is all that one holder has been granted on one object.
type Grant struct {
	On         Securable
	To         auth.Holder
	Privileges []auth.Privilege // in the order of auth.Privileges
}

// target is a Securable that has been found.
type target struct {
	shown         Securable
	id            string
	kind          Kind
	name          Path
	defaultBranch bool

	row     store.Row
	catalog *Catalog        // nil for a metalake
	at      ledger.Snapshot // of an entry
}

func targetOf(shown Securable, row store.Row, c *Catalog) target {
	shown.Kind, shown.ID, shown.At = row.Kind, row.ID, Revision{}
	t := target{shown: shown, id: row.ID, kind: row.Kind, name: shown.Path, row: row, catalog: c}
	if len(t.name) == 0 {
		t.name = Path{row.Name}
	}
	t.defaultBranch = c != nil && shown.Ref == c.defaultBranch
	return t
}

// findTarget finds an object on which the caller has p.
func (s *Service) findTarget(ctx context.Context, on Securable, p auth.Privilege) (none target, err error) {
	if on.Ref != "" && len(on.Path) > 0 || on.Catalog == "" && (on.Ref != "" || len(on.Path) > 0) {
		return none, refuse(ErrInvalid, "Name one thing: a metalake, a catalog, or a ref or an entry of a catalog")
	}
	if on.Catalog == "" {
		root, err := s.rootIfAllowed(ctx, on.Metalake, p)
		if err != nil {
			return none, err
		}
		entry, _, err := findMetalake(ctx, root.Get, on.Metalake)
		if err != nil {
			return none, err
		}
		return targetOf(on, entry.Row, nil), nil
	}
	c, err := s.catalogEvenIfDisabled(ctx, on.catalog())
	switch {
	case err != nil:
		return none, err
	case on.Ref != "":
		return c.findRefTarget(ctx, on, p)
	case len(on.Path) > 0:
		return c.findEntryTarget(ctx, on, p)
	case p != auth.Use:
		err = c.need(ctx, p)
	}
	return targetOf(on, *c.entry, &c), err
}

func (c Catalog) findRefTarget(ctx context.Context, on Securable, p auth.Privilege) (target, error) {
	control, err := c.svc.ledger.Snapshot(ctx, c.control)
	if err != nil {
		return target{}, err
	}
	entry, _, err := findRef(ctx, control.Get, on.Ref)
	switch {
	case err != nil:
		return target{}, err
	case on.Kind != "" && on.Kind != entry.Kind:
		return target{}, refuse(ErrInvalid, "%s is a %s, not a %.50s", on.Ref, entry.Kind, on.Kind)
	case p != auth.Use:
		err = c.needOnRef(ctx, entry.Row, p)
	}
	return targetOf(on, entry.Row, &c), err
}

func (c Catalog) findEntryTarget(ctx context.Context, on Securable, p auth.Privilege) (target, error) {
	b, err := c.At(ctx, on.At)
	if err != nil {
		return target{}, err
	}
	snapshot, err := b.allowed(ctx, on.Kind, on.Path, p)
	if err != nil {
		return target{}, err
	}
	entry, err := findAny(ctx, snapshot.Get, on.Kind, on.Path)
	if err != nil {
		return target{}, err
	}
	t := targetOf(on, entry.Row, &c)
	t.at = snapshot
	return t, nil
}

// grantable returns the privileges that mean something on an object of the given kind.
func grantable(kind Kind) []auth.Privilege {
	switch kind {
	case kindMetalake, kindCatalog:
		return auth.Privileges
	case Namespace:
		return []auth.Privilege{auth.Use, auth.Browse, auth.Read, auth.Write, auth.Create, auth.Drop, auth.Manage}
	case BranchRef, TagRef:
		return []auth.Privilege{auth.Write, auth.Drop, auth.Manage}
	}
	return []auth.Privilege{auth.Browse, auth.Read, auth.Write, auth.Drop, auth.Manage}
}

func checkPrivileges(kind Kind, privileges []auth.Privilege) error {
	for _, p := range privileges {
		if !slices.Contains(grantable(kind), p) {
			return refuse(ErrInvalid, "A %s has no privilege %.50q: use %s", kind, p, joinPrivileges(grantable(kind)))
		}
	}
	return nil
}

func joinPrivileges(privileges []auth.Privilege) string {
	words := make([]string, len(privileges))
	for i, p := range privileges {
		words[i] = string(p)
	}
	return strings.Join(words, ", ")
}

// Grant adds privileges to those that a holder has on an object. It takes auth.Manage, and is safe to repeat.
func (s *Service) Grant(ctx context.Context, on Securable, to auth.Holder, privileges []auth.Privilege) (Grant, error) {
	t, err := s.findTarget(ctx, on, auth.Manage)
	if err == nil && on.ID != "" && on.ID != t.id {
		err = refuse(ErrInvalid, "%s does not have the id %.100q", t.shown, on.ID)
	} else if err == nil && len(privileges) == 0 {
		err = refuse(ErrInvalid, "Name a privilege to grant: %s", joinPrivileges(grantable(t.kind)))
	}
	if err = firstError(err, checkPrivileges(t.kind, privileges)); err != nil {
		return Grant{}, err
	}
	message := fmt.Sprintf("Grant %s on %s to %s", joinPrivileges(inOrder(privileges)), t.shown, to)
	return s.changeGrant(ctx, message, t, to, func(g *grantBody) { g.Privileges = inOrder(append(g.Privileges, privileges...)) })
}

func inOrder(privileges []auth.Privilege) []auth.Privilege {
	ordered := slices.Compact(slices.Sorted(slices.Values(privileges)))
	slices.SortStableFunc(ordered, func(a, b auth.Privilege) int {
		return slices.Index(auth.Privileges, a) - slices.Index(auth.Privileges, b)
	})
	return ordered
}

// Revoke takes the named privileges, or with none named, all that the holder was granted on this very object.
// It returns what is left, and is safe to repeat. Every node refuses by the time that it returns.
func (s *Service) Revoke(ctx context.Context, on Securable, from auth.Holder, privileges []auth.Privilege) (Grant, error) {
	t, err := s.findTarget(ctx, on, auth.Manage)
	if err == nil && on.ID != "" && on.ID != t.id {
		t, err = t.byID(ctx, on.ID, from)
	}
	if err = firstError(err, checkPrivileges(t.kind, privileges)); err != nil {
		return Grant{}, err
	}
	what := "all"
	if len(privileges) > 0 {
		what = joinPrivileges(inOrder(privileges))
	}
	left, err := s.changeGrant(ctx, fmt.Sprintf("Revoke %s on %s from %s", what, t.shown, from), t, from, func(g *grantBody) {
		g.Privileges = slices.DeleteFunc(g.Privileges, func(p auth.Privilege) bool { return len(privileges) == 0 || slices.Contains(privileges, p) })
	})
	return left, s.outwaitLag(ctx, err)
}

// byID finds, for whoever manages the catalog t, an object of it on which a holder has a grant.
func (t target) byID(ctx context.Context, id string, holder auth.Holder) (target, error) {
	if t.kind != kindCatalog {
		return t, refuse(ErrInvalid, "%s does not have the id %.100q", t.shown, id)
	}
	grants, err := t.catalog.grantsTo(ctx, holder)
	for _, g := range grants {
		if g.On.ID == id {
			return targetOf(g.On, store.Row{Key: store.Key{Name: g.On.Ref}, Kind: g.On.Kind, ID: id}, t.catalog), nil
		}
	}
	return t, firstError(err, refuse(ErrNoEntry, "%s has no grant on anything with the id %.100q in %s", holder, id, t.shown))
}

func (s *Service) findGrantee(ctx context.Context, who auth.Holder) (auth.Grantee, error) {
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return auth.Grantee{}, err
	}
	l, err := findHolder(ctx, root.Get, who)
	return l.Grantee, err
}

func (s *Service) changeGrant(ctx context.Context, message string, t target, who auth.Holder, edit func(*grantBody)) (Grant, error) {
	g, err := s.findGrantee(ctx, who)
	if err != nil {
		return Grant{}, err
	}
	decide := func(tx *ledger.Tx) ([]auth.Privilege, error) {
		after, changed, err := editGrant(ctx, tx, g, t, edit)
		if changed && t.catalog != nil {
			err = errors.Join(err, refEvent{Action: "grant"}.record(tx))
			tx.Header().Message = message
		}
		return after.Privileges, err
	}
	done := Grant{On: t.shown, To: who}
	if t.catalog == nil {
		done.Privileges, err = writeRoot(ctx, s, message, decide)
	} else {
		done.Privileges, err = writeControl(ctx, *t.catalog, message, []store.Key{granteeKey(g)}, decide)
	}
	return done, err
}
