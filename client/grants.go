package client

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
)

// Privilege is something that a [Grant] allows. Tarn's manual says what each one covers and implies.
type Privilege string

// The privileges. More may be added.
const (
	PrivilegeUse    Privilege = "use"
	PrivilegeBrowse Privilege = "browse"
	PrivilegeRead   Privilege = "read"
	PrivilegeWrite  Privilege = "write"
	PrivilegeCreate Privilege = "create"
	PrivilegeDrop   Privilege = "drop"
	PrivilegeBranch Privilege = "branch"
	PrivilegeManage Privilege = "manage"
)

// Securable is what takes grants. Name an entry by Path, a catalog by Kind, and anything else by Kind and Name.
//
// The client's revision only says where to find an entry: its grants are the same on every ref.
type Securable struct {
	// Kind may be left out of a call about an entry.
	Kind Kind `json:"kind"`
	// Catalog is "[metalake.]catalog". In a call it is the client's if it is empty. A metalake has none.
	Catalog string `json:"catalog,omitempty"`
	// Name is that of a metalake, a branch or a tag.
	Name string `json:"name,omitempty"`
	// Path is the levels of an entry's namespace, and then its name.
	Path []string `json:"path,omitempty"`
	// ID is set in a result. Gone says there that the entry is not on the default branch, and that Path is what it was
	// at the grant. [Client.Revoke] then goes by ID, which takes [PrivilegeManage] on the catalog.
	ID   string `json:"id,omitempty"`
	Gone bool   `json:"gone,omitempty"`
}

func (c *Client) securable(on Securable) members {
	body := members{"kind": string(on.Kind), "catalog": on.Catalog, "name": on.Name, "path": on.Path}
	if own, _, _ := strings.Cut(c.warehouse, "@"); on.Kind != KindMetalake {
		body["catalog"] = cmp.Or(on.Catalog, own, "~")
	}
	if len(on.Path) > 0 {
		body["ref"] = c.revision()
	}
	return body
}

func (c *Client) securableQuery(on Securable) url.Values {
	query := url.Values{"path": on.Path}
	for name, value := range c.securable(on) {
		if text, _ := value.(string); text != "" {
			query.Set(name, text)
		}
	}
	return query
}

func (c *Client) queryRoot(ctx context.Context, route string, query url.Values, reply any) error {
	return c.send(ctx, request{method: http.MethodGet, reply: reply}, "/tarn/v1/"+route+"?"+query.Encode(), false)
}

// Grant is all that one holder has been granted on one object.
type Grant struct {
	On         Securable   `json:"on"`
	To         Holder      `json:"to"`
	Privileges []Privilege `json:"privileges"`
}

// Grant adds to what a holder has been granted on an object, and returns the whole. It is safe to repeat.
func (c *Client) Grant(ctx context.Context, on Securable, to Holder, privileges ...Privilege) (*Grant, error) {
	body := members{"on": c.securable(on), "to": to.members(), "privileges": privileges}
	return one[Grant](func(reply any) error { return c.writeRoot(ctx, "grant", body, reply) })
}

// Revoke takes privileges that a holder was granted on this very object, or with none named all of them, and returns
// what is left. It is safe to repeat. It leaves what the object inherits, and what the holder has by a role or as an owner.
func (c *Client) Revoke(ctx context.Context, on Securable, from Holder, privileges ...Privilege) (*Grant, error) {
	body := members{"on": c.securable(on), "from": from.members(), "privileges": privileges, "all": len(privileges) == 0}
	if on.Gone {
		body["on"] = c.securable(Securable{Kind: KindCatalog, Catalog: on.Catalog})
	}
	if on.Gone || on.ID != "" {
		body["id"] = on.ID
	}
	return one[Grant](func(reply any) error { return c.writeRoot(ctx, "revoke", body, reply) })
}

// ListGrantsOn returns the grants on an object, without those that it inherits.
func (c *Client) ListGrantsOn(ctx context.Context, on Securable) ([]Grant, error) {
	return all[Grant]("grants", func(reply any) error { return c.queryRoot(ctx, "grants-on", c.securableQuery(on), reply) })
}

// ListGrantsTo returns a holder's grants in every catalog and metalake, without those of its roles and groups.
func (c *Client) ListGrantsTo(ctx context.Context, to Holder) ([]Grant, error) {
	return all[Grant]("grants", func(reply any) error {
		return c.queryRoot(ctx, "grants-to", url.Values{"kind": {string(to.Kind)}, "name": {to.Name}}, reply)
	})
}

// AccessQuestion asks whether someone has a privilege on an object.
type AccessQuestion struct {
	Privilege Privilege
	On        Securable
	// Principal is the caller if it is empty. Groups are those that another's OIDC token would list.
	Principal string
	Groups    []string
}

// AccessVerdict answers an [AccessQuestion].
type AccessVerdict struct {
	Allowed   bool      `json:"allowed"`
	Principal string    `json:"principal"`
	Groups    []string  `json:"groups"`
	Roles     []string  `json:"roles"`
	On        Securable `json:"on"`
	// Reasons are sentences, for people.
	Reasons []string `json:"reasons"`
}

// ExplainAccess says why access is or is not given. It fails with [ErrForbidden] if the
// caller cannot see the object, or asks about another without [PrivilegeManage] on it.
func (c *Client) ExplainAccess(ctx context.Context, q AccessQuestion) (*AccessVerdict, error) {
	query := c.securableQuery(q.On)
	if query["privilege"], query["group"] = []string{string(q.Privilege)}, q.Groups; q.Principal != "" {
		query.Set("principal", q.Principal)
	}
	return one[AccessVerdict](func(reply any) error { return c.queryRoot(ctx, "access", query, reply) })
}
