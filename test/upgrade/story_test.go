//go:build unix

package upgrade

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/test/harness"
)

// tell writes every kind of stored thing, and reads each back. It may use only what the oldest listed release has.
func (t *teller) tell() {
	t.tables()
	t.repeats()
	t.drops()
	t.merges()
	t.refs()
	t.contents()
	t.assets()
	t.rules()
}

func (t *teller) tables() {
	t.run("namespace create work owner=ana", "namespace set work tier=gold size=1", "namespace unset work size", "namespace create work.old")
	t.want("namespace show work", "properties.owner", "ana", "properties.tier", "gold", "properties.size", "")
	for _, table := range []string{"orders", "payments", "scratch"} {
		t.send(http.StatusOK, harness.CreateTable(table, map[string]string{"made-as": table}))
	}
	t.append("main", "orders", 1)
	stale := t.prepare("main", "orders", 99)
	t.append("main", "orders", 2)
	t.send(http.StatusConflict, stale.Request())
	t.send(http.StatusNoContent, harness.Transaction(t.prepare("main", "orders", 3), t.prepare("main", "payments", 11)))
	t.wantSnapshots("main", "orders", "1 2 3")
	t.wantSnapshots("main", "payments", "11")

	t.send(http.StatusOK, post("/v1/namespaces/work/views", json.RawMessage(`{"name": "big", "properties": {},
		"schema": {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]},
		"view-version": {"version-id": 1, "schema-id": 0, "timestamp-ms": 1, "summary": {}, "default-namespace": ["work"],
			"representations": [{"type": "sql", "sql": "select 1", "dialect": "spark"}]}}`)))
	t.run("view rename work.big work.old.large")
	t.want("view show work.old.large", "metadata.versions.0.representations.0.sql", "select 1")
	t.refused("namespace drop work.old", "not empty")
}

// repeats has one side replay the other's receipts: a success, and a refusal whose cause has gone.
func (t *teller) repeats() {
	create, refusal := harness.CreateTable("once", nil), harness.CreateTable("once", nil)
	create.Key, refusal.Key = uuid.Must(uuid.NewV7()).String(), uuid.Must(uuid.NewV7()).String()
	file := pluck(t.send(http.StatusOK, create).Body, "metadata-location")
	for range t.turns {
		if again := pluck(t.send(http.StatusOK, create).Body, "metadata-location"); again != file {
			t.Fatalf("a repeated create gave %s, want %s", again, file)
		}
	}
	t.send(http.StatusConflict, refusal)
	t.run("table drop work.once")
	for range t.turns {
		t.send(http.StatusConflict, refusal)
	}
	t.want("table list work", "*.name", "orders payments scratch")
}

func (t *teller) drops() {
	file := pluck(t.run("table drop work.scratch"), "metadata-location")
	t.run("table register work.back "+file, "table register work.twin "+file, "table rename work.twin work.old.twin", "table drop work.back --purge")
	t.want("table show work.old.twin", "metadata-location", file, "metadata.properties.made-as", "scratch")
	t.run("table drop work.old.twin", "table undrop work.old.twin", "table purge work.scratch", "table drop work.old.twin --purge")
	awaitGone(t, strings.TrimPrefix(file, "file://"))
	t.want("table list", "*.identifier", "work.orders work.payments")
}

func awaitGone(t testing.TB, path string) {
	t.Helper()
	await(t, path+" is deleted", func() bool { return errors.Is(errOf(os.Stat(path)), fs.ErrNotExist) })
}

func (t *teller) merges() {
	t.want("catalog show", "cleanup", "engines")
	t.run("namespace set work tagged=yes")
	tagged := pluck(t.run("tag create v1"), "head")
	t.want("tag list", "*.head", tagged)
	t.want("catalog show", "cleanup", "tarn")
	t.refused("branch create early --from main~2", "horizon")

	t.run("branch create etl")
	t.append("etl", "orders", 4)
	t.append("main", "payments", 12)
	t.run("table rename work.orders work.sales", "namespace set work tier=silver --ref etl", "namespace set work owner=bo")
	t.want("diff v1 etl", "*.action", "changed changed", "*.path.*", "work work orders")
	t.wantSnapshots("main", "sales", "1 2 3")
	t.run("merge etl -m first")
	t.wantSnapshots("main", "sales", "1 2 3 4")
	t.wantSnapshots("etl", "payments", "11")
	t.wantSnapshots("v1", "orders", "1 2 3")
	t.want("namespace show work", "properties.owner", "bo", "properties.tier", "silver")
	t.want("namespace show work --ref v1", "properties.tagged", "yes", "properties.owner", "ana")
	t.want("table show work.sales", "metadata.properties.made-as", "orders")

	// The second merge starts from the first one's source, so only payments conflicts.
	t.append("etl", "orders", 5)
	t.append("etl", "payments", 13)
	t.refused("merge etl", "has 1 conflict")
	t.run("merge etl --theirs work.payments -m second")
	t.wantSnapshots("main", "sales", "1 2 3 4 5")
	t.wantSnapshots("main", "payments", "11 13")
	t.want("log -n 2", "*.message", "second first", "*.author", "ana ana")

	t.append("etl", "payments", 14)
	t.run("cherry-pick etl")
	t.wantSnapshots("main", "payments", "11 13 14")
	t.run("revert main")
	t.wantSnapshots("main", "payments", "11 13")
}

