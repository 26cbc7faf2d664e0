package iceberg

import "strings"

// A requirement judges a builder that no update has touched yet.
// Its messages are Java's: clients and their tests match on them.
type requirement func(*builder) error

func readRequirement(kind string, n node) requirement {
	switch kind {
	case "assert-create":
		return func(*builder) error { return conflict("Requirement failed: table already exists") }
	case "assert-table-uuid":
		want := n.get("uuid").text()
		return func(b *builder) error { return requireUUID("UUID", b.next.uuid, want) }
	case "assert-ref-snapshot-id":
		return readRefRequirement(n)
	case "assert-last-assigned-field-id":
		return requireID(n.get("last-assigned-field-id"), "last assigned field id", func(b *builder) int { return b.next.lastColumnID })
	case "assert-current-schema-id":
		return requireID(n.get("current-schema-id"), "current schema", func(b *builder) int { return b.next.schemaID })
	case "assert-last-assigned-partition-id":
		return requireID(n.get("last-assigned-partition-id"), "last assigned partition id", func(b *builder) int { return b.next.lastPartitionID })
	case "assert-default-spec-id":
		return requireID(n.get("default-spec-id"), "default partition spec", func(b *builder) int { return b.next.specID })
	case "assert-default-sort-order-id":
		return requireID(n.get("default-sort-order-id"), "default sort order", func(b *builder) int { return b.next.sortOrderID })
	}
	n.fail("Cannot validate requirement %q against a table", kind)
	return nil
}

func requireUUID(what, have, want string) error {
	if !strings.EqualFold(have, want) {
		return conflict("Requirement failed: %s does not match: expected %s != %s", what, have, want)
	}
	return nil
}

func requireID(n node, what string, id func(*builder) int) requirement {
	want := n.integer()
	return func(b *builder) error {
		if have := id(b); have != want {
			return conflict("Requirement failed: %s changed: expected id %d != %d", what, want, have)
		}
		return nil
	}
}

func readRefRequirement(n node) requirement {
	name := n.get("ref").text()
	var want int64
	id, mustExist := n.optional("snapshot-id")
	if mustExist {
		want = id.long()
	}
	return func(b *builder) error {
		switch r := b.refs.get(name); {
		case r == nil && mustExist:
			return conflict("Requirement failed: branch or tag %s is missing, expected %d", name, want)
		case r != nil && !mustExist:
			return conflict("Requirement failed: %s %s was created concurrently", r.kind, name)
		case r != nil && r.snapshotID != want:
			return conflict("Requirement failed: %s %s has changed: expected id %d != %d", r.kind, name, want, r.snapshotID)
		}
		return nil
	}
}
