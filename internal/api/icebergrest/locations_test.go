package icebergrest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/server"
)

// naming returns a request, as a target and a body, for each way to name a directory.
func naming(location string) [][2]string {
	placed := `"location":` + quote(location)
	requests := [][2]string{
		{tables, newTable("n", placed)},
		{tables, newTable("staged", placed, `"stage-create":true`)},
		{tables + "/committed", commit(assertCreate, firstUpdates, setLocation(location))},
		{table, commit("", setLocation(location))},
		{views, newView("w", placed)},
		{view, commit("", setLocation(location))},
		{view, commit("", set("write.metadata.path", location))},
		{"namespaces", object(`"namespace":["n"]`, withProperty("location", location))},
		{"namespaces/db/properties", `{"updates":{` + placed + `}}`},
	}
	for _, key := range []string{"write.data.path", "write.metadata.path", "write.object-storage.path", "write.folder-storage.path"} {
		requests = append(requests,
			[2]string{tables, newTable(key, withProperty(key, location))},
			[2]string{tables, newTable("staged", withProperty(key, location), `"stage-create":true`)},
			[2]string{table, commit("", set(key, location))},
			[2]string{transaction, changes(changeOf(commit("", set(key, location+"/more")), "db", "t"))})
	}
	return requests
}

func TestLocationsOutsideThePrefixes(t *testing.T) {
	t.Parallel()
	a, untouched := startUntouched(t)
	root, outside := filepath.Dir(local(a.Warehouse)), filepath.Join(a.data, "outside")
	good := a.get(table).want(200)
	content := read(t, good.file())
	write(t, outside+"/m.json", content)
	write(t, root+"/file", "")
	for link, target := range map[string]string{"out": outside, "up": "..", "broken": outside + "/new", "loop": "loop", "m.json": outside + "/m.json"} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	before := tree(t, a.data, true)

	for location, why := range map[string]string{
		outside:                                  "outside the allowed prefixes",
		"file://" + outside:                      "outside the allowed prefixes",
		"file:" + outside:                        "outside the allowed prefixes",
		"file://" + a.data:                       "outside the allowed prefixes",
		"file://" + a.data + "/store":            "outside the allowed prefixes",
		"file://" + root + "-2":                  "outside the allowed prefixes",
		"file://" + root + "%2Fx":                "outside the allowed prefixes",
		"file://" + a.data + "/WAREHOUSE":        "outside the allowed prefixes",
		"file://" + root + "/../outside":         `".."`,
		"file://" + root + "/..":                 `".."`,
		"file://" + root + "/%2e%2E/outside":     `".."`,
		"file://" + root + "/..%2Foutside":       `".."`,
		"file://" + root + "/%2e%2e/outside/50%": `".."`,
		"file://" + root + "/out":                "symbolic link",
		"file://" + root + "/out/new/deeper":     "symbolic link",
		"file://" + root + "/up/store":           "own database",
		"file://" + root + "/broken":             "symbolic link",
		"file://" + root + "/loop/x":             "symbolic link",
		"file://" + root + "/file/x":             "not a directory",
		"file://" + root + "/a?b":                "cut it short",
		"file://" + root + "/a#b":                "cut it short",
		"file://" + root + "/a\x00":              "control character",
		root + "/" + strings.Repeat("x", 256):    "too long",
		root + strings.Repeat("/x", 1024):        "longer than 2048 bytes",
		"file://host.invalid" + root:             "only absolute local",
		"file:///" + root:                        "only absolute local",
		"s3://bucket" + root:                     "outside the allowed prefixes",
		"gs://bucket" + root:                     "only absolute local",
		"hdfs:" + root:                           "only absolute local",
		a.URL + root:                             "only absolute local",
		"warehouse/lake":                         "only absolute local",
		" " + root:                               "only absolute local",
	} {
		requests := append(naming(location),
			[2]string{"namespaces/db/register", registering("n", location+"/m.json")},
			[2]string{"namespaces/db/register-view", registering("n", location+"/m.json")})
		for _, request := range requests {
			if r := a.post(request[0], request[1]); r.status < 300 {
				t.Fatalf("%.200s was accepted by %s", location, r)
			} else {
				r.refused(400, "IllegalArgument", why)
			}
		}
	}
	a.post("namespaces/db/register", registering("n", root+"/m.json")).refused(400, "IllegalArgument", "symbolic link")
	same(t, "everything under --data", tree(t, a.data, true), before)

	// The file is inside, but what it names is not.
	for _, edited := range []string{
		strings.Replace(content, quote(good.at("metadata.location")), quote(outside), 1),
		strings.Replace(content, `"properties":{`, `"properties":{"write.data.path":`+quote(outside)+",", 1),
	} {
		a.post("namespaces/db/register", registering("n", write(t, root+"/edited.json", edited))).refused(400, "IllegalArgument", "outside the allowed prefixes")
	}
	untouched()
}

func TestAllowedLocations(t *testing.T) {
	t.Parallel()
	extra := filepath.Join(t.TempDir(), "not yet made")
	a := start(t, func(s *server.Settings) { s.AllowLocation = []string{t.TempDir(), "file://" + extra + "/"} })
	a.post(tables, newTable("t")).want(200)
	a.post(views, newView("v")).want(200)
	for _, request := range naming("file://" + extra + "/a..b") {
		if r := a.post(request[0], request[1]); r.status >= 300 {
			t.Errorf("%s", r)
		}
	}
	if file := a.get(table).want(200).file(); !strings.HasPrefix(file, "file://"+extra+"/a..b/more/0") {
		t.Errorf("the file is %s, want it under write.metadata.path", file)
	}
	a.post(tables, newTable("x", `"location":`+quote(extra+"2"))).refused(400, "IllegalArgument", "--allow-location")
}

func TestDatabaseIsNeverALocation(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.adjust = append(a.adjust, func(s *server.Settings) { s.AllowLocation = []string{a.data} })
	a.restart()
	a.post(tables, newTable("t", `"location":`+quote(a.data+"/store"))).refused(400, "IllegalArgument", "own database")
	a.post("namespaces/db/register", registering("t", a.data+"/store/tarn.db")).refused(400, "IllegalArgument", "own database")
}

func TestDirectoryThatBecomesALink(t *testing.T) {
	t.Parallel()
	a, outside := start(t), t.TempDir()
	dir := filepath.Dir(local(a.post(tables, newTable("t")).want(200).file()))
	must(t, os.Rename(dir, outside+"/moved"))
	must(t, os.Symlink(outside+"/moved", dir))
	before := tree(t, outside, true)
	a.post(table, commit("", set("k", "v"))).refused(400, "IllegalArgument", "symbolic link")
	a.do("DELETE", table+"?purgeRequested=true", "").want(204)
	same(t, "what is outside", tree(t, outside, true), before)
}
