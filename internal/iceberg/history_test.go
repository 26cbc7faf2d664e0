package iceberg

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"
)

// wantLog compares the snapshot log, written as id@milliseconds after testTime.
func wantLog(t *testing.T, table *Table, want string) {
	t.Helper()
	var entries []string
	for _, entry := range must(ParseTable(table.JSON()))(t).snapshotLog {
		entries = append(entries, fmt.Sprint(entry.id, "@", entry.timestamp-testMillis))
	}
	if got := strings.Join(entries, " "); got != want {
		t.Errorf("snapshot log = %q, want %q", got, want)
	}
}

func TestSnapshotLog(t *testing.T) {
	table := commit(t, emptyTable(t, 2), addSnapshot(1, 1, testMillis-9), setBranch("main", 1))
	table = commit(t, table, addSnapshot(2, 2, testMillis-8), setBranch("main", 2), addSnapshot(3, 3, testMillis-7), setBranch("main", 3))
	wantLog(t, table, "1@-9 3@-7")
	table = commit(t, table, setBranch("main", 2), setBranch("dev", 3))
	wantLog(t, table, "1@-9 3@-7 2@0")

	dropped := commit(t, table, `{"action":"remove-snapshot-ref","ref-name":"main"}`)
	wantLog(t, dropped, "1@-9 3@-7 2@0")
	wantMember(t, dropped.JSON(), "current-snapshot-id", "-1")

	expired := commit(t, table, `{"action":"set-partition-statistics","partition-statistics":{"snapshot-id":3,"statistics-path":"p","file-size-in-bytes":1}}`,
		`{"action":"remove-snapshots","snapshot-ids":[3,99]}`)
	wantLog(t, expired, "2@0")
	wantMember(t, expired.JSON(), "refs", `{"main":{"type":"branch","snapshot-id":2}}`)
	wantMember(t, expired.JSON(), "partition-statistics", `[]`)
}

func TestWrongClocksCannotWedgeATable(t *testing.T) {
	table := commit(t, emptyTable(t, 2), addSnapshot(1, 1, 1<<63-1), setBranch("main", 1))
	table = commit(t, table, addSnapshot(2, 2, testMillis+clockTolerance), setBranch("main", 2))
	table = commit(t, table, addSnapshot(3, 3, 0), setBranch("main", 3))
	table = must(tryCommit(table, testTime.Add(-time.Hour), setBranch("main", 1)))(t)
	wantLog(t, table, "1@0 2@60000 3@60000 1@0")
	wantMember(t, table.JSON(), "last-updated-ms", fmt.Sprint(testMillis))
}

func TestCountersNeverFall(t *testing.T) {
	rows := func(id, sequence, first int64) string {
		return strings.Replace(addSnapshot(id, sequence, testMillis), `"parent-snapshot-id":0`, fmt.Sprint(`"added-rows":10,"first-row-id":`, first), 1)
	}
	table := commit(t, emptyTable(t, 3), rows(1, 5, 0), rows(2, 1, 50))
	wantMember(t, table.JSON(), "last-sequence-number", "5")
	wantMember(t, table.JSON(), "next-row-id", "60")
}

func TestMetadataLogIsCapped(t *testing.T) {
	table := emptyTable(t, 2)
	for i, c := range []struct {
		limit string
		want  []string
	}{{"2", []string{"0"}}, {"2", []string{"0", "1"}}, {"2", []string{"1", "2"}}, {"-2147483648", []string{"3"}}} {
		update := must(ParseTableCommit(nil, values(`{"action":"set-properties","updates":{"`+previousVersionsKey+`":"`+c.limit+`"}}`)))(t)
		if table = must(update.Apply(table, fmt.Sprint(i), testTime))(t); !slices.Equal(table.PreviousFiles(), c.want) {
			t.Errorf("commit %d: log = %q, want %q", i, table.PreviousFiles(), c.want)
		}
	}
}

func TestAChainOfCommitsReleasesEarlierFiles(t *testing.T) {
	table := emptyTable(t, 2)
	var files []weak.Pointer[byte]
	for id := int64(1); id <= 20; id++ {
		files = append(files, weak.Make(&table.JSON()[0]))
		table = commit(t, table, addSnapshot(id, id, testMillis), setBranch("main", id))
	}
	runtime.GC()
	for i, file := range files {
		if file.Value() != nil {
			t.Errorf("version %d is still in memory", i)
		}
	}
	runtime.KeepAlive(table)
}
