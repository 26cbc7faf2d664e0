package iceberg

import (
	"fmt"
	"strconv"
)

const firstPartitionFieldID = 1000

// A spec is a partition spec.
type spec struct {
	part
	identity
	fields []partitionField
	// unnumbered counts the fields that came without an id. They are numbered by position.
	unnumbered int
}

type partitionField struct {
	id, sourceID int
	name         string
	transform    transform
}

func (f partitionField) String() string {
	return fmt.Sprintf("%d: %s: %s(%d)", f.id, f.name, f.transform.canonical, f.sourceID)
}

func readSpec(n node) *spec {
	s := &spec{identity: identity{id: readAssignedID(n, "spec-id")}}
	for field := range n.get("fields").elements() {
		f := partitionField{
			id:        firstPartitionFieldID + len(s.fields),
			sourceID:  field.get("source-id").integer(),
			name:      field.get("name").text(),
			transform: readTransform(field.get("transform")),
		}
		if id, ok := field.omittable("field-id"); ok {
			f.id = id.integer()
		} else {
			field.set("field-id", number(f.id))
			s.unnumbered++
		}
		s.fields = append(s.fields, f)
	}
	s.raw, s.fingerprint = n.keep(), describePartitioning(s.fields)
	return s
}

// readAssignedID reads an id that the server chooses, so a request may leave it out.
func readAssignedID(n node, name string) int {
	if id, ok := n.omittable(name); ok || !n.inRequest() {
		return id.integer()
	}
	return 0
}

// readNumberedSpec reads a spec whose field ids will be used, so it must give all or none.
func readNumberedSpec(n node) *spec {
	s := readSpec(n)
	if s.unnumbered != 0 && s.unnumbered != len(s.fields) {
		n.fail("Cannot parse spec with missing field IDs: %d missing of %d fields.", s.unnumbered, len(s.fields))
	}
	return s
}

func describePartitioning(fields []partitionField) fingerprint {
	var d description
	for _, f := range fields {
		d.add(strconv.Itoa(f.sourceID), f.name, f.transform.canonical)
	}
	return d.sum()
}

// with returns the spec under another id, with the source and field ids of fields.
func (s *spec) with(id int, fields []partitionField) *spec {
	raw := rewrite(s.raw, func(n node) {
		n.set("spec-id", number(id))
		i := 0
		for field := range n.get("fields").elements() {
			field.set("source-id", number(fields[i].sourceID))
			field.set("field-id", number(fields[i].id))
			i++
		}
	})
	return &spec{part: part{raw}, identity: identity{id, describePartitioning(fields)}, fields: fields}
}

func (s *spec) lastFieldID() int {
	last := firstPartitionFieldID - 1
	for _, f := range s.fields {
		last = max(last, f.id)
	}
	return last
}

// checkReadable applies what Java asks of every spec in a file, even an old one
// that names dropped columns.
func (s *spec) checkReadable(current *schema) error {
	names := map[string]bool{}
	for _, f := range s.fields {
		if f.name == "" {
			return invalid("Cannot use empty partition name")
		}
		if names[f.name] {
			return invalid("Cannot use partition name more than once: %s", f.name)
		}
		names[f.name] = true
		source := current.columns().byID[f.sourceID]
		if source == nil {
			continue
		}
		if other := current.columns().named(f.name); other != nil && other != source {
			return invalid("Cannot create identity partition sourced from different field in schema: %s", f.name)
		}
		if err := f.transform.check(source.dataType); err != nil {
			return err
		}
	}
	return nil
}

// checkWritable reports whether rows of the schema can be partitioned by the spec.
func (s *spec) checkWritable(current *schema) error {
	for _, f := range s.fields {
		if f.transform.family == "void" {
			continue
		}
		source := current.columns().byID[f.sourceID]
		if source == nil {
			return invalid("Cannot find source column for partition field: %s", f)
		}
		if !source.dataType.primitive() {
			return invalid("Cannot partition by non-primitive source field: %s", source.fullName())
		}
		for parent := source.parent; parent != nil; parent = parent.parent {
			if parent.dataType.family != "struct" {
				return invalid("Invalid partition field parent: %s is a %s", parent.fullName(), parent.dataType.family)
			}
		}
	}
	return s.checkReadable(current)
}
