package server_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/version"
)

// wantMetrics takes the starts of lines, each up to a space or the line's end.
func (n *node) wantMetrics(lines ...string) (all string) {
	n.t.Helper()
	all, _ = n.call(200, "GET", "/metrics", "")
	for _, line := range lines {
		if !regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(line) + `( |$)`).MatchString(all) {
			n.t.Errorf("/metrics lacks %s", line)
		}
	}
	return all
}

func TestRequestsAreTimedByOperation(t *testing.T) {
	t.Parallel()
	n := start(t, server.Settings{Data: t.TempDir()})
	n.call(200, "POST", "/v1/namespaces", `{"namespace":["private"]}`)
	n.call(200, "POST", "/v1/namespaces/private/tables", newTable)
	n.call(200, "GET", "/v1/namespaces/private/tables/t", "")
	n.call(200, "GET", "/iceberg/v1/default.lake/namespaces/private/tables/t", "")
	n.call(404, "GET", "/v1/namespaces/private/tables/u", "")
	n.call(403, "DELETE", "/v1/namespaces/private/tables/t", "", "Origin", "null")
	n.call(200, "GET", "/tarn/v1/nodes", "")
	n.call(200, "GET", "/iceberg/tarn/v1/nodes", "")
	n.call(405, "POST", "/tarn/v1/nodes", "")
	n.call(404, "GET", "/tarn/v1/private", "")
	n.call(404, "GET", "/private", "")
	n.call(200, "GET", "/readyz", "")
	all := n.wantMetrics("go_goroutines", "process_cpu_seconds_total", `tarn_build_info{version="`+version.String()+`"} 1`)
	got := captures(`tarn_request_duration_seconds_count\{operation="(.*)`, all)
	want := []string{
		`create_namespace",status="200"} 1`, `create_table",status="200"} 1`, `drop_table",status="403"} 1`, `list_nodes",status="200"} 2`,
		`load_table",status="200"} 2`, `load_table",status="404"} 1`, `unknown",status="404"} 2`, `unknown",status="405"} 1`,
	}
	if !slices.Equal(got, want) || strings.Contains(all, "private") {
		t.Errorf("counted %q, want %q and no user's text", got, want)
	}
}

func captures(pattern, text string) (all []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, strings.Join(match[1:], " "))
	}
	slices.Sort(all)
	return all
}

func TestManualListsEveryMetricAndOperation(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/metrics.md")
	must(t, err)
	n := start(t, server.Settings{Data: t.TempDir()})
	config, _ := n.call(200, "GET", "/v1/config", "")
	n.call(200, "GET", "/tarn/v1/nodes", "")
	endpoints := captures(`"([A-Z]+) /v1/\{prefix\}/([^"]+)"`, config)
	for _, endpoint := range endpoints {
		method, path, _ := strings.Cut(endpoint, " ")
		n.call(403, method, "/iceberg/v1/"+strings.NewReplacer("{", "", "}", "").Replace(path), "", "Origin", "null")
	}
	all := n.wantMetrics()
	var got []string
	for _, row := range regexp.MustCompile("(?m)^\\| (`tarn_[^|]+) \\| (\\w+)").FindAllStringSubmatch(string(manual), -1) {
		for _, name := range captures("`(\\w+)`", row[1]) {
			got = append(got, name+" "+row[2])
		}
	}
	if slices.Sort(got); !slices.Equal(got, captures(`# TYPE (tarn_\w+) (\w+)`, all)) {
		t.Errorf("the manual lists %q, want those in:\n%s", got, all)
	}
	operations := captures(`_count\{operation="(\w+)"`, all)
	if len(operations) != len(endpoints)+2 {
		t.Errorf("%d endpoints, the config and the nodes have these names: %q", len(endpoints), operations)
	}
	for _, operation := range operations {
		if !strings.Contains(string(manual), "`"+operation+"`") {
			t.Errorf("the manual lacks the operation %s", operation)
		}
	}
}
