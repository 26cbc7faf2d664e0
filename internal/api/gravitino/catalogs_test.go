package gravitino_test

import (
	"net/url"
	"strings"
	"testing"
)

func TestMetalakes(t *testing.T) {
	a := start(t)
	a.post("/metalakes", `{"name":"m","comment":"c","properties":{"a":"1","b":"2"}}`).ok().
		has("metalake/comment", "c", "metalake/properties", `{"a":"1","b":"2","in-use":"true"}`, "metalake/audit/creator", "anonymous")
	a.post("/metalakes", `{"name":"m"}`).exists("Metalake")
	a.post("/metalakes", `{"name":"a.b"}`).bad("Invalid metalake name")
	a.post("/metalakes", `{"name":"n","properties":{"in-use":"false"}}`).unsupported("in-use")
	a.post("/metalakes/m/catalogs", `{"name":"c","type":"model"}`).ok()
	a.alter("/metalakes/m", set("in-use", "false")).bad("cannot be changed")
	a.alter("/metalakes/m", rename("default")).exists("Metalake")
	a.alter("/metalakes/m", rename("n"), comment("d"), unset("a"), set("b", "")).ok().
		has("metalake/name", "n", "metalake/comment", "d", "metalake/properties", `{"b":"","in-use":"true"}`)
	a.get("/metalakes").has("metalakes/*/name", `["default","n"]`)
	a.get("/metalakes/m/catalogs/c").missing("Metalake")
	a.get("/metalakes/n/catalogs/c").ok()

	a.delete("/metalakes/n").fails(409, 1010, "MetalakeInUse", "disable it first")
	a.use("/metalakes/n", false).ok()
	a.get("/metalakes/n").has("metalake/properties/in-use", "false")
	a.get("/metalakes/n/catalogs/c/schemas").fails(409, 1009, "MetalakeNotInUse", "")
	a.delete("/metalakes/n").fails(409, 1005, "NonEmptyMetalake", "catalog c")
	a.use("/metalakes/n", true).ok()
	a.delete("/metalakes/n?force=True").dropped(true)
	a.delete("/metalakes/n").dropped(false)
	a.use("/metalakes/n", true).missing("Metalake")
}

func TestCatalogs(t *testing.T) {
	a := start(t)
	const c = home + "/catalogs/c"
	a.get(lake).has("catalog/type", "relational", "catalog/provider", "lakehouse-iceberg", "catalog/properties/warehouse", a.Warehouse)
	a.post(home+"/catalogs", `{"name":"b","type":"RELATIONAL","provider":"lakehouse-iceberg","properties":{"warehouse":%q}}`, a.files+"/w").ok()
	a.post(home+"/catalogs", `{"name":"b","type":"model"}`).exists("Catalog")
	a.post("/metalakes/m/catalogs", `{"name":"b","type":"model"}`).missing("Metalake")
	a.post(home+"/catalogs/b/schemas", `{"name":"db"}`).ok()
	a.alter(home+"/catalogs/b", set("warehouse", a.files)).bad("cannot be changed")
	a.alter(home+"/catalogs/b", set("catalog-backend", "hive")).unsupported("hive")
	a.alter(home+"/catalogs/b", rename("c"), comment("d"), set("k", "v")).ok().has("catalog/comment", "d", "catalog/properties/k", "v")
	a.get(home + "/catalogs/b").missing("Catalog")
	if got := a.get(c + "/schemas/db").at("schema/properties/location"); !strings.HasSuffix(got, a.files+"/w/db") {
		t.Errorf("the schema is at %s, outside its catalog's warehouse", got)
	}
	a.get(home+"/catalogs").has("identifiers", `[{"namespace":["default"],"name":"c"},{"namespace":["default"],"name":"lake"}]`)
	a.get(home+"/catalogs?details=true").has("catalogs/*/comment", `["d",""]`)

	a.delete(c).fails(409, 1010, "CatalogInUse", "")
	a.use(c, false).ok()
	a.get(c).has("catalog/properties/in-use", "false")
	a.get(c+"/schemas").fails(409, 1009, "CatalogNotInUse", "")
	a.delete(c).fails(409, 1005, "NonEmptyCatalog", "db")
	a.delete(c + "?force=true").dropped(true)
	a.delete(c).dropped(false)
	a.get(c + "/schemas").missing("Catalog")
}

