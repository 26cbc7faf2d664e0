package dump_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// leftOut is all that a dump does not carry, and why.
var leftOut = map[string]string{
	"leases":       "they belong to running nodes",
	"nodes":        "likewise",
	"batches":      "likewise",
	"lines.epoch":  "it orders leases",
	"migrations":   "the target has its own",
	"jobs.added":   "it only says when a finished job may be forgotten",
	"jobs.added_s": "likewise",
	"*.hash":       "PostgreSQL works it out again",
}

// flags are the columns in which SQLite keeps a boolean.
var flags = []string{"sealed", "protected", "dead", "done"}

type column struct{ name, kind string }

func (d *database) query(query string) (all [][]string) {
	d.t.Helper()
	rows, err := d.sql.QueryContext(d.t.Context(), query)
	must(d.t, err)
	defer rows.Close()
	names, err := rows.Columns()
	must(d.t, err)
	for rows.Next() {
		values, row := make([]any, len(names)), make([]string, len(names))
		for i := range values {
			values[i] = new(any)
		}
		must(d.t, rows.Scan(values...))
		for i, value := range values {
			row[i] = fmt.Sprint(*value.(*any))
		}
		all = append(all, row)
	}
	must(d.t, rows.Err())
	return all
}

func (d *database) schema() map[string][]column {
	query := `SELECT table_name, column_name, data_type FROM information_schema.columns WHERE table_schema = 'tarn'`
	if d.prefix == "" {
		query = `SELECT t.name, c.name, lower(c.type) FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite_%'`
	}
	tables := map[string][]column{}
	for _, row := range d.query(query) {
		if leftOut[row[0]] == "" {
			tables[row[0]] = append(tables[row[0]], column{row[1], row[2]})
		}
	}
	return tables
}

// plant adds a row in which no column has its default, nor another's value.
func (d *database) plant(table string, columns []column) {
	var names, values []string
	for i, c := range columns {
		value := fmt.Sprint(100 + i)
		switch {
		case table == "formats" && c.name == "format":
			value = "-1" // The highest is the store's.
		case c.kind == "boolean", slices.Contains(flags, c.name):
			value = "true"
		case strings.HasPrefix(c.kind, "timestamp"):
			value = "'" + noon.Add(time.Duration(i)).Format(time.RFC3339Nano) + "'"
		case !strings.Contains(c.kind, "int"):
			value = "'" + value + "'"
		}
		names, values = append(names, `"`+c.name+`"`), append(values, value)
	}
	override := ""
	if d.prefix != "" {
		override = "OVERRIDING SYSTEM VALUE"
	}
	d.exec(fmt.Sprintf(`INSERT INTO %s%s (%s) %s VALUES (%s)`, d.prefix, table, strings.Join(names, ", "), override, strings.Join(values, ", ")))
}

func TestEveryColumnIsDumped(t *testing.T) {
	onBoth(t, func(t *testing.T, kind string) {
		original, twin := newDatabase(t, kind), newDatabase(t, kind)
		schema := original.schema()
		if len(schema["entries"]) == 0 {
			t.Fatalf("the schema is %v", schema)
		}
		for table, columns := range schema {
			original.plant(table, columns)
		}
		must(t, twin.load(original.export()))
		for table, columns := range schema {
			for _, c := range columns {
				if leftOut[table+"."+c.name]+leftOut["*."+c.name] != "" {
					continue
				}
				query := fmt.Sprintf(`SELECT CAST("%s" AS text) FROM %s%s ORDER BY 1`, c.name, original.prefix, table)
				got := twin.query(query)
				for _, want := range original.query(query) {
					if !slices.ContainsFunc(got, func(row []string) bool { return row[0] == want[0] }) {
						t.Errorf("a backup loses %s.%s: %v came back as %v. Add it to store.Scan, to store.Contents, to each Load "+
							"and to records.go; or, if a restored store can do without it, to leftOut", table, c.name, want, got)
					}
				}
			}
		}
	})
}
