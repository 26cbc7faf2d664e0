package harness

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// The requests here all work in one namespace, on tables whose names need no escaping.
const (
	namespace  = "work"
	tablesPath = "/v1/namespaces/" + namespace + "/tables"
)

type object = map[string]any

func identifier(table string) object { return object{"namespace": []string{namespace}, "name": table} }

func post(path string, body object) Request {
	return Request{Method: http.MethodPost, Path: path, Body: body}
}

// CreateNamespace makes the namespace that the other requests need.
func CreateNamespace() Request {
	return post("/v1/namespaces", object{"namespace": []string{namespace}})
}

// ListTables asks for every table's name.
func ListTables() Request { return Request{Method: http.MethodGet, Path: tablesPath} }

// LoadTable asks for a table with all its snapshots.
func LoadTable(table string) Request {
	return Request{Method: http.MethodGet, Path: tablesPath + "/" + table}
}

// CreateTable makes a table of ten columns.
func CreateTable(table string, properties map[string]string) Request {
	fields := make([]object, 10)
	for i := range fields {
		fields[i] = object{"id": i + 1, "name": fmt.Sprint("column_", i+1), "type": "long", "required": false}
	}
	return post(tablesPath, object{"name": table, "properties": properties, "schema": object{"type": "struct", "fields": fields}})
}

// RenameTable renames a table within the namespace.
func RenameTable(from, to string) Request {
	return post("/v1/tables/rename", object{"source": identifier(from), "destination": identifier(to)})
}

// Head is what a writer must know of a table to append to it.
type Head struct {
	UUID     string `json:"table-uuid"`
	Location string `json:"location"`
	Snapshot int64  `json:"current-snapshot-id"` // below 1 if there is none
	Sequence int64  `json:"last-sequence-number"`
}

// Append is the commit that an engine sends after writing a data file. The
// manifest list that it names is not written, since a commit does not read it.
type Append struct {
	Table    string
	Base     Head // the commit is refused unless this is still the head
	Snapshot int64
}

// Result is the table's head once the commit has landed.
func (a Append) Result() Head {
	return Head{a.Base.UUID, a.Base.Location, a.Snapshot, a.Base.Sequence + 1}
}

// Request commits to the one table.
func (a Append) Request() Request { return post(tablesPath+"/"+a.Table, a.change()) }

// Transaction commits to several tables at once.
func Transaction(appends ...Append) Request {
	changes := make([]object, len(appends))
	for i, a := range appends {
		changes[i] = a.change()
	}
	return post("/v1/transactions/commit", object{"table-changes": changes})
}

func (a Append) change() object {
	n := a.Base.Sequence + 1
	snapshot := object{
		"snapshot-id": a.Snapshot, "sequence-number": n, "timestamp-ms": time.Now().UnixMilli(), "schema-id": 0,
		"manifest-list": fmt.Sprintf("%s/metadata/snap-%d-1-%s.avro", a.Base.Location, a.Snapshot, a.Base.UUID),
		"summary": map[string]string{
			"operation": "append", "added-data-files": "1", "added-records": "1000", "added-files-size": "65536",
			"changed-partition-count": "1", "total-data-files": fmt.Sprint(n), "total-records": fmt.Sprint(n * 1000),
			"total-files-size": fmt.Sprint(n * 65536), "total-delete-files": "0", "total-position-deletes": "0", "total-equality-deletes": "0",
		},
	}
	var parent any
	if a.Base.Snapshot > 0 {
		parent, snapshot["parent-snapshot-id"] = a.Base.Snapshot, a.Base.Snapshot
	}
	return object{
		"identifier": identifier(a.Table),
		"requirements": []object{
			{"type": "assert-table-uuid", "uuid": a.Base.UUID},
			{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": parent},
		},
		"updates": []object{
			{"action": "add-snapshot", "snapshot": snapshot},
			{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": a.Snapshot},
		},
	}
}

// HeadOf reads the head from the reply to a create, a load or a commit.
func HeadOf(reply Reply) (Head, error) {
	var body struct{ Metadata Head }
	err := json.Unmarshal(reply.Body, &body)
	return body.Metadata, err
}