func (t *teller) refs() {
	t.run("branch reset etl --to v1")
	t.append("etl", "orders", 6)
	t.run("tag reset v1 --to etl", "branch delete etl")
	t.want("branch list", "*.name", "main")
	t.run("branch restore etl")
	t.wantSnapshots("etl", "orders", "1 2 3 6")
	t.wantSnapshots("v1", "orders", "1 2 3 6")
	t.want("reflog etl", "*.action", "restore delete reset create")

	t.run("tag delete v1", "branch delete etl", "catalog set --cleanup engines")
	t.refused("branch restore etl", "horizon")
	t.append("main", "sales", 7)
	t.wantSnapshots("main", "sales", "1 2 3 4 5 7")
}

// contents covers what only Nessie's API stores.
func (t *teller) contents() {
	t.run("catalog set --unchecked-pointers accept")
	head := pluck(t.send(http.StatusOK, get("/api/v2/trees/main")).Body, "reference.hash")
	t.send(http.StatusOK, post("/api/v2/trees/main@"+head+"/history/commit", json.RawMessage(`{
		"commitMeta": {"message": "Point elsewhere", "allProperties": {"job": ["nightly"]}},
		"operations": [{"type": "PUT", "key": {"elements": ["work", "far"]}, "content":
			{"type": "ICEBERG_TABLE", "metadataLocation": "elsewhere", "snapshotId": 42, "schemaId": 1, "specId": 2, "sortOrderId": 3}}]}`)))
	t.run("table rename work.far work.near")
	t.wantAt("/api/v2/trees/main/contents/work.near", "content.snapshotId", "42", "content.sortOrderId", "3")
	t.wantAt("/api/v2/trees/main/history", "logEntries.1.commitMeta.allProperties.job.*", "nightly")
}

func (t *teller) assets() {
	const files, models = " --catalog corp.files", " --catalog corp.ml"
	t.run("metalake create acme region=eu", "catalog create acme.files --type fileset", "catalog create acme.ml --type model",
		"metalake rename acme corp", "metalake set corp tier=1", "metalake disable corp")
	t.refused("namespace list"+files, "disabled")
	t.run("metalake enable corp")
	t.want("metalake show corp", "properties.region", "eu", "properties.tier", "1")

	t.run("namespace create raw"+files, "fileset create raw.clicks format=json"+files, "fileset set raw.clicks days=30"+files)
	dir := strings.TrimPrefix(pluck(t.run("fileset locate raw.clicks"+files), "uri"), "file://")
	must(t, os.WriteFile(filepath.Join(dir, "monday.json"), []byte("{}"), 0o600))
	t.run("fileset rename raw.clicks taps" + files)
	t.want("fileset show raw.taps"+files, "properties.format", "json", "properties.days", "30", "storage.managed", "true")
	t.want("fileset files raw.taps"+files, "*.name", "monday.json")
	t.run("fileset drop raw.taps" + files)
	awaitGone(t, filepath.Join(dir, "monday.json"))

	t.run("namespace create risk"+models, "model create risk.churn"+models, "model version add risk.churn --uri s3://m/0 --alias prod"+models,
		"branch create trial"+models, "model version add risk.churn --uri s3://m/1 --ref trial"+models,
		"model version set risk.churn 1 auc=0.9 --alias prod --move-aliases --ref trial"+models, "model rename risk.churn leavers"+models,
		"merge trial"+models, "model version drop risk.leavers 0"+models, "model version add risk.leavers --uri s3://m/2"+models)
	t.want("model version list risk.leavers"+models, "*.number", "1 2")
	t.want("model version show risk.leavers prod"+models, "number", "1", "properties.auc", "0.9")

	t.run("label create pii", "label add work pii low", "label add work.sales pii high --column column_2", "label rename pii personal", "owner set work.sales bo")
	t.want("label of work.sales", "*.label", "personal", "*.values.*", "low")
	t.want("label of work.sales --column column_2", "*.values.*", "high")
	t.want("owner show work.sales", "name", "bo")
	t.run("metalake drop corp --force")
	t.want("metalake list", "*.name", "default")
}

// rules has one side enforce the other's rules, go on with its bulk run, and search what it has indexed.
func (t *teller) rules() {
	t.run("namespace create tmp n=1 comment=seasonal", "namespace create tmp.kept n=1",
		`rule add keep --when operation=="drop"&&old.name=="kept" --refuse precious`, `rule add trail --when via=="bulk" --set-expr was=old.properties.n`)
	t.refused("namespace drop tmp.kept", "precious")
	t.want("search season", "*.identifier", "tmp")

	run := pluck(t.send(http.StatusOK, post("/tarn/v1/catalogs/lake/start-bulk", json.RawMessage(
		`{"where": "path.startsWith('tmp')", "set-expr": {"n": "properties.n + '0'"}, "batch-size": 1}`))).Body, "id")
	t.want("bulk resume "+run, "changed", "2")
	t.want("namespace show tmp.kept", "properties.n", "10", "properties.was", "1")
	t.run("rule remove keep", `bulk delete --where properties.was=="1" --yes`)
	t.want("search season", "*.identifier", "")
}
