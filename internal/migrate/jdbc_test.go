package migrate_test

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/test/pgtest"
)

// jdbcCatalog is the database of one.
type jdbcCatalog struct {
	*sql.DB
	t       *testing.T
	address string
}

func newDatabase(t *testing.T, driver string) *jdbcCatalog {
	address := filepath.Join(t.TempDir(), "my catalog #1.db")
	if driver == "pgx" {
		address = pgtest.Shared(t, 0).NewDatabase(t)
	}
	db, err := sql.Open(driver, address)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return &jdbcCatalog{db, t, address}
}

func (c *jdbcCatalog) exec(statement string, args ...any) {
	c.t.Helper()
	_, err := c.ExecContext(c.t.Context(), statement, args...)
	must(c.t, err)
}

// create makes the tables of the first schema version.
func (c *jdbcCatalog) create(schema string) {
	c.exec(`CREATE TABLE ` + schema + `iceberg_tables (catalog_name varchar(255), table_namespace varchar(255), table_name varchar(255),
		metadata_location varchar(1000), previous_metadata_location varchar(1000))`)
	c.exec(`CREATE TABLE ` + schema + `iceberg_namespace_properties (catalog_name varchar(255), namespace varchar(255),
		property_key varchar(255), property_value varchar(1000))`)
	c.exec(`INSERT INTO ` + schema + `iceberg_namespace_properties VALUES ('prod', 'sales', 'exists', 'true'), ('prod', 'sales', 'owner', 'bo')`)
}

func TestAJDBCCatalog(t *testing.T) {
	for _, driver := range []string{"sqlite", "pgx"} {
		t.Run(driver, func(t *testing.T) {
			from, to := twoLakes(t)
			c := newDatabase(t, driver)
			c.exec(`CREATE TABLE other (n int)`)
			to.refuses("Is this the database of a JDBC catalog?", c.address)

			c.create("")
			c.exec(`INSERT INTO iceberg_namespace_properties VALUES ('prod', 'empty', 'exists', 'true')`)
			c.exec(`INSERT INTO iceberg_tables VALUES ('prod', 'sales', 'orders', $1, NULL), ('prod', 'a.b', 'c.d', $2, NULL)`, from.table("sales.orders"), from.table("sales.d"))
			want := outcomes{
				"namespace sales": "added", "namespace empty": "added", "namespace a": "added", "namespace a.b": "added",
				"table sales.orders": "added", "table a.b.`c.d`": "added",
			}
			to.migrate(want, c.address)
			info, err := to.LoadNamespace(t.Context(), []string{"sales"})
			must(t, err)
			delete(info.Properties, "location")
			equal(t, "properties", info.Properties, map[string]string{"owner": "bo"})

			// The second version adds a column, which stays NULL in the rows that were there.
			moved, view := from.set("sales.orders", "k", "v"), from.view("totals")
			c.exec(`ALTER TABLE iceberg_tables ADD COLUMN iceberg_type varchar(5)`)
			c.exec(`UPDATE iceberg_tables SET metadata_location = $1 WHERE table_name = 'orders'`, moved)
			c.exec(`INSERT INTO iceberg_tables VALUES ('prod', 'sales', 'totals', $1, NULL, 'VIEW'), ('prod', 'sales', 'new', $2, NULL, 'TABLE'),
				('prod', 'sales', 'null', NULL, NULL, 'TABLE'), ('prod', 'sales', 'odd', 'x', NULL, 'INDEX'), ('test', 'qa', 'orders', $3, NULL, 'TABLE')`,
				view, from.table("sales.new"), from.table("sales.qa"))
			to.refuses(`several catalogs, ["prod" "test"]`, c.address)
			to.refuses(`no catalog "Prod"`, c.address, "--from-catalog", "Prod")
			for name := range want {
				want[name] = "unchanged"
			}
			want["table sales.orders"], want["view sales.totals"], want["table sales.new"] = "advanced", "added", "added"
			want["table sales.null"], want["table sales.odd"] = "failed: no metadata location", "failed: INDEX"
			to.migrate(want, c.address, "--from-catalog", "prod")
			equal(t, "locations", []string{to.location("sales.orders"), to.location("sales.totals")}, []string{moved, view})
			to.migrate(outcomes{"namespace qa": "added", "table qa.orders": "added"}, c.address, "--from-catalog", "test")
		})
	}
}

func TestADatabaseIsNamedAsItsClientsNameIt(t *testing.T) {
	_, to := twoLakes(t)
	lite, pg := newDatabase(t, "sqlite"), newDatabase(t, "pgx")
	lite.create("")
	pg.exec(`CREATE SCHEMA lake`)
	pg.create("lake.")
	u, err := url.Parse(pg.address)
	must(t, err)
	password, _ := u.User.Password()
	java := fmt.Sprintf("jdbc:postgresql://%s%s?%s&user=%s&password=%s&currentSchema=lake&prepareThreshold=0", u.Host, u.Path, u.RawQuery, u.User.Username(), password)
	want := outcomes{"namespace sales": "added"}
	for _, address := range []string{
		lite.address, "file://" + lite.address, "sqlite:///" + lite.address, "jdbc:sqlite:" + lite.address, "jdbc:sqlite:file:" + lite.address + "?mode=rwc",
		pg.address + "&search_path=lake", strings.Replace(pg.address, "postgres", "postgresql+psycopg2", 1) + "&options=-csearch_path%3Dlake", java,
	} {
		to.migrate(want, address)
		want["namespace sales"] = "unchanged"
	}

	for address, want := range map[string]string{
		pg.address: "search_path",
		strings.Replace(pg.address, password, "hunter2", 1):   "password authentication failed",
		strings.Replace(pg.address, password, "hunter2/x", 1): "percent-encode",
		strings.Replace(java, password, "hunter2", 1):         "password authentication failed",
		strings.Replace(java, password, "hunter2%", 1):        "percent-encode",
		"jdbc:mysql://" + u.Host + "/db?password=hunter2":     `cannot read a "mysql" source`,
		u.Host + "/db":                        "URL starts with",
		"ana:hunter2@" + u.Host + "/db":       "neither a URL nor a file",
		"sqlite:///" + lite.address + ".typo": "no such file",
	} {
		if message := to.refuses(want, address); strings.Contains(message, "hunter2") || strings.Contains(message, password) {
			t.Errorf("a password was printed: %s", message)
		}
	}
	if _, err := os.Stat(lite.address + ".typo"); err == nil {
		t.Error("a database was made")
	}
}
