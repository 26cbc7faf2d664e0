package iceberg

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Keys of a snapshot's summary.
const (
	// rebasedFromKey holds the manifest list with which a rebased snapshot was sent, so that a resend is known.
	rebasedFromKey = "tarn.rebased-from"
	originKey      = "source-snapshot-id"
	kafkaPrefix    = "kafka.connect."
	flinkPrefix    = "flink."
	flinkJobKey    = flinkPrefix + "job-id"
	flinkPartKey   = flinkPrefix + "operator-id"
	// replayedPrefix hides a streaming writer's mark from the writer, but not from a later merge.
	replayedPrefix = "tarn.replayed."
)

// A Snapshot is what combining appends needs to know of one.
type Snapshot struct {
	ID, Sequence int64
	ManifestList string
	stored       *snapshot
	summary      map[string]string
	schemaID     *int
}

// view returns nil for nil.
func (s *snapshot) view() *Snapshot {
	if s == nil {
		return nil
	}
	v, n := &Snapshot{ID: s.id, Sequence: s.sequence, ManifestList: s.manifestList, stored: s}, parse("snapshot", s.raw, fromFile)
	if id, ok := n.optional("schema-id"); ok {
		v.schemaID = new(id.integer())
	}
	v.summary = n.get("summary").textMap()
	return v
}

func views(snapshots []*snapshot) []*Snapshot {
	all := make([]*Snapshot, len(snapshots))
	for i, s := range snapshots {
		all[i] = s.view()
	}
	return all
}

// Appends reports whether the snapshot's writer called it an append.
func (s *Snapshot) Appends() bool { return s.summary["operation"] == "append" }

// origin is the id under which a snapshot's files were first added. Its replays share it.
func (s *Snapshot) origin() string { return cmp.Or(s.summary[originKey], strconv.FormatInt(s.ID, 10)) }

// landedAs reports whether held, which may be nil, is what became of a request's s.
func (s *snapshot) landedAs(held *snapshot) bool {
	return s.same(held) || held != nil && held.id == s.id && held.view().summary[rebasedFromKey] == s.manifestList
}

// A lineage is a snapshot and those of its ancestors that the table still has, newest first.
type lineage []*snapshot

func (t *tableState) lineageOf(id int64) (l lineage) {
	held := draft[int64, *snapshot]{items: t.snapshots}
	for s := held.get(id); s != nil; s = held.get(s.parent) {
		if l = append(l, s); !s.hasParent {
			break
		}
	}
	return l
}

// cut reports whether older ancestors have expired.
func (l lineage) cut() bool { return len(l) > 0 && l[len(l)-1].hasParent }

// ids ends with that of the newest expired ancestor, if there is one.
func (l lineage) ids() []int64 {
	ids := make([]int64, len(l), len(l)+1)
	for i, s := range l {
		ids[i] = s.id
	}
	if l.cut() {
		ids = append(ids, l[len(l)-1].parent)
	}
	return ids
}

// at returns nil beyond the oldest.
func (l lineage) at(i int) *snapshot {
	if i < len(l) {
		return l[i]
	}
	return nil
}

// newest returns the n newest, oldest first.
func (l lineage) newest(n int) []*Snapshot {
	some := views(l[:n])
	slices.Reverse(some)
	return some
}

// checkCombinable refuses a table whose manifests cannot be renumbered or cannot be read.
func (t *tableState) checkCombinable() error {
	switch {
	case t.formatVersion < 2:
		return Format.Because("the table has format v1")
	case len(t.encryptionKeys) > 0 || t.properties.values["encryption.key-id"] != "":
		return Format.Because("the table is encrypted")
	}
	return nil
}

// checkRivals judges the snapshots that some appends would be put after, and that their writers have not seen.
func checkRivals(appends, rivals []*Snapshot) error {
	writers := map[writerID]bool{}
	for _, s := range appends {
		has, _ := s.writers()
		for _, w := range has {
			writers[w] = true
		}
	}
	for _, rival := range rivals {
		if operation := rival.summary["operation"]; operation != "append" && operation != "replace" {
			return RowsChanged.Because("snapshot %d (%.20s) came in between, and the new rows would escape it", rival.ID, operation)
		}
		_, matches := rival.writers()
		for _, w := range matches {
			if writers[w] {
				return SameWriter.Because("snapshot %d came in between from the same writer (%.200s)", rival.ID, w.key)
			}
		}
	}
	return nil
}

// A writerID marks a writer that relies on a conflict to keep a second copy of itself from committing.
type writerID struct{ key, value, part string }

// writers returns the marks that s has, and those of the snapshots whose writer may be the same.
func (s *Snapshot) writers() (has, matches []writerID) {
	for key, value := range s.summary {
		switch key = strings.TrimPrefix(key, replayedPrefix); {
		case strings.HasPrefix(key, kafkaPrefix+"offsets."): // The key names the connector.
			has = append(has, writerID{key: key})
		case key == "wap.id", key == "published-wap-id":
			has = append(has, writerID{key: "wap.id", value: value})
		case key == "spark.sql.streaming.queryId", key == originKey:
			has = append(has, writerID{key: key, value: value})
		}
	}
	const jobKey, anyOperator = flinkJobKey, "\x00"
	job := cmp.Or(s.summary[jobKey], s.summary[replayedPrefix+jobKey])
	if job == "" {
		return has, has
	}
	// A snapshot that names no operator may be any operator's.
	operator := cmp.Or(s.summary[flinkPartKey], s.summary[replayedPrefix+flinkPartKey])
	matches = append(slices.Clone(has), writerID{jobKey, job, ""}, writerID{jobKey, job, cmp.Or(operator, anyOperator)})
	return append(has, writerID{jobKey, job, operator}, writerID{jobKey, job, anyOperator}), matches
}
