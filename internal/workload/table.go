package workload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"
)

// A table that expires snapshots stays within swing of its work's size: the append that
// would pass that also removes twice as many. So a faster catalog gets no larger tables.
const swing = 10

// A snapshot's id holds its sequence number, so a reply's head says how new it is.
const (
	idBase       = 1 << 62
	idRandomBits = 24
)

func newID(sequence int64) int64 {
	return idBase | sequence<<idRandomBits | rand.Int64N(1<<idRandomBits)
}

func sequenceOf(id int64) int64 { return max(id-idBase, 0) >> idRandomBits }

// table is what the catalog has acknowledged of one table. The catalog is at most one
// commit ahead of it, since no commit is sent on a head that has not been seen.
type table struct {
	name, path     string
	uuid, location string
	most           int // the snapshots at which it expires some, or 0

	mu  sync.Mutex
	ids []int64 // oldest first

	seen seen // guarded by mu
}

// seen is an earlier load.
type seen struct {
	head int64
	tag  string
	body []byte // only of a table that never changes
}

func (t *table) head() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.last()
}

func (t *table) last() int64 {
	if len(t.ids) == 0 {
		return 0
	}
	return t.ids[len(t.ids)-1]
}

func (t *table) expiring() []int64 {
	if t.most > 0 && len(t.ids) >= t.most {
		return t.ids[:2*swing]
	}
	return nil
}

// landed records that the catalog has shown id as the table's head, now or a moment ago.
func (t *table) landed(id int64) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch behind := sequenceOf(t.last()) - sequenceOf(id); {
	case behind == -1:
		t.ids = append(t.ids[len(t.expiring()):], id)
	case behind < -1:
		return wrong("table %s is at snapshot %d, which was never sent", t.name, id)
	case behind < int64(len(t.ids)) && t.ids[int64(len(t.ids))-1-behind] != id:
		return wrong("two commits to table %s have both won as number %d", t.name, sequenceOf(id))
	}
	return nil
}

// change appends to out a commit of n snapshots, as an engine sends it, and returns their ids.
// The manifest lists that it names are not written, since no commit reads them.
func (t *table) change(out []byte, namespace string, n int) (_ []byte, ids []int64) {
	t.mu.Lock()
	parent, expired := t.last(), t.expiring()
	t.mu.Unlock()
	base := "null"
	if parent != 0 {
		base = strconv.FormatInt(parent, 10)
	}
	out = fmt.Appendf(out, `{"identifier":{"namespace":["%s"],"name":"%s"},"requirements":[{"type":"assert-table-uuid","uuid":%s},`+
		`{"type":"assert-ref-snapshot-id","ref":"main","snapshot-id":%s}],"updates":[`, namespace, t.name, quote(t.uuid), base)
	for range n {
		sequence := sequenceOf(parent) + 1
		id := newID(sequence)
		out = fmt.Appendf(out, `{"action":"add-snapshot","snapshot":{"snapshot-id":%d,`, id)
		if parent != 0 {
			out = fmt.Appendf(out, `"parent-snapshot-id":%d,`, parent)
		}
		out = fmt.Appendf(out, `"sequence-number":%[1]d,"timestamp-ms":%[2]d,"schema-id":0,"manifest-list":%[3]s,"summary":{"operation":"append",`+
			`"added-data-files":"1","added-records":"1000","added-files-size":"65536","changed-partition-count":"1","total-data-files":"%[1]d",`+
			`"total-records":"%[1]d000","total-files-size":"%[4]d","total-delete-files":"0","total-position-deletes":"0","total-equality-deletes":"0"}}},`+
			`{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":%[5]d},`,
			sequence, time.Now().UnixMilli(), quote(fmt.Sprintf("%s/metadata/snap-%d-1-%s.avro", t.location, id, t.uuid)), sequence<<16, id)
		ids, parent = append(ids, id), id
	}
	if len(expired) > 0 {
		list, _ := json.Marshal(expired) // Numbers always marshal.
		out = fmt.Appendf(out, `{"action":"remove-snapshots","snapshot-ids":%s},`, list)
	}
	return append(out[:len(out)-1], "]}"...), ids
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // A string always marshals.
	return quoted
}

// metadata is the part of a reply that is checked in full.
type metadata struct {
	UUID      string `json:"table-uuid"`
	Location  string `json:"location"`
	Head      int64  `json:"current-snapshot-id"`
	Snapshots []struct {
		ID int64 `json:"snapshot-id"`
	} `json:"snapshots"`
}

func parseMetadata(body []byte) (metadata, error) {
	var r struct{ Metadata metadata }
	if err := json.Unmarshal(body, &r); err != nil || r.Metadata.UUID == "" {
		return r.Metadata, wrong("a reply is not a table: %.100q", body)
	}
	r.Metadata.Head = max(r.Metadata.Head, 0)
	return r.Metadata, nil
}

// headIn finds a reply's current snapshot without parsing the rest. It is 0 if there is none.
func headIn(body []byte) int64 {
	_, rest, _ := bytes.Cut(body, []byte(`"current-snapshot-id"`))
	var id int64
	for _, c := range bytes.TrimLeft(rest, ": \t\r\n") {
		if c < '0' || c > '9' {
			break
		}
		id = id*10 + int64(c-'0')
	}
	return id
}

// check compares a whole load with what was acknowledged, while nothing writes.
// It allows a catalog that serves only the current snapshot, and reports that.
func (t *table) check(body []byte) (headOnly bool, _ error) {
	m, err := parseMetadata(body)
	if err != nil {
		return false, err
	}
	served := make([]int64, len(m.Snapshots))
	for i, s := range m.Snapshots {
		served[i] = s.ID
	}
	slices.Sort(served)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case m.UUID != t.uuid:
		return false, wrong("table %s has UUID %.50q, and was made with %.50q", t.name, m.UUID, t.uuid)
	case m.Head != t.last():
		return false, wrong("table %s is at commit %d, and %d were acknowledged", t.name, sequenceOf(m.Head), sequenceOf(t.last()))
	case slices.Equal(served, t.ids):
		return false, nil
	case slices.Equal(served, []int64{m.Head}):
		return true, nil
	}
	return false, wrong("table %s has %d snapshots, which are not the %d that were committed", t.name, len(served), len(t.ids))
}
