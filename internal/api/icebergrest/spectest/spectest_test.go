package spectest

import "testing"

func TestWrongRepliesAreCaught(t *testing.T) {
	spec, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	if spec == nil {
		t.Skipf("replies are not checked against the OpenAPI file: it is not at %s", File)
	}
	const table = "/iceberg/v1/lake/namespaces/db/tables/t"
	withMetadata := func(members string) string {
		return `{"metadata-location":"f","metadata":{"format-version":2,"table-uuid":"u"` + members + `}}`
	}
	withColumn := func(typ string) string {
		return withMetadata(`,"schemas":[{"type":"struct","fields":[{"id":1,"name":"a","required":true,"type":` + typ + `}]}]`)
	}
	for _, c := range []struct {
		name, method, target string
		status               int
		right, wrong         string
	}{
		{"null list", "GET", "/v1/namespaces?pageToken=", 200, `{"namespaces":[]}`, `{"namespaces":null}`},
		{"numeric token", "GET", "/v1/namespaces", 200, `{"next-page-token":null}`, `{"next-page-token":1}`},
		{"missing member", "GET", "/v1/config", 200, `{"defaults":{},"overrides":{}}`, `{"overrides":{}}`},
		{"format", "GET", "/v1/config", 200, `{"defaults":{},"overrides":{},"idempotency-key-lifetime":"PT30M"}`, `{"defaults":{},"overrides":{},"idempotency-key-lifetime":"30m"}`},
		{"id as text", "GET", table, 200, withMetadata(`,"current-snapshot-id":1`), withMetadata(`,"current-snapshot-id":"1"`)},
		{"deep in a schema", "GET", table, 200, withColumn(`"variant"`), withColumn(`{"type":"list"}`)},
		{"commit without its file", "POST", table, 200, withMetadata(""), `{"metadata":{"format-version":2,"table-uuid":"u"}}`},
		{"bare error", "GET", table, 404, `{"error":{"message":"m","type":"T","code":404}}`, `{"message":"m","type":"T","code":404}`},
		{"plain error", "GET", "/nowhere", 404, `{"error":{"message":"m","type":"T","code":404}}`, `404 page not found`},
		{"body on a 204", "DELETE", table, 204, ``, `{}`},
	} {
		if err := spec.Check(c.method, c.target, c.status, []byte(c.right)); err != nil {
			t.Errorf("%s: the right reply is refused: %v", c.name, err)
		}
		if spec.Check(c.method, c.target, c.status, []byte(c.wrong)) == nil {
			t.Errorf("%s: the wrong reply passes", c.name)
		}
	}
	if spec.Check("POST", table, 201, []byte(withMetadata(""))) == nil {
		t.Error("a status that the operation does not have passes")
	}
	if spec.Check("GET", "/v1/nowhere", 200, []byte(`{}`)) == nil {
		t.Error("a success outside the protocol passes")
	}
}
