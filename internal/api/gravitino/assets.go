package gravitino

import (
	"context"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// assetKind serves what filesets, topics and models share.
type assetKind struct {
	kind   catalog.Kind
	absent catalog.Refusal
	fixed  []string // properties
	show   func(a catalog.Asset, into map[string]any)
}

var (
	filesets = assetKind{catalog.Fileset, catalog.ErrNoFileset, []string{defaultLocationProperty}, showFileset}
	topics   = assetKind{catalog.Topic, catalog.ErrNoTopic, nil, func(catalog.Asset, map[string]any) {}}
	// Despite its name, Gravitino's latestVersion is the number that the next will get.
	models = assetKind{catalog.Model, catalog.ErrNoModel, nil, func(a catalog.Asset, into map[string]any) { into["latestVersion"] = a.NextVersion }}
)

func (k assetKind) reply(a catalog.Asset, err error) (reply, error) {
	if err != nil {
		return nil, err
	}
	shown := entity(a.Path.Name(), a.About, a.Audit)
	k.show(a, shown)
	return reply{string(k.kind): shown}, nil
}

func (k assetKind) create(create func(*catalog.Branch, context.Context, catalog.Path, catalog.About) (catalog.Asset, error)) func(*request) (reply, error) {
	return func(q *request) (reply, error) {
		var body named
		if err := q.decode(&body); err != nil {
			return nil, err
		}
		return k.reply(create(q.branch, q.ctx, q.schema().Child(body.Name), body.about()))
	}
}

func (k assetKind) load(q *request) (reply, error) {
	return k.reply(q.branch.LoadAsset(q.ctx, k.kind, q.path()))
}

func (k assetKind) alter(q *request) (reply, error) {
	edit, err := q.edit(k.fixed...)
	if err != nil {
		return nil, err
	}
	return k.reply(q.branch.AlterAsset(q.ctx, k.kind, q.path(), edit))
}

func (k assetKind) drop(q *request) (reply, error) {
	return dropped(q.branch.DropAsset(q.ctx, k.kind, q.path()), k.absent)
}
