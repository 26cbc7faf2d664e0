//go:build peers

package peers

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/test/pgtest"
)

func TestEachPeerKeepsACommit(t *testing.T) {
	for _, peer := range All() {
		t.Run(peer.Name, func(t *testing.T) {
			s, err := peer.Start(t.Context(), Options{Dir: t.TempDir(), DatabaseURL: pgtest.Shared(t, 0).NewDatabase(t)})
			if err != nil {
				t.Fatal(err)
			}
			defer s.Stop()
			t.Logf("version %s, on %s, ready in %v", s.Version, s.Storage, s.Ready)

			var config struct{ Defaults struct{ Prefix string } }
			if err := json.Unmarshal([]byte(call(t, "GET", s.URL+"/v1/config", "")), &config); err != nil {
				t.Fatal(err)
			}
			base := strings.TrimSuffix(s.URL+"/v1/"+config.Defaults.Prefix, "/")
			call(t, "POST", base+"/namespaces", `{"namespace": ["sales"]}`)
			call(t, "POST", base+"/namespaces/sales/tables", `{"name": "orders", "stage-create": false, "schema": {"type": "struct", "schema-id": 0,
				"fields": [{"id": 1, "name": "id", "type": "long", "required": true}]}}`)
			table := base + "/namespaces/sales/tables/orders"
			call(t, "POST", table, `{"requirements": [], "updates": [{"action": "set-properties", "updates": {"mark": "landed"}}]}`)
			if got := call(t, "GET", table, ""); !strings.Contains(got, "landed") {
				t.Errorf("the load lacks the committed property: %s", got)
			}

			s.Stop()
			if response, err := http.Get(s.URL + "/v1/config"); err == nil {
				response.Body.Close()
				t.Error("it still answers after Stop")
			}
		})
	}
}

func call(t *testing.T, method, url, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s = %s, %v: %s", method, url, response.Status, err, answer)
	}
	return string(answer)
}
