package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Account is what sign-in needs to know of a name. It is shared, so nobody may change it.
type Account struct {
	Identity *auth.Identity
	// Secrets is empty unless the name is a service principal's.
	Secrets []auth.Secret
}

type accountKey struct{ root, name, groups string }

// Account returns what a principal in the given groups holds now. It checks no credential, and
// the principal need not exist: one that an OIDC issuer vouches for has its groups' roles.
func (s *Service) Account(ctx context.Context, name string, groups []string) (*Account, error) {
	if err := s.prefetch(ctx, lineHint{principal: name}); err != nil {
		return nil, err
	}
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(groups, func(group string) bool { return strings.Contains(group, "\x00") }) {
		return accountOf(ctx, root, name, groups) // Joined, they could spell another list.
	}
	key := accountKey{root.Point().ID, name, strings.Join(groups, "\x00")}
	if known, ok := s.accounts.GetIfPresent(key); ok {
		return known, nil
	}
	account, err := accountOf(ctx, root, name, groups)
	if err == nil {
		s.accounts.Set(key, account)
	}
	return account, err
}

func accountOf(ctx context.Context, root ledger.Snapshot, name string, groups []string) (*Account, error) {
	holders := []auth.Holder{{Kind: auth.Principal, Name: name}}
	if err := checkHolder(holders[0]); err != nil {
		return nil, err
	}
	for _, group := range slices.Compact(slices.Sorted(slices.Values(groups))) {
		holders = append(holders, auth.Holder{Kind: auth.Group, Name: group})
	}
	id := &auth.Identity{Name: name}
	account, roles := &Account{Identity: id}, []auth.Handle{auth.EveryoneRole}
	for _, who := range holders {
		l, err := lifeOf(ctx, root.Get, who)
		if err != nil {
			return nil, err
		}
		if who.Kind == auth.Principal {
			id.Handle, account.Secrets = l.Handle, l.body.Secrets
		} else if !l.alive {
			continue
		}
		held, err := l.roles(ctx, root.Get)
		if err != nil {
			return nil, err
		}
		id.Grantees, roles = append(id.Grantees, l.Grantee), append(roles, held...)
	}
	slices.Sort(roles)
	for _, role := range slices.Compact(roles) {
		id.Grantees, id.Admin = append(id.Grantees, auth.Grantee{Kind: auth.Role, Handle: role}), id.Admin || role == auth.AdminRole
	}
	return account, nil
}

// stranger holds nothing, not even the role that everyone has.
var stranger = &auth.Identity{Name: auth.Anonymous}

// Caller returns who is calling. With sign-in on, a call that has lost its identity on the way may do nothing.
func (s *Service) Caller(ctx context.Context) *auth.Identity {
	if id := auth.From(ctx); id != nil {
		return id
	} else if s.opts.Auth {
		return stranger
	}
	return auth.System
}

// actor returns in whose name a change is made. It is no ground for allowing one.
func actor(ctx context.Context) *auth.Identity { return cmp.Or(auth.From(ctx), auth.System) }

func (s *Service) needAdmin(ctx context.Context) error {
	if id := s.Caller(ctx); !id.Admin {
		return s.deny(ctx, "%s does not hold role %s, which this takes", id.Name, auth.AdminRole)
	}
	return nil
}

func (c Catalog) needAdmin(ctx context.Context) error { return c.svc.needAdmin(ctx) }

// deny logs a refusal for want of a privilege, and returns it.
func (s *Service) deny(ctx context.Context, format string, args ...any) error {
	reason := fmt.Sprintf(format, args...)
	s.opts.Logger.WarnContext(ctx, "access denied", "principal", s.Caller(ctx).Name, "reason", reason)
	return &Error{ErrForbidden, "Access denied: " + reason}
}

// outwaitLag follows a write that may have taken access away, and that ended with err. A node
// with bounded reads lags for a time that it has announced, so the reply waits that long.
func (s *Service) outwaitLag(ctx context.Context, err error) error {
	if err != nil || s.exclusive {
		return err
	}
	nodes, err := s.member.Nodes(ctx)
	var lag time.Duration
	for _, node := range nodes {
		lag = max(lag, time.Duration(node.MaxStalenessMS)*time.Millisecond)
	}
	if err == nil && lag > 0 {
		select {
		case <-time.After(lag):
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	if err != nil {
		return fmt.Errorf("%w: the change has landed, but a node with bounded reads may not have seen it: %w", ErrUnknownOutcome, err)
	}
	return nil
}
