package gravitino

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// ownProvider will do for a catalog of any type. A messaging one has no other, as "kafka" would promise a broker.
const ownProvider = "tarn"

// providers has the names that mean Tarn itself. Replies show the first.
var providers = map[catalog.Type][]string{
	catalog.Relational: {"lakehouse-iceberg", ownProvider},
	catalog.Filesets:   {"fileset", "hadoop", ownProvider},
	catalog.Messaging:  {ownProvider},
	catalog.Models:     {"model", ownProvider},
}

const (
	backendProperty   = "catalog-backend"
	warehouseProperty = "warehouse"
	locationProperty  = "location"
)

// homeProperties shows the warehouse of a catalog that has files. It is not stored as a property.
var homeProperties = map[catalog.Type]string{catalog.Relational: warehouseProperty, catalog.Filesets: locationProperty}

func showCatalog(c catalog.Info) map[string]any {
	c.Properties = with(c.Properties, inUseProperty, strconv.FormatBool(!c.Disabled))
	if key, has := homeProperties[c.Type]; has {
		c.Properties[key] = c.Warehouse
	}
	shown := entity(c.Name.Catalog, c.About, c.Audit)
	shown["comment"] = c.Comment // Without one, Python warns.
	if shown["type"], shown["provider"] = c.Type, ownProvider; len(providers[c.Type]) > 0 {
		shown["provider"] = providers[c.Type][0]
	}
	return shown
}

func (q *request) catalogReply(c catalog.Info, err error) (reply, error) {
	return reply{"catalog": showCatalog(c)}, q.whichIsMissing(q.catalogName(), err)
}

func listCatalogs(q *request) (reply, error) {
	details, err := q.flag("details")
	if err != nil {
		return nil, err
	}
	all, err := q.service.Catalogs(q.ctx, q.metalake())
	if details {
		return reply{"catalogs": each(all, showCatalog)}, err
	}
	return identifiers(each(all, func(c catalog.Info) string { return c.Name.Catalog }), q.metalake()), err
}

// definition reads a request for a new catalog, and sets the argument that names it.
func (q *request) definition() (def catalog.Definition, err error) {
	var body struct {
		named
		Type     string `json:"type"`
		Provider string `json:"provider"`
	}
	if err := q.decode(&body); err != nil {
		return def, err
	}
	q.args["catalog"], def.Type = body.Name, catalog.Type(strings.ToLower(body.Type))
	own, known := providers[def.Type]
	if !known {
		return def, invalid("Invalid catalog type %.50q: use relational, fileset, messaging or model", body.Type)
	}
	if body.Provider != "" && !slices.Contains(own, strings.ToLower(body.Provider)) {
		return def, unsupported("The provider %.50q is unsupported: Tarn stores its own entries, and stands in front of no other system. "+
			"For a %s catalog, use the provider %q", body.Provider, def.Type, own[0])
	}
	if key, has := homeProperties[def.Type]; has {
		def.Warehouse = body.take(key)
	}
	def.About = body.about()
	return def, cmp.Or(body.takeInUse(), checkPlain(def.Warehouse), checkCatalogProperties(def.Type, def.Properties))
}

func checkCatalogProperties(typ catalog.Type, properties map[string]string) error {
	if backend, set := properties[backendProperty]; set && !strings.EqualFold(backend, "memory") {
		return unsupported("The %s %.50q is unsupported: Tarn is the backend, and stands in front of no other. Leave the property out", backendProperty, backend)
	}
	for key, value := range properties {
		if key == "disable-filesystem-ops" && !strings.EqualFold(value, "false") {
			return unsupported("The property %s is unsupported: Tarn makes and deletes a managed fileset's directories. Use external filesets", key)
		} else if slices.Contains(secretProperties, key) {
			return unsupported("The property %s is unsupported: Tarn would not use the secret, and shows properties to every client", key)
		}
	}
	return checkNoTemplates(typ, properties)
}

// secretProperties are those in which Gravitino keeps a catalog's credentials, and which it hides.
var secretProperties = []string{"s3-secret-access-key", "oss-secret-access-key", "azure-storage-account-key", "azure-client-secret", "jdbc-password"}

func createCatalog(q *request) (reply, error) {
	def, err := q.definition()
	if err != nil {
		return nil, err
	}
	return q.catalogReply(q.service.AddCatalog(q.ctx, q.catalogName(), def))
}

// testConnection has nothing to connect to, so it says whether the catalog could be made.
func testConnection(q *request) (reply, error) {
	def, err := q.definition()
	if err == nil {
		err = q.service.MayAddCatalog(q.ctx, q.metalake(), def)
	}
	if err != nil {
		return nil, err
	}
	_, err = q.service.Info(q.ctx, q.catalogName())
	if err = q.whichIsMissing(q.catalogName(), err); err == nil {
		return nil, refuse(catalog.ErrExists, "Catalog already exists: %s", q.args["catalog"])
	} else if !errors.Is(err, catalog.ErrNoCatalog) {
		return nil, err
	}
	return reply{}, q.service.CheckDefinition(q.catalogName(), def)
}

func loadCatalog(q *request) (reply, error) {
	return q.catalogReply(q.service.Info(q.ctx, q.catalogName()))
}

func alterCatalog(q *request) (reply, error) {
	before, err := q.service.Info(q.ctx, q.catalogName())
	if err != nil {
		return q.catalogReply(before, err)
	}
	edit, err := q.edit(inUseProperty, homeProperties[before.Type])
	if err != nil {
		return nil, err
	}
	return q.catalogReply(q.service.AlterCatalog(q.ctx, q.catalogName(), func(e *catalog.Editable) error {
		was := with(e.Properties)
		if err := edit(e); err != nil {
			return err
		}
		set, _ := difference(was, e.Properties)
		return checkCatalogProperties(before.Type, set)
	}))
}

func setCatalog(q *request) (reply, error) {
	inUse, err := q.decodeInUse()
	if err != nil {
		return nil, err
	}
	return reply{}, q.whichIsMissing(q.catalogName(), q.service.EnableCatalog(q.ctx, q.catalogName(), inUse))
}

func dropCatalog(q *request) (reply, error) {
	force, err := q.flag("force")
	if err != nil {
		return nil, err
	}
	return dropped(q.service.DropCatalog(q.ctx, q.catalogName(), force), catalog.ErrNoCatalog)
}
