package catalog

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Principals, groups and roles are rows of the root line, and belong to no metalake.
// A dropped one keeps its row, to count its lives: see auth.Handle.

const kindHolder store.Kind = "holder"

// Limits on principals, groups and roles.
const (
	MaxHolderNameBytes = 256
	MaxRolesHeld       = 1000
)

type holderBody struct {
	Drops     int           `json:"drops,omitzero"`
	Dropped   bool          `json:"dropped,omitzero"`
	Roles     []auth.Handle `json:"roles,omitempty"`
	Secrets   []auth.Secret `json:"secrets,omitempty"`
	About     `json:",embed"`
	UpdatedMS int64          `json:"updated-ms,omitzero"`
	Unknown   jsontext.Value `json:",embed"`
}

func holdersParent(kind auth.Kind) string { return string(kind) + "s" }

func holderKey(who auth.Holder) store.Key {
	return store.Key{Parent: holdersParent(who.Kind), Name: who.Name}
}

func builtIn(who auth.Holder) bool {
	return who.Kind == auth.Role && (who.Name == auth.AdminRole || who.Name == auth.EveryoneRole)
}

func checkHolder(who auth.Holder) error {
	if !slices.Contains([]auth.Kind{auth.Principal, auth.Group, auth.Role}, who.Kind) {
		return refuse(ErrInvalid, "Name a principal, a group or a role, not a %.50q", who.Kind)
	}
	var reason string
	switch err := checkName(who.Name); {
	case len(who.Name) > MaxHolderNameBytes:
		return refuse(ErrInvalid, "Invalid %s name %.200q: it may have at most %d bytes", who.Kind, who.Name, MaxHolderNameBytes)
	case err != nil:
		reason = err.Error()
	case auth.Handle(who.Name).Name() != who.Name:
		reason = `it cannot end in "#" and digits`
	case strings.TrimSpace(who.Name) != who.Name:
		reason = "it cannot start or end with a space"
	case who.Kind == auth.Principal && who.Name == auth.Anonymous:
		reason = "that is who makes changes while sign-in is off"
	default:
		return nil
	}
	return refuse(ErrInvalid, "Invalid %s name %.200q: %s", who.Kind, who.Name, reason)
}

// life is the state of a name: its present life, or if it has none, its next.
type life struct {
	auth.Grantee
	alive bool
	row   store.Row
	body  *holderBody
}

func lifeOf(ctx context.Context, get getter, who auth.Holder) (l life, err error) {
	l = life{Grantee: auth.Grantee{Kind: who.Kind, Handle: auth.Handle(who.Name)}, alive: builtIn(who), body: &holderBody{}}
	if l.alive || checkHolder(who) != nil {
		return l, nil //nolint:nilerr // Nobody can have such a name.
	}
	entry, err := get(ctx, holderKey(who))
	if entry == nil {
		return l, err
	}
	if l.body, err = ledger.Decode[holderBody](entry); err != nil {
		return l, err
	}
	l.Handle, l.alive, l.row = auth.HandleOf(who.Name, l.body.Drops), !l.body.Dropped, entry.Row
	return l, nil
}

var noHolder = map[auth.Kind]Refusal{auth.Principal: ErrNoPrincipal, auth.Group: ErrNoGroup, auth.Role: ErrNoRole}

func findHolder(ctx context.Context, get getter, who auth.Holder) (life, error) {
	l, err := lifeOf(ctx, get, who)
	if err != nil || l.alive {
		return l, err
	} else if noHolder[who.Kind] == "" {
		return l, checkHolder(who)
	}
	return l, refuse(noHolder[who.Kind], "%s does not exist: %s", title(Kind(who.Kind)), Path{who.Name})
}

// isAlive reports that g has not been dropped.
func isAlive(ctx context.Context, get getter, g auth.Grantee) (bool, error) {
	l, err := lifeOf(ctx, get, g.Holder())
	return l.alive && l.Handle == g.Handle, err
}

// roles returns those that l holds and that have not been dropped.
func (l life) roles(ctx context.Context, get getter) (roles []auth.Handle, err error) {
	for _, handle := range l.body.Roles {
		if alive, err := isAlive(ctx, get, auth.Grantee{Kind: auth.Role, Handle: handle}); err != nil {
			return nil, err
		} else if alive {
			roles = append(roles, handle)
		}
	}
	return roles, nil
}

// Holder describes a principal, a group or a role.
type Holder struct {
	auth.Holder
	About
	Roles   []string // those that it was assigned, in order of name
	Secrets []SecretInfo
	Audit
}

// SecretInfo is all that may be shown of a secret.
type SecretInfo struct {
	ID               string
	Created, Expires time.Time // Expires is zero if it never does
}

func (l life) describe(ctx context.Context, get getter) (Holder, error) {
	h := Holder{Holder: l.Holder(), About: l.body.clone(), Audit: auditOf(l.row, l.body.UpdatedMS)}
	roles, err := l.roles(ctx, get)
	for _, role := range roles {
		h.Roles = append(h.Roles, role.Name())
	}
	slices.Sort(h.Roles)
	for _, secret := range l.body.Secrets {
		info := SecretInfo{ID: secret.ID, Created: time.UnixMilli(secret.CreatedMS).UTC()}
		if secret.ExpiresMS != 0 {
			info.Expires = time.UnixMilli(secret.ExpiresMS).UTC()
		}
		h.Secrets = append(h.Secrets, info)
	}
	return h, err
}

// Holders returns every principal, group or role, in bytewise order of name.
func (s *Service) Holders(ctx context.Context, kind auth.Kind) ([]Holder, error) {
	if err := firstError(s.needAdmin(ctx), checkHolder(auth.Holder{Kind: kind, Name: "any"})); err != nil {
		return nil, err
	}
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return nil, err
	}
	names, err := describeAll(ctx, root, holdersParent(kind), kindHolder, func(row store.Row) (string, error) { return row.Name, nil })
	if err != nil {
		return nil, err
	}
	if kind == auth.Role {
		names = slices.Sorted(slices.Values(append(names, auth.AdminRole, auth.EveryoneRole)))
	}
	var all []Holder
	for _, name := range names {
		l, err := lifeOf(ctx, root.Get, auth.Holder{Kind: kind, Name: name})
		if err == nil && l.alive {
			var h Holder
			h, err = l.describe(ctx, root.Get)
			all = append(all, h)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Holder describes one principal, group or role.
func (s *Service) Holder(ctx context.Context, who auth.Holder) (Holder, error) {
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err = firstError(s.needAdmin(ctx), err); err != nil {
		return Holder{}, err
	}
	l, err := findHolder(ctx, root.Get, who)
	if err != nil {
		return Holder{}, err
	}
	return l.describe(ctx, root.Get)
}
