package icebergrest

import (
	"net/http"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// The operations here are the same for tables and for views.

func exists(q *request) error {
	return q.done(q.branch.Exists(q.Context(), q.kind, q.path))
}

func load(q *request) error {
	which := catalog.AllSnapshots
	switch value := q.query.Get("snapshots"); strings.ToLower(value) {
	case "", "all":
	case "refs":
		which = catalog.RefSnapshots
	default:
		return wire.BadRequest("snapshots must be all or refs, not %.30q", value)
	}
	m, err := q.branch.Load(q.Context(), q.kind, q.path, which)
	if err != nil {
		return err
	}
	o, err := q.offerFor(q.path, m)
	if err != nil {
		return err
	}
	tag := q.heldTag(m.Tag, o)
	if tag == "" && q.prefers(preferFullTag) {
		tag = q.heldTag(m.FullTag(), o)
	}
	if tag != "" {
		q.setTag(tag)
		q.w.WriteHeader(http.StatusNotModified)
		return nil
	}
	return q.sendOffer(q.path, m, o, false)
}

func register(q *request) error {
	var body struct {
		Name      *text `json:"name"`
		Location  *text `json:"metadata-location"`
		Overwrite bool  `json:"overwrite"`
	}
	if err := q.decode(&body); err != nil {
		return err
	}
	if err := require(member{"name", body.Name != nil}, member{"metadata-location", body.Location != nil}); err != nil {
		return err
	}
	path, err := q.newName(*body.Name)
	if err != nil {
		return err
	}
	m, err := q.branch.Register(q.Context(), q.kind, path, string(*body.Location), body.Overwrite)
	return q.sendNew(path, m, err)
}

func rename(q *request) error {
	var body struct {
		Source      *identifier `json:"source"`
		Destination *identifier `json:"destination"`
	}
	if err := q.decode(&body); err != nil {
		return err
	}
	from, err := body.Source.path("source")
	if err != nil {
		return err
	}
	to, err := body.Destination.path("destination")
	if err != nil {
		return err
	}
	if err := q.locate(existing(&from), created(&to)); err != nil {
		return err
	}
	return q.done(q.branch.Rename(q.Context(), q.kind, from, to))
}
