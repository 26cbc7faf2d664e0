//go:build differential

package differential

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

var (
	tableActions = []string{"assign-uuid", "upgrade-format-version", "add-schema", "set-current-schema", "remove-schemas", "add-spec",
		"set-default-spec", "remove-partition-specs", "add-sort-order", "set-default-sort-order", "add-snapshot", "set-snapshot-ref",
		"remove-snapshots", "remove-snapshot-ref", "set-location", "set-properties", "remove-properties", "set-statistics",
		"remove-statistics", "set-partition-statistics", "remove-partition-statistics", "add-encryption-key", "remove-encryption-key"}
	viewActions = []string{"assign-uuid", "upgrade-format-version", "add-schema", "add-view-version", "set-current-view-version",
		"set-location", "set-properties", "remove-properties"}
	// idRequirements gives the request's member and the file's member that each one compares.
	idRequirements = map[string][2]string{
		"assert-last-assigned-field-id":     {"last-assigned-field-id", "last-column-id"},
		"assert-current-schema-id":          {"current-schema-id", "current-schema-id"},
		"assert-last-assigned-partition-id": {"last-assigned-partition-id", "last-partition-id"},
		"assert-default-spec-id":            {"default-spec-id", "default-spec-id"},
		"assert-default-sort-order-id":      {"default-sort-order-id", "default-sort-order-id"},
	}
	tableRequirements = append(slices.Sorted(maps.Keys(idRequirements)), "assert-table-uuid", "assert-ref-snapshot-id")
	refNames          = []string{"main", "main", "main", "dev", "v1", "né\"w"}
)

const (
	someUUID  = "9c12d441-03fe-4693-9a96-a0705ddf69c1"
	otherUUID = "0b7e3f52-6a0c-4d0e-8f43-2f1d6c1f8a55"
)

// A plan is a commit being made up, with what its updates so far should lead to.
type plan struct {
	*generator
	file                       object
	schema                     object
	version, sequence, nextRow int64
	snapshots                  []int64
	updates                    []object
}

func (g *generator) planFor(file object) *plan {
	p := &plan{generator: g, file: file, snapshots: ids(file, "snapshots", "snapshot-id"),
		version: long(file["format-version"]), sequence: long(file["last-sequence-number"]), nextRow: long(file["next-row-id"])}
	for _, schema := range objects(file["schemas"]) {
		if p.schema == nil || schema["schema-id"] == file["current-schema-id"] {
			p.schema = schema
		}
	}
	return p
}

func ids(file object, list, member string) []int64 {
	var found []int64
	for _, element := range objects(file[list]) {
		found = append(found, long(element[member]))
	}
	return found
}

// someID is usually one of known.
func (p *plan) someID(known []int64) int64 {
	if len(known) == 0 || p.rarely(8) {
		return int64(p.IntN(6))
	}
	return pick(p.generator, known...)
}

func (p *plan) idOrLast(list, member string) int64 {
	if p.rarely(10) {
		return -1
	}
	return p.someID(ids(p.file, list, member))
}

func (p *plan) emit(action string, update object) {
	update["action"] = action
	p.updates = append(p.updates, update)
}

// add appends an update, and often the one that a client would send after it.
func (p *plan) add(action string, follow bool) {
	p.emit(action, p.update(action))
	if !follow {
		return
	}
	switch action {
	case "add-schema":
		if p.file["view-uuid"] == nil {
			p.schema = p.updates[len(p.updates)-1]["schema"].(object)
			p.emit("set-current-schema", object{"schema-id": -1})
		}
	case "add-spec":
		p.emit("set-default-spec", object{"spec-id": -1})
	case "add-sort-order":
		p.emit("set-default-sort-order", object{"sort-order-id": -1})
	case "add-snapshot":
		p.emit("set-snapshot-ref", p.ref(p.snapshots[len(p.snapshots)-1]))
	case "add-view-version":
		p.emit("set-current-view-version", object{"view-version-id": -1})
	}
}

