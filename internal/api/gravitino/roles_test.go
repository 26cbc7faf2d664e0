package gravitino_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/server/servertest"
)

const (
	roles       = home + "/roles"
	permissions = home + "/permissions"
)

func allow(names ...string) string {
	for i, name := range names {
		names[i] = fmt.Sprintf(`{"name":%q,"condition":"ALLOW"}`, name)
	}
	return "[" + strings.Join(names, ",") + "]"
}

func securable(typ, name string, privileges ...string) string {
	return fmt.Sprintf(`{"type":%q,"fullName":%q,"privileges":%s}`, typ, name, allow(privileges...))
}

// permit grants or revokes for the role r, on an object that is written TYPE/NAME.
func (a *api) permit(verb, object string, privileges ...string) *reply {
	a.t.Helper()
	return a.do("PUT", permissions+"/roles/r/"+object+"/"+verb, `{"privileges":`+allow(privileges...)+`}`)
}

// held is what Tarn's own API says that the role r has.
func (a *api) held() *reply { return a.get("^/tarn/v1/grants-to?kind=role&name=r").ok() }

func TestUsersAndGroupsBelongToTheServer(t *testing.T) {
	a := start(t)
	a.post("/metalakes", `{"name":"other"}`).ok()
	a.post(roles, `{"name":"r"}`).ok()
	for member, noun := range map[string]string{"user": "User", "group": "Group"} {
		all, one := home+"/"+member+"s", "/"+member+"s/corp:ann%2Fb"
		a.post(all, `{"name":"corp:ann/b"}`).ok().has(member+"/name", "corp:ann/b", member+"/roles", "[]")
		a.post("/metalakes/other/"+member+"s", `{"name":"corp:ann/b"}`).exists(noun)
		a.post(all, `{"name":"x","enabled":false}`).unsupported("not enabled")
		a.post(all, `{"name":"x","externalId":"7"}`).unsupported("externalId")
		a.post(all, `{}`).bad("name")
		a.get("/metalakes/none" + one).missing("Metalake")

		a.do("PUT", permissions+one+"/grant", `{"roleNames":["r","none"]}`).fails(400, 1001, "IllegalRole", "none")
		a.do("PUT", permissions+one+"/grant", `{}`).bad("roleNames")
		a.get(home+one).ok().has(member+"/roles", "[]")
		a.do("PUT", permissions+one+"/grant", `{"roleNames":["r","admin"]}`).ok().has(member+"/roles", `["admin","r"]`)
		a.do("PUT", permissions+one+"/revoke", `{"roleNames":["admin"]}`).ok()
		a.get(all+"?details=true").ok().has(member+"s/*/roles", `[["r"]]`)
		a.get(all).ok().has("names", `["corp:ann/b"]`)

		a.delete("/metalakes/other"+one).ok().has("removed", "true")
		a.delete(home+one).ok().has("removed", "false")
		a.get(home + one).missing(noun)
		a.do("PUT", permissions+one+"/grant", `{"roleNames":["r"]}`).missing(noun)
	}
	a.get(roles).ok().has("names", `["admin","everyone","r"]`)
	a.post(roles, `{"name":"admin"}`).exists("Role")
	a.delete(roles + "/admin").bad("built in")
	a.delete(roles+"/r").ok().has("deleted", "true", "dropped", "true")
	a.delete(roles+"/r").ok().has("deleted", "false", "dropped", "false")
}

