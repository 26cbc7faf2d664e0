//go:build unix

package cluster

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/test/harness"
)

func TestAnotherNodeFinishesAKilledLeadersSweep(t *testing.T) {
	t.Parallel()
	const orphans = 300
	c := newCluster(t)
	victim := c.start(t, "victim", "--lock-ttl", "2s")
	victim.awaitLead(t)
	heir := c.start(t, "heir", "--lock-ttl", "2s")
	scope := newScope(t, victim)
	entries, needed := state{}, []string{}
	for _, name := range []string{"a", "b"} {
		e := scope.child(table, name)
		file := strings.TrimPrefix(decode[loaded](t, victim.do(t, e.create(nil))).File, "file://")
		entries[e], needed = properties{}, append(needed, file)
		for i := range orphans / 2 {
			orphan := filepath.Join(filepath.Dir(file), fmt.Sprint("orphan-", i, ".avro"))
			must(t, os.WriteFile(orphan, nil, 0o600))
			must(t, os.Chtimes(orphan, time.Time{}, time.Now().AddDate(0, -1, 0)))
		}
	}
	left := func() int {
		found, err := filepath.Glob(filepath.Join(filepath.Dir(needed[0]), "../../*/metadata/orphan-*"))
		must(t, err)
		return len(found)
	}

	// At this rate the first batch goes at once, and the next must wait for a second.
	start := harness.Request{Method: http.MethodPost, Path: "/tarn/v1/catalogs/lake/start-gc", Body: map[string]any{"dry-run": false, "rate": 100}}
	type job struct {
		ID          int64
		State, Node string
	}
	id := decode[job](t, heir.do(t, start)).ID
	await(t, "the sweep has begun", func() bool { return left() < orphans })
	if victim.Kill(); left() == 0 {
		t.Fatal("the sweep was over before the kill")
	}
	var last job
	await(t, "the job is done", func() bool {
		last = decode[job](t, heir.do(t, get(fmt.Sprint("/tarn/v1/catalogs/lake/job?id=", id))))
		return last.State == "done"
	})
	if last.Node != "heir" || left() > 0 {
		t.Errorf("%s finished the job, and left %d orphans", last.Node, left())
	}
	entries.check(t, heir)
	db := connect(t, c.url)
	await(t, "no job is left", func() bool { return scalar[bool](t, db, `SELECT bool_and(done) FROM tarn.jobs`) })
}