func TestCatalogsThatFrontOtherSystems(t *testing.T) {
	a := start(t)
	for _, route := range []string{home + "/catalogs", home + "/catalogs/testConnection"} {
		for provider, typ := range map[string]string{"hive": "relational", "jdbc-mysql": "relational", "kafka": "messaging", "fileset": "model"} {
			a.post(route, `{"name":"c","type":%q,"provider":%q}`, typ, provider).unsupported(provider)
		}
		a.post(route, `{"name":"c","type":"relational","properties":{"catalog-backend":"jdbc"}}`).unsupported("jdbc")
		a.post(route, `{"name":"c","type":"fileset","properties":{"location-eu":"/eu"}}`).unsupported("location-eu")
		a.post(route, `{"name":"c","type":"fileset","properties":{"location":%q}}`, t.TempDir()).bad("allow")
		a.post(route, `{"name":"c","type":"fileset","properties":{"disable-filesystem-ops":"true"}}`).unsupported("external filesets")
		a.post(route, `{"name":"c","type":"fileset","properties":{"s3-secret-access-key":"x"}}`).unsupported("secret")
		a.post(route, `{"name":"c"}`).bad("catalog type")
		a.post(route, `{"name":"lake","type":"model"}`).exists("Catalog")
	}
	a.post(home+"/catalogs/testConnection", `{"name":"c","type":"messaging","provider":"tarn"}`).ok().has("code", "0")
	a.get(home+"/catalogs").has("identifiers/*/name", `["lake"]`)
}

func TestSchemas(t *testing.T) {
	a := start(t)
	a.post(lake+"/schemas", `{"name":"db"}`).exists("Schema")
	a.post(lake+"/schemas", `{"name":"no:x"}`).missing("Schema")
	a.post(lake+"/schemas", `{"name":"x","comment":"a","properties":{"comment":"b"}}`).bad("differ")
	a.post(lake+"/schemas", `{"name":"db:x","comment":"c","properties":{"a":"1"}}`).ok().has("schema/name", "db:x", "schema/comment", "c")
	a.get("^/v1/lake/namespaces/db%1Fx").has("properties/comment", "c", "properties/a", "1")
	a.get(lake+"/schemas").has("identifiers", `[{"namespace":["default","lake"],"name":"db"}]`)
	a.get(lake+"/schemas?parentSchema=db").has("identifiers/*/name", `["db:x"]`)
	a.alter(db+":x", unset("a"), set("a", "2"), set("b", "1"), unset("b"), set("comment", "d")).ok().
		has("schema/properties/a", "2", "schema/properties/b", "null", "schema/comment", "d")
	a.alter(db, rename("y")).bad("rename")
	a.alter(db+"x", set("a", "1")).missing("Schema")

	a.post(db+":x/tables", `{"name":"t","columns":[{"name":"a","type":"long"}]}`).ok()
	a.delete(db+"?cascade=False").fails(409, 1005, "NonEmptySchema", "")
	a.delete(db + "?cascade=true").dropped(true)
	a.delete(db).dropped(false)
	a.get(db + ":x/tables").missing("Schema")
}

func TestNamesWithSeparators(t *testing.T) {
	a := start(t)
	a.post(home+"/tags", `{"name":"pii"}`).ok()
	a.post(lake+"/schemas", `{"name":"db:x"}`).ok()
	for level, shown := range map[string]string{"db:x": "db%3Ax", "db%3Ax": "db%253Ax", "50%": "50%", "a.b/ü": "a.b/ü"} {
		a.post("^/v1/lake/namespaces", `{"namespace":[%q],"properties":{"level":%[1]q}}`, level).ok()
		a.get(lake+"/schemas/"+url.PathEscape(shown)).ok().has("schema/name", shown, "schema/properties/level", level)
	}
	a.post(lake+"/schemas/a.b%2F%C3%BC/tables", `{"name":"t.1","columns":[{"name":"c.d","type":"long"}]}`).ok()
	const full = "lake.a%2Eb/ü.t%2E1.`c%2Ed`"
	a.post(home+"/objects/column/"+url.PathEscape(full)+"/tags", `{"tagsToAdd":["pii"]}`).ok()
	a.get(home+"/tags/pii/objects").has("metadataObjects/0/fullName", full)
	a.get(home + "/objects/table/lake.db.t.1/tags").bad("%2E")
}
