package iceberg

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func tryReplace(base *View, updates ...string) (*View, error) {
	c, err := ParseViewCommit(values(`{"type":"assert-view-uuid","uuid":"`+testUUID+`"}`), values(updates...))
	if err != nil {
		return nil, err
	}
	return c.Apply(base, testTime)
}

// replaceWith adds testVersion, with some text replaced, and makes it current.
func replaceWith(oldNew ...string) []string {
	return []string{
		`{"action":"add-view-version","view-version":` + strings.NewReplacer(oldNew...).Replace(testVersion) + `}`,
		`{"action":"set-current-view-version","view-version-id":-1}`,
	}
}

func TestNewView(t *testing.T) {
	def := ViewDefinition{
		UUID: testUUID, Location: "s3://b/v/", Properties: map[string]string{"comment": "c"},
		Schema:  jsontext.Value(`{"type":"struct","schema-id":5,"fields":[` + field(3, "a", "int") + `]}`),
		Version: jsontext.Value(strings.Replace(testVersion, `"version-id":1,"schema-id":0`, `"version-id":9,"schema-id":5`, 1)),
	}
	view := must(NewView(def, testTime))(t)
	wantMember(t, view.JSON(), "schemas", `[{"type":"struct","schema-id":0,"fields":[`+field(3, "a", "int")+`]}]`)
	wantMember(t, view.JSON(), "versions", "["+testVersion+"]")
	wantMember(t, view.JSON(), "version-log", `[{"timestamp-ms":5,"version-id":1}]`)
	if view.UUID() != testUUID || view.Location() != "s3://b/v" || view.Property("comment") != "c" {
		t.Errorf("view = %s", view.JSON())
	}
	withoutQueries, _, _ := strings.Cut(testVersion, `{"type"`)
	def.Version = jsontext.Value(withoutQueries + "]}")
	_, err := NewView(def, testTime)
	wantRefusal(t, err, ErrInvalid, "without specifying a query")
}

func TestViewKeepsUnknownFields(t *testing.T) {
	moved := must(tryReplace(must(ParseView([]byte(fullView)))(t), `{"action":"set-location","location":"moved"}`))(t)
	if got, want := string(moved.JSON()), strings.Replace(fullView, "s3://b/v", "moved", 1); got != want {
		t.Errorf("JSON =\n%s\nwant\n%s", got, want)
	}
}

func TestViewVersions(t *testing.T) {
	view := must(tryReplace(must(ParseView([]byte(fullView)))(t), `{"action":"set-properties","updates":{"`+viewHistoryKey+`":"2"}}`))(t)
	for _, c := range []struct{ sql, want string }{
		{"a", "current 2, versions 1 2, log 1 2"},
		{"b", "current 3, versions 3 2, log 2 3"},
		{"a", "current 2, versions 3 2, log 2 3 2"},
	} {
		view = must(tryReplace(view, replaceWith("select 1", c.sql)...))(t)
		stored := must(ParseView(view.JSON()))(t)
		got := fmt.Sprint("current ", stored.versionID, ", versions")
		for _, version := range stored.versions {
			got += fmt.Sprint(" ", version.id)
		}
		got += ", log"
		for _, entry := range stored.log {
			got += fmt.Sprint(" ", entry.id)
		}
		if got != c.want {
			t.Errorf("after %q: %s, want %s", c.sql, got, c.want)
		}
	}
	if again := must(tryReplace(view, replaceWith("select 1", "a")...))(t); again != view {
		t.Errorf("the current version changed the view: %s", again.JSON())
	}
}

func TestImpossibleViewUpdatesAreRefused(t *testing.T) {
	base := must(ParseView([]byte(fullView)))(t)
	for text, updates := range map[string][]string{
		"multiple queries for dialect spark": replaceWith(`}]`, `},{"type":"sql","dialect":"SPARK","sql":"q"}]`),
		"loss of view dialects":              replaceWith("spark", "trino"),
		"unknown schema: 4":                  replaceWith(`"schema-id":0`, `"schema-id":4`),
		"unsupported view representations":   replaceWith(`"type":"sql"`, `"type":"substrait"`),
		"unknown version: 4":                 {`{"action":"set-current-view-version","view-version-id":4}`},
		"must be positive":                   {`{"action":"set-properties","updates":{"` + viewHistoryKey + `":"0"}}`},
		"Cannot reassign uuid":               {`{"action":"assign-uuid","uuid":"other"}`},
		"Unsupported format version: 2":      {`{"action":"upgrade-format-version","format-version":2}`},
		"to a view":                          {setBranch("main", 1)},
	} {
		_, err := tryReplace(base, updates...)
		wantRefusal(t, err, ErrInvalid, text)
	}
	must(tryReplace(base, append(replaceWith("spark", "trino"), `{"action":"set-properties","updates":{"`+dropDialectKey+`":"TRUE"}}`)...))(t)

	_, err := must(ParseViewCommit(values(`{"type":"assert-view-uuid","uuid":"x"}`), nil))(t).Apply(base, testTime)
	wantRefusal(t, err, ErrConflict, "Requirement failed: view UUID does not match: expected "+testUUID+" != x")
	_, err = ParseViewCommit(values(`{"type":"assert-create"}`), nil)
	wantRefusal(t, err, ErrInvalid, "against a view")
}
