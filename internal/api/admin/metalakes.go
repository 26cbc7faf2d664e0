package admin

import (
	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// named is the metalake, catalog or label that a write is about.
type named struct {
	Name string `json:"name"`
}

func (n named) check() error {
	if n.Name == "" { // To the catalog layer, that would be the default catalog.
		return missing("name")
	}
	return nil
}

// onRoot serves a write to a metalake, a catalog or a label, whose body is a B.
func onRoot[B interface{ check() error }](serve func(*request, B) error) func(*request) error {
	return func(q *request) error {
		if q.Header.Get("Idempotency-Key") != "" { // Keys are kept by catalog. To ignore one would invite a repeat.
			return wire.BadRequest("This route takes no Idempotency-Key")
		}
		var body B
		if err := q.readBody(); err != nil {
			return err
		} else if err := q.decode(&body); err != nil {
			return err
		} else if err := body.check(); err != nil {
			return err
		}
		return q.write(func(q *request) error { return serve(q, body) })
	}
}

// The bodies that metalakes and catalogs share.
type (
	alterRequest struct {
		named
		edit
	}
	renameRequest struct {
		named
		renaming
	}
	enableRequest struct {
		named
		Enabled *bool `json:"enabled"`
	}
	dropRequest struct {
		named
		Force bool `json:"force"`
	}
)

func (r enableRequest) check() error {
	if r.Enabled == nil {
		return missing("enabled")
	}
	return r.named.check()
}

type metalakeReply struct {
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
	Owner   owner  `json:"owner"`
	described
}

func metalakeOf(m catalog.Metalake) metalakeReply {
	return metalakeReply{m.Name, !m.Disabled, ownerOf(m.Owner), describe(m.About, m.Audit)}
}

func listMetalakes(q *request) error {
	all, err := q.service.Metalakes(q.Context())
	if err != nil {
		return err
	}
	return sendAll(q, "metalakes", all, metalakeOf)
}

func getMetalake(q *request) error {
	return sendOne(q, metalakeOf)(q.service.Metalake(q.Context(), q.names["{metalake}"]))
}

type createRequest struct {
	named
	about
}

func createMetalake(q *request, body createRequest) error {
	return sendOne(q, metalakeOf)(q.service.CreateMetalake(q.Context(), body.Name, body.parsed()))
}

func alterMetalake(q *request, body alterRequest) error {
	return sendOne(q, metalakeOf)(q.service.AlterMetalake(q.Context(), body.Name, body.apply))
}

func renameMetalake(q *request, body renameRequest) error {
	_, err := q.service.AlterMetalake(q.Context(), body.Name, body.apply)
	return q.done(err)
}

func enableMetalake(q *request, body enableRequest) error {
	return q.done(q.service.EnableMetalake(q.Context(), body.Name, *body.Enabled))
}

func dropMetalake(q *request, body dropRequest) error {
	return q.done(q.service.DropMetalake(q.Context(), body.Name, body.Force))
}

type ownerRequest struct {
	named
	Owner owner `json:"owner"`
}

func setMetalakeOwner(q *request, body ownerRequest) error {
	return body.Owner.give(q, func(o catalog.Owner) error { return q.service.SetMetalakeOwner(q.Context(), body.Name, o) })
}
