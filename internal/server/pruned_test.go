package server_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
)

// pruneMain leaves only the head of a new store's default branch, and returns the id of its first commit.
func pruneMain(t *testing.T, data string) string {
	const control, main = 2, 3
	db, err := sqlite.Visit(t.Context(), filepath.Join(data, "store"))
	must(t, err)
	defer db.Close()
	l := ledger.New(db, ledger.Options{})
	defer l.Close()
	lines, err := l.LinesOf(t.Context(), control)
	must(t, err)
	retained := ledger.Retained{Lines: lines, Floors: map[store.LineID]store.Seq{control: 0, main: lines[main].Head.Seq}}
	_, err = l.Prune(t.Context(), ledger.Pruning{Owner: control, Retained: retained, Under: lines[main].Tip()})
	must(t, err)
	first, err := l.PointOf(t.Context(), main, 1)
	must(t, err)
	return first.ID
}

func TestEachProtocolRefusesAPrunedCommitAndLogsIt(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	n := start(t, server.Settings{Data: data})
	n.call(200, "POST", "/v1/namespaces", `{"namespace":["gone"]}`)
	n.call(200, "POST", "/v1/namespaces", `{"namespace":["stays"]}`)
	n.call(204, "DELETE", "/v1/namespaces/gone", "")
	old := pruneMain(t, data)
	n.call(200, "POST", "/v1/namespaces", `{"namespace":["young"]}`)

	for target, status := range map[string]int{
		"/v1/lake%40" + old + "/namespaces":                400,
		"/v1/lake%40" + old + "/namespaces/gone":           400,
		"/api/v2/trees/main@" + old + "/entries":           400,
		"/api/v2/trees/@" + old + "/contents/gone":         400,
		"/api/v2/trees/main@" + old + "/diff/main":         400,
		"/api/v1/trees/tree/main/entries?hashOnRef=" + old: 400,
		"/tarn/v1/catalogs/lake/diff?from=" + old:          410,
	} {
		if reply, _ := n.call(status, "GET", target, ""); !strings.Contains(reply, old+" is below the catalog's horizon") {
			t.Errorf("%s: %s", target, reply)
		}
	}
	for target, want := range map[string]map[string]int{
		"/tarn/v1/catalogs/lake/log":             {`"parents"`: 4, `"pruned":true`: 3, `"added"`: 1},
		"/tarn/v1/catalogs/lake/log?ref=" + old:  {`"parents"`: 1, `"pruned":true`: 1},
		"/api/v2/trees/main/history":             {`"commitMeta"`: 4, `tarn.pruned`: 0},
		"/api/v2/trees/main/history?fetch=ALL":   {`"commitMeta"`: 4, `"tarn.pruned":["true"]`: 3, `"PUT"`: 2},
		"/api/v2/trees/main@" + old + "/history": {`"commitMeta"`: 1},
		"/api/v1/trees/tree/main/log?fetch=ALL":  {`"commitMeta"`: 4, `"tarn.pruned":"true"`: 3},
	} {
		reply, _ := n.call(200, "GET", target, "")
		for text, count := range want {
			if strings.Count(reply, text) != count {
				t.Errorf("%s does not have %s %d times: %s", target, text, count, reply)
			}
		}
	}
}
