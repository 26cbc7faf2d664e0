package gravitino_test

import (
	"strings"
	"testing"
)

// objects makes one of each type, and returns each as "type/full name".
func (a *api) objects() []string {
	a.create().ok()
	a.post(db+"/views", `{"name":"v","columns":%s,"representations":[{"type":"sql","dialect":"d","sql":"s"}]}`, columns).ok()
	a.post(a.catalog("fileset")+"/filesets", `{"name":"f"}`).ok()
	a.post(a.catalog("messaging")+"/topics", `{"name":"t"}`).ok()
	a.post(a.catalog("model")+"/models", `{"name":"m"}`).ok()
	return []string{"fileset/fileset.db.f", "catalog/lake", "schema/lake.db", "table/lake.db.t", "column/lake.db.t.s%252Ex", "view/lake.db.v",
		"topic/messaging.db.t", "model/model.db.m"}
}

func TestTags(t *testing.T) {
	a := start(t)
	a.post(home+"/tags", `{"name":"a","comment":"c","properties":{"k":"v"}}`).ok().has("tag/comment", "c", "tag/allowedValues", "null")
	a.post(home+"/tags", `{"name":"a"}`).exists("Tag")
	a.post("/metalakes/no/tags", `{"name":"a"}`).missing("Metalake")
	a.alter(home+"/tags/a", rename("b"), comment("d"), unset("k")).ok()
	a.get(home+"/tags").has("names", `["b"]`)
	a.get(home+"/tags?details=true").has("tags/0/comment", "d", "tags/0/properties", "{}")
	a.get(home + "/tags/a").missing("Tag")
	a.get(home + "/tags/a/objects").missing("Tag")

	var want []string
	for _, o := range a.objects() {
		a.post(home+"/objects/"+o+"/tags", `{"tagsToAdd":["b"]}`).ok().has("names", `["b"]`)
		typ, name, _ := strings.Cut(strings.Replace(o, "%25", "%", 1), "/")
		want = append(want, `{"type":"`+typ+`","fullName":"`+name+`"}`)
	}
	a.get(home+"/tags/b/objects").has("metadataObjects", "["+strings.Join(want, ",")+"]")
	a.use(home+"/catalogs/fileset", false).ok()
	a.get(home+"/tags/b/objects").has("metadataObjects", "["+strings.Join(want[1:], ",")+"]")

	a.get(home + "/objects/table/lake.db.no/tags").missing("MetadataObject")
	a.get(home + "/objects/table/lake.db.v/tags").missing("MetadataObject")
	a.get(home + "/objects/column/lake.db.t.no/tags").missing("MetadataObject")
	a.get(home + "/objects/catalog/no/tags").missing("MetadataObject")
	a.get(home + "/objects/column/lake.db.t./tags").bad("full name")
	a.get(home + "/objects/metalake/default/tags").unsupported("metalake")
	a.post(home+"/objects/catalog/lake/tags", `{}`).bad("tagsToAdd")
	a.post(home+"/objects/catalog/lake/tags", `{"tagsToAdd":["no"],"tagsToRemove":["b"]}`).missing("Tag")
	a.get(home+"/objects/CATALOG/lake/tags").has("names", `["b"]`)
	a.delete(home + "/tags/b").dropped(true)
	a.delete(home + "/tags/b").dropped(false)
	a.get(home+"/objects/catalog/lake/tags").has("names", "[]")
}

func TestTagsAreInheritedAndFollowRenames(t *testing.T) {
	a := start(t)
	a.create().ok()
	for tag, o := range map[string]string{"a": "catalog/lake", "b": "schema/lake.db", "c": "table/lake.db.t", "d": "column/lake.db.t.id"} {
		a.post(home+"/tags", `{"name":%q}`, tag).ok()
		a.post(home+"/objects/"+o+"/tags", `{"tagsToAdd":[%q]}`, tag).has("names", `["`+tag+`"]`)
	}
	a.alter(table, rename("u"), change("renameColumn", "id", `"newFieldName":"key"`)).ok()
	const tags = home + "/objects/column/lake.db.u.key/tags"
	a.get(tags+"?details=true").has("tags/*/name", `["a","b","c","d"]`, "tags/*/inherited", "[true,true,true,false]")
	a.get(tags+"/b").has("tag/inherited", "true")
	a.get(home + "/objects/column/lake.db.u.s.x/tags/d").missing("Tag")
	a.post(tags, `{"tagsToAdd":["a","b"],"tagsToRemove":["b","d"]}`).has("names", `["a"]`)
}

func TestTagValues(t *testing.T) {
	a := start(t)
	a.post(home+"/tags", `{"name":"tier","allowedValues":["gold","tin"]}`).ok().has("tag/allowedValues", `["gold","tin"]`)
	a.post(home+"/tags", `{"name":"bare","allowedValues":[]}`).ok().has("tag/allowedValues", "[]")
	const tags = home + "/objects/schema/lake.db/tags"
	assign := func(body string) *reply { return a.do("POST", tags, body, "Content-Type", v2) }
	if got := assign(`{"tagsToAdd":[{"name":"tier","value":"gold"},{"name":"bare","value":null}]}`).ok().header.Get("Content-Type"); got != v2 {
		t.Errorf("the reply is %s", got)
	}
	assign(`{"tagsToAdd":[{"name":"tier","value":"lead"}]}`).bad("only the values")
	assign(`{"tagsToAdd":[{"name":"bare","value":"x"}]}`).bad("only the values")
	a.get(home+"/tags/tier/objects?value=gold").has("metadataObjects/*/fullName", `["lake.db"]`)
	assign(`{"tagsToAdd":[{"name":"tier","value":"tin"}],"tagsToRemove":[{"name":"tier","value":"gold"}]}`).ok()
	a.get(tags+"/tier").has("tag/assignmentValues", `["tin"]`)
	a.get(home+"/tags/tier/objects?value=gold").has("metadataObjects", "[]")
}

func TestOwners(t *testing.T) {
	a := start(t)
	a.post(home+"/tags", `{"name":"pii"}`).ok()
	for _, o := range append(a.objects(), "METALAKE/default", "tag/pii") {
		at := home + "/owners/" + o
		if strings.HasPrefix(o, "column") {
			a.do("PUT", at, `{"name":"ann","type":"USER"}`).unsupported("its table's")
			continue
		}
		a.get(at).has("owner", `{"name":"anonymous","type":"USER"}`)
		a.do("PUT", at, `{"name":"data","type":"group"}`).ok().has("set", "true")
		a.get(at).has("owner", `{"name":"data","type":"GROUP"}`)
	}
	a.do("PUT", home+"/owners/catalog/lake", `{"name":"ann"}`).bad("owner type")
	a.do("PUT", home+"/owners/catalog/lake", `{"type":"USER"}`).bad("Invalid owner")
	a.get(home + "/owners/metalake/other").bad("not the route's")
	a.get(home + "/owners/table/lake.db.no").missing("MetadataObject")
	a.get(home + "/owners/role/admin").unsupported("role")
}
