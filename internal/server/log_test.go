package server_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/server"
)

func lineOf(t *testing.T, lines []map[string]any, id string) map[string]any {
	t.Helper()
	i := slices.IndexFunc(lines, func(line map[string]any) bool { return line["request_id"] == id })
	if i < 0 {
		t.Fatalf("request %q is not in the log: %v", id, lines)
	}
	return lines[i]
}

func TestRequestIDs(t *testing.T) {
	t.Parallel()
	n := start(t, server.Settings{Data: t.TempDir()})
	want := map[string]string{}
	for _, c := range []struct {
		status              int
		path, given, logged string
		origin              []string
	}{
		{status: 200, path: "/v1/config", logged: "INFO <nil>"},
		{status: 200, path: "/healthz", logged: "DEBUG <nil>"},
		{status: 200, path: "/v1/namespaces", given: "trace-1", logged: "INFO <nil>"},
		{status: 404, path: "/v1/namespaces/a%0Ab", given: "two words", logged: "INFO NoSuchNamespaceException"},
		{status: 404, path: "/nowhere", given: strings.Repeat("x", 129), logged: "INFO NotFoundException"},
		{status: 403, path: "/v1/config", given: "\u009b2J", logged: "INFO refused a request that a browser sent from another site", origin: []string{"Origin", "null"}},
	} {
		_, id := n.call(c.status, "GET", c.path, "", append(c.origin, "X-Request-Id", c.given)...)
		if kept := c.given == "trace-1"; kept && id != c.given || !kept && !regexp.MustCompile(`^[0-9a-f]{16}$`).MatchString(id) || want[id] != "" {
			t.Errorf("given the id %q, the reply has %q", c.given, id)
		}
		want[id] = fmt.Sprintln("GET", c.path, c.status, c.logged)
	}
	lines := n.stop()
	for id, want := range want {
		line := lineOf(t, lines, id)
		if got := fmt.Sprintln(line["method"], line["path"], line["status"], line["level"], line["error"]); got != want {
			t.Errorf("logged %q, want %q", got, want)
		}
	}
}

func TestSecretsStayOutOfTheLog(t *testing.T) {
	t.Parallel()
	n := start(t, server.Settings{Data: t.TempDir()})
	const secret, table = "hunter2", "/v1/namespaces/db/tables/t"
	fill := strings.NewReplacer("SECRET", secret, "HOME", n.Warehouse).Replace
	for _, c := range []struct {
		status               int
		method, target, body string
	}{
		{200, "POST", "/v1/namespaces?token=SECRET", `{"namespace":["db"],"properties":{"password":"SECRET"}}`},
		{200, "POST", "/v1/namespaces/db/tables", newTable},
		{200, "POST", table, `{"updates":[{"action":"set-properties","updates":{"s3.secret-access-key":"SECRET"}}]}`},
		{400, "POST", table, `{"updates":[{"action":"set-location","location":"s3://key:SECRET@bucket"}]}`},
		{400, "GET", table + "?snapshots=SECRET", ""},
		{404, "GET", "/v1/config?warehouse=s3://key:SECRET@bucket", ""},
		{404, "GET", "/v1/namespaces?parent=SECRET", ""},
		{404, "POST", "/v1/namespaces/db/register", `{"name":"r","metadata-location":"HOME/SECRET"}`},
		{406, "POST", "/v1/oauth/tokens", "grant_type=client_credentials&client_secret=SECRET"},
		{409, "POST", table, `{"requirements":[{"type":"assert-ref-snapshot-id","ref":"SECRET","snapshot-id":1}]}`},
		{422, "POST", "/v1/namespaces/db/properties", `{"removals":["SECRET"],"updates":{"SECRET":""}}`},
	} {
		n.call(c.status, c.method, fill(c.target), fill(c.body), "Authorization", "Bearer "+secret, "Cookie", "id="+secret)
	}
	requests := 0
	for _, line := range n.stop() {
		if strings.Contains(fmt.Sprint(line), secret) {
			t.Errorf("logged %v", line)
		}
		if line["msg"] == "request" {
			requests++
		}
	}
	if requests != 11 {
		t.Errorf("logged %d requests, want 11", requests)
	}
}

func TestOwnFailureIsLoggedWithItsCause(t *testing.T) {
	t.Parallel()
	s := server.Settings{Data: t.TempDir()}
	n := start(t, s)
	n.call(200, "POST", "/v1/namespaces", `{"namespace":["db"]}`)
	body, _ := n.call(200, "POST", "/v1/namespaces/db/tables", newTable)
	n.stop()
	var created struct {
		File string `json:"metadata-location"`
	}
	must(t, json.Unmarshal([]byte(body), &created))
	must(t, os.WriteFile(strings.TrimPrefix(created.File, "file://"), []byte("{}"), 0o666))

	n = start(t, s)
	_, id := n.call(500, "GET", "/v1/namespaces/db/tables/t", "")
	if line := lineOf(t, n.stop(), id); line["level"] != "ERROR" || !strings.Contains(fmt.Sprint(line["error"]), created.File) {
		t.Errorf("logged %v, want an error that names the file", line)
	}
}

func TestLogSettings(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"info", "auto", `"level":"INFO"`}, {"WARNING", "Text", "level=WARN"}, {"Debug", "JSON", `"level":"DEBUG"`},
		{"loud", "auto", "--log-level must be"}, {"info", "xml", "--log-format must be"},
	} {
		var out strings.Builder
		if log, err := (&server.Settings{LogLevel: c[0], LogFormat: c[1]}).Logger(&out); err != nil {
			out.WriteString(err.Error())
		} else {
			log.Debug("x")
			log.Info("x")
			log.Warn("x")
		}
		if first, _, _ := strings.Cut(out.String(), "\n"); !strings.Contains(first, c[2]) {
			t.Errorf("level %s and format %s gave %s, want %s", c[0], c[1], first, c[2])
		}
	}
}
