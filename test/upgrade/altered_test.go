//go:build unix

package upgrade

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/tarncatalog/tarn/internal/store"
)

// patch replaces text that a file must hold exactly once. With no text to replace, it adds the file.
type patch struct{ file, old, new string }

// altered is this tree with patches, which exist only in the compiler's view of it.
func altered(name string, patches ...patch) build {
	return build{name, sync.OnceValues(func() (string, error) {
		top, err := filepath.Abs(root)
		if err != nil {
			return "", err
		}
		files := map[string]string{}
		for _, p := range patches {
			if _, read := files[p.file]; !read && p.old != "" {
				content, err := os.ReadFile(filepath.Join(top, p.file))
				if err != nil {
					return "", fmt.Errorf("the %s build patches a file that has moved: %w", name, err)
				}
				files[p.file] = string(content)
			}
			if n := strings.Count(files[p.file], p.old); n != 1 {
				return "", fmt.Errorf("the %s build patches %q, which %s now has %d times: update altered_test.go", name, p.old, p.file, n)
			}
			files[p.file] = strings.Replace(files[p.file], p.old, p.new, 1)
		}
		stem, replace := filepath.Join(scratch, name), map[string]string{}
		for file, content := range files {
			patched := fmt.Sprint(stem, ".", len(replace))
			replace[filepath.Join(top, file)] = patched
			if err := os.WriteFile(patched, []byte(content), 0o600); err != nil {
				return "", err
			}
		}
		overlay, _ := json.Marshal(object{"Replace": replace})
		if err := os.WriteFile(stem+".json", overlay, 0o600); err != nil {
			return "", err
		}
		return stem, goBuild(top, name, stem, "-overlay", stem+".json")
	})}
}

// secondMeaning stores a tag's "seq" as the number of commits before the tagged one. No field
// changes its name or its type, so only running it beside another release shows the fault.
var secondMeaning = altered("second-meaning",
	patch{"internal/catalog/refs.go", "{ return store.Point(p) }", `{
		if p.Line != 0 { p.Seq++ }
		return store.Point(p)
	}

	func toStored(p store.Point) storedPoint {
		if p.Line != 0 { p.Seq-- }
		return storedPoint(p)
	}`},
	patch{"internal/catalog/refs_write.go", "storedPoint(p)", "toStored(p)"},
	patch{"internal/catalog/doctor_refs.go", "storedPoint(at)", "toStored(at)"},
	patch{"internal/catalog/mode.go", "storedPoint(line.Tip())", "toStored(line.Tip())"},
)

const nextFormat = store.NewestFormat + 1

// next is a plausible next release. Its migration adds a table, and a column to each of the others. It also has
// a new format, in which a new namespace keeps its properties under "v2", where this tree would not find them.
var next = altered("next",
	patch{"internal/store/format.go", fmt.Sprint("NewestFormat Format = ", store.NewestFormat), fmt.Sprint("NewestFormat Format = ", nextFormat)},
	patch{"internal/store/postgres/migrations/99999_next.sql", "", widen("postgres", "tarn.")},
	patch{"internal/store/sqlite/migrations/99999_next.sql", "", widen("sqlite", "")},
	patch{"internal/catalog/namespaces.go", "type namespaceBody struct {", "type namespaceBody struct {\nV2 map[string]string `json:\"v2,omitempty\"`"},
	patch{"internal/catalog/namespaces.go", "tx.Put(row, namespaceBody{Properties: properties}, nil)", fmt.Sprintf(`func() error {
		line, err := b.svc.ledger.Line(ctx, b.line)
		if err != nil { return err }
		if line.Format >= %d { return tx.Put(row, namespaceBody{V2: properties}, nil) }
		return tx.Put(row, namespaceBody{Properties: properties}, nil)
	}()`, nextFormat)},
	patch{"internal/catalog/namespaces.go", "return b.withLocation(path, body.Properties), nil", `
		if body.V2 != nil { return b.withLocation(path, body.V2), nil }
		return b.withLocation(path, body.Properties), nil`},
	patch{"internal/catalog/contents_put.go", "namespaceBody{c.Properties, rest}", "namespaceBody{Properties: c.Properties, Unknown: rest}"},
)

func widen(backend, schema string) string {
	scripts, err := store.PendingMigrations(os.DirFS(filepath.Join(root, "internal", "store", backend)), 0)
	tables := regexp.MustCompile(`CREATE TABLE (\S+)`).FindAllStringSubmatch(strings.Join(scripts, "\n"), -1)
	if len(tables) == 0 {
		panic(fmt.Sprint("found no table in the migrations of ", backend, ": ", err))
	}
	script := "CREATE TABLE " + schema + "added (id integer PRIMARY KEY);\n"
	for _, table := range tables {
		script += "ALTER TABLE " + table[1] + " ADD COLUMN added_later integer NOT NULL DEFAULT 0;\n"
	}
	return script
}
