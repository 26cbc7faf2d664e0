// Package auth says who a request comes from, and names what they may be granted.
// Package catalog stores both, and enforces the grants.
package auth

import (
	"context"
	"strconv"
	"strings"
)

// Kind says what a Holder is. It is stored, so its values never change.
type Kind string

// The kinds of Holder.
const (
	Principal Kind = "principal" // a service, or a person whom an OIDC issuer vouches for
	Group     Kind = "group"     // its members are those whose OIDC token says so
	Role      Kind = "role"
)

// The roles that always exist.
const (
	AdminRole    = "admin"    // may do everything
	EveryoneRole = "everyone" // is held by whoever has signed in
)

// Anonymous makes every change while sign-in is off. No principal can have the name.
const Anonymous = "anonymous"

// Holder is whoever can hold a grant.
type Holder struct {
	Kind Kind
	Name string
}

func (h Holder) String() string { return string(h.Kind) + " " + h.Name }

// Handle stands for one life of a name in all that is stored. A holder that is dropped and
// made again has a new one, and so has none of the old one's grants, roles or possessions.
type Handle string

// HandleOf returns the handle of a name that has been dropped so many times.
func HandleOf(name string, drops int) Handle {
	if drops == 0 {
		return Handle(name)
	}
	return Handle(name + "#" + strconv.Itoa(drops+1))
}

// Name is the name that h is a life of. No name ends as a handle does, in "#" and digits.
func (h Handle) Name() string {
	if rest := strings.TrimRight(string(h), "0123456789"); len(rest) < len(h) && strings.HasSuffix(rest, "#") {
		return rest[:len(rest)-1]
	}
	return string(h)
}

// Grantee is one life of a Holder.
type Grantee struct {
	Kind   Kind
	Handle Handle
}

// Holder names g.
func (g Grantee) Holder() Holder { return Holder{g.Kind, g.Handle.Name()} }

// Identity is who a request comes from, as of its arrival. It is shared, so nobody may change it.
type Identity struct {
	Name   string
	Handle Handle
	// Grantees has the principal itself, its groups, and every role that those hold.
	Grantees []Grantee
	Admin    bool
}

// Names lists the identity's groups, or its roles.
func (id *Identity) Names(kind Kind) (names []string) {
	for _, g := range id.Grantees {
		if g.Kind == kind {
			names = append(names, g.Handle.Name())
		}
	}
	return names
}

// System is Tarn itself, or an operator who has opened the store directly.
var System = &Identity{Name: Anonymous, Handle: Anonymous, Admin: true}

type identityKey struct{}

// With returns a context whose calls are made as id.
func With(ctx context.Context, id *Identity) context.Context {
	return context.WithValue(ctx, identityKey{}, id)
}

type secretKey struct{}

// WithSecret notes which of the caller's secrets earned their token.
func WithSecret(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, secretKey{}, id)
}

// SecretFrom returns what WithSecret noted, if anything.
func SecretFrom(ctx context.Context) string {
	id, _ := ctx.Value(secretKey{}).(string)
	return id
}

// From returns who is calling, or nil if nobody has signed in.
func From(ctx context.Context) *Identity {
	id, _ := ctx.Value(identityKey{}).(*Identity)
	return id
}
