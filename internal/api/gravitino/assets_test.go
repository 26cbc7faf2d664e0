package gravitino_test

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"
)

// awaitGone waits for a job that deletes files.
func awaitGone(t *testing.T, path string) {
	t.Helper()
	for tick, deadline := time.Tick(5*time.Millisecond), time.Now().Add(time.Minute); time.Now().Before(deadline); <-tick {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
	t.Errorf("%s is still there", path)
}

func wantPresent(t *testing.T, path string) {
	t.Helper()
	_, err := os.Stat(path)
	must(t, err)
}

func TestFilesets(t *testing.T) {
	a := start(t)
	sets := a.catalog("fileset") + "/filesets"
	managed := a.post(sets, `{"name":"m","comment":"c"}`).ok().has("fileset/type", "managed", "fileset/properties/default-location-name", "unknown")
	dir := strings.TrimPrefix(managed.at("fileset/storageLocations/unknown"), "file:")
	must(t, os.WriteFile(dir+"/a", nil, 0o600))
	a.post(sets, `{"name":"m"}`).exists("Fileset")

	must(t, os.MkdirAll(a.files+"/eu/sub", 0o700))
	must(t, os.WriteFile(a.files+"/eu/sub/a b", []byte("abc"), 0o600))
	a.post(sets, `{"name":"e","type":"EXTERNAL","storageLocation":%q,"storageLocations":{"eu":%q},"properties":{"default-location-name":"eu"}}`,
		a.files+"/us", "file://"+a.files+"/eu/").ok().has("fileset/type", "external", "fileset/storageLocation", "file:"+a.files+"/us")
	a.get(sets+"/e/location?sub_path=/x/y/").has("fileLocation", "file:"+a.files+"/eu/x/y/")
	a.get(sets+"/e/location?sub_path=&location_name=unknown").has("fileLocation", "file:"+a.files+"/us")
	a.get(sets + "/e/location?sub_path=x&location_name=mars").missing("LocationName")
	a.get(sets + "/e/location?sub_path=../us").bad("..")
	a.get(sets + "/e/location").bad("sub_path")
	a.get(sets+"/e/files").has("files/*/name", `["sub"]`, "files/0/isDir", "true", "files/0/path", "/fileset/fileset/db/e")
	a.get(sets+"/e/files?sub_path=sub/").has("files/*/name", `["a b"]`, "files/0/size", "3", "files/0/path", "/fileset/fileset/db/e/sub")
	a.get(sets+"/e/files?location_name=unknown").has("files", "[]")
	a.get(sets+"/e/files?sub_path=no").fails(404, 1003, "NotFound", "no file")
	a.get(sets + "/e/files?sub_path=sub/a+b/c").bad("not a directory")
	a.get(home+"/objects/fileset/fileset.db.e/credentials").ok().has("credentials", "[]")
	a.get(home + "/objects/fileset/fileset.db.no/credentials").missing("MetadataObject")

	a.alter(sets+"/e", set("default-location-name", "unknown")).bad("cannot be changed")
	a.alter(sets+"/m", rename("n"), `{"@type":"removeComment"}`, set("k", "v")).ok().
		has("fileset/comment", "null", "fileset/properties/k", "v", "fileset/storageLocations/unknown", "file:"+dir)
	a.get(sets).has("identifiers/*/name", `["e","n"]`)
	a.get(sets + "/m").missing("Fileset")
	a.delete(sets + "/e").dropped(true)
	a.delete(sets + "/n").dropped(true)
	a.delete(sets + "/n").dropped(false)
	awaitGone(t, dir)
	wantPresent(t, a.files+"/eu/sub/a b")
}

func TestRefusedFilesets(t *testing.T) {
	a := start(t)
	sets := a.catalog("fileset") + "/filesets"
	must(t, os.WriteFile(a.files+"/file", nil, 0o600))
	a.post(sets, `{"name":"f","type":"borrowed"}`).bad("borrowed")
	a.post(sets, `{"name":"f","type":"external"}`).bad("locations")
	a.post(sets, `{"name":"f","storageLocation":%q}`, t.TempDir()).bad("allow")
	for _, blocked := range []string{"/file", "/file/x", "/" + strings.Repeat("x", 300)} {
		a.post(sets, `{"name":"f","storageLocation":%q}`, a.files+blocked).bad("")
	}
	a.post(sets, `{"name":"f","storageLocations":{"a":%q,"b":%q}}`, a.files+"/a", a.files+"/b").bad("default location")
	a.post(sets, `{"name":"f","storageLocation":%q,"storageLocations":{"unknown":%q}}`, a.files+"/a", a.files+"/b").bad("another value")
	a.post(sets, `{"name":"f","storageLocation":%q}`, a.files+"/{{fileset}}").unsupported("Placeholders")
	a.post(sets, `{"name":"f","secretBindings":{"k":{}}}`).unsupported("Secrets")
	a.post(db+"/filesets", `{"name":"f"}`).unsupported("relational catalog")
	a.get(sets).has("identifiers", "[]")
}

func TestTopics(t *testing.T) {
	a := start(t)
	topics := a.catalog("messaging") + "/topics"
	a.get(home+"/catalogs/messaging").has("catalog/provider", "tarn")
	a.post(topics, `{"name":"t","comment":"c","properties":{"partition-count":"3","a":"1"}}`).ok().has("topic/name", "t", "topic/comment", "c")
	a.post(topics, `{"name":"t"}`).exists("Topic")
	a.alter(topics+"/t", comment("d"), set("partition-count", "6"), unset("a")).ok()
	a.get(topics+"/t").has("topic/comment", "d", "topic/properties", `{"partition-count":"6"}`)
	a.get(topics).has("identifiers", `[{"namespace":["default","messaging","db"],"name":"t"}]`)
	a.delete(topics + "/t").dropped(true)
	a.delete(topics + "/t").dropped(false)
	a.get(topics + "/t").missing("Topic")
}

func TestModels(t *testing.T) {
	a := start(t)
	models := a.catalog("model") + "/models"
	m := models + "/m"
	a.post(models, `{"name":"l"}`).ok().has("model/latestVersion", "0")
	a.post(models, `{"name":"l"}`).exists("Model")
	a.post(models+"/l/versions", `{"uri":"u0","aliases":["old"],"comment":"c"}`).ok()
	a.alter(models+"/l", rename("m")).ok().has("model/latestVersion", "1")
	a.post(m+"/versions", `{"uris":{"eu":"e","us":"u"},"aliases":["prod","x"]}`).ok()
	a.post(m+"/versions", `{"uri":"u","aliases":["old"]}`).fails(409, 1004, "ModelVersionAliasesAlreadyExist", "version 0")
	a.post(m+"/versions", `{"uri":"u","aliases":["7"]}`).bad("alias")
	a.post(m+"/versions", `{}`).bad("URIs")
	a.get(m+"/versions").has("versions", "[0,1]")
	a.get(m+"/versions?details=true").has("infos/*/aliases", `[["old"],["prod","x"]]`)
	a.get(m+"/aliases/old").has("modelVersion/version", "0", "modelVersion/uri", "u0", "modelVersion/comment", "c")

	a.get(m+"/versions/0/uri").has("uri", "u0")
	a.get(m + "/versions/1/uri").bad("default-uri-name")
	a.get(m + "/versions/0/uri?uriName=eu").missing("ModelVersionURIName")
	a.alter(m, set("default-uri-name", "us")).ok()
	a.get(m+"/aliases/prod/uri").has("uri", "u")
	a.alter(m+"/aliases/prod", set("default-uri-name", "eu"), comment("d"), `{"@type":"updateUri","uriName":"eu","newUri":"e2"}`,
		`{"@type":"addUri","uriName":"jp","uri":"j"}`, `{"@type":"removeUri","uriName":"us"}`,
		`{"@type":"updateAliases","aliasesToAdd":["y","both"],"aliasesToRemove":["x","both"]}`).ok().
		has("modelVersion/uris", `{"eu":"e2","jp":"j"}`, "modelVersion/aliases", `["prod","y"]`, "modelVersion/comment", "d")
	a.get(m+"/versions/1/uri").has("uri", "e2")
	a.alter(m+"/versions/1", `{"@type":"addUri","uriName":"jp","uri":"k"}`).bad("already has")
	a.alter(m+"/versions/1", `{"@type":"updateUri","newUri":"k"}`).missing("ModelVersionURIName")
	a.alter(m+"/versions/0", `{"@type":"removeUri","uriName":"unknown"}`).bad("URIs")
	a.alter(m+"/versions/0", rename("x")).bad("rename")

	a.delete(m + "/aliases/0").bad("cannot be a number")
	a.delete(m + "/versions/old").bad("whole number")
	a.delete(m + "/aliases/old").dropped(true)
	a.delete(m + "/versions/0").dropped(false)
	a.get(m + "/versions/0").missing("ModelVersion")
	a.delete(m).dropped(true)
	a.get(m + "/versions/1").missing("Model")
}
