//go:build linux

package chaos

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/test/harness"
)

type object = map[string]any

var (
	schema      = json.RawMessage(`{"type":"struct","schema-id":0,"fields":[{"id":1,"name":"n","type":"long","required":false}]}`)
	viewVersion = json.RawMessage(`{"version-id":1,"timestamp-ms":1,"schema-id":0,"summary":{},"default-namespace":[],` +
		`"representations":[{"type":"sql","sql":"select 1 n","dialect":"spark"}]}`)
)

// scope starts the names of one group's namespaces.
type scope string

func (s scope) levels(space int) []string { return strings.Split(string(s)+spaceNames[space], ".") }
func (s scope) escaped(space int) string  { return strings.Join(s.levels(space), "%1F") }

func (s scope) identifier(slot int) object {
	return object{"namespace": s.levels(slots[slot].space), "name": slots[slot].name}
}

func get(path string) harness.Request { return harness.Request{Method: http.MethodGet, Path: path} }

func post(path string, body object) harness.Request {
	return harness.Request{Method: http.MethodPost, Path: path, Body: body}
}

// request puts op in the words of the Iceberg REST API. Tables and views go under dir.
func (s scope) request(op operation, dir string) harness.Request {
	const spaces = "/v1/namespaces"
	plural := "/" + string(op.kind) + "s"
	property := map[string]string{"mark-" + strconv.Itoa(op.mark): "set"}
	collection := spaces + "/" + s.escaped(slots[op.target].space) + plural
	path := collection + "/" + slots[op.target].name
	if op.kind == namespace {
		path = spaces + "/" + s.escaped(op.target)
		switch op.verb {
		case create:
			return post(spaces, object{"namespace": s.levels(op.target), "properties": property})
		case alter:
			return post(path+"/properties", object{"updates": property})
		case list:
			return get(spaces + "?parent=" + s.escaped(op.target))
		}
	}
	switch op.verb {
	case create:
		body := object{"name": slots[op.target].name, "schema": schema, "properties": property, "location": dir + "/" + strconv.Itoa(op.mark)}
		if op.kind == view {
			body["view-version"] = viewVersion
		}
		return post(collection, body)
	case list:
		return get(spaces + "/" + s.escaped(op.target) + plural)
	case head:
		return harness.Request{Method: http.MethodHead, Path: path}
	case drop:
		return harness.Request{Method: http.MethodDelete, Path: path}
	case rename, move:
		return post("/v1"+plural+"/rename", object{"source": s.identifier(op.target), "destination": s.identifier(op.second)})
	case alter:
		return post(path, setProperties(property))
	case appendTo:
		return post(path, addSnapshot(op, dir))
	case transact:
		first, second := setProperties(property), addSnapshot(op, dir)
		first["identifier"], second["identifier"] = s.identifier(op.target), s.identifier(op.second)
		return post("/v1/transactions/commit", object{"table-changes": []object{first, second}})
	}
	return get(path)
}

func setProperties(properties map[string]string) object {
	return object{"requirements": []object{}, "updates": []object{{"action": "set-properties", "updates": properties}}}
}

// addSnapshot uses the mark as a sequence number too: it is above its base, which was given out earlier.
func addSnapshot(op operation, dir string) object {
	snapshot := object{
		"snapshot-id": op.mark, "sequence-number": op.mark, "timestamp-ms": time.Now().UnixMilli(),
		"manifest-list": fmt.Sprintf("%s/snap-%d.avro", dir, op.mark), "summary": object{"operation": "append"},
	}
	var parent any
	if op.base > 0 {
		parent, snapshot["parent-snapshot-id"] = op.base, op.base
	}
	return object{
		"requirements": []object{{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": parent}},
		"updates": []object{
			{"action": "add-snapshot", "snapshot": snapshot},
			{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": op.mark},
		},
	}
}

// replyBody has the members of every reply that the tests read.
type replyBody struct {
	Error       struct{ Type, Message string }
	Namespaces  [][]string
	Identifiers []struct{ Name string }
	Properties  map[string]string
	Metadata    struct {
		Properties map[string]string
		Current    int `json:"current-snapshot-id"`
		Snapshots  []struct {
			ID uint `json:"snapshot-id"`
		}
	}
}

// outOfRetries is the one refusal that any write may get in any state.
const outOfRetries = "out of retries"

// decode reads a 2xx or a 4xx.
func decode(op operation, reply harness.Reply) (outcome, error) {
	if op.verb == head && reply.Status == http.StatusNotFound {
		return outcome{Refusal: missing[op.kind]}, nil
	}
	if reply.Status == http.StatusNoContent && !op.showsEntry() && op.verb != list {
		return outcome{}, nil
	}
	var body replyBody
	if err := json.Unmarshal(reply.Body, &body); err != nil {
		return outcome{}, err
	}
	switch {
	case reply.OK() && op.verb == list:
		var names []string
		for _, levels := range body.Namespaces {
			names = append(names, levels[len(levels)-1])
		}
		for _, id := range body.Identifiers {
			names = append(names, id.Name)
		}
		slices.Sort(names)
		return outcome{Names: strings.Join(names, ",")}, nil
	case reply.OK() && op.showsEntry():
		e := entry{Kind: op.kind, Properties: marksIn(body.Properties) | marksIn(body.Metadata.Properties), Current: max(0, body.Metadata.Current)}
		for _, snapshot := range body.Metadata.Snapshots {
			e.Snapshots |= 1 << snapshot.ID
		}
		return outcome{Entry: e}, nil
	case reply.OK():
		return outcome{}, nil
	case reply.Status != http.StatusNotFound && reply.Status != http.StatusConflict || body.Error.Type == "":
		return outcome{}, fmt.Errorf("no request here deserves a %d", reply.Status)
	case body.Error.Type == conflict && !op.reads() && !strings.Contains(body.Error.Message, "Requirement failed"):
		// The protocol has one type for both, so only the words tell a lost race from a failed requirement.
		return outcome{Refusal: outOfRetries}, nil
	}
	return outcome{Refusal: body.Error.Type}, nil
}

func marksIn(properties map[string]string) (found marks) {
	for key := range properties {
		if number, ok := strings.CutPrefix(key, "mark-"); ok {
			mark, _ := strconv.ParseUint(number, 10, 6) // A damaged one reads as a mark that does not belong.
			found |= 1 << mark
		}
	}
	return found
}
