package iceberg

import (
	"math"
	"strconv"
)

const (
	noSnapshot = -1
	mainBranch = "main"
)

var operations = setOf("append", "replace", "overwrite", "delete")

type snapshot struct {
	part
	id, sequence, timestamp int64
	parent                  int64
	hasParent               bool
	hasRowIDs               bool
	encrypted               bool // its manifest list is
	firstRowID, addedRows   int64
	manifestList            string
	manifests               []string // only without a manifest list
	totalRows, totalBytes   int64
	hasRows, hasBytes       bool
}

func (s *snapshot) key() int64 { return s.id }

// same reports whether other, which may be nil, has s's id and files.
func (s *snapshot) same(other *snapshot) bool {
	return other != nil && other.id == s.id && other.manifestList == s.manifestList
}

// checkAncestry refuses a loop of parents, which clients would follow for ever.
func checkAncestry(snapshots []*snapshot) error {
	parents := make(map[int64]int64, len(snapshots))
	for _, s := range snapshots {
		if s.hasParent {
			parents[s.id] = s.parent
		}
	}
	walks := make(map[int64]int, len(snapshots)) // which walk reached each snapshot first, from 1
	for i, s := range snapshots {
		id, more := s.id, true
		for ; more && walks[id] == 0; id, more = parents[id] {
			walks[id] = i + 1
		}
		if more && walks[id] == i+1 {
			return invalid("Invalid snapshot %d: it cannot be its own ancestor", id)
		}
	}
	return nil
}

func readSnapshot(n node) *snapshot {
	s := &snapshot{id: n.get("snapshot-id").long(), timestamp: n.get("timestamp-ms").long()}
	if sequence, ok := n.omittable("sequence-number"); ok {
		s.sequence = sequence.long()
	}
	if parent, ok := n.omittable("parent-snapshot-id"); ok {
		s.parent, s.hasParent = parent.long(), true
		if s.parent == s.id && n.inRequest() {
			n.fail("Invalid snapshot %d: it cannot be its own parent", s.id)
		}
	}
	if id, ok := n.optional("schema-id"); ok {
		id.integer()
	}
	if id, ok := n.optional("key-id"); ok {
		s.encrypted = id.text() != ""
	}
	s.readRowIDs(n)
	s.readSummary(n)
	if location := n.get("manifest-list"); location.exists() || n.inRequest() {
		s.manifestList = location.text()
	} else {
		s.manifests = list(n.get("manifests"), node.text)
	}
	if n.inRequest() {
		s.checkNew(n)
	}
	s.raw = n.keep()
	return s
}

func (s *snapshot) checkNew(n node) {
	switch {
	case s.id == noSnapshot:
		n.fail("Invalid snapshot-id: -1 stands for no snapshot")
	case s.sequence < 0 || s.sequence == math.MaxInt64:
		n.fail("Invalid sequence-number: %d", s.sequence)
	case s.timestamp < 0:
		n.fail("Invalid timestamp-ms (cannot be negative): %d", s.timestamp)
	case s.manifestList == "":
		n.fail("Invalid manifest-list: it cannot be empty")
	}
}

func (s *snapshot) readRowIDs(n node) {
	added, hasAdded := n.optional("added-rows")
	if hasAdded {
		s.addedRows = added.nonNegative()
	}
	if first, ok := n.optional("first-row-id"); ok {
		s.hasRowIDs, s.firstRowID = true, first.nonNegative()
		if !hasAdded {
			n.fail("Invalid added-rows (required when first-row-id is set): null")
		}
	}
}

// readSummary gives a snapshot without an operation the one that promises
// least, as Java does, because DuckDB cannot load it otherwise.
func (s *snapshot) readSummary(n node) {
	summary, ok := n.omittable("summary")
	if !ok {
		n.set("summary", []byte(`{"operation":"overwrite"}`))
		return
	}
	hasOperation := false
	for entry := range summary.members() {
		if !entry.is('"', "a string") {
			return
		}
		switch entry.name {
		case "operation":
			hasOperation = true
			if n.inRequest() && !operations[entry.text()] {
				n.fail("Invalid snapshot operation: %s (must be append, replace, overwrite or delete)", entry.text())
			}
		case "total-records":
			s.totalRows, s.hasRows = total(entry.text())
		case "total-files-size":
			s.totalBytes, s.hasBytes = total(entry.text())
		}
	}
	if !hasOperation {
		summary.set("operation", []byte(`"overwrite"`))
	}
}

// total reads a figure of a summary, and reports whether it makes sense.
func total(text string) (int64, bool) {
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < 0 {
		return 0, false
	}
	return value, true
}
