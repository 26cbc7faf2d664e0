package icebergrest

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/catalog"
)

func createTable(q *request) error {
	var body struct {
		Name          *text          `json:"name"`
		Location      string         `json:"location"`
		Schema        jsontext.Value `json:"schema"`
		PartitionSpec jsontext.Value `json:"partition-spec"`
		WriteOrder    jsontext.Value `json:"write-order"`
		Stage         bool           `json:"stage-create"`
		Properties    properties     `json:"properties"`
	}
	if err := q.decode(&body); err != nil {
		return err
	}
	if err := require(member{"name", body.Name != nil}, member{"schema", given(body.Schema)}); err != nil {
		return err
	}
	path, err := q.newName(*body.Name)
	if err != nil {
		return err
	}
	create := q.branch.CreateTable
	if body.Stage {
		create = q.branch.StageTable
	}
	m, err := create(q.Context(), path, catalog.TableDefinition{
		Location: body.Location, Properties: body.Properties.plain(),
		Schema: body.Schema, PartitionSpec: body.PartitionSpec, WriteOrder: body.WriteOrder,
	})
	return q.sendNew(path, m, err)
}

// changeBody is a commit to a table or a view. On their own routes the URL names
// the target, and the identifier is ignored, as in Iceberg's own server.
type changeBody struct {
	Identifier   *identifier      `json:"identifier"`
	Requirements []jsontext.Value `json:"requirements"`
	Updates      []jsontext.Value `json:"updates"`
}

// change lets either list be absent or null, as Java does. With neither, the
// body is misspelt, and a success that did nothing would hide that.
func (c *changeBody) change(path catalog.Path) (catalog.Change, error) {
	err := require(member{"updates", c.Updates != nil || c.Requirements != nil})
	return catalog.Change{Path: path, Requirements: c.Requirements, Updates: c.Updates}, err
}

func (q *request) decodeChange() (catalog.Change, error) {
	var body changeBody
	if err := q.decode(&body); err != nil {
		return catalog.Change{}, err
	}
	return body.change(q.path)
}

func commitTable(q *request) error {
	change, err := q.decodeChange()
	if err != nil {
		return err
	}
	m, err := q.branch.CommitTable(q.Context(), change)
	if q.prefers(preferLoad) {
		return q.sendNew(q.path, m, err)
	}
	return q.sendMetadata(m, err, withoutConfig)
}

func commitTransaction(q *request) error {
	var body struct {
		Changes []changeBody `json:"table-changes"`
	}
	if err := q.decode(&body); err != nil {
		return err
	}
	if err := require(member{"table-changes", body.Changes != nil}); err != nil {
		return err
	}
	changes := make([]catalog.Change, len(body.Changes))
	names := make([]named, len(changes))
	for i, c := range body.Changes {
		path, err := c.Identifier.path("identifier")
		if err == nil {
			changes[i], err = c.change(path)
		}
		if err != nil {
			return err
		}
		names[i] = existing(&changes[i].Path)
	}
	// The catalog refuses a longer transaction, without a look at any name.
	if len(names) <= catalog.MaxTransactionTables {
		if err := q.locate(names...); err != nil {
			return err
		}
	}
	return q.done(q.branch.CommitTables(q.Context(), changes))
}

func dropTable(q *request) error {
	purge, err := q.flag("purgeRequested")
	if err != nil {
		return err
	}
	return q.done(q.branch.DropTable(q.Context(), q.path, purge))
}

func unregisterTable(q *request) error {
	m, err := q.branch.UnregisterTable(q.Context(), q.path)
	return q.sendMetadata(m, err, withoutConfig)
}

// reportMetrics accepts an engine's report on a scan or a commit. Nothing of it is kept.
func reportMetrics(q *request) error {
	var body struct {
		Type string `json:"report-type"`
	}
	if err := q.decode(&body); err != nil {
		return err
	}
	if err := require(member{"report-type", body.Type != ""}); err != nil {
		return err
	}
	return exists(q)
}
