package server_test

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/api/admin"
	"github.com/tarncatalog/tarn/internal/api/gravitino"
	"github.com/tarncatalog/tarn/internal/api/icebergrest"
	"github.com/tarncatalog/tarn/internal/api/nessie"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

// namesThatExist fills a route's placeholders.
var namesThatExist = strings.NewReplacer(
	"{prefix}", "default.lake", "{namespace}", "db", "{table}", "t", "{view}", "t", "{metalake}", "default", "{catalog}", "lake", "{schema}", "db",
	"{name}", "t", "{type}/{object}", "table/lake.db.t", "{type}", "branch", "{ref}", "main", "*", "main", "{version}", "0", "{alias}", "a",
	"{label}", "pii", "{tag}", "pii", "{holder}", "admin", "{user}", "admin", "{group}", "g", "{role}", "admin",
)

// wellFormed has a body, or a query, for each route that looks at that before it looks at who asks.
var wellFormed = map[string]string{
	"PUT /api/metalakes/{metalake}":                          `{"updates":[]}`,
	"PUT /api/metalakes/{metalake}/tags/{tag}":               `{"updates":[]}`,
	"PATCH /api/metalakes/{metalake}":                        `{"inUse":false}`,
	"PATCH /api/metalakes/{metalake}/catalogs/{catalog}":     `{"inUse":false}`,
	"POST /api/metalakes/{metalake}/catalogs":                `{"name":"c","type":"model"}`,
	"POST /api/metalakes/{metalake}/catalogs/testConnection": `{"name":"c","type":"model"}`,
	"POST /api/metalakes/{metalake}/tags":                    `{"name":"x"}`,
	"PUT /api/metalakes/{metalake}/owners/{type}/{object}":   `{"name":"nobody","type":"USER"}`,

	"POST /tarn/v1/create-principal":   `{"name":"x"}`,
	"POST /tarn/v1/create-group":       `{"name":"x"}`,
	"POST /tarn/v1/drop-group":         `{"name":"x"}`,
	"POST /tarn/v1/create-role":        `{"name":"x"}`,
	"POST /tarn/v1/drop-role":          `{"name":"x"}`,
	"POST /tarn/v1/create-metalake":    `{"name":"x"}`,
	"POST /tarn/v1/create-catalog":     `{"name":"x"}`,
	"POST /tarn/v1/drop-principal":     `{"name":"admin"}`,
	"POST /tarn/v1/rotate-secret":      `{"name":"admin"}`,
	"POST /tarn/v1/revoke-secret":      `{"name":"admin","all":true}`,
	"POST /tarn/v1/assign-roles":       `{"name":"nobody","roles":["admin"]}`,
	"POST /tarn/v1/unassign-roles":     `{"name":"nobody","roles":["admin"]}`,
	"POST /tarn/v1/grant":              `{"on":{"catalog":"lake","path":["db"]},"to":{"name":"nobody"},"privileges":["read"]}`,
	"POST /tarn/v1/revoke":             `{"on":{"catalog":"lake","path":["db"]},"from":{"name":"admin"},"all":true}`,
	"GET /tarn/v1/grants-on":           `?catalog=lake&path=db`,
	"GET /tarn/v1/grants-to":           `?name=nobody`,
	"GET /tarn/v1/access":              `?catalog=lake&path=db&privilege=read`,
	"POST /tarn/v1/alter-metalake":     `{"name":"default","comment":"x"}`,
	"POST /tarn/v1/rename-metalake":    `{"name":"default","to":"x"}`,
	"POST /tarn/v1/enable-metalake":    `{"name":"default","enabled":false}`,
	"POST /tarn/v1/drop-metalake":      `{"name":"default","force":true}`,
	"POST /tarn/v1/alter-catalog":      `{"name":"lake","comment":"x"}`,
	"POST /tarn/v1/rename-catalog":     `{"name":"lake","to":"x"}`,
	"POST /tarn/v1/enable-catalog":     `{"name":"lake","enabled":false}`,
	"POST /tarn/v1/drop-catalog":       `{"name":"lake","force":true}`,
	"POST /tarn/v1/set-metalake-owner": `{"name":"default","owner":{"name":"nobody"}}`,
	"POST /tarn/v1/create-label":       `{"metalake":"default","name":"pii"}`,
	"POST /tarn/v1/drop-label":         `{"metalake":"default","name":"pii"}`,
	"POST /tarn/v1/alter-label":        `{"metalake":"default","name":"pii","comment":"x"}`,
	"POST /tarn/v1/rename-label":       `{"metalake":"default","name":"pii","to":"x"}`,
	"POST /tarn/v1/set-label-owner":    `{"metalake":"default","name":"pii","owner":{"name":"nobody"}}`,
}

// Only an outright refusal passes. A 400 would show nothing of what a sound request gets.
func TestNoRouteAnswersAStrangerOrAPrincipalWithNoGrants(t *testing.T) {
	srv := servertest.Start(t, servertest.WithAuth(t))
	send := func(token, route, extra string) (int, string) {
		method, path, _ := strings.Cut(namesThatExist.Replace(route), " ")
		if strings.Contains(path, "{") {
			t.Fatalf("nothing fills %s", path)
		}
		if strings.HasPrefix(extra, "?") {
			path, extra = path+extra, ""
		}
		req, err := http.NewRequestWithContext(t.Context(), method, srv.URL+path, strings.NewReader(cmp.Or(extra, "{}")))
		if err != nil {
			t.Fatal(err)
		}
		if req.Header.Set("Content-Type", "application/json"); token != "" {
			req.Header.Set("Authorization", "Bearer "+token)
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		return resp.StatusCode, string(body)
	}
	root := srv.Token(t, servertest.AdminSecret)
	for _, step := range [][2]string{
		{"POST /v1/{prefix}/namespaces", `{"namespace":["db"]}`},
		{"POST /v1/{prefix}/namespaces/db/tables", `{"name":"t","schema":{"type":"struct","fields":[]}}`},
	} {
		if status, body := send(root, step[0], step[1]); status != http.StatusOK {
			t.Fatalf("%s: %d %s", step[0], status, body)
		}
	}
	_, made := send(root, "POST /tarn/v1/create-principal", `{"name":"nobody"}`)
	_, secret, _ := strings.Cut(made, `"secret":"`)
	secret, _, _ = strings.Cut(secret, `"`)
	nobody := srv.Token(t, secret)

	routes := slices.Concat(icebergrest.Routes(), nessie.Routes(), gravitino.Routes(), admin.Routes(), []string{"GET /v1/config", "GET /metrics"})
	for _, route := range icebergrest.Routes() {
		routes = append(routes, strings.Replace(route, "/v1/{prefix}", "/nessie/lake/iceberg/main/v1/main", 1))
	}
	for _, route := range routes {
		for _, token := range []string{"", "forged", secret} {
			if status, body := send(token, route, wellFormed[route]); status != http.StatusUnauthorized {
				t.Errorf("%s answers a stranger with %d %.200s", route, status, body)
			}
		}
		want := http.StatusForbidden
		if route == "GET /tarn/v1/whoami" { // It is how tarn login checks a credential.
			want = http.StatusOK
		}
		if status, body := send(nobody, route, wellFormed[route]); status != want {
			t.Errorf("%s answers a principal with no grants with %d %.200s", route, status, body)
		}
	}
	for _, route := range []string{"GET /healthz", "GET /readyz", "GET /tarn/v1/sign-in"} {
		if status, body := send("", route, ""); status != http.StatusOK {
			t.Errorf("%s answers a stranger with %d %.200s", route, status, body)
		}
	}
}
