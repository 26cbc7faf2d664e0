package admin_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/google/uuid"
)

func TestMergeReportsEveryConflictAndAppliesNothing(t *testing.T) {
	a := start(t)
	a.createTables("a", "b")
	a.create("branch", "dev")
	a.commit("a", set("by", "main"))
	a.commit("a@dev", set("by", "dev"))
	a.commit("b", set("by", "main"))
	a.send("DELETE", tables+"/b@dev", "").want(204)
	a.createTables("c@dev")
	before := a.head("main")

	key := uuid.NewString()
	for _, request := range [][]string{{`,"dry-run":true`}, {""}, {"", keyHeader, key}, {"", keyHeader, key}} {
		r := a.post("merge", `{"source":"dev"`+request[0]+`}`, request[1:]...).refused(409, "MergeConflict", "2, the first at db.a")
		same(t, r.member("conflicts"), `[{"kind":"table","path":["db","a"],"reason":"both-changed","ours-path":["db","a"],"theirs-path":["db","a"]},`+
			`{"kind":"table","path":["db","b"],"reason":"dropped-by-them","ours-path":["db","b"]}]`)
		same(t, []string{r.member("applied"), r.member("head")}, []string{"false", before})
	}
	// Were the misspelt name ignored, the default side would discard the table that it was to keep.
	r := a.post("merge", `{"source":"dev","ours":[["db","bb"]],"default-side":"theirs"}`).refused(400, "UnmatchedChoice", "db.bb")
	same(t, r.member("unmatched"), `[["db","bb"]]`)

	const settled = `{"source":"dev","ours":[["db","b"]],"default-side":"theirs","author":"ana","message":"Publish","dry-run":%t}`
	const changes = `[{"action":"changed","kind":"table","path":["db","a"]},{"action":"added","kind":"table","path":["db","c"]}]`
	r = a.post("merge", fmt.Sprintf(settled, true)).want(200)
	same(t, []string{r.member("applied"), r.member("changes"), a.head("main")}, []string{"false", changes, before})

	r = a.post("merge", fmt.Sprintf(settled, false)).want(200)
	same(t, []string{r.member("applied"), r.member("changes"), r.member("old-head"), r.member("head")}, []string{"true", changes, before, a.head("main")})
	for member, want := range map[string]string{
		"author": "ana", "message": "Publish", "changes": changes, "parents": fmt.Sprintf("[%q,%q]", before, a.head("dev")),
	} {
		same(t, a.walk("log?", "commits", member, func() {})[0], want)
	}

	r = a.post("merge", fmt.Sprintf(settled, false)).want(200)
	same(t, []string{r.member("applied"), r.member("changes"), r.member("unmatched")}, []string{"false", "[]", `[["db","b"]]`})
}

func TestAChoiceMayNameTheNamespaceThatIsGone(t *testing.T) {
	a := start(t)
	a.create("branch", "dev")
	a.createTables("t@dev")
	a.send("DELETE", "/v1/namespaces/db", "").want(204)
	a.post("merge", `{"source":"dev"}`).refused(409, "MergeConflict", "db.t")
	a.post("merge", `{"source":"dev","theirs":[["db"]]}`).want(200)
	a.get(tables + "/t").want(200)
}

func TestPagesAgreeWhileTheBranchMoves(t *testing.T) {
	a := start(t)
	a.create("tag", "v1")
	a.createTables("x", "y", "z")
	n := 0
	write := func() { n++; a.createTables("a" + strconv.Itoa(n)) }
	same(t, a.walk("diff?from=v1&to=main", "changes", "path", write), []string{`["db","x"]`, `["db","y"]`, `["db","z"]`})
	same(t, a.walk("log?ref=main", "commits", "message", write),
		[]string{"Create table db.a2", "Create table db.a1", "Create table db.z", "Create table db.y", "Create table db.x", "Create namespace db"})
	same(t, a.get("log?ref=v1~1").body, `{"commits":[]}`)
}

func TestTheLogCountsTheChangesThatItLeavesOut(t *testing.T) {
	a := start(t)
	a.create("branch", "dev")
	for i := range 101 {
		a.post("/v1/lake~dev/namespaces", fmt.Sprintf(`{"namespace":["n%d"]}`, i)).want(200)
	}
	a.post("merge", `{"source":"dev"}`).want(200)
	newest := decode[struct {
		Commits []struct {
			Count   int `json:"change-count"`
			Changes []any
		}
	}](a.get("log")).Commits[0]
	same(t, []int{newest.Count, len(newest.Changes)}, []int{101, 100})
}
