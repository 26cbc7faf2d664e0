package iceberg

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

type viewVersion struct {
	part
	identity
	schemaID    int
	timestamp   int64
	dialects    []string    // in lower case
	unsupported []string    // the types of representations other than SQL
	definition  fingerprint // of all that Java compares, except the schema id
}

func readViewVersion(n node) *viewVersion {
	v := &viewVersion{schemaID: n.get("schema-id").integer(), timestamp: n.get("timestamp-ms").nonNegative()}
	v.id = n.get("version-id").integer()
	var d description
	summary := n.get("summary").textMap()
	for _, key := range slices.Sorted(maps.Keys(summary)) {
		d.add("summary", key, summary[key])
	}
	for representation := range n.get("representations").elements() {
		v.readRepresentation(representation, &d)
	}
	if catalog, ok := n.optional("default-catalog"); ok {
		d.add("catalog", catalog.text())
	}
	for _, level := range list(n.get("default-namespace"), node.text) {
		if strings.ContainsRune(level, 0) {
			n.fail("Cannot create a namespace with the null-byte character")
		}
		d.add("namespace", level)
	}
	v.raw, v.definition = n.keep(), d.sum()
	v.fingerprint = v.fingerprintWith(v.schemaID)
	return v
}

func (v *viewVersion) readRepresentation(n node, d *description) {
	kind := n.get("type")
	if !strings.EqualFold(kind.text(), "sql") {
		v.unsupported = append(v.unsupported, kind.text())
		d.add("other", string(n.raw()))
		return
	}
	kind.replace([]byte(`"sql"`))
	dialect := n.get("dialect").text()
	d.add("sql", dialect, n.get("sql").text())
	v.dialects = append(v.dialects, strings.ToLower(dialect))
}

func (v *viewVersion) fingerprintWith(schemaID int) fingerprint {
	var d description
	d.add(string(v.definition[:]), strconv.Itoa(schemaID))
	return d.sum()
}

func (v *viewVersion) with(id, schemaID int) *viewVersion {
	changed := *v
	changed.identity, changed.schemaID = identity{id, v.fingerprintWith(schemaID)}, schemaID
	changed.raw = rewrite(v.raw, func(n node) {
		n.set("version-id", number(id))
		n.set("schema-id", number(schemaID))
	})
	return &changed
}

// checkNew judges a version that a request adds.
func (v *viewVersion) checkNew() error {
	if len(v.unsupported) > 0 {
		// Java reads past such a representation, but cannot write it.
		return invalid("Found unsupported view representations: [%s]", strings.Join(v.unsupported, ", "))
	}
	seen := map[string]bool{}
	for _, dialect := range v.dialects {
		if seen[dialect] {
			return invalid("Invalid view version: Cannot add multiple queries for dialect %s", dialect)
		}
		seen[dialect] = true
	}
	return nil
}

// checkReplaces refuses a version that some engine could read before and now cannot.
func (v *viewVersion) checkReplaces(previous *viewVersion) error {
	offered := setOf(v.dialects...)
	for _, dialect := range previous.dialects {
		if !offered[dialect] {
			return invalid("Cannot replace view due to loss of view dialects (%s=false):\nPrevious dialects: [%s]\nNew dialects: [%s]",
				dropDialectKey, strings.Join(previous.dialects, ", "), strings.Join(v.dialects, ", "))
		}
	}
	return nil
}