func TestEachPrivilegeReadsBack(t *testing.T) {
	a := start(t)
	a.create().ok()
	a.post(db+"/views", `{"name":"v.1","columns":[{"name":"n","type":"long"}],"representations":[{"type":"sql","dialect":"d","sql":"s"}]}`).ok()
	a.post(a.catalog("fileset")+"/filesets", `{"name":"f"}`).ok()
	a.post(a.catalog("messaging")+"/topics", `{"name":"t"}`).ok()
	a.post(a.catalog("model")+"/models", `{"name":"m"}`).ok()
	a.post(roles, `{"name":"r"}`).ok()
	for _, c := range []struct{ object, set, tarn, read string }{
		{object: "metalake/default", set: "USE_CATALOG", tarn: "use"},
		{object: "metalake/default", set: "CREATE_CATALOG", tarn: "create"},
		{object: "metalake/default", set: "SELECT_TABLE READ_FILESET CONSUME_TOPIC USE_MODEL", tarn: "read"},
		{object: "metalake/default", set: "MODIFY_TABLE WRITE_FILESET PRODUCE_TOPIC LINK_MODEL_VERSION", tarn: "write"},
		{"CATALOG/lake", "use_catalog USE_SCHEMA", "use", "USE_CATALOG"},
		{"catalog/lake", "CREATE_TABLE", "create", "CREATE_SCHEMA"},
		{object: "catalog/fileset", set: "READ_FILESET", tarn: "read"},
		{object: "schema/lake.db", set: "USE_SCHEMA", tarn: "use"},
		{object: "schema/lake.db", set: "CREATE_TABLE", tarn: "create"},
		{"schema/model.db", "CREATE_MODEL", "create", "REGISTER_MODEL"},
		{object: "schema/messaging.db", set: "CREATE_TOPIC", tarn: "create"},
		{object: "table/lake.db.t", set: "SELECT_TABLE", tarn: "read"},
		{object: "table/lake.db.t", set: "MODIFY_TABLE", tarn: "write"},
		{object: "table/lake.db.t", set: "MANAGE_GRANTS", tarn: "manage"},
		{object: "view/lake.db.v%252E1", set: "SELECT_VIEW", tarn: "read"},
		{object: "fileset/fileset.db.f", set: "WRITE_FILESET", tarn: "write"},
		{object: "topic/messaging.db.t", set: "CONSUME_TOPIC", tarn: "read"},
		{object: "model/model.db.m", set: "LINK_MODEL_VERSION", tarn: "write"},
	} {
		if c.read == "" {
			c.read = c.set
		}
		typ, name, _ := strings.Cut(strings.Replace(c.object, "%25", "%", 1), "/")
		want := "[" + securable(strings.ToLower(typ), name, strings.Fields(c.read)...) + "]"
		a.permit("grant", c.object, strings.Fields(c.set)...).ok().has("role/securableObjects", want)
		a.held().has("grants/*/privileges", `[["`+c.tarn+`"]]`)
		a.get(home+"/objects/"+c.object+"/roles").ok().has("names", `["r"]`)
		a.permit("revoke", c.object, strings.Fields(c.set)[0]).ok().has("role/securableObjects", "[]")
		a.get(home+"/objects/"+c.object+"/roles").ok().has("names", `[]`)
	}
}

func TestPrivilegesThatWouldMeanSomethingElseAreRefused(t *testing.T) {
	a := start(t)
	a.post(roles, `{"name":"r","securableObjects":[%s]}`, securable("schema", "lake.db", "USE_SCHEMA")).ok()
	a.do("PUT", permissions+"/roles/r/catalog/lake/grant", `{"privileges":[{"name":"SELECT_TABLE","condition":"deny"}]}`).unsupported("DENY")
	a.do("PUT", permissions+"/roles/r/catalog/lake/grant", `{"privileges":[{"name":"SELECT_TABLE"}]}`).fails(400, 1001, "IllegalPrivilege", "condition")
	a.permit("grant", "catalog/lake", "USE_CATALOG", "FLY").fails(400, 1001, "IllegalPrivilege", "FLY")
	a.permit("grant", "metalake/default", "MANAGE_USERS").unsupported("MANAGE_USERS")
	a.permit("grant", "metalake/default", "SELECT_TABLE", "READ_FILESET").unsupported("together")
	a.permit("grant", "metalake/default", "CREATE_TABLE").unsupported("on a metalake")
	a.permit("grant", "catalog/lake", "READ_FILESET").unsupported("relational catalog")
	a.permit("grant", "schema/lake.db", "SELECT_VIEW").unsupported("on a schema")
	a.permit("grant", "column/lake.db.t.id", "SELECT_TABLE").unsupported("column")
	a.permit("grant", "tag/x", "APPLY_TAG").unsupported("tag")
	a.permit("grant", "metalake/other", "USE_CATALOG").bad("route's metalake")
	a.permit("grant", "schema/.db", "USE_SCHEMA").bad("names no catalog")
	a.permit("grant", "table/lake.db.none", "SELECT_TABLE").missing("MetadataObject")
	a.permit("grant", "catalog/none", "USE_CATALOG").missing("MetadataObject")
	a.permit("revoke", "schema/lake.db").bad("privileges")
	a.do("PUT", permissions+"/roles/none/catalog/lake/grant", `{"privileges":`+allow("USE_CATALOG")+`}`).missing("Role")
	a.do("PUT", permissions+"/roles/r", `{}`).bad("overrides")
	a.held().has("grants/*/privileges", `[["use"]]`)
}

