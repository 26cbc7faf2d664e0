package iceberg

import (
	"fmt"
	"strings"
	"testing"
)

func childOf(id, parent int64) string {
	return strings.Replace(addSnapshot(id, id, testMillis), `"parent-snapshot-id":0`, fmt.Sprintf(`"parent-snapshot-id":%d`, parent), 1)
}

func specOf(source int, transform string) string {
	return fmt.Sprintf(`{"action":"add-spec","spec":{"fields":[{"source-id":%d,"field-id":1000,"name":"p","transform":%q}]}}`, source, transform)
}

// Java takes each of these, and another client then fails on the table.
func TestUnusableCommits(t *testing.T) {
	adding := func(fields ...string) string { return `{"action":"add-schema","schema":` + schemaOf(fields...) + `}` }
	half := strings.Repeat(".", maxNameDots/2)
	base := commit(t, emptyTable(t, 2), childOf(1, 3), childOf(2, 1), specOf(1, "identity"), adding(field(1, "a"+half, "int"), field(2, "b"+half, "int")))
	for _, c := range [][2]string{
		{adding(field(3, "d", "date", `"write-default":"0000-01-01"`)), "years start at 0001"},
		{adding(field(3, "d", "timestamptz", `"write-default":"0000-01-01T00:00Z"`)), "years start at 0001"},
		{adding(field(3, "s", schemaOf(field(4, "", "int")))), "empty name"},
		{adding(field(1, "a"+half, "int"), field(2, "b."+half, "int")), "more than 100000 dots"},
		{childOf(3, 2), "its own ancestor"},
		{specOf(2, "day"), "reuse a partition field id"},
		{specOf(3, "void"), "has never had"},
		{`{"action":"set-statistics","statistics":{"snapshot-id":1,"statistics-path":"s","file-size-in-bytes":1,` +
			`"file-footer-size-in-bytes":1,"key-metadata":5,"blob-metadata":[]}}`, "key-metadata"},
	} {
		_, err := tryCommit(base, testTime, c[0])
		wantRefusal(t, err, ErrInvalid, c[1])
	}
	commit(t, base, childOf(3, 0), specOf(1, "void"), specOf(1, "bucket[2]"))
}

func TestPartitionIDSharedSinceV1StaysUsable(t *testing.T) {
	old := commit(t, emptyTable(t, 1), specOf(1, "identity"), specOf(2, "day"), `{"action":"upgrade-format-version","format-version":2}`)
	commit(t, old, specOf(1, "bucket[2]"), specOf(2, "hour"))
}

func TestUnusableFiles(t *testing.T) {
	for _, c := range [][3]string{
		{testUUID, "nope", "Invalid UUID"},
		{`"last-column-id":5`, `"last-column-id":4`, "Invalid last-column-id"},
		{`"manifest-list":"l1"`, `"manifest-list":"l1","parent-snapshot-id":1`, "its own ancestor"},
	} {
		_, err := ParseTable([]byte(strings.Replace(fullV3, c[0], c[1], 1)))
		wantRefusal(t, err, ErrInvalid, c[2])
	}
	_, err := ParseView([]byte(strings.Replace(fullView, testUUID, "nope", 1)))
	wantRefusal(t, err, ErrInvalid, "Invalid UUID")
}
