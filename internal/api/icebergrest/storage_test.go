package icebergrest_test

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/test/s3test"
)

func TestStorageRightsFollowGrantsRefsAndMode(t *testing.T) {
	l := startLake(t)
	dir := l.Warehouse + "/a"
	l.post(tables, newTable("t", `"location":`+quote(dir))).want(200)
	l.post(tables, newTable("u", `"location":`+quote(dir+"b"))).want(200)
	reader, writer := l.principal("reader", "read", "db", "t"), l.principal("writer", "write", "db", "t")
	check := func(what, table string, who []string, want string) {
		t.Helper()
		loaded := l.get(table, who...)
		same(t, what+", by the keys of a load", l.keysCan(loaded, dir), want)
		same(t, what+", by refreshed keys", l.keysCan(l.get("/"+loaded.setting("client.refresh-credentials-endpoint"), who...), dir), want)
		same(t, what+", by signing", l.signs(table+"/sign", dir, who...), want)
		same(t, what+", next door", l.keysCan(loaded, dir+"b")+l.signs(table+"/sign", dir+"b", who...), "")
	}
	check("a reader", table, reader, "HEAD")
	check("a writer", table, writer, "HEAD PUT DELETE")
	l.post("/tarn/v1/catalogs/lake/create-ref", `{"name":"v1","kind":"tag"}`).want(200)
	check("a writer in tarn mode", table, writer, "HEAD PUT")
	l.post(configure, `{"storage-delete":true}`).want(204)
	check("a writer who may delete", table, writer, "HEAD PUT DELETE")
	check("a reader where writers may delete", table, reader, "HEAD")
	check("a writer at a tag in the name", table+"@v1", writer, "HEAD")
	check("a writer at a tag in the prefix", "/v1/lake~v1/"+table, writer, "HEAD")

	l.get(tables+"/u/credentials", writer...).want(403)
	tag := l.get(table, reader...).tag()
	l.change("revoke", "from", "reader", "read", "db", "t")
	l.get(table, append(reader, "If-None-Match", tag)...).want(403)
	l.get(table+"/credentials", reader...).want(403)
	same(t, "signing after a revocation", l.signs(table+"/sign", dir, reader...), "")
}

func TestStagedTablesGetAccessByTheirRoutes(t *testing.T) {
	l := startLake(t)
	others := l.post(tables, newTable("other")).want(200).at("metadata.location")
	maker, reader := l.principal("maker", "create", "db"), l.principal("reader", "read", "db")
	staged := l.post(tables, newTable("t", `"stage-create":true`), maker...).want(200)
	dir, refresh := staged.at("metadata.location"), "/"+staged.setting("client.refresh-credentials-endpoint")
	sign := strings.Replace(refresh, "/credentials?", "/sign?", 1)
	same(t, "the staged reply's keys", l.keysCan(staged, dir), "HEAD PUT DELETE")

	l.restart() // No node needs to remember it.
	same(t, "refreshed keys", l.keysCan(l.get(refresh, maker...), dir), "HEAD PUT DELETE")
	same(t, "signing", l.signs(sign, dir, maker...), "HEAD PUT DELETE")
	l.get(refresh, reader...).want(403)
	l.get(table+"/credentials", reader...).want(404)
	for _, forged := range []string{others, others + "/data", l.Warehouse + "/db", l.Warehouse, l.bucket.URL("wh"), l.bucket.URL("elsewhere"), dir + "/.."} {
		if r := l.get(table+"/credentials?staged="+url.QueryEscape(forged), maker...); r.status != 400 && r.status != 403 {
			t.Errorf("%s", r)
		}
	}
	l.get(table+"/credentials?staged="+l.Warehouse).refused(400, "", "whole warehouse")

	l.post(table, commit(assertCreate, firstUpdates, `{"action":"set-location","location":`+quote(dir)+`}`), maker...).want(200)
	same(t, "the maker, once the table exists", l.signs(sign, dir, maker...), "HEAD PUT DELETE")
	same(t, "a reader, once the table exists", l.keysCan(l.get(refresh, reader...), dir), "HEAD")
	same(t, "other directories, once the table exists", l.keysCan(l.get(table+"/credentials?staged="+others, maker...), others), "")
}

