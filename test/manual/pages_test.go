package manual

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/settings"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// What a page takes for granted.
const (
	serve    = "tarn serve"
	signedIn = "tarn serve --auth on; tarn login --secret-file tarn-data/admin-secret"
	sales    = "tarn namespace create sales"
	token    = `TOKEN=$(curl localhost:8181/v1/oauth/tokens -d grant_type=client_credentials -d "client_secret=$(cat tarn-data/admin-secret)" |
		sed 's/.*"access_token":"\([^"]*\)".*/\1/')`
	orders = `curl localhost:8181/v1/namespaces/sales/tables -H "Authorization: Bearer ${TOKEN-}" \
		-d '{"name": "orders", "schema": {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": true}]}}'`
)

// walks lists what a reader of each page does, in order. A step that starts with "##" is the
// shell blocks under that heading, or above the first. Any other prepares for one, or checks it.
var walks = map[string][]string{
	"docs/api.md": {serve, "##", "stop", signedIn, token, sales, orders, "tarn role create analysts", "## Grants", "tarn grants --to analysts | grep sales.orders"},
	"docs/backup.md": {
		serve, sales, orders, "mkdir backup", "## Back up", "tarn table drop sales.orders", "stop",
		"## Restore", "tarn table show sales.orders", "stop",
		"## Move from SQLite to PostgreSQL", "tarn table show sales.orders",
	},
	"docs/benchmarking.md": {serve, "## tarn bench"},
	"docs/cli.md":          {serve, "##", "## Revisions"},
	"docs/grants.md":       {signedIn, token, sales, orders, "##", "tarn role create release", "## Branches"},
	"docs/iceberg-rest.md": {serve, "##"},
	"docs/nessie.md":       {serve, sales, "##"},
	"docs/repair.md":       {serve, sales, orders, "##"},
	"docs/sign-in.md":      {"## The first start", "## Service principals", "## OIDC", "## If the admin's secret is lost"},
}

// standIns replace what a test cannot have, or has no time for.
var standIns = strings.NewReplacer(
	"/backup/", "backup/",
	"tarn table list\n", orders+"\ntarn table list\n", // as an engine would
	"'postgres://tarn@db/tarn'", `"$DATABASE"`,
	"tarn bench ", "tarn bench --duration 100ms ",
)

// runElsewhere names the test that runs the blocks of a page, or of a section.
var runElsewhere = map[string]string{
	"README.md":                  "test/clients/test_readme.py",
	"docs/assets.md":             "internal/cli/testdata/script/assets_manual.txtar",
	"docs/branches.md":           "test/clients/test_branches.py",
	"docs/bulk.md":               "internal/cli/testdata/script/bulk_manual.txtar",
	"docs/cleanup.md":            "internal/cli/testdata/script/gc.txtar",
	"docs/engines/pyiceberg.md":  "test/clients/test_manual.py",
	"docs/gravitino.md":          "test/gravitino/test_filesets.py",
	"docs/sign-in.md ## Clients": "test/clients/test_signin.py",
	"docs/undrop.md":             "internal/cli/testdata/script/undrop.txtar",
}

// onlyParsed says why no test runs the blocks of a page, or of a section, as they are written.
var onlyParsed = map[string]string{
	"CONTRIBUTING.md":                    "they run the tests",
	"docs/cluster.md":                    "they need several hosts",
	"docs/commands.md":                   "each example assumes a catalog of its own",
	"docs/credentials.md":                "they need AWS",
	"docs/events.md":                     "they never end, or need a receiver; watch.txtar has their like",
	"docs/install.md":                    "they need root or a container engine; test/dist unpacks and runs the packages",
	"docs/metadata-rules.md":             "they run the tests",
	"docs/metrics.md":                    "they need a collector",
	"docs/migrating.md":                  "they need another catalog",
	"docs/s3.md":                         "they need AWS, or a store at another host",
	"docs/sign-in.md ## TLS and proxies": "it listens beyond loopback",
	"docs/testing.md":                    "they run the tests",
}

func (b block) section() string { return strings.TrimSpace("## " + b.heading) }

func TestPagesWork(t *testing.T) {
	for name, steps := range walks {
		t.Run(path.Base(name), func(t *testing.T) {
			t.Parallel()
			p, sh := readPage(t, name), newShell(t)
			for _, step := range steps {
				script := step
				if strings.HasPrefix(step, "##") {
					script = standIns.Replace(shellBlocks(t, p, step))
				}
				if strings.Contains(script, "$DATABASE") {
					script = fmt.Sprintf("DATABASE='%s'\n%s", pgtest.Shared(t, 0).NewDatabase(t), script)
				}
				if err := sh.run(script); err != nil {
					t.Fatalf("%s: %v", step, err)
				}
			}
		})
	}
}

func shellBlocks(t *testing.T, p page, section string) (script string) {
	t.Helper()
	for _, b := range p.blocks {
		if b.language == "sh" && b.section() == section {
			script += b.code
		}
	}
	if script == "" {
		t.Fatalf("%s has no shell block under %q", p.name, section)
	}
	return script
}

func TestEveryBlockIsAccountedFor(t *testing.T) {
	used := map[string]bool{}
	for _, p := range readManual(t) {
		for _, b := range p.blocks {
			if b.language != "sh" && b.language != "python" || b.language == "sh" && slices.Contains(walks[p.name], b.section()) {
				continue
			}
			keys := []string{p.name + " " + b.section(), p.name}
			if at := slices.IndexFunc(keys, func(key string) bool { return runElsewhere[key]+onlyParsed[key] != "" }); at >= 0 {
				used[keys[at]] = true
			} else {
				t.Errorf("%s:%d: no test runs this block; add %q to walks, runElsewhere or onlyParsed in pages_test.go", p.name, b.line, keys[0])
			}
		}
	}
	for key := range onlyParsed {
		if !used[key] {
			t.Errorf("%s has no block to excuse", key)
		}
	}
	for key, test := range runElsewhere {
		name, _, _ := strings.Cut(key, " ")
		source, err := os.ReadFile(filepath.Join(root, test))
		if !used[key] || !strings.Contains(string(source), path.Base(name)) {
			t.Errorf("%s does not run a block of %s (%v)", test, key, err)
		}
	}
}

func TestShownSettingsFilesAreRead(t *testing.T) {
	for _, name := range []string{"docs/server.md", "docs/sign-in.md"} {
		blocks := slices.DeleteFunc(readPage(t, name).blocks, func(b block) bool { return b.language != "yaml" })
		if len(blocks) == 0 {
			t.Errorf("%s shows no settings file", name)
		}
		for _, b := range blocks {
			file := filepath.Join(t.TempDir(), "tarn.yaml")
			must(t, os.WriteFile(file, []byte(b.code), 0o666))
			if _, err := settings.Fill(new(server.Settings).Flags(), []string{"TARN_CONFIG=" + file}); err != nil {
				t.Errorf("%s:%d: %v", name, b.line, err)
			}
		}
	}
}
