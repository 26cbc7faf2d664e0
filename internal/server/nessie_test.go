package server_test

import (
	"compress/gzip"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/test/pgtest"
)

const (
	nessieCommit   = "/api/v2/trees/main@" + catalog.EmptyCommit + "/history/commit"
	nessieContents = "/nessie/lake/api/v2/trees/main/contents"
	putNamespace   = `{"commitMeta":{"message":"m"},"operations":[{"type":"PUT","key":{"elements":["db"]},"content":{"type":"NAMESPACE"}}]}`
)

func (n *node) wantNessieError(status int, code, cause, target, body string, header ...string) {
	n.t.Helper()
	if reply, _ := n.call(status, "POST", target, body, header...); !strings.Contains(reply, `"errorCode":"`+code+`"`) || !strings.Contains(reply, cause) {
		n.t.Errorf("got %s, want %s and %q", reply, code, cause)
	}
}

func TestStuckWritesStarveNoNessieRead(t *testing.T) {
	t.Parallel()
	n := start(t, server.Settings{Data: t.TempDir(), MaxRequests: "1"})
	finish := n.startWrite(`{"namespace":["a"]}`)
	n.wantNessieError(503, "SERVICE_UNAVAILABLE", "too many writes", nessieCommit, putNamespace)
	n.call(200, "POST", nessieContents, `{"requestedKeys":[]}`)
	finish()
	n.wantMetrics(`tarn_request_duration_seconds_count{operation="nessie_commit",status="503"} 1`,
		`tarn_request_duration_seconds_count{operation="nessie_get_multiple_contents",status="200"} 1`)
}

func TestInflatedBodiesAreBoundedTogether(t *testing.T) {
	t.Parallel()
	n := startWithin(t, server.Settings{Data: t.TempDir()}, server.Limits{HeldBytes: 10_000})
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	fmt.Fprintf(w, "%-20000s", putNamespace)
	must(t, w.Close())
	n.wantNessieError(503, "SERVICE_UNAVAILABLE", "too many request bodies", nessieCommit, packed.String(), "Content-Encoding", "gzip")
	if n.stop(); n.HeldBytes() != 0 {
		t.Errorf("%d bytes were never given back", n.HeldBytes())
	}
}

func TestNessieCommitThatMayLandGetsA500(t *testing.T) {
	t.Parallel()
	s, proxy := proxiedSettings(t)
	s.StoreTimeout = "1m"
	n := startWithin(t, s, server.Limits{WriteTimeout: 500 * time.Millisecond})
	trap := proxy.Trap("tarn.append_", pgtest.HoldRequest)
	n.wantNessieError(500, "UNKNOWN", "before trying again", nessieCommit, putNamespace)
	trap.Release()
	await(t, "the late commit", func() bool { status, _ := n.get(nessieContents + "/db"); return status == 200 })
}
