package catalog

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
)

// A client of the tests' own, which shares no code with Tarn's reader and can break any one rule.

type avroRow = map[string]any

func avroRecord(name, fields string) string {
	var all []string
	for field := range strings.SplitSeq(fields, ",") {
		words := strings.Fields(field) // id, name, type
		kind := strconv.Quote(words[2])
		if plain, optional := strings.CutSuffix(words[2], "?"); optional {
			kind = fmt.Sprintf(`["null",%q]`, plain)
		}
		all = append(all, fmt.Sprintf(`{"field-id":%s,"name":%q,"type":%s}`, words[0], words[1], kind))
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(all, ","))
}

var (
	listSchema = avro.MustParse(avroRecord("manifest_file", `500 manifest_path string, 501 manifest_length long, 502 spec int, 517 content int,
		515 sequence long, 516 min_sequence long, 503 snapshot long, 504 added int, 505 existing int, 506 deleted int,
		512 added_rows long, 513 existing_rows long, 514 deleted_rows long, 519 key bytes?, 520 first_row_id long?`))
	entrySchema = avro.MustParse(strings.Replace(avroRecord("manifest_entry", `0 status int, 1 snapshot long?, 3 sequence long?, 4 file_sequence long?, 2 data_file FILE`),
		`"FILE"`, avroRecord("r2", `134 content int, 100 file_path string, 103 rows long, 104 bytes long, 142 first_row_id long?`), 1))
)

const rowsPerFile, bytesPerFile = 10, 1000

func putRows(t *testing.T, location string, schema *avro.Schema, header map[string][]byte, rows []avroRow) int64 {
	var content bytes.Buffer
	w, err := ocf.NewWriter(&content, schema, ocf.WithSchema(schema.String()), ocf.WithMetadata(header))
	must(t, err)
	for _, row := range rows {
		must(t, w.Encode(row))
	}
	name := strings.TrimPrefix(location, "file://")
	must(t, firstError(w.Close(), os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, content.Bytes(), 0o666)))
	return int64(content.Len())
}

func rowsIn(t *testing.T, location any) (rows []avroRow) {
	t.Helper()
	content, err := os.ReadFile(strings.TrimPrefix(location.(string), "file://"))
	must(t, err)
	r, err := ocf.NewReader(bytes.NewReader(content))
	must(t, err)
	for row := (avroRow{}); r.Decode(&row) == nil; row = (avroRow{}) {
		rows = append(rows, row)
	}
	return rows
}

type seenSnapshot struct {
	ID         int64             `json:"snapshot-id"`
	Parent     int64             `json:"parent-snapshot-id,omitzero"`
	Sequence   int64             `json:"sequence-number"`
	Time       int64             `json:"timestamp-ms"`
	List       string            `json:"manifest-list"`
	SchemaID   int               `json:"schema-id"`
	Summary    map[string]string `json:"summary"`
	FirstRowID *int64            `json:"first-row-id,omitzero"`
	AddedRows  *int64            `json:"added-rows,omitzero"`
	KeyID      string            `json:"key-id,omitzero"`
}

type seenTable struct {
	Format    int            `json:"format-version"`
	Location  string         `json:"location"`
	Sequence  int64          `json:"last-sequence-number"`
	NextRowID int64          `json:"next-row-id"`
	SchemaID  int            `json:"current-schema-id"`
	SpecID    int            `json:"default-spec-id"`
	Snapshots []seenSnapshot `json:"snapshots"`
	Refs      map[string]struct {
		ID int64 `json:"snapshot-id"`
	} `json:"refs"`
}

func (n *node) seen(path Path) (table seenTable) {
	n.t.Helper()
	m, err := n.Load(n.ctx, Table, path, AllSnapshots)
	must(n.t, firstError(err, json.Unmarshal(m.JSON, &table)))
	return table
}

// snapshot returns a zero one if there is none.
func (s seenTable) snapshot(id int64) seenSnapshot {
	if i := slices.IndexFunc(s.Snapshots, func(s seenSnapshot) bool { return s.ID == id }); i >= 0 {
		return s.Snapshots[i]
	}
	return seenSnapshot{}
}

func (s seenTable) head() seenSnapshot { return s.snapshot(s.Refs["main"].ID) }

// An appendDraft is a commit that has yet to write its files.
type appendDraft struct {
	t                     *testing.T
	path                  Path
	table                 seenTable
	branch, retention     string
	snapshot              seenSnapshot
	entries, kept         []avroRow
	manifest              avroRow // overrides what the list says of the new manifest
	requirements, updates []string
}

