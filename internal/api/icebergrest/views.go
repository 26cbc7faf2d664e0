package icebergrest

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/catalog"
)

func createView(q *request) error {
	var body struct {
		Name       *text          `json:"name"`
		Location   string         `json:"location"`
		Schema     jsontext.Value `json:"schema"`
		Version    jsontext.Value `json:"view-version"`
		Properties properties     `json:"properties"`
	}
	if err := q.decode(&body); err != nil {
		return err
	}
	if err := require(member{"name", body.Name != nil}, member{"schema", given(body.Schema)}, member{"view-version", given(body.Version)}); err != nil {
		return err
	}
	path, err := q.newName(*body.Name)
	if err != nil {
		return err
	}
	m, err := q.branch.CreateView(q.Context(), path, catalog.ViewDefinition{
		Location: body.Location, Schema: body.Schema, Version: body.Version, Properties: body.Properties.plain(),
	})
	return q.sendMetadata(m, err, withConfig)
}

func commitView(q *request) error {
	change, err := q.decodeChange()
	if err != nil {
		return err
	}
	m, err := q.branch.CommitView(q.Context(), change)
	return q.sendMetadata(m, err, withConfig)
}

func dropView(q *request) error {
	return q.done(q.branch.DropView(q.Context(), q.path))
}