func (p *plan) update(action string) object {
	g := p.generator
	switch action {
	case "assign-uuid":
		return object{"uuid": pick(g, p.uuid(), p.uuid(), otherUUID)}
	case "upgrade-format-version":
		version := p.version + pick[int64](g, 0, 0, 0, 1, -1, 9)
		if version <= 3 {
			p.version = max(p.version, version)
		}
		return object{"format-version": version}
	case "add-schema":
		return object{"schema": g.schema(p.schema), "last-column-id": g.IntN(5)}
	case "set-current-schema":
		return object{"schema-id": p.idOrLast("schemas", "schema-id")}
	case "remove-schemas":
		return object{"schema-ids": []int64{p.someID(ids(p.file, "schemas", "schema-id")), 77}[:g.IntN(3)]}
	case "add-spec":
		return object{"spec": g.spec(p.schema, pick(g, 1000, 1000, max(long(p.file["last-partition-id"]), 999)+1))}
	case "set-default-spec":
		return object{"spec-id": p.idOrLast("partition-specs", "spec-id")}
	case "remove-partition-specs":
		return object{"spec-ids": []int64{p.someID(ids(p.file, "partition-specs", "spec-id")), 77}[:g.IntN(3)]}
	case "add-sort-order":
		return object{"sort-order": g.sortOrder(p.schema)}
	case "set-default-sort-order":
		return object{"sort-order-id": p.idOrLast("sort-orders", "order-id")}
	case "set-location":
		return object{"location": pick(g, "s3://b/t", "s3://b/moved", "file:///tmp/é t")}
	case "set-properties":
		return object{pick(g, "updates", "updates", "updated"): g.properties()}
	case "remove-properties":
		return object{pick(g, "removals", "removals", "removed"): append([]string{}, slices.Sorted(maps.Keys(g.properties()))...)}
	case "add-encryption-key":
		return object{"encryption-key": object{"key-id": pick(g, "k1", "k2", "k3"), "encrypted-by-id": "kms", "properties": g.properties(),
			"encrypted-key-metadata": pick(g, "a2V5", "a2V5cw==", "a2V5cw", "", "a2V5cw=", "a2 V5")}}
	case "remove-encryption-key":
		return object{"key-id": pick(g, "k1", "k2", "k3")}
	case "add-view-version":
		return object{"view-version": g.viewVersion(p.idOrLast("schemas", "schema-id"))}
	case "set-current-view-version":
		return object{"view-version-id": p.idOrLast("versions", "version-id")}
	}
	return p.snapshotUpdate(action)
}

func (p *plan) snapshotUpdate(action string) object {
	id := p.someID(p.snapshots)
	file := object{"snapshot-id": id, "statistics-path": fmt.Sprint("s3://b/t/stats-", p.IntN(9)), "file-size-in-bytes": 10}
	switch action {
	case "add-snapshot":
		return object{"snapshot": p.snapshot()}
	case "set-snapshot-ref":
		return p.ref(id)
	case "remove-snapshots":
		return object{"snapshot-ids": []int64{id, p.someID(p.snapshots)}[:p.IntN(3)]}
	case "remove-snapshot-ref":
		return object{"ref-name": pick(p.generator, refNames...)}
	case "set-statistics":
		file["file-footer-size-in-bytes"] = 4
		file["blob-metadata"] = []object{{"type": "apache-datasketches-theta-v1", "snapshot-id": id, "sequence-number": 1,
			"fields": []int{1}, "properties": object{"ndv": "3"}}}
		return object{"statistics": file}
	case "set-partition-statistics":
		return object{"partition-statistics": file}
	case "remove-statistics", "remove-partition-statistics":
		return object{"snapshot-id": p.someID(ids(p.file, strings.TrimPrefix(action, "remove-"), "snapshot-id"))}
	}
	panic("no such action: " + action)
}

