package admin

import (
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// holder is a principal, a group or a role. A request may leave out its kind.
type holder struct {
	Kind auth.Kind `json:"kind"`
	Name string    `json:"name"`
}

var anyHolder = []auth.Kind{auth.Principal, auth.Group, auth.Role}

// holder finds whom a member of the request names, for the sake of a grant on managed if that is not nil.
func (q *request) holder(member string, h holder, managed *catalog.Securable, kinds ...auth.Kind) (auth.Holder, error) {
	switch {
	case h.Name == "":
		return auth.Holder{}, missing(member)
	case h.Kind == "":
		return q.service.HolderNamed(q.Context(), h.Name, managed, kinds...)
	case !slices.Contains(anyHolder, h.Kind):
		return auth.Holder{}, wire.BadRequest("The kind of %q must be principal, group or role, not %.30q", member, h.Kind)
	}
	return auth.Holder(h), nil
}

type secretInfo struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
}

type holderReply struct {
	holder
	Roles   []string     `json:"roles"`
	Secrets []secretInfo `json:"secrets"`
	// Secret is in the one reply that makes it.
	Secret string `json:"secret,omitzero"`
	described
}

func holderOf(h catalog.Holder) holderReply {
	reply := holderReply{holder: holder(h.Holder), Roles: h.Roles, described: describe(h.About, h.Audit)}
	for _, secret := range h.Secrets {
		reply.Secrets = append(reply.Secrets, secretInfo(secret))
	}
	return reply
}

func listHolders(kind auth.Kind) func(*request) error {
	return func(q *request) error {
		all, err := q.service.Holders(q.Context(), kind)
		if err != nil {
			return err
		}
		return sendAll(q, string(kind)+"s", all, holderOf)
	}
}

func getHolder(kind auth.Kind) func(*request) error {
	return func(q *request) error {
		return sendOne(q, holderOf)(q.service.Holder(q.Context(), auth.Holder{Kind: kind, Name: q.names["{holder}"]}))
	}
}

type createHolderRequest struct {
	createRequest
	Roles []string `json:"roles"`
}

func (r createHolderRequest) definition() catalog.HolderDefinition {
	return catalog.HolderDefinition{About: r.parsed(), Roles: r.Roles}
}

func createHolder(kind auth.Kind) func(*request) error {
	return onRoot(func(q *request, body createHolderRequest) error {
		return sendOne(q, holderOf)(q.service.CreateHolder(q.Context(), auth.Holder{Kind: kind, Name: body.Name}, body.definition()))
	})
}

func dropHolder(kind auth.Kind) func(*request) error {
	return onRoot(func(q *request, body named) error {
		return q.done(q.service.DropHolder(q.Context(), auth.Holder{Kind: kind, Name: body.Name}))
	})
}

type rolesRequest struct {
	holder
	Roles []string `json:"roles"`
}

func (r rolesRequest) check() error {
	if len(r.Roles) == 0 {
		return missing("roles")
	}
	return named{r.Name}.check()
}

func assignRoles(q *request, body rolesRequest) error {
	return changeRoles(q, body.holder, body.Roles, nil)
}

func unassignRoles(q *request, body rolesRequest) error {
	return changeRoles(q, body.holder, nil, body.Roles)
}

func changeRoles(q *request, h holder, add, remove []string) error {
	who, err := q.holder("name", h, nil, auth.Principal, auth.Group)
	if err != nil {
		return err
	}
	return sendOne(q, holderOf)(q.service.AssignRoles(q.Context(), who, add, remove))
}

// whoAmI answers whoever has signed in, even with no grant: it tells them only what they have proved.
func whoAmI(q *request) error {
	id := q.service.Caller(q.Context())
	return q.send(struct {
		Name     string   `json:"name"`
		Groups   []string `json:"groups"`
		Roles    []string `json:"roles"`
		Admin    bool     `json:"admin"`
		SignedIn bool     `json:"signed-in"`
	}{id.Name, id.Names(auth.Group), id.Names(auth.Role), id.Admin, id.Name != auth.Anonymous})
}
