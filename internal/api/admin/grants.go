package admin

import (
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// securable names what takes grants.
type securable struct {
	Kind    catalog.Kind `json:"kind"`
	Catalog string       `json:"catalog,omitzero"`
	Name    string       `json:"name,omitzero"` // of a metalake, a branch or a tag
	Path    catalog.Path `json:"path,omitempty"`
	Ref     string       `json:"ref,omitzero"` // where to look for Path
}

// parsed demands a kind of all but an entry, so that a path which was left out never widens a grant to the whole catalog.
func (s securable) parsed() (on catalog.Securable, err error) {
	var fits bool
	var needs string
	switch s.Kind {
	case "metalake":
		if s.Name != "" && s.Catalog == "" && len(s.Path) == 0 && s.Ref == "" {
			return catalog.Securable{Metalake: s.Name}, nil
		}
		needs = `A metalake is named by "kind" and "name"`
	case "catalog":
		fits, needs = s.Name == "" && len(s.Path) == 0 && s.Ref == "", `A catalog is named by "kind" and "catalog"`
	case catalog.BranchRef, catalog.TagRef:
		fits, needs = s.Name != "" && len(s.Path) == 0 && s.Ref == "", `A branch or a tag is named by "kind", "catalog" and "name"`
	case "", catalog.Namespace, catalog.Table, catalog.View, catalog.Fileset, catalog.Topic, catalog.Model:
		fits, needs = s.Name == "" && len(s.Path) > 0, `Anything but an entry needs its "kind". An entry is named by "catalog" and "path", with perhaps "kind" and "ref"`
	default:
		return on, wire.BadRequest("Nothing of the kind %.30q takes grants", s.Kind)
	}
	name := parseCatalog(s.Catalog)
	if !fits || s.Catalog == "" || name.Catalog == "" { // The last would be the metalake.
		return on, wire.BadRequest("%s, and nothing else", needs)
	}
	on = catalog.Securable{Metalake: name.Metalake, Catalog: name.Catalog, Ref: s.Name, Path: s.Path, Kind: s.Kind}
	on.At, err = catalog.ParseRevision(s.Ref)
	return on, err
}

type securableReply struct {
	securable
	ID   string `json:"id"`
	Gone bool   `json:"gone,omitzero"`
}

func securableOf(on catalog.Securable) securableReply {
	s := securable{Kind: on.Kind, Name: on.Metalake}
	if on.Catalog != "" {
		s.Catalog, s.Name, s.Path = catalog.Name{Metalake: on.Metalake, Catalog: on.Catalog}.String(), on.Ref, on.Path
	}
	return securableReply{s, on.ID, on.Gone}
}

type grantReply struct {
	On         securableReply   `json:"on"`
	To         holder           `json:"to"`
	Privileges []auth.Privilege `json:"privileges"`
}

func grantOf(g catalog.Grant) grantReply {
	return grantReply{securableOf(g.On), holder(g.To), g.Privileges}
}

func privilegeOf(word string) auth.Privilege { return auth.Privilege(strings.ToLower(word)) }

// grantChange is what a grant and a revocation share.
type grantChange struct {
	On         securable `json:"on"`
	Privileges []string  `json:"privileges"`
}

func (c grantChange) privileges() (all []auth.Privilege) {
	for _, word := range c.Privileges {
		all = append(all, privilegeOf(word))
	}
	return all
}

func (c grantChange) check() error {
	if len(c.Privileges) == 0 {
		return missing("privileges")
	}
	return nil
}

type grantRequest struct {
	grantChange
	To holder `json:"to"`
}

func grant(q *request, body grantRequest) error {
	on, err := body.On.parsed()
	if err != nil {
		return err
	}
	to, err := q.holder("to", body.To, &on, anyHolder...)
	if err != nil {
		return err
	}
	return sendOne(q, grantOf)(q.service.Grant(q.Context(), on, to, body.privileges()))
}

type revokeRequest struct {
	grantChange
	From holder  `json:"from"`
	All  bool    `json:"all"`
	ID   *string `json:"id"`
}

func (r revokeRequest) check() error {
	if r.All == (len(r.Privileges) > 0) {
		return wire.BadRequest(`Give either "privileges" or "all"`)
	}
	return nil
}

func revoke(q *request, body revokeRequest) error {
	on, err := body.On.parsed()
	if err == nil {
		on.ID, err = optional("id", body.ID)
	}
	if err != nil {
		return err
	}
	from, err := q.holder("from", body.From, &on, anyHolder...)
	if err != nil {
		return err
	}
	return sendOne(q, grantOf)(q.service.Revoke(q.Context(), on, from, body.privileges()))
}

// securable reads one from the query.
func (q *request) securable() (catalog.Securable, error) {
	return securable{catalog.Kind(q.query.Get("kind")), q.query.Get("catalog"), q.query.Get("name"), q.query["path"], q.query.Get("ref")}.parsed()
}

func (q *request) sendGrants(grants []catalog.Grant, err error) error {
	if err != nil {
		return err
	}
	return sendAll(q, "grants", grants, grantOf)
}

func grantsOn(q *request) error {
	on, err := q.securable()
	if err != nil {
		return err
	}
	return q.sendGrants(q.service.GrantsOn(q.Context(), on))
}

func grantsTo(q *request) error {
	to, err := q.holder("name", holder{auth.Kind(q.query.Get("kind")), q.query.Get("name")}, nil, anyHolder...)
	if err != nil {
		return err
	}
	return q.sendGrants(q.service.GrantsTo(q.Context(), to, ""))
}

func explainAccess(q *request) error {
	on, err := q.securable()
	switch {
	case err != nil:
		return err
	case q.query.Get("privilege") == "":
		return missing("privilege")
	case q.query.Get("principal") == "" && (q.query.Has("principal") || q.query.Has("group")):
		return missing("principal")
	}
	v, err := q.service.ExplainAccess(q.Context(), catalog.Question{
		Principal: q.query.Get("principal"), Groups: q.query["group"], On: on, Privilege: privilegeOf(q.query.Get("privilege")),
	})
	if err != nil {
		return err
	}
	return q.send(struct {
		Allowed   bool           `json:"allowed"`
		Principal string         `json:"principal"`
		Groups    []string       `json:"groups"`
		Roles     []string       `json:"roles"`
		On        securableReply `json:"on"`
		Reasons   []string       `json:"reasons"`
	}{v.Allowed, v.Principal, v.Groups, v.Roles, securableOf(v.On), v.Reasons})
}
