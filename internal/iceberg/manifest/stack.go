package manifest

import (
	"maps"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Place is where a new snapshot goes in a table's history.
type Place struct {
	SnapshotID, Sequence int64
	Parent               Optional
	FirstRowID           Optional // set from format v3 on
}

// v1Defaults are the values of the fields that a list of format v1 lacks.
var v1Defaults = map[fieldKey]value{{id: listContent}: long(0), {id: listSequence}: long(0), {id: listMinSequence}: long(0)}

// Stack returns the list of a snapshot at p that adds some manifests to those of head, which may be nil,
// and how many row ids it uses. The added ones come from l, whose header the new list takes over.
func (l *List) Stack(added []Manifest, head *List, p Place) (content []byte, rowIDs int64, err error) {
	to, all := l.layout, added[:len(added):len(added)]
	if head != nil {
		if to, err = to.widen(head.layout); err != nil {
			return nil, 0, err
		}
		all = append(all, head.Manifests...)
	}
	rows := make([][]byte, len(all))
	for i, m := range all {
		fresh := i < len(added)
		// After an upgrade to v3, the first snapshot also numbers the rows that were there.
		unnumbered := p.FirstRowID.Set && !m.Deletes && (fresh || !m.FirstRowID.Set)
		if rows[i] = m.row.raw; !fresh && !unnumbered && m.row.shape.sign == to.root.sign {
			continue
		}
		r := convert(m.row, to.root, v1Defaults)
		if fresh {
			r.set(listSnapshot, long(p.SnapshotID))
			r.set(listSequence, long(p.Sequence))
			r.set(listMinSequence, long(p.Sequence))
		}
		if unnumbered {
			next, added, existing := p.FirstRowID.Value+rowIDs, r.count(listAddedRows), r.count(listExistingRows)
			if r.set(listFirstRowID, long(next)); added > math.MaxInt64-next || existing > math.MaxInt64-next-added {
				r.fail("its row ids do not fit in a long")
			}
			rowIDs += added + existing
		}
		if r.err != nil {
			return nil, 0, r.err
		}
		rows[i] = r.join().raw
	}
	content, err = write(to, p.header(l.header), rows)
	return content, rowIDs, err
}

func (p Place) header(old map[string][]byte) map[string][]byte {
	header := maps.Clone(old)
	header["snapshot-id"], header["sequence-number"] = strconv.AppendInt(nil, p.SnapshotID, 10), strconv.AppendInt(nil, p.Sequence, 10)
	if header["parent-snapshot-id"] = []byte("null"); p.Parent.Set {
		header["parent-snapshot-id"] = strconv.AppendInt(nil, p.Parent.Value, 10)
	}
	if p.FirstRowID.Set {
		header["first-row-id"] = strconv.AppendInt(nil, p.FirstRowID.Value, 10)
	}
	return header
}

// widen returns l with the fields that only other has.
func (l *layout) widen(other *layout) (*layout, error) {
	var missing []int
	for i, f := range other.root.fields {
		if l.root.index(f.key) < 0 {
			missing = append(missing, i)
		}
	}
	if len(missing) == 0 {
		return l, nil
	}
	var schemas [2]struct {
		Fields []jsontext.Value `json:"fields"`
		Rest   jsontext.Value   `json:",embed"`
	}
	for i, text := range []string{l.text, other.text} {
		if err := json.Unmarshal([]byte(text), &schemas[i]); err != nil {
			return nil, malformed("its schema: %v", err)
		}
	}
	if len(schemas[1].Fields) != len(other.root.fields) {
		return nil, malformed("its schema is not a plain record")
	}
	for _, i := range missing {
		schemas[0].Fields = append(schemas[0].Fields, schemas[1].Fields[i])
	}
	text, err := json.Marshal(schemas[0])
	if err != nil {
		return nil, malformed("its schema: %v", err)
	}
	return parseLayout(string(text))
}