func TestARoleIsCheckedWholeBeforeAnyOfItIsApplied(t *testing.T) {
	a := start(t)
	good := securable("catalog", "lake", "SELECT_TABLE")
	a.post(roles, `{"name":"r","securableObjects":[%s,%s]}`, good, securable("table", "lake.db.none", "SELECT_TABLE")).
		fails(400, 1001, "IllegalMetadataObject", "lake.db.none")
	a.post(roles, `{"name":"r","securableObjects":[%s,%s]}`, good, securable("metalake", "default", "RUN_JOB")).unsupported("RUN_JOB")
	a.post(roles, `{"name":"r","securableObjects":[%s]}`, strings.Repeat(good+",", 1000)+good).bad("at most 1000")
	a.get(roles + "/r").missing("Role")

	a.post(roles, `{"name":"r","properties":{"k":"v"},"securableObjects":[%s]}`, good).ok()
	a.post(roles, `{"name":"r","securableObjects":[%s]}`, securable("catalog", "lake", "MANAGE_GRANTS")).exists("Role")
	a.do("PUT", permissions+"/roles/r", `{"overrides":[`+securable("schema", "lake.db", "USE_SCHEMA")+`,`+securable("schema", "lake.none", "USE_SCHEMA")+`]}`).
		fails(400, 1001, "IllegalMetadataObject", "lake.none")
	a.get(roles+"/r").ok().has("role/properties", `{"k":"v"}`, "role/securableObjects", "["+good+"]")
}

func TestAnOverrideLeavesOnlyRefsAndOtherMetalakes(t *testing.T) {
	a := start(t)
	a.create().ok()
	a.post("/metalakes", `{"name":"other"}`).ok()
	a.post(roles, `{"name":"r","securableObjects":[%s,%s]}`,
		securable("schema", "lake.db", "SELECT_TABLE", "CREATE_TABLE"), securable("table", "lake.db.t", "MODIFY_TABLE")).ok()
	for _, on := range []string{`"catalog","catalog":"lake"`, `"branch","catalog":"lake","name":"main"`, `"metalake","name":"other"`} {
		a.post("^/tarn/v1/grant", `{"on":{"kind":%s},"to":{"name":"r"},"privileges":["drop"]}`, on).ok()
	}
	a.delete(table).dropped(true)
	a.create().ok()
	a.get(roles+"/r").ok().has("role/securableObjects/*/fullName", `["lake.db"]`)

	wanted := securable("schema", "lake.db", "SELECT_TABLE") + "," + securable("table", "lake.db.t", "MODIFY_TABLE")
	a.do("PUT", permissions+"/roles/r", `{"overrides":[`+wanted+`]}`).ok().has("role/securableObjects", "["+wanted+"]")
	a.held().has("grants/*/on/kind", `["namespace","table","branch","metalake"]`, "grants/*/on/gone", `[null,null,null,null]`)
	a.do("PUT", permissions+"/roles/r", `{"overrides":[]}`).ok()
	a.held().has("grants/*/on/kind", `["branch","metalake"]`)
}

func TestWhatAsksTheCatalogNothingStillTakesAGrant(t *testing.T) {
	t.Parallel()
	a := &api{Server: servertest.Start(t, servertest.WithAuth(t)), t: t, client: http.DefaultClient}
	admin := []string{"Authorization", "Bearer " + a.Token(t, servertest.AdminSecret)}
	ann := []string{"Authorization", "Bearer " + a.Token(t, a.do("POST", "^/tarn/v1/create-principal", `{"name":"ann"}`, admin...).ok().at("secret"))}
	grant := func(privilege string) {
		a.do("POST", "^/tarn/v1/grant", `{"on":{"kind":"metalake","name":"default"},"to":{"name":"ann"},"privileges":["`+privilege+`"]}`, admin...).ok()
	}
	probe := func(properties string) *reply {
		return a.do("POST", home+"/catalogs/testConnection", `{"name":"c","type":"relational","properties":{`+properties+`}}`, ann...)
	}
	a.do("GET", "/version", "", ann...).fails(403, 1008, "Forbidden", "no grant")
	grant("browse")
	a.do("GET", "/version", "", ann...).ok()
	probe("").fails(403, 1008, "Forbidden", "create")
	grant("create")
	probe("").ok()
	probe(`"warehouse":"`+a.Warehouse+`/c"`).fails(403, 1008, "Forbidden", "warehouse")
}

func TestAccessCanBeTakenWhileItsCatalogIsDisabled(t *testing.T) {
	a := start(t)
	a.create().ok()
	a.post(roles, `{"name":"r","securableObjects":[%s,%s]}`, securable("table", "lake.db.t", "SELECT_TABLE"), securable("schema", "lake.db", "CREATE_TABLE")).ok()
	a.use(lake, false).ok()
	a.permit("revoke", "table/lake.db.t", "SELECT_TABLE").ok().has("role/securableObjects/*/fullName", `["lake.db"]`)
	a.use(home, false).ok()
	a.do("PUT", permissions+"/roles/r", `{"overrides":[]}`).fails(409, 1009, "MetalakeNotInUse", "default")
	a.use(home, true).ok()
	a.do("PUT", permissions+"/roles/r", `{"overrides":[]}`).ok()
	a.held().has("grants", "[]")
}
