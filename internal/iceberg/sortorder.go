package iceberg

import (
	"strconv"
	"strings"
)

// unsortedID is the id of the order without fields, and of no other.
const unsortedID = 0

type sortOrder struct {
	part
	identity
	fields []sortField
}

type sortField struct {
	sourceID             int
	transform            transform
	direction, nullOrder string
}

func unsorted() *sortOrder {
	return &sortOrder{part: part{[]byte(`{"order-id":0,"fields":[]}`)}, identity: identity{unsortedID, describeSorting(nil)}}
}

func readSortOrder(n node) *sortOrder {
	o := &sortOrder{identity: identity{id: readAssignedID(n, "order-id")}}
	o.fields = list(n.get("fields"), func(field node) sortField {
		return sortField{
			sourceID:  field.get("source-id").integer(),
			transform: readTransform(field.get("transform")),
			direction: readChoice(field.get("direction"), "asc", "desc"),
			nullOrder: readChoice(field.get("null-order"), "nulls-first", "nulls-last"),
		}
	})
	if !n.inRequest() && (o.id == unsortedID) != (len(o.fields) == 0) {
		n.fail("Invalid sort order %d: the unsorted order, and no other, must have ID 0", o.id)
	}
	o.raw, o.fingerprint = n.keep(), describeSorting(o.fields)
	return o
}

// readChoice reads one of two words. Java ignores their case, but other clients need lower case.
func readChoice(n node, one, other string) string {
	given := n.text()
	word := strings.ToLower(given)
	if word != one && word != other {
		n.fail("Invalid %s: %s (must be %s or %s)", n.name, given, one, other)
	} else if word != given {
		n.replace(quoted(word))
	}
	return word
}

func describeSorting(fields []sortField) fingerprint {
	var d description
	for _, f := range fields {
		d.add(strconv.Itoa(f.sourceID), f.transform.canonical, f.direction, f.nullOrder)
	}
	return d.sum()
}

// with returns the order under another id, with the source ids of fields.
func (o *sortOrder) with(id int, fields []sortField) *sortOrder {
	raw := rewrite(o.raw, func(n node) {
		n.set("order-id", number(id))
		i := 0
		for field := range n.get("fields").elements() {
			field.set("source-id", number(fields[i].sourceID))
			i++
		}
	})
	return &sortOrder{part{raw}, identity{id, describeSorting(fields)}, fields}
}

// checkWritable reports whether rows of the schema can be sorted by the order.
func (o *sortOrder) checkWritable(current *schema) error {
	for _, f := range o.fields {
		source := current.columns().byID[f.sourceID]
		if source == nil {
			return invalid("Cannot find source column for sort field: %s(%d)", f.transform.canonical, f.sourceID)
		}
		if !source.dataType.primitive() {
			return invalid("Cannot sort by non-primitive source field: %s", source.fullName())
		}
		if err := f.transform.check(source.dataType); err != nil {
			return err
		}
	}
	return nil
}
