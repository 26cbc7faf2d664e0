package iceberg

import "strconv"

// JSON returns the whole metadata file. The caller must not modify it.
func (t *Table) JSON() []byte {
	t.allOnce.Do(func() { t.all = t.render(t.snapshots) })
	return t.all
}

// RefsJSON is like JSON, but leaves out the snapshots that no branch or tag points at.
func (t *Table) RefsJSON() []byte {
	t.refsOnce.Do(func() {
		referenced := make(map[int64]bool, len(t.refs))
		for _, r := range t.refs {
			referenced[r.snapshotID] = true
		}
		if len(referenced) == len(t.snapshots) {
			t.refsOnly = t.JSON()
			return
		}
		var heads []*snapshot
		for _, s := range t.snapshots {
			if referenced[s.id] {
				heads = append(heads, s)
			}
		}
		t.refsOnly = t.render(heads)
	})
	return t.refsOnly
}

// tableFrameBytes is room for the member names and numbers around a table's parts.
const tableFrameBytes = 640

func (t *tableState) render(snapshots []*snapshot) []byte {
	var v1Schema, v1Spec []byte
	if t.formatVersion == 1 {
		v1Schema = find(t.schemas, t.schemaID).raw
		v1Spec = parse("spec", find(t.specs, t.specID).raw, fromFile).get("fields").raw()
	}
	w := make(writer, 0, tableFrameBytes+len(t.uuid)+len(t.location)+len(v1Schema)+len(v1Spec)+len(t.properties.raw)+
		len(t.unknown)+size(t.schemas)+size(t.specs)+size(t.sortOrders)+size(t.encryptionKeys)+size(t.refs)+size(snapshots)+
		size(t.statistics)+size(t.partitionStatistics)+size(t.snapshotLog)+size(t.metadataLog))

	w.number(`{"format-version":`, int64(t.formatVersion))
	w.text(`,"table-uuid":`, t.uuid)
	w.text(`,"location":`, t.location)
	if t.formatVersion == 1 {
		w.raw(`,"schema":`, v1Schema)
		w.raw(`,"partition-spec":`, v1Spec)
	} else {
		w.number(`,"last-sequence-number":`, t.lastSequence)
	}
	w.number(`,"last-updated-ms":`, t.updated)
	w.number(`,"last-column-id":`, int64(t.lastColumnID))
	w.number(`,"current-schema-id":`, int64(t.schemaID))
	join(&w, `,"schemas":[`, t.schemas, ']')
	w.number(`,"default-spec-id":`, int64(t.specID))
	join(&w, `,"partition-specs":[`, t.specs, ']')
	w.number(`,"last-partition-id":`, int64(t.lastPartitionID))
	w.number(`,"default-sort-order-id":`, int64(t.sortOrderID))
	join(&w, `,"sort-orders":[`, t.sortOrders, ']')
	w.raw(`,"properties":`, t.properties.raw)
	if t.snapshotID == noSnapshot && t.formatVersion > 2 {
		w.raw(`,"current-snapshot-id":null`, nil)
	} else {
		w.number(`,"current-snapshot-id":`, t.snapshotID)
	}
	if t.formatVersion > 2 {
		w.number(`,"next-row-id":`, t.nextRowID)
	}
	if len(t.encryptionKeys) > 0 {
		join(&w, `,"encryption-keys":[`, t.encryptionKeys, ']')
	}
	join(&w, `,"refs":{`, t.refs, '}')
	join(&w, `,"snapshots":[`, snapshots, ']')
	join(&w, `,"statistics":[`, t.statistics, ']')
	join(&w, `,"partition-statistics":[`, t.partitionStatistics, ']')
	join(&w, `,"snapshot-log":[`, t.snapshotLog, ']')
	join(&w, `,"metadata-log":[`, t.metadataLog, ']')
	return w.finish(t.unknown)
}

func (v *viewState) render() []byte {
	var w writer
	w.text(`{"view-uuid":`, v.uuid)
	w.number(`,"format-version":`, viewFormatVersion)
	w.text(`,"location":`, v.location)
	w.raw(`,"properties":`, v.properties.raw)
	join(&w, `,"schemas":[`, v.schemas, ']')
	w.number(`,"current-version-id":`, int64(v.versionID))
	join(&w, `,"versions":[`, v.versions, ']')
	join(&w, `,"version-log":[`, v.log, ']')
	return w.finish(v.unknown)
}

// A writer splices a file. Each method writes its prefix as it is, then a value.
type writer []byte

func (w *writer) raw(prefix string, value []byte) { *w = append(append(*w, prefix...), value...) }
func (w *writer) text(prefix, value string)       { *w = appendQuoted(append(*w, prefix...), value) }
func (w *writer) number(prefix string, value int64) {
	*w = strconv.AppendInt(append(*w, prefix...), value, 10)
}

// finish leaves no spare capacity, so callers that append to a shared file get a copy.
func (w *writer) finish(unknown []byte) []byte {
	file := append(append(*w, unknown...), '}')
	return file[:len(file):len(file)]
}

type spliced interface{ json() []byte }

func join[P spliced](w *writer, prefix string, parts []P, closer byte) {
	out := append(*w, prefix...)
	for i, p := range parts {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, p.json()...)
	}
	out = append(out, closer)
	*w = out
}

func size[P spliced](parts []P) int {
	bytes := len(parts)
	for _, p := range parts {
		bytes += len(p.json())
	}
	return bytes
}
