package iceberg

// A ref is one of a table's own branches or tags. Its raw form includes its name.
type ref struct {
	part
	name string
	refState
}

type refState struct {
	snapshotID                              int64
	kind                                    string // "branch" or "tag"
	minSnapshots, maxSnapshotAge, maxRefAge retention
}

type retention struct {
	set   bool
	value int64
}

func (r *ref) key() string { return r.name }

func readRef(name string, n node) *ref {
	r := &ref{name: name}
	r.snapshotID = n.get("snapshot-id").long()
	r.kind = readChoice(n.get("type"), "branch", "tag")
	if value, ok := n.optional("min-snapshots-to-keep"); ok {
		r.minSnapshots = retention{true, int64(value.integer())}
	}
	if value, ok := n.optional("max-snapshot-age-ms"); ok {
		r.maxSnapshotAge = retention{true, value.long()}
	}
	if value, ok := n.optional("max-ref-age-ms"); ok {
		r.maxRefAge = retention{true, value.long()}
	}
	r.raw = append(append(quoted(name), ':'), n.keep()...)
	return r
}

func mainRefAt(snapshotID int64) *ref {
	raw := append([]byte(`"main":{"snapshot-id":`), number(snapshotID)...)
	return &ref{part{append(raw, `,"type":"branch"}`...)}, mainBranch, refState{snapshotID: snapshotID, kind: "branch"}}
}

func (r *ref) check() error {
	switch {
	case len(r.name) > maxNameBytes:
		return invalid("Invalid ref name: longer than %d bytes", maxNameBytes)
	case r.kind == "tag" && r.name == mainBranch:
		return invalid("Cannot set main to a tag, it must be a branch")
	case r.kind == "tag" && r.minSnapshots.set:
		return invalid("Tags do not support setting minSnapshotsToKeep")
	case r.kind == "tag" && r.maxSnapshotAge.set:
		return invalid("Tags do not support setting maxSnapshotAgeMs")
	case r.minSnapshots.set && r.minSnapshots.value <= 0:
		return invalid("Min snapshots to keep must be greater than 0")
	case r.maxSnapshotAge.set && r.maxSnapshotAge.value <= 0:
		return invalid("Max snapshot age must be greater than 0 ms")
	case r.maxRefAge.set && r.maxRefAge.value <= 0:
		return invalid("Max reference age must be greater than 0")
	}
	return nil
}