// draft begins an append to the table as it is now, of files with the given names.
func (n *node) draft(path Path, names ...string) *appendDraft {
	table := n.seen(path)
	parent, id := table.head(), 1+rand.Int64N(1<<62)
	d := &appendDraft{t: n.t, path: path, table: table, branch: "main", manifest: avroRow{}, snapshot: seenSnapshot{
		ID: id, Parent: parent.ID, Sequence: table.Sequence + 1, Time: time.Now().UnixMilli(), SchemaID: table.SchemaID,
		List: fmt.Sprintf("%s/metadata/snap-%d.avro", table.Location, id), Summary: map[string]string{"operation": "append", "manifests-kept": "0"},
	}}
	if table.Format == 1 {
		d.snapshot.Sequence = 0
	}
	for key, each := range map[string]int{"total-records": rowsPerFile, "total-files-size": bytesPerFile, "total-data-files": 1} {
		before, _ := strconv.Atoi(parent.Summary[key])
		d.snapshot.Summary[key] = strconv.Itoa(before + each*len(names))
	}
	for _, name := range names {
		d.entries = append(d.entries, avroRow{"status": int32(1), "snapshot": id, "data_file": avroRow{
			"content": 0, "file_path": table.Location + "/data/" + name, "rows": rowsPerFile, "bytes": bytesPerFile,
		}})
	}
	if d.requirements = []string{`{"type":"assert-ref-snapshot-id","ref":"BRANCH","snapshot-id":null}`}; parent.ID != 0 {
		d.kept = rowsIn(n.t, parent.List)
		d.requirements[0] = strings.Replace(d.requirements[0], "null", fmt.Sprint(parent.ID), 1)
	}
	return d
}

func (d *appendDraft) says(pairs ...string) *appendDraft {
	for i := 0; i < len(pairs); i += 2 {
		d.snapshot.Summary[pairs[i]] = pairs[i+1]
	}
	return d
}

func (d *appendDraft) with(edit func(*appendDraft)) *appendDraft { edit(d); return d }

func (d *appendDraft) file() avroRow { return d.entries[0]["data_file"].(avroRow) }

// merging folds the parent's manifests into the new one.
func (d *appendDraft) merging() *appendDraft {
	for _, m := range d.kept {
		next, numbered := m["first_row_id"].(int64)
		for _, e := range rowsIn(d.t, m["manifest_path"]) {
			if e["status"] == int32(2) {
				continue
			} else if file := e["data_file"].(avroRow); numbered && file["first_row_id"] == nil {
				file["first_row_id"], next = next, next+rowsPerFile
			}
			e["status"], e["sequence"] = int32(0), cmp.Or(e["sequence"], m["sequence"])
			d.entries = append(d.entries, e)
		}
	}
	d.kept = nil
	return d
}

// change writes the files.
func (d *appendDraft) change() Change {
	s, location := &d.snapshot, fmt.Sprintf("%s/metadata/%d-m0.avro", d.table.Location, d.snapshot.ID)
	fresh := avroRow{"manifest_path": location, "manifest_length": putRows(d.t, location, entrySchema, nil, d.entries),
		"spec": d.table.SpecID, "content": int32(0), "sequence": s.Sequence, "min_sequence": s.Sequence, "snapshot": s.ID}
	for status, name := range []string{"existing", "added", "deleted"} {
		count := len(slices.DeleteFunc(slices.Clone(d.entries), func(e avroRow) bool { return e["status"] != int32(status) }))
		fresh[name], fresh[name+"_rows"] = count, int64(count*rowsPerFile)
	}
	maps.Copy(fresh, d.manifest)
	rows := append([]avroRow{fresh}, d.kept...)
	if d.table.Format > 2 {
		s.FirstRowID, s.AddedRows = &d.table.NextRowID, new(int64)
		for _, m := range rows {
			if m["first_row_id"] == nil {
				m["first_row_id"] = *s.FirstRowID + *s.AddedRows
				*s.AddedRows += m["added_rows"].(int64) + m["existing_rows"].(int64)
			}
		}
	}
	putRows(d.t, s.List, listSchema, map[string][]byte{"format-version": []byte(strconv.Itoa(d.table.Format))}, rows)
	encoded, err := json.Marshal(s)
	must(d.t, err)
	for i := range d.requirements {
		d.requirements[i] = strings.Replace(d.requirements[i], "BRANCH", d.branch, 1)
	}
	return Change{Path: d.path, Requirements: raw(d.requirements...), Updates: raw(append([]string{
		fmt.Sprintf(`{"action":"add-snapshot","snapshot":%s}`, encoded),
		fmt.Sprintf(`{"action":"set-snapshot-ref","ref-name":%q,"type":"branch","snapshot-id":%d%s}`, d.branch, s.ID, d.retention),
	}, d.updates...)...)}
}

func (n *node) send(d *appendDraft) error { return errOf(n.CommitTable(n.ctx, d.change())) }

// land returns the snapshot's id.
func (n *node) land(d *appendDraft) int64 {
	n.t.Helper()
	must(n.t, n.send(d))
	return d.snapshot.ID
}

func (n *node) appendTo(names ...string) int64 {
	n.t.Helper()
	return n.land(n.draft(orders, names...))
}

func (n *node) applyJSON(format string, args ...any) {
	n.t.Helper()
	must(n.t, errOf(n.CommitTable(n.ctx, Change{Path: orders, Updates: raw(strings.Split(fmt.Sprintf(format, args...), ";")...)})))
}

