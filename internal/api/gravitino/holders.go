package gravitino

import (
	"errors"
	"net/http"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// holders serves one kind of holder. They belong to the whole server, so every metalake shows the same ones.
type holders struct {
	kind   auth.Kind
	member string // of a reply
}

var (
	users  = holders{auth.Principal, "user"}
	groups = holders{auth.Group, "group"}
	roles  = holders{auth.Role, "role"}
)

// inMetalake serves a route that needs its metalake to be in use, though the catalog would not ask.
func inMetalake(serve func(*request) (reply, error)) func(*request) (reply, error) {
	return func(q *request) (reply, error) {
		if m, err := q.service.Metalake(q.ctx, q.metalake()); err != nil {
			return nil, err
		} else if m.Disabled {
			return nil, refuse(catalog.ErrMetalakeDisabled, "Metalake %s is disabled", m.Name)
		}
		return serve(q)
	}
}

// named returns the holder that the path names.
func (k holders) named(q *request) auth.Holder {
	return auth.Holder{Kind: k.kind, Name: q.args[k.member]}
}

func showMember(h catalog.Holder) map[string]any {
	return map[string]any{"name": h.Name, "roles": h.Roles, "audit": audit{h.Creator, h.Created, h.Updated}}
}

func (k holders) reply(h catalog.Holder, err error) (reply, error) {
	return reply{k.member: showMember(h)}, err
}

func (k holders) list(q *request) (reply, error) {
	details, err := q.flag("details")
	if err != nil {
		return nil, err
	}
	all, err := q.service.Holders(q.ctx, k.kind)
	if details && k != roles {
		return reply{k.member + "s": each(all, showMember)}, err
	}
	return reply{"names": each(all, func(h catalog.Holder) string { return h.Name })}, err
}

func (k holders) load(q *request) (reply, error) {
	return k.reply(q.service.Holder(q.ctx, k.named(q)))
}

// add gives a user no secret, since the reply has no place for one.
func (k holders) add(q *request) (reply, error) {
	var body struct {
		Name       string `json:"name"`
		ExternalID string `json:"externalId"`
		Enabled    *bool  `json:"enabled"`
	}
	switch err := q.decode(&body); {
	case err != nil:
		return nil, err
	case body.ExternalID != "":
		return nil, unsupported("An externalId is unsupported: Tarn knows a %s by its name alone", k.member)
	case body.Enabled != nil && !*body.Enabled:
		return nil, unsupported("A %s that is not enabled is unsupported: add it when it is needed", k.member)
	}
	return k.reply(q.service.CreateHolder(q.ctx, auth.Holder{Kind: k.kind, Name: body.Name}, catalog.HolderDefinition{}))
}

// drop has each member that the OpenAPI files or a client looks for.
func (k holders) drop(q *request) (reply, error) {
	answer, err := dropped(q.service.DropHolder(q.ctx, k.named(q)), catalog.ErrNoPrincipal, catalog.ErrNoGroup, catalog.ErrNoRole)
	if k != roles {
		return reply{"removed": answer["dropped"]}, err
	}
	answer["deleted"] = answer["dropped"]
	return answer, err
}

func (k holders) grantRoles(q *request) (reply, error) {
	return k.changeRoles(q, func(names []string) (add, remove []string) { return names, nil })
}

func (k holders) revokeRoles(q *request) (reply, error) {
	return k.changeRoles(q, func(names []string) (add, remove []string) { return nil, names })
}

func (k holders) changeRoles(q *request, sort func([]string) (add, remove []string)) (reply, error) {
	var body struct {
		Names []string `json:"roleNames"`
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	} else if len(body.Names) == 0 {
		return nil, invalid("Malformed request: roleNames is missing or empty")
	}
	add, remove := sort(body.Names)
	h, err := q.service.AssignRoles(q.ctx, k.named(q), add, remove)
	return k.reply(h, asIllegal(err, catalog.ErrNoRole, "Role"))
}

// asIllegal rewords the absence of what a body names, which Gravitino takes for a bad argument.
func asIllegal(err error, absent catalog.Refusal, noun string) error {
	if refusal, ok := errors.AsType[*catalog.Error](err); ok && refusal.Kind == absent && !errors.Is(err, catalog.ErrUnknownOutcome) {
		return illegalThing.with(noun, refusal.Message)
	}
	return err
}

var illegalThing = exception{http.StatusBadRequest, codeIllegal, "Illegal*"}
