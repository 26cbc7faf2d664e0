package client

import (
	"context"
	"time"
)

// HolderKind says what a [Holder] is.
type HolderKind string

// The kinds of [Holder].
const (
	// HolderPrincipal is a service with a secret or, if its name has the form ISSUER:USER, someone whom an OIDC issuer vouches for.
	HolderPrincipal HolderKind = "principal"
	// HolderGroup has as its members those whose OIDC token says so.
	HolderGroup HolderKind = "group"
	// HolderRole is a set of grants that principals and groups can be assigned.
	HolderRole HolderKind = "role"
)

// Holder is whoever can hold a grant. Holders belong to the whole server, and only Tarn has them.
//
// The calls on grants and roles let Kind be empty, and then fail with [ErrInvalid] if more than one holder has the name.
// An owner is never a role, and with an empty Kind is a principal.
type Holder struct {
	Kind HolderKind `json:"kind"`
	Name string     `json:"name"`
}

func (h Holder) members() members { return members{"kind": h.Kind, "name": h.Name} }

// HolderInfo describes a [Holder].
type HolderInfo struct {
	Holder
	// Roles are those that it was assigned, by name.
	Roles   []string     `json:"roles"`
	Secrets []SecretInfo `json:"secrets"`
	// Secret is set only by the call that makes it. The server cannot show it again.
	Secret string `json:"secret,omitempty"`
	About
	Times
}

// SecretInfo describes one of a principal's secrets.
type SecretInfo struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Expires is zero if it never does.
	Expires time.Time `json:"expires,omitzero"`
}

// HolderDefinition describes a new [Holder].
type HolderDefinition struct {
	About
	// Roles is for a principal or a group.
	Roles []string
}

func (k HolderKind) check() error {
	if k != HolderPrincipal && k != HolderGroup && k != HolderRole {
		return invalidf("a holder is a principal, a group or a role, not %q", k)
	}
	return nil
}

// CreateHolder makes a principal, a group or a role. The result for a service principal has its first secret.
func (c *Client) CreateHolder(ctx context.Context, h Holder, def HolderDefinition) (*HolderInfo, error) {
	if err := h.Kind.check(); err != nil {
		return nil, err
	}
	return c.writeHolder(ctx, "create-"+string(h.Kind), def.with(members{"name": h.Name, "roles": def.Roles}))
}

func (c *Client) writeHolder(ctx context.Context, route string, body members) (*HolderInfo, error) {
	return one[HolderInfo](func(reply any) error { return c.writeRoot(ctx, route, body, reply) })
}

// ListHolders returns every principal, group or role, by name.
func (c *Client) ListHolders(ctx context.Context, kind HolderKind) ([]HolderInfo, error) {
	if err := kind.check(); err != nil {
		return nil, err
	}
	return all[HolderInfo](string(kind)+"s", func(reply any) error { return c.readRoot(ctx, reply, string(kind)+"s") })
}

// LoadHolder returns one principal, group or role.
func (c *Client) LoadHolder(ctx context.Context, h Holder) (*HolderInfo, error) {
	if err := h.Kind.check(); err != nil {
		return nil, err
	}
	return one[HolderInfo](func(reply any) error { return c.readRoot(ctx, reply, string(h.Kind)+"s", h.Name) })
}

// DropHolder drops a principal, a group or a role for good, with its secrets and its grants.
func (c *Client) DropHolder(ctx context.Context, h Holder) error {
	if err := h.Kind.check(); err != nil {
		return err
	}
	return c.writeRoot(ctx, "drop-"+string(h.Kind), members{"name": h.Name}, nil)
}

// RotateSecret gives a service principal a new secret, which is in the result. Its other secrets,
// and their tokens, end after grace, which may be zero. A principal may rotate its own.
func (c *Client) RotateSecret(ctx context.Context, principal string, grace time.Duration) (*HolderInfo, error) {
	return c.writeHolder(ctx, "rotate-secret", members{"name": principal, "grace-ms": grace.Milliseconds()})
}

// RevokeSecret ends a principal's secret, by its [SecretInfo.ID], and that secret's tokens. With an empty id it ends them all.
func (c *Client) RevokeSecret(ctx context.Context, principal, id string) (*HolderInfo, error) {
	return c.writeHolder(ctx, "revoke-secret", members{"name": principal, "id": id, "all": id == ""})
}

// AssignRoles gives roles to a principal or a group, all or none. It is safe to repeat.
func (c *Client) AssignRoles(ctx context.Context, to Holder, roles ...string) (*HolderInfo, error) {
	return c.writeHolder(ctx, "assign-roles", members{"kind": to.Kind, "name": to.Name, "roles": roles})
}

// UnassignRoles is the reverse of [Client.AssignRoles].
func (c *Client) UnassignRoles(ctx context.Context, from Holder, roles ...string) (*HolderInfo, error) {
	return c.writeHolder(ctx, "unassign-roles", members{"kind": from.Kind, "name": from.Name, "roles": roles})
}

// Identity is who the server takes a caller for.
type Identity struct {
	Name string `json:"name"`
	// Groups has those of the caller's groups that the server knows. Roles includes theirs.
	Groups []string `json:"groups"`
	Roles  []string `json:"roles"`
	Admin  bool     `json:"admin"`
	// SignedIn is false if the server has sign-in off. It then enforces no grant.
	SignedIn bool `json:"signed-in"`
}

// WhoAmI returns the caller's identity. It needs no grant.
func (c *Client) WhoAmI(ctx context.Context) (*Identity, error) {
	return one[Identity](func(reply any) error { return c.readRoot(ctx, reply, "whoami") })
}
