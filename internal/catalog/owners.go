package catalog

import (
	"context"
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Owner is a principal or a group, and has every privilege on its object and on all inside that.
// Until another is set, it is whoever made the object. As it is stored, Name is an auth.Handle.
type Owner struct {
	Name  string `json:"name"`
	Group bool   `json:"group,omitzero"`
}

func (o Owner) orCreator(row store.Row) Owner {
	if o.Name == "" {
		return Owner{Name: row.Creator}
	}
	return o
}

func (o Owner) grantee() auth.Grantee {
	if o.Group {
		return auth.Grantee{Kind: auth.Group, Handle: auth.Handle(o.Name)}
	}
	return auth.Grantee{Kind: auth.Principal, Handle: auth.Handle(o.Name)}
}

func (o Owner) includes(id *auth.Identity) bool { return slices.Contains(id.Grantees, o.grantee()) }

// shown turns a stored owner into the one that a caller sees.
func (o Owner) shown() Owner { return Owner{auth.Handle(o.Name).Name(), o.Group} }

// storedOwner is the reverse of shown. Once callers sign in, the owner must exist.
func (s *Service) storedOwner(ctx context.Context, o Owner) (Owner, error) {
	who := auth.Holder{Kind: o.grantee().Kind, Name: o.Name}
	if err := checkName(o.Name); err != nil {
		return o, refuse(ErrInvalid, "Invalid owner %.200q: %v", o.Name, err)
	} else if o.shown() != o {
		return o, checkHolder(who)
	}
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return o, err
	}
	find := findHolder
	if s.Caller(ctx) == auth.System {
		find = lifeOf
	}
	l, err := find(ctx, root.Get, who)
	return Owner{string(l.Handle), o.Group}, err
}

// ownerOf returns the stored owner of a catalog, or of a row of its lines.
func ownerOf(ctx context.Context, control getter, row store.Row) (Owner, error) {
	entry, err := control(ctx, marksKey(row.ID))
	if entry == nil {
		return Owner{}.orCreator(row), err
	}
	marks, err := ledger.Decode[marksBody](entry)
	if err != nil {
		return Owner{}, err
	}
	return marks.Owner.orCreator(row), nil
}

// Owner returns an object's owner. A column's is its table's.
func (b *Branch) Owner(ctx context.Context, o Object) (Owner, error) {
	line, err := b.lineage(ctx, o, auth.Use)
	if err != nil {
		return Owner{}, err
	}
	control, err := b.svc.ledger.Snapshot(ctx, b.control)
	if err != nil {
		return Owner{}, err
	}
	owner, err := ownerOf(ctx, control.Get, line[0].row)
	return owner.shown(), err
}

// SetOwner gives an object to another owner.
func (b *Branch) SetOwner(ctx context.Context, o Object, owner Owner) error {
	if o.Column != "" {
		return refuse(ErrUnsupported, "A column has no owner but its table's")
	}
	line, err := b.lineage(ctx, o, auth.Manage)
	if err == nil {
		owner, err = b.svc.storedOwner(ctx, owner)
	}
	if err != nil {
		return err
	}
	on := targetOf(Securable{Path: o.Path}, line[0].row, nil)
	return b.svc.outwaitLag(ctx, b.editMarks(ctx, "Set the owner of", line[0], func(tx *ledger.Tx, marks *marksBody) (changed bool, err error) {
		if marks.Owner == owner {
			return false, nil
		}
		if marks.Owner.Name != "" {
			_, _, err = editGrant(ctx, tx, marks.Owner.grantee(), on, func(g *grantBody) { g.Owns = false })
		}
		if marks.Owner = owner; err == nil {
			_, _, err = editGrant(ctx, tx, owner.grantee(), on, func(g *grantBody) { g.Owns = true })
		}
		return true, err
	}))
}