func TestETagCoversCredentials(t *testing.T) {
	l := startLake(t)
	l.post(tables, newTable("t")).want(200)
	ana, bo := l.principal("ana", "read", "db"), l.principal("bo", "read", "db")
	first := l.get(table, ana...).want(200)
	same(t, "Cache-Control", first.header.Get("Cache-Control"), "no-store")
	if strings.Contains(string(first.body), l.bucket.Keys.SecretAccessKey) {
		t.Fatal("the server's own key is in a reply")
	}
	l.store.Requests()
	same(t, "a warm load", string(l.get(table, ana...).body), string(first.body))
	same(t, "requests of a warm load", len(l.store.Requests()), 0)

	l.restart() // This node has never seen those keys.
	l.get(table).want(200)
	l.store.Requests()
	status := func(tag string, who []string) int { return l.get(table, append(who, "If-None-Match", tag)...).status }
	expiring := func(in time.Duration) string {
		return first.tag()[:strings.LastIndexByte(first.tag(), '-')+1] + strconv.FormatInt(time.Now().Add(in).Unix(), 10) + `"`
	}
	same(t, "a live tag", []int{status(first.tag(), ana), status(expiring(16*time.Minute), ana), len(l.store.Requests())}, []int{304, 304, 0})
	same(t, "keys about to expire", status(expiring(14*time.Minute), ana), 200)
	same(t, "another principal", status(first.tag(), bo), 200)
	same(t, "a tag without keys", status(l.get(table).tag(), ana), 200)
	same(t, "any tag", status("*", ana), 200)
	l.change("grant", "to", "ana", "write", "db")
	same(t, "other rights", status(first.tag(), ana), 200)
}

func TestAFailureOfSTSHidesNoCreate(t *testing.T) {
	l := startLake(t)
	l.store.Inject(func(w http.ResponseWriter, r *http.Request) bool {
		return r.URL.Path == "/" && s3test.Refuse(w, 403, "AccessDenied")
	})
	ask := []string{delegation, "vended-credentials"}
	created := l.post(tables, newTable("t"), ask...).want(200, "storage-credentials", absent)
	same(t, "tag of a reply without its keys", created.tag(), "")
	l.post(table, commit("", set("k", "v")), ask...).want(200)
	l.get(table, ask...).refused(503, "ServiceUnavailable", "cannot get storage credentials")
	l.get(table + "/credentials").want(503)
	l.post(tables, newTable("u", `"stage-create":true`), ask...).want(503)
	l.get(table).want(200)
	l.post(configure, `{"sts-role":"arn:aws:iam::1:role/other"}`).refused(400, "", "Cannot assume")

	// A store with no STS can still be signed for.
	l.post(configure, `{"sts-role":"","storage-access":"off"}`).want(204)
	l.post(configure, `{"storage-access":"sign"}`, l.principal("manager", "manage")...).want(403)
	l.post(configure, `{"storage-access":"sign"}`).want(204)
	same(t, "signing", l.signs(table+"/sign", created.at("metadata.location")), "HEAD PUT DELETE")
}

func TestWhatAClientIsOffered(t *testing.T) {
	l := startLake(t)
	l.post(tables, newTable("t", withProperty("write.data.path", l.Warehouse+"/data"))).want(200)
	l.get(table, delegation, "vended-credentials").want(200, "storage-credentials.#", "2")
	l.get(table+"/credentials").want(200, "storage-credentials.#", "1", "storage-credentials.0.prefix", l.Warehouse+"/")
	for access, want := range map[string][]string{"vend": {"", "keys", "signing", "keys"}, "sign": {"", "", "signing", "signing"}, "off": {"", "", "", ""}} {
		l.post(configure, object(`"storage-access":`+quote(access))).want(204)
		var got []string
		for _, asked := range []string{"", "vended-credentials", "remote-signing", "Remote-Signing, vended-credentials"} {
			switch r := l.get(table, delegation, asked).want(200); {
			case r.setting("s3.secret-access-key") != "":
				got = append(got, "keys")
			case r.setting("s3.remote-signing-enabled") == "true":
				got = append(got, "signing")
			default:
				got = append(got, strings.Trim(r.at("config"), "{}"))
			}
		}
		same(t, "offers with access "+access, got, want)
		same(t, "keys on the route with access "+access, l.get(table+"/credentials").at("storage-credentials.#") == "1", access == "vend")
	}

	l.post(configure, `{"storage-access":"vend"}`).want(204)
	l.post(tables, newTable("odd", `"location":`+quote(l.Warehouse+"/*"))).want(200)
	l.get(tables+"/odd", delegation, "vended-credentials").want(200, "storage-credentials", absent)
	l.get(tables+"/odd/credentials").refused(400, "", "for a pattern")
}

