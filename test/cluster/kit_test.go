//go:build unix && kit

package cluster

import (
	"cmp"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
)

// The kit's requests alternate between the nodes, so nearly every read follows another node's write.
func TestKitThroughARoundRobinProxy(t *testing.T) {
	nodes := newCluster(t).startMany(t, 2, "--allow-location", "file:///tmp", "--store-timeout", "3s", "--lock-ttl", "5s")
	var targets []*url.URL
	for _, n := range nodes {
		target, err := url.Parse(n.URL)
		must(t, err)
		targets = append(targets, target)
	}
	var turn atomic.Int64
	balancer := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(targets[int(turn.Add(1))%len(targets)])
	}})
	defer balancer.Close()

	kit := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("PYTHON"), "python3"), "-m", "kit.run", "--url", balancer.URL)
	kit.Dir, kit.Stdout, kit.Stderr = "..", t.Output(), t.Output()
	must(t, kit.Run())

	for _, n := range nodes {
		served, commits := n.metric(t, "tarn_request_duration_seconds_count"), n.proxy.Count(commitSQL)
		t.Logf("%s served %v requests and sent %d commits", n.name, served, commits)
		if served < 1000 || commits < 200 {
			t.Errorf("%s took too small a part", n.name)
		}
	}
}
