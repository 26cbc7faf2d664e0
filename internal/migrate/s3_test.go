package migrate_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/cli"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/server/servertest"
	"github.com/tarncatalog/tarn/test/s3test"
)

func TestTablesOnS3(t *testing.T) {
	b := s3test.NewBucket(t)
	b.Setenv(t)
	onS3 := func(warehouse string, allowed ...string) *lake {
		s := servertest.Start(t, func(s *server.Settings) { s.Warehouse, s.AllowLocation, s.S3.Endpoint = warehouse, allowed, b.Endpoint })
		c, err := client.New(s.URL)
		must(t, err)
		return &lake{c, s, t}
	}
	from := onS3("s3a://" + b.Name + "/old")
	from.tarn("namespace", "create", "sales")
	orders, totals := from.table("sales.orders"), from.view("totals")
	jdbc := newDatabase(t, "sqlite")
	jdbc.create("")
	jdbc.exec(`INSERT INTO iceberg_tables VALUES ('prod', 'sales', 'orders', $1, NULL)`, orders)
	csv := func(rows ...string) string {
		return writeFile(t, "namespace,name,metadata_location\nsales,"+strings.Join(rows, "\nsales,"))
	}

	fromJDBC, fromREST, fromCSV := onS3("", b.URL("old")), onS3(b.URL("new"), b.URL("old")), onS3("", b.URL("old"))
	fromJDBC.migrate(outcomes{"namespace sales": "added", "table sales.orders": "added"}, jdbc.address)
	fromREST.migrate(outcomes{"namespace sales": "added", "table sales.orders": "added", "view sales.totals": "added"}, from.URL)
	fromCSV.migrate(outcomes{
		"namespace sales": "added", "table sales.orders": "added", "table sales.gone": "failed: no such file", "table sales.alike": "failed: outside the allowed",
	}, csv("orders,"+orders, "gone,"+b.URL("old/0.metadata.json"), "alike,"+b.URL("older/0.metadata.json")))
	equal(t, "locations", []string{fromJDBC.location("sales.orders"), fromREST.location("sales.totals")}, []string{orders, totals})

	respelled := func(location string) string { return csv("orders," + strings.Replace(location, "s3a:", "s3:", 1)) }
	fromCSV.migrate(outcomes{"namespace sales": "unchanged", "table sales.orders": "unchanged"}, respelled(orders))
	fromCSV.migrate(outcomes{"namespace sales": "unchanged", "table sales.orders": "advanced"}, respelled(from.set("sales.orders", "k", "v")))
	fromJDBC.set("sales.orders", "k", "w")

	var out bytes.Buffer
	fsck := []string{"fsck", "--deep", "--data", fromJDBC.Data, "--allow-location", b.URL("old"), "--s3-endpoint", b.Endpoint, "--s3-region", s3test.Region, "--s3-path-style"}
	if code := cli.Run(t.Context(), fsck, &out, &out); code != 0 {
		t.Errorf("the check that follows a migration exited with %d: %s", code, &out)
	}
}