func TestNoAccessToWhatIsUncheckedOrNoLongerAllowed(t *testing.T) {
	l := startLake(t)
	extra, usual := l.bucket.URL("extra"), l.adjust
	l.adjust = append(slices.Clone(usual), func(s *server.Settings) { s.AllowLocation = []string{extra} })
	l.restart()
	l.post(tables, newTable("t", withProperty("write.data.path", extra+"/t"))).want(200)
	same(t, "while it is allowed", l.keysCan(l.get(table+"/credentials"), extra+"/t"), "HEAD PUT DELETE")
	l.adjust = usual
	l.restart()
	same(t, "afterwards", l.keysCan(l.get(table+"/credentials"), extra+"/t")+l.signs(table+"/sign", extra+"/t"), "")

	l.post(configure, `{"unchecked-pointers":true}`).want(204)
	head := l.get("/api/v2/trees/main").want(200).at("reference.hash")
	l.post("/api/v2/trees/main@"+head+"/history/commit", `{"commitMeta":{"message":"m"},"operations":[{"type":"PUT","key":{"elements":["db","u"]},
		"content":{"type":"ICEBERG_TABLE","metadataLocation":"`+l.Warehouse+`/u/metadata/none.json","snapshotId":1,"schemaId":0,"specId":0,"sortOrderId":0}}]}`).want(200)
	l.get(tables+"/u/credentials").want(200, "storage-credentials", "[]")
}

func TestNoCommitLeavesATableWithoutKeys(t *testing.T) {
	l := startLake(t)
	l.post(tables, newTable("t")).want(200)
	l.post(table, commit("", set("write.data.path", l.Warehouse+"/data*"))).refused(400, "", "Cannot limit credentials")
	long := l.Warehouse + strings.Repeat("/"+strings.Repeat("x", 199), 3)
	l.post(table, commit("", set("write.data.path", long+"1"))).want(200)
	l.post(table, commit("", set("write.data.path", long+"2"))).refused(400, "", "Use fewer or shorter locations")
	same(t, "what the keys can do", l.keysCan(l.get(table+"/credentials").want(200), l.get(table).at("metadata.location")), "HEAD PUT DELETE")
}

func TestWhoMayChangeStorageSettings(t *testing.T) {
	l := startLake(t)
	manager, writer := l.principal("manager", "manage"), l.principal("writer", "write")
	for _, setting := range []string{`{"storage-delete":true}`, `{"storage-access":"sign"}`, `{"cleanup":"tarn"}`, `{"unchecked-pointers":true}`} {
		l.post(configure, setting, writer...).want(403)
		l.post(configure, setting, manager...).want(204)
	}
	l.post(configure, `{"sts-role":"arn:aws:iam::1:role/other"}`, manager...).want(403)
	l.post(configure, `{"sts-role":"lake"}`).refused(400, "", "give an ARN")
	l.post(configure, `{"sts-role":""}`).refused(400, "", "Set an STS role too")
	l.post(configure, `{"storage-access":"on"}`).refused(400, "", "use off, vend or sign")
	l.get("/tarn/v1/catalogs/lake").want(200, "sts-role", s3test.Role, "storage-access", "sign", "storage-delete", "true")
}

func TestGravitinoVendsTheSameKeys(t *testing.T) {
	l := startLake(t)
	const metalake = "/api/metalakes/default"
	l.post(metalake+"/catalogs", `{"name":"files","type":"fileset"}`).want(200)
	l.post("/tarn/v1/catalogs/files/configure", object(`"sts-role":`+quote(s3test.Role))).want(204)
	l.post(metalake+"/catalogs/files/schemas", `{"name":"db"}`).want(200)
	for object, dir := range map[string]string{
		"fileset/files.db.f": l.post(metalake+"/catalogs/files/schemas/db/filesets", `{"name":"f"}`).want(200).at("fileset.storageLocation"),
		"table/lake.db.t":    l.post(tables, newTable("t")).want(200).at("metadata.location"),
	} {
		r := l.get(metalake+"/objects/"+object+"/credentials").want(200, "credentials.0.credentialType", "s3-token")
		const info = "credentials.0.credentialInfo.s3-"
		keys := aws.Credentials{AccessKeyID: r.at(info + "access-key-id"), SecretAccessKey: r.at(info + "secret-access-key"), SessionToken: r.at(info + "session-token")}
		same(t, object, []string{l.can(dir, keys), l.can(dir+"b", keys), r.header.Get("Cache-Control")}, []string{"HEAD PUT DELETE", "", "no-store"})
	}
}