func (n *node) pointBranch(name string, id int64) {
	n.t.Helper()
	n.applyJSON(`{"action":"set-snapshot-ref","ref-name":%q,"type":"branch","snapshot-id":%d}`, name, id)
}

func (n *node) addColumn(name string, required bool) {
	n.t.Helper()
	n.applyJSON(`{"action":"add-schema","schema":{"type":"struct","fields":[{"id":1,"name":"id","type":"long","required":false},
		{"id":2,"name":%q,"type":"long","required":%t}]}};{"action":"set-current-schema","schema-id":-1}`, name, required)
}

func (n *node) partition() {
	n.t.Helper()
	n.applyJSON(`{"action":"add-spec","spec":{"fields":[{"source-id":1,"field-id":1000,"name":"id","transform":"identity"}]}};{"action":"set-default-spec","spec-id":-1}`)
}

// loseSnapshots removes snapshots as a clean-up does, in either mode.
func (n *node) loseSnapshots(ids ...int64) {
	n.t.Helper()
	list, err := json.Marshal(ids)
	must(n.t, err)
	commit, err := iceberg.ParseTableCommit(nil, raw(fmt.Sprintf(`{"action":"remove-snapshots","snapshot-ids":%s}`, list)))
	must(n.t, err)
	must(n.t, change(n.ctx, n.Branch, "Expire", nil, func(tx *ledger.Tx) error {
		base, err := n.current(n.ctx, tx, Table, orders)
		if err != nil {
			return err
		}
		after, err := commit.Apply(base.doc.(*iceberg.Table), base.File.Location, time.Now())
		if err != nil {
			return err
		}
		return errOf(n.advance(n.ctx, tx, base, after))
	}))
}

// hotTable returns two nodes, with a table that rebases appends.
func hotTable(t *testing.T, format int) (a, b *node) {
	a, b = twoNodes(t)
	properties := map[string]string{"format-version": strconv.Itoa(format), iceberg.RebaseAppends: "True"}
	must(t, errOf(a.CreateTable(a.ctx, orders, TableDefinition{Schema: schema, Properties: properties})))
	return a, b
}

// wantRows reads a table as the specification says. It checks the names of its files, in any order, and all that is derived from them.
func (n *node) wantRows(path Path, want string) {
	n.t.Helper()
	table := n.seen(path)
	head, sequences := table.head(), map[any]any{}
	for s := head; s.ID != 0; s = table.snapshot(s.Parent) {
		if parent := table.snapshot(s.Parent); parent.Sequence >= s.Sequence && parent.Sequence > 0 || parent.Time > s.Time {
			n.t.Fatalf("snapshot %+v follows %+v", s, parent)
		}
		sequences[s.ID] = s.Sequence
	}
	var names []string
	var rowIDs []int64
	for _, m := range rowsIn(n.t, head.List) {
		if info, err := os.Stat(strings.TrimPrefix(m["manifest_path"].(string), "file://")); err != nil || info.Size() != m["manifest_length"] {
			n.t.Fatalf("manifest %v has another length: %v", m, err)
		}
		next, numbered := m["first_row_id"].(int64)
		live := int32(0)
		for _, e := range rowsIn(n.t, m["manifest_path"]) {
			file := e["data_file"].(avroRow)
			if e["status"] == int32(2) {
				continue
			} else if want, known := sequences[e["snapshot"]]; known && cmp.Or(e["sequence"], m["sequence"]) != want || !known && len(sequences) == len(table.Snapshots) && table.Snapshots[0].Parent == 0 {
				n.t.Fatalf("entry %v of manifest %v does not fit its snapshot, whose sequence number is %v", e, m, want)
			}
			names, live = append(names, filepath.Base(file["file_path"].(string))), live+1
			if own, has := file["first_row_id"].(int64); has {
				rowIDs = append(rowIDs, own)
			} else if numbered {
				rowIDs, next = append(rowIDs, next), next+rowsPerFile
			}
		}
		if live != m["added"].(int32)+m["existing"].(int32) {
			n.t.Fatalf("manifest %v holds %d files", m, live)
		}
	}
	slices.Sort(names)
	if wanted := slices.Sorted(strings.FieldsSeq(want)); !slices.Equal(names, wanted) {
		n.t.Fatalf("the table holds %v, want %v", names, wanted)
	}
	totals := fmt.Sprint(len(names), len(names)*rowsPerFile, len(names)*bytesPerFile)
	if got := head.Summary["total-data-files"] + " " + head.Summary["total-records"] + " " + head.Summary["total-files-size"]; got != totals {
		n.t.Fatalf("the totals are %s, want %s", got, totals)
	}
	if table.Format > 2 {
		rowIDs = append(slices.Sorted(slices.Values(rowIDs)), table.NextRowID)
		for i := range names {
			if len(rowIDs) != len(names)+1 || rowIDs[i]+rowsPerFile > rowIDs[i+1] {
				n.t.Fatalf("the first row ids of %d files, and the next, are %v", len(names), rowIDs)
			}
		}
	}
}
