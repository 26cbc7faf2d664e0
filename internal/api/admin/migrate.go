package admin

import (
	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

func migrate(q *request) error {
	var body struct {
		Ref        *string           `json:"ref"`
		Kind       catalog.Kind      `json:"kind"`
		Path       catalog.Path      `json:"path"`
		Location   string            `json:"metadata-location"`
		Properties map[string]string `json:"properties"`
		DryRun     bool              `json:"dry-run"`
		Author     string            `json:"author"`
	}
	if err := q.decode(&body); err != nil {
		return err
	}
	switch namespace := body.Kind == catalog.Namespace; {
	case body.Kind == "":
		return missing("kind")
	case len(body.Path) == 0:
		return missing("path")
	case !namespace && body.Location == "":
		return missing("metadata-location")
	case namespace && body.Location != "", !namespace && len(body.Properties) > 0:
		return wire.BadRequest(`Malformed request: a namespace takes "properties", and a table or a view "metadata-location"`)
	}
	ref, err := optional("ref", body.Ref)
	if err != nil {
		return err
	}
	q.sign(body.Author, "")
	b, err := q.at(ref)
	if err != nil {
		return err
	}
	result, err := b.Migrate(q.Context(), catalog.Migration{
		Kind: body.Kind, Path: body.Path, Location: body.Location, Properties: body.Properties, DryRun: body.DryRun,
	})
	if err != nil {
		return err
	}
	return q.send(struct {
		Outcome catalog.MigrationOutcome `json:"outcome"`
		Reason  string                   `json:"reason,omitzero"`
	}{result.Outcome, result.Reason})
}
