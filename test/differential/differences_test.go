//go:build differential

package differential

import (
	"encoding/json"
	"strings"
)

// differences lists every deliberate departure from Java. docs/metadata-rules.md
// gives the reason for each, under the same name.
var differences = []difference{
	// Requests that Java accepts and we refuse.
	{name: "Fixed UUID", ours: `^Cannot reassign uuid|^Invalid UUID`, examples: []example{
		{commit(`{"action":"assign-uuid","uuid":"` + otherUUID + `"}`), accepted, invalid},
		{create(`{"action":"assign-uuid","uuid":"table-1"}`), accepted, invalid},
		{read(`"table-uuid":"table-1"`), accepted, invalid},
	}},
	{name: "Format versions", ours: `(?i)unsupported (format )?version:? v?(4|0|-1)\b`, examples: []example{
		{commit(`{"action":"upgrade-format-version","format-version":4}`), accepted, invalid},
		{read(`"format-version":0,"snapshots":[],"refs":{},"current-snapshot-id":-1`), accepted, invalid},
	}},
	{name: "Property values", ours: `^Table property \S+ must have|^Invalid properties for v`, examples: []example{
		{commit(`{"action":"set-properties","updates":{"commit.retry.num-retries":"many"}}`), accepted, invalid},
		{commit(`{"action":"set-properties","updates":{"encryption.key-id":"k"}}`), accepted, invalid},
		{create(`{"action":"set-properties","updates":{"write.metadata.previous-versions-max":"all"}}`), accepted, invalid},
	}},
	{name: "Impossible columns", ours: `the size must be positive|field ids must be between|has an empty name|years start at`, examples: []example{
		{commit(addColumn(`"id":3,"type":"decimal(2,5)"`)), accepted, invalid},
		{commit(addColumn(`"id":3,"type":"fixed[0]"`)), accepted, invalid},
		{commit(addColumn(`"id":2147483646,"type":"int"`)), accepted, invalid},
		{commit(addColumn(`"id":3,"type":"int","name":""`)), accepted, invalid},
		{commit(addColumn(`"id":3,"type":"date","write-default":"0000-01-01"`)), accepted, invalid},
	}},
	{name: "Unknown transforms", ours: `^Unknown transform`, examples: []example{
		{commit(addSpec(`{"source-id":1,"field-id":1001,"name":"p","transform":"zorder"}`)), accepted, invalid},
	}},
	{name: "Impossible snapshots", ours: `^Invalid snapshot operation|its own (parent|ancestor)|missing field: manifest-list`, examples: []example{
		{commit(addSnapshot(`"summary":{"operation":"merge"}`)), accepted, invalid},
		{commit(addSnapshot(`"snapshot-id":-1`)), accepted, invalid},
		{commit(addSnapshot(`"parent-snapshot-id":8`)), accepted, invalid},
		{commit(addSnapshot(`"parent-snapshot-id":9`), addSnapshot(`"snapshot-id":9,"sequence-number":7,"parent-snapshot-id":8`)), accepted, invalid},
		{commit(strings.Replace(addSnapshot(`"manifests":["m"]`), "manifest-list", "x", 1)), accepted, invalid},
	}},
	{name: "Statistics keys", ours: `string value: key-metadata`, examples: []example{
		{commit(`{"action":"set-statistics","statistics":{"snapshot-id":7,"statistics-path":"s","file-size-in-bytes":1,
			"file-footer-size-in-bytes":1,"key-metadata":5,"blob-metadata":[]}}`), accepted, invalid},
	}},
	{name: "Partition sources", ours: `^Cannot reuse a partition field id|the table has never had`, examples: []example{
		{commit(addSpec(`{"source-id":2,"field-id":1000,"name":"q","transform":"identity"}`)), accepted, invalid},
		{commit(addSpec(`{"source-id":9,"field-id":1001,"name":"q","transform":"void"}`)), accepted, invalid},
	}},
	{name: "Malformed files", ours: `^Invalid last-column-id|array value: (snapshot-log|metadata-log)|^Cannot find (partition spec|sort order) with default`, examples: []example{
		{read(`"snapshot-log":"none"`), accepted, invalid},
		{read(`"last-column-id":1`), accepted, invalid},
		{read(`"default-spec-id":9`), accepted, invalid},
		{read(`"last-updated-ms":-5,"snapshot-log":[]`), accepted, invalid},
		{read(`"refs":{"main":{"snapshot-id":7,"type":"tag"}}`), accepted, invalid},
		{question{Op: "read-table", Base: `{"location":"twice",` + baseTable[1:]}, accepted, invalid},
	}},
	{name: "Limits", examples: []example{
		{commit(addSnapshot(`"x":` + strings.Repeat("[", 300) + strings.Repeat("]", 300))), accepted, invalid},
	}},

	// Requests that Java refuses and we accept.
	{name: "Last added", java: `Cannot set last (added|version)`, examples: []example{
		{commit(`{"action":"add-schema","schema":`+baseSchema+`}`, `{"action":"set-current-schema","schema-id":-1}`), invalid, unchanged},
	}},
	{name: "Null for absent", java: `(value: (summary|properties|parent-snapshot-id|sequence-number|field-id): null|summary from non-object value: null|Cannot create expression literal from null)$`,
		requestsOnly: true, examples: []example{
			{commit(addSnapshot(`"parent-snapshot-id":null`)), invalid, accepted},
			{commit(addColumn(`"id":3,"type":"int","write-default":null`)), invalid, accepted},
		}},
	{name: "Ids the server assigns", java: `(missing int: (spec|order)-id|value: (spec|order)-id: null)$|missing field IDs`, requestsOnly: true, examples: []example{
		{commit(`{"action":"add-spec","spec":{"fields":[]}}`), invalid, accepted},
		{commit(`{"action":"add-sort-order","sort-order":{"order-id":1,"fields":[]}}`), invalid, unchanged},
	}},
	{name: "Expiry", java: `arraySize cannot be negative`, examples: []example{
		{commit(`{"action":"remove-snapshots","snapshot-ids":[7,8]}`), invalid, accepted},
		{on(`"snapshot-log":[]`, addSnapshot(`"schema-id":0`), `{"action":"remove-snapshots","snapshot-ids":[8]}`), invalid, accepted},
	}},
	{name: "Bad stored properties", examples: []example{
		{on(`"properties":{"write.metadata.previous-versions-max":"all"}`, addSnapshot(`"schema-id":0`)), invalid, accepted},
	}},
	{name: "Clock skew", examples: []example{
		{commit(addSnapshot(`"timestamp-ms":9000000000000`), setMain), invalid, accepted},
		{commit(addSnapshot(`"timestamp-ms":5`), setMain), invalid, accepted},
		{on(`"last-updated-ms":9000000000000`, addSnapshot(`"schema-id":0`)), invalid, accepted},
	}},
	{name: "Checks at the end", java: `Cannot create identity partition sourced from different field`, requestsOnly: true, onlyWith: "set-current-schema", examples: []example{
		{commit(addColumn(`"id":3,"type":"int","name":"p"`), `{"action":"set-current-schema","schema-id":-1}`,
			`{"action":"set-current-schema","schema-id":0}`), invalid, accepted},
	}},

	// Both accept, and the files differ.
	{name: "Sequence numbers", java: `greater than last sequence number`, ours: `^Sequence number must be 0 in v1`, requestsOnly: true, examples: []example{
		{commit(addSnapshot(`"sequence-number":2`)), invalid, accepted},
	}, amend: func(q question, theirs, _ object) {
		if q.Op == "commit-table" && theirs["last-sequence-number"] != nil {
			if before := decode(q.Base)["last-sequence-number"]; long(before) > long(theirs["last-sequence-number"]) {
				theirs["last-sequence-number"] = before
			}
		}
	}},
	{name: "Row ids", examples: []example{
		{on(`"format-version":3,"next-row-id":0`, addSnapshot(`"first-row-id":50,"added-rows":10`)), accepted, accepted},
	}},
	{name: "Partition field ids", ours: `partition field id`, examples: []example{
		{commit(addSpec(`{"source-id":2,"name":"q","transform":"identity"}`)), accepted, accepted},
		{commit(addSpec(`{"source-id":1,"field-id":1001,"name":"p","transform":"identity"},` +
			`{"source-id":2,"field-id":1001,"name":"q","transform":"identity"}`)), accepted, invalid},
	}, amend: func(q question, theirs, ours object) {
		if q.Op == "commit-table" && omitsFieldID(q) {
			theirs["partition-specs"], theirs["last-partition-id"] = ours["partition-specs"], ours["last-partition-id"]
		}
	}},
	{name: "Removed ids", examples: []example{
		{commit(addColumn(`"id":3,"type":"int"`), `{"action":"remove-schemas","schema-ids":[1]}`, addColumn(`"id":4,"type":"int"`)), accepted, accepted},
	}},
	{name: "Gaps in old files", examples: []example{
		{read(`"format-version":1,"table-uuid":null,"snapshots":[],"refs":{},"current-snapshot-id":-1`), accepted, accepted},
		{read(`"refs":{}`), accepted, accepted},
		{commit(addSnapshot(`"summary":{}`)), accepted, accepted},
	}, amend: func(_ question, theirs, ours object) {
		if id, isTable := theirs["table-uuid"]; isTable && id == nil {
			theirs["table-uuid"] = ours["table-uuid"]
		}
		if current, ok := theirs["current-snapshot-id"].(json.Number); ok && current != "-1" && theirs["refs"].(object)["main"] == nil {
			theirs["refs"].(object)["main"] = object{"snapshot-id": current, "type": "branch"}
		}
		for _, snapshot := range objects(theirs["snapshots"]) {
			if snapshot["summary"] == nil {
				snapshot["summary"] = object{"operation": "overwrite"}
			}
		}
	}},
	{name: "Trailing slashes", examples: []example{
		{commit(`{"action":"set-location","location":"s3://b/t/"}`), accepted, unchanged},
	}},
	{name: "Unknown fields", java: `Cannot serialize unsupported view representation`, filesOnly: true, examples: []example{
		{question{Op: "read-view", Base: `{"view-uuid":"` + someUUID + `","format-version":1,"location":"l","schemas":[` + baseSchema + `],
			"current-version-id":1,"version-log":[],"versions":[{"version-id":1,"schema-id":0,"timestamp-ms":1,"summary":{},
			"default-namespace":[],"representations":[{"type":"substrait"}]}]}`}, invalid, accepted},
	}},
}

func omitsFieldID(q question) bool {
	for _, update := range q.Updates {
		spec, _ := decode(string(update))["spec"].(object)
		for _, field := range objects(spec["fields"]) {
			if field["field-id"] == nil {
				return true
			}
		}
	}
	return false
}
