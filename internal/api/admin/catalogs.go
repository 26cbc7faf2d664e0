package admin

import "github.com/tarncatalog/tarn/internal/catalog"

type catalogReply struct {
	Name     string       `json:"name"`
	Type     catalog.Type `json:"type"`
	Location string       `json:"location"`
	Enabled  bool         `json:"enabled"`
	described
}

func catalogOf(c catalog.Info) catalogReply {
	return catalogReply{c.Name.String(), c.Type, c.Warehouse, !c.Disabled, describe(c.About, c.Audit)}
}

func listCatalogs(q *request) error {
	all, err := q.service.Catalogs(q.Context(), q.names["{metalake}"])
	if err != nil {
		return err
	}
	return sendAll(q, "catalogs", all, catalogOf)
}

type createCatalogRequest struct {
	createRequest
	Type     catalog.Type `json:"type"`
	Location string       `json:"location"`
}

func createCatalog(q *request, body createCatalogRequest) error {
	def := catalog.Definition{Type: body.Type, Warehouse: body.Location, About: body.parsed()}
	return sendOne(q, catalogOf)(q.service.AddCatalog(q.Context(), catalog.ParseName(body.Name), def))
}

func alterCatalog(q *request, body alterRequest) error {
	return sendOne(q, catalogOf)(q.service.AlterCatalog(q.Context(), catalog.ParseName(body.Name), body.apply))
}

func renameCatalog(q *request, body renameRequest) error {
	_, err := q.service.AlterCatalog(q.Context(), catalog.ParseName(body.Name), body.apply)
	return q.done(err)
}

func enableCatalog(q *request, body enableRequest) error {
	return q.done(q.service.EnableCatalog(q.Context(), catalog.ParseName(body.Name), *body.Enabled))
}

func dropCatalog(q *request, body dropRequest) error {
	return q.done(q.service.DropCatalog(q.Context(), catalog.ParseName(body.Name), body.Force))
}
