package admin_test

import "testing"

func TestDroppedEntries(t *testing.T) {
	a := start(t)
	a.createTables("t", "u")
	a.send("DELETE", "/v1/namespaces/db/tables/t", "").want(204)
	a.send("DELETE", "/api/metalakes/default/catalogs/lake/schemas/db/tables/u", "").want(200)
	same(t, a.walk("dropped?kind=table&path=db", "dropped", "path", func() {}), []string{`["db","t"]`, `["db","u"]`})
	same(t, a.get("dropped?kind=table&path=d").want(200).member("dropped"), "[]")
	a.get("dropped").refused(400, "IllegalArgument", "Invalid kind")

	const target = `"kind":"table","path":["db","t"]`
	for _, body := range []string{`{"kind":"table"}`, `{` + target + `,"id":""}`, `{` + target + `,"as":[]}`, `{` + target + `,"to":["db","x"]}`} {
		a.post("undrop", body).want(400)
	}
	a.post("undrop", `{"kind":"table","path":[]}`).want(404)
	a.post("purge-dropped", `{`+target+`,"ref":"nowhere"}`).refused(404, "NoSuchRef", "nowhere")
	a.post("undrop", `{`+target+`,"ref":"main~1"}`).refused(400, "ReadOnlyRef", "")
	const key = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"
	first := a.post("undrop", `{`+target+`}`, "Idempotency-Key", key).want(200)
	same(t, a.post("undrop", `{`+target+`}`, "Idempotency-Key", key).body, first.body)
	a.post("undrop", `{`+target+`}`).refused(404, "NoSuchEntry", "no dropped table db.t")

	a.post("purge-dropped", `{"kind":"table","path":["db","u"]}`).want(200)
	a.post("undrop", `{"kind":"table","path":["db","u"]}`).refused(410, "Purged", "it was purged")
}

func TestRetentionSettings(t *testing.T) {
	a := start(t)
	for _, body := range []string{`{}`, `{"purge-hold-ms":-1}`, `{"purge-after-ms":5}`, `{"purge-after-ms":18446744074710}`, `{"purge-hold-ms":"7d"}`} {
		a.post("set-retention", body).want(400)
	}
	a.post("set-retention", `{"purge-hold-ms":60000}`).want(204)
	a.post("set-retention", `{"purge-after-ms":120000}`).want(204)
	r := a.get("/tarn/v1/catalogs/lake")
	same(t, r.member("purge-hold-ms")+" "+r.member("purge-after-ms"), "60000 120000")
}
