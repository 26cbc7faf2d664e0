package gravitino_test

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"testing"
)

// damage calls send once for each wrong value at each place in a document, and leaves it as it was.
func damage(value any, send func()) {
	try := func(original any, put func(any)) {
		for _, wrong := range []any{nil, "", -1, []any{}, []any{nil}, map[string]any{}} {
			put(wrong)
			send()
		}
		put(original)
		damage(original, send)
	}
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			try(v[key], func(item any) { v[key] = item })
		}
	case []any:
		for i := range v {
			try(v[i], func(item any) { v[i] = item })
		}
	}
}

func TestDamagedRequestsAreNoFailureOfTheServer(t *testing.T) {
	const (
		id     = `{"type":"field","fieldName":["id"]}`
		nested = `{"type":"map","keyType":"date","valueType":{"type":"list","elementType":{"type":"struct","fields":[{"name":"x","type":"long"}]}}}`
		query  = `"columns":[{"name":"n","type":"long"}],"representations":[{"type":"sql","dialect":"d","sql":"s"}],"defaultSchema":"db"`
	)
	for _, c := range [][3]string{
		{"POST", tables, `{"name":"u","columns":[{"name":"id","type":"long","defaultValue":` + seven + `},{"name":"m","type":` + nested + `}],
			"partitioning":[{"strategy":"bucket","numBuckets":2,"fieldNames":[["id"]]}],"distribution":{"strategy":"hash","funcArgs":[]},
			"sortOrders":[{"sortTerm":{"type":"function","funcName":"truncate","funcArgs":[` + seven + `,` + id + `]},"direction":"asc"}]}`},
		{"PUT", table, `{"updates":[` + change("addColumn", "s.y", `"type":"float","position":{"after":"x"}`) + `,` +
			change("updateColumnType", "s.y", `"newType":"double"`) + `,` + change("updateColumnDefaultValue", "s.y", `"newDefaultValue":`+seven) + `,` +
			change("updateColumnPosition", "s.y", `"newPosition":"first"`) + `,` + change("updateColumnNullability", "s.y", `"nullable":true`) + `,` +
			change("renameColumn", "s.y", `"newFieldName":"z"`) + `,` + change("deleteColumn", "s.z", "") + `,` + set("format-version", "2") + `]}`},
		{"POST", db + "/views", `{"name":"u",` + query + `}`},
		{"PUT", db + "/views/v", `{"updates":[{"@type":"replaceView",` + query + `}]}`},
	} {
		t.Run(path.Base(c[1]), func(t *testing.T) {
			a := start(t)
			a.create().ok()
			a.post(db+"/views", `{"name":"v",%s}`, query).ok()
			var document any
			must(t, json.Unmarshal([]byte(c[2]), &document))
			send := func() int {
				body, err := json.Marshal(document)
				must(t, err)
				r := a.do(c[0], c[1], string(body))
				switch {
				case r.status >= 500:
					t.Errorf("%s: got %d %s", body, r.status, r.text)
				case r.status == 200 && c[0] == "POST":
					a.delete(c[1] + "/u").dropped(true)
				case r.status == 200 && c[1] == table:
					a.delete(table).dropped(true)
					a.create().ok()
				}
				return r.status
			}
			if status := send(); status != 200 {
				t.Fatalf("the undamaged request got %d", status)
			}
			damage(document, func() { send() })
		})
	}
}
