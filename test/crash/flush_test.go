//go:build linux

package crash

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/test/harness"
)

// A killed process loses nothing that the kernel has, so only the system calls
// can show that a commit would survive a power cut.
func TestFlushesPrecedeTheReply(t *testing.T) {
	data, traceFile := filepath.Join(tempDir(t), "new", "data"), filepath.Join(t.TempDir(), "trace")
	opts := options(t, data)
	opts.Wrapper = strace(t, traceFile)
	server := start(t, opts)

	var files []string // each reply's metadata file
	send := func(request harness.Request) harness.Head {
		reply, err := server.Do(request)
		must(t, err)
		var body struct {
			Location string `json:"metadata-location"`
			Metadata harness.Head
		}
		must(t, json.Unmarshal(reply.Body, &body))
		files = append(files, strings.TrimPrefix(body.Location, "file://"))
		return body.Metadata
	}
	send(harness.CreateNamespace())
	head := send(harness.CreateTable("orders", map[string]string{}))
	send(harness.Append{Table: "orders", Base: head, Snapshot: 1}.Request())
	// An engine makes a table's directories before the commit, and flushes none of them.
	theirs := filepath.Join(strings.TrimPrefix(head.Location, "file://"), "made", "by", "engine")
	must(t, os.MkdirAll(theirs, 0o777))
	send(harness.CreateTable("placed", map[string]string{"write.metadata.path": "file://" + theirs}))
	must(t, server.Stop())

	calls := readTrace(t, traceFile)
	replies := slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return !c.isReply() })
	if len(replies) != len(files) {
		t.Fatalf("the trace shows %d replies, want %d", len(replies), len(files))
	}
	log := filepath.Join(data, "store", "tarn.db-wal")
	for i, step := range []struct {
		name    string
		parents int // how many directories above the file's own have gained a name
	}{{"create", 4}, {"commit", 0}, {"create in an engine's directory", 3}} {
		t.Run(step.name, func(t *testing.T) {
			request := between(calls, replies[i].began, replies[i+1].began)
			checkOrder(t, request, files[i+1], step.parents, log)
		})
	}
	t.Run("every new directory", func(t *testing.T) {
		made := slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return c.name != "mkdirat" })
		if len(made) == 0 {
			t.Fatal("the trace shows no directory being made")
		}
		for _, mkdir := range made {
			next := slices.IndexFunc(replies, func(reply call) bool { return reply.began > mkdir.returned })
			if next < 0 || !flushed(between(calls, mkdir.returned, replies[next].began), filepath.Dir(mkdir.path)) {
				t.Errorf("the name %s is not flushed before the next reply", mkdir.path)
			}
		}
	})
}

// checkOrder takes the calls that had returned before a request's reply began.
func checkOrder(t *testing.T, calls []call, file string, parents int, log string) {
	defer func() {
		if t.Failed() {
			for _, c := range calls {
				t.Log(c.text)
			}
		}
	}()
	firstFile, lastFile := writesTo(t, calls, file)
	// The commit can reach the disk as soon as it is written, so the file must be safe before that.
	firstLog, lastLog := writesTo(t, calls, log)
	if !flushed(between(calls, lastFile.returned, firstLog.began), file) {
		t.Errorf("%s is not flushed between its last write and the commit", file)
	}
	dir := file
	for range 1 + parents {
		if dir = filepath.Dir(dir); !flushed(between(calls, firstFile.returned, firstLog.began), dir) {
			t.Errorf("directory %s is not flushed between the file's creation and the commit", dir)
		}
	}
	if !flushed(between(calls, lastLog.returned, math.MaxInt), log) {
		t.Errorf("%s is not flushed between the commit and the reply", log)
	}
}

func writesTo(t *testing.T, calls []call, path string) (first, last call) {
	writes := slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return !c.writes(path) })
	if len(writes) == 0 {
		t.Fatalf("%s is not written before the reply", path)
	}
	return writes[0], writes[len(writes)-1]
}

// between returns the calls that lie wholly between two lines of the trace.
func between(calls []call, after, before int) []call {
	return slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return c.began <= after || c.returned >= before })
}

func flushed(calls []call, path string) bool {
	return slices.ContainsFunc(calls, func(c call) bool { return c.flushes(path) })
}
