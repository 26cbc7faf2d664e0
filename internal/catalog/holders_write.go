package catalog

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
)

// HolderDefinition describes a new principal, group or role.
type HolderDefinition struct {
	About
	Roles   []string
	Secrets []auth.Secret
}

// CreateHolder makes a principal, a group or a role.
func (s *Service) CreateHolder(ctx context.Context, who auth.Holder, def HolderDefinition) (Holder, error) {
	if err := firstError(s.needAdmin(ctx), checkHolder(who), def.check()); err != nil {
		return Holder{}, err
	}
	return writeRoot(ctx, s, "Create "+who.String(), func(tx *ledger.Tx) (Holder, error) {
		l, err := lifeOf(ctx, tx.Get, who)
		if err != nil {
			return Holder{}, err
		} else if l.alive {
			return Holder{}, refuse(ErrExists, "%s already exists: %s", title(Kind(who.Kind)), who.Name)
		}
		l.row, l.body = newRow(ctx, holderKey(who), kindHolder), &holderBody{Drops: l.body.Drops, About: def.About, Secrets: def.Secrets}
		if err := l.assign(ctx, tx, def.Roles, nil); err != nil {
			return Holder{}, err
		}
		return l.put(ctx, tx)
	})
}

func (l life) put(ctx context.Context, tx *ledger.Tx) (Holder, error) {
	if err := tx.Put(l.row, l.body, nil); err != nil {
		return Holder{}, err
	}
	stored, err := lifeOf(ctx, tx.Get, l.Holder())
	if err != nil {
		return Holder{}, err
	}
	return stored.describe(ctx, tx.Get)
}

// editHolder gives edit a copy of the body. Every node has seen the change when it returns.
func (s *Service) editHolder(ctx context.Context, message string, who auth.Holder, edit func(*ledger.Tx, life) error) (Holder, error) {
	if builtIn(who) {
		return Holder{}, refuse(ErrInvalid, "Role %s is built in, and cannot be changed or dropped", who.Name)
	}
	h, err := writeRoot(ctx, s, message, func(tx *ledger.Tx) (Holder, error) {
		l, err := findHolder(ctx, tx.Get, who)
		if err != nil {
			return Holder{}, err
		}
		l.body = new(*l.body)
		l.body.UpdatedMS = time.Now().UnixMilli()
		if err := edit(tx, l); err != nil {
			return Holder{}, err
		}
		return l.put(ctx, tx)
	})
	return h, s.outwaitLag(ctx, err)
}

// DropHolder removes a principal, a group or a role, with its secrets, roles and grants. What it owns is left without an owner.
func (s *Service) DropHolder(ctx context.Context, who auth.Holder) error {
	if err := firstError(s.needAdmin(ctx), s.checkNotSelf(ctx, who, "drop")); err != nil {
		return err
	}
	_, err := s.editHolder(ctx, "Drop "+who.String(), who, func(_ *ledger.Tx, l life) error {
		*l.body = holderBody{Drops: l.body.Drops + 1, Dropped: true}
		return nil
	})
	return err
}

// checkNotSelf keeps an admin from locking everyone out by a slip.
func (s *Service) checkNotSelf(ctx context.Context, who auth.Holder, verb string) error {
	if id := s.Caller(ctx); who == principalNamed(id.Name) && id.Name != auth.Anonymous {
		return refuse(ErrInvalid, "You cannot %s yourself: ask another admin", verb)
	}
	return nil
}

// AssignRoles takes some roles from a principal or a group, and then gives it some. Either is safe to repeat.
func (s *Service) AssignRoles(ctx context.Context, who auth.Holder, add, remove []string) (Holder, error) {
	err := s.needAdmin(ctx)
	if err == nil && slices.Contains(remove, auth.AdminRole) {
		err = s.checkNotSelf(ctx, who, "take role admin from")
	}
	if err != nil {
		return Holder{}, err
	}
	return s.editHolder(ctx, "Change the roles of "+who.String(), who, func(tx *ledger.Tx, l life) error { return l.assign(ctx, tx, add, remove) })
}

func (l life) assign(ctx context.Context, tx *ledger.Tx, add, remove []string) error {
	if len(add)+len(remove) > MaxRolesHeld {
		return refuse(ErrInvalid, "A request may name at most %d roles", MaxRolesHeld)
	}
	before, err := l.roles(ctx, tx.Get)
	if err != nil {
		return err
	}
	held := map[auth.Handle]bool{}
	for _, handle := range before {
		held[handle] = true
	}
	for i, name := range slices.Concat(remove, add) {
		role, err := findHolder(ctx, tx.Get, auth.Holder{Kind: auth.Role, Name: name})
		switch {
		case err != nil:
			return err
		case l.Kind == auth.Role:
			return refuse(ErrInvalid, "A role cannot hold another role")
		case name == auth.EveryoneRole:
			return refuse(ErrInvalid, "Whoever has signed in holds role %s, so it cannot be assigned or taken", name)
		case i < len(remove):
			delete(held, role.Handle)
		default:
			held[role.Handle] = true
		}
	}
	if l.body.Roles = slices.Sorted(maps.Keys(held)); len(held) > MaxRolesHeld {
		return refuse(ErrInvalid, "A %s may hold at most %d roles", l.Kind, MaxRolesHeld)
	}
	return nil
}