func (p *plan) snapshot() object {
	id := p.Int64() * pick[int64](p.generator, 1, 1, 1, -1)
	if p.rarely(20) {
		id = p.someID(p.snapshots)
	}
	s := object{"snapshot-id": id, "timestamp-ms": time.Now().UnixMilli() - p.Int64N(1000), "manifest-list": fmt.Sprint("s3://b/t/snap-", id),
		"summary": object{"operation": pick(p.generator, "append", "overwrite", "replace", "delete"), "total-records": "5"}, "schema-id": 0}
	stale := p.rarely(12)
	if stale || !p.rarely(5) {
		s["parent-snapshot-id"] = p.someID(p.snapshots)
	}
	if p.version > 1 || p.rarely(20) {
		if !stale {
			p.sequence += 1 + p.Int64N(2)
		}
		s["sequence-number"] = p.sequence
	}
	if (p.version > 2) != p.rarely(15) {
		rows := p.Int64N(100)
		s["first-row-id"], s["added-rows"], s["key-id"] = p.nextRow-pick[int64](p.generator, 0, 0, 0, 0, 0, 1), rows, "k1"
		if p.version > 2 {
			p.nextRow += rows
		}
	}
	p.snapshots = append(p.snapshots, id)
	return s
}

func (p *plan) ref(id int64) object {
	ref := object{"ref-name": pick(p.generator, refNames...), "snapshot-id": id, "type": "branch"}
	if (ref["ref-name"] == "v1") != p.rarely(15) {
		ref["type"] = pick(p.generator, "tag", "TAG")
	}
	if p.rarely(4) {
		ref[pick(p.generator, "min-snapshots-to-keep", "max-snapshot-age-ms", "max-ref-age-ms")] = pick[any](p.generator, 1, 86400000, nil, 0)
	}
	return ref
}

func (g *generator) properties() map[string]string {
	values := map[string]string{}
	for range g.IntN(3) {
		key := pick(g, "owner", "a\tb", "", "write.metadata.previous-versions-max", "version.history.num-entries",
			"replace.drop-dialect.allowed", "commit.retry.num-retries", "write.parquet.compression-codec", "uuid")
		values[key] = pick(g, "1", "2", "3", "+4", "1", "2", "0", "-1", "true")
	}
	return values
}

func (g *generator) viewVersion(schemaID int64) object {
	representations := []object{{"type": "sql", "dialect": pick(g, "spark", "spark", "Spark", "trino"), "sql": fmt.Sprint("select ", g.IntN(4))}}
	if g.rarely(4) {
		representations = append(representations, object{"type": pick(g, "sql", "SQL"), "dialect": pick(g, "trino", "SPARK"), "sql": "select 1"})
	}
	version := object{"version-id": 1 + g.IntN(8), "schema-id": schemaID, "timestamp-ms": g.Int64N(1 << 41),
		"summary": pick(g, object{}, object{"engine-name": "spark"}), "default-namespace": []string{"db"}, "representations": representations}
	if g.rarely(4) {
		version["default-catalog"] = "prod"
	}
	return version
}

func (p *plan) uuid() string {
	for _, name := range []string{"table-uuid", "view-uuid"} {
		if id, ok := p.file[name].(string); ok {
			return id
		}
	}
	return someUUID
}

// requirement usually holds.
func (p *plan) requirement(kind string) object {
	var off int64
	if p.rarely(5) {
		off = 1
	}
	if members, ok := idRequirements[kind]; ok {
		return object{"type": kind, members[0]: long(p.file[members[1]]) + off}
	}
	if kind != "assert-ref-snapshot-id" {
		return object{"type": kind, "uuid": []string{pick(p.generator, p.uuid(), strings.ToUpper(p.uuid())), otherUUID}[off]}
	}
	name := pick(p.generator, refNames...)
	requirement := object{"type": kind, "ref": name, "snapshot-id": nil}
	if ref, exists := p.file["refs"].(object)[name].(object); exists != p.rarely(6) {
		requirement["snapshot-id"] = long(ref["snapshot-id"]) + off
	}
	return requirement
}
