package icebergrest_test

import (
	"strings"
	"testing"
)

func TestWebPagesAreKeptOut(t *testing.T) {
	t.Parallel()
	a, untouched := startUntouched(t)
	port := a.URL[strings.LastIndex(a.URL, ":"):]
	for _, header := range [][]string{
		{"Host", "other.example" + port},
		{"Host", "localhost.other.example"},
		{"Host", "127.0.0.1.other.example" + port},
		{"Host", "0.0.0.0" + port},
		{"Host", "other.example", "X-Forwarded-Host", "localhost"},
		{"Host", "other.example", "Origin", "http://other.example", "Sec-Fetch-Site", "same-origin"},
		{"Origin", "https://other.example"},
		{"Origin", "null"},
		{"Origin", "http://127.0.0.1:1"},
		{"Origin", a.URL + ".other.example"},
		{"Sec-Fetch-Site", "cross-site"},
		{"Sec-Fetch-Site", "same-site"},
	} {
		for _, r := range []*reply{
			a.get(table, header...),
			a.get("/iceberg/v1/config", header...),
			a.post("namespaces", newNamespace("n"), append(header, "Content-Type", "text/plain")...),
			a.post(table+"/unregister", "", header...),
			a.do("DELETE", table, "", header...),
			a.do("OPTIONS", table, "", append(header, "Access-Control-Request-Method", "DELETE")...),
		} {
			r.refused(403, "Forbidden", "refused")
			same(t, "Access-Control-Allow-Origin", r.header.Get("Access-Control-Allow-Origin"), "")
		}
	}
	untouched()
	for _, header := range [][]string{
		{"Host", "localhost" + port}, {"Host", "LOCALHOST."}, {"Host", "[::1]" + port}, {"Host", "127.0.0.2:9"},
		{"Origin", a.URL, "Sec-Fetch-Site", "same-origin"}, {"Sec-Fetch-Site", "none"},
	} {
		a.get(table, header...).want(200)
	}
}
