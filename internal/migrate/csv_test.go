package migrate_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tarncatalog/tarn/internal/migrate"
)

const clean = "namespace,name,metadata_location,type\nsales,Orders,/w/0.metadata.json,table\nsales.eu,größe,/w/1.metadata.json,view\n"

func readCSV(t *testing.T, content string) (entries []string, _ error) {
	source := migrate.Source{Address: "-", Stdin: strings.NewReader(content), SplitName: func(name string) ([]string, error) { return strings.Split(name, "."), nil }}
	listing, err := source.Read(t.Context(), nil)
	for _, e := range listing.Entries {
		entries = append(entries, fmt.Sprintf("%s %q %s %v", e.Kind, e.Path, e.Location, e.Fault))
	}
	return entries, err
}

func TestASpreadsheetsFileReadsAsACleanOne(t *testing.T) {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	wide := func(order unicode.Endianness, bom unicode.BOMPolicy, text string) string {
		encoded, err := unicode.UTF16(order, bom).NewEncoder().String(text)
		must(t, err)
		return encoded
	}
	const header = "namespace,name,metadata_location,type"
	for name, content := range map[string]string{
		"clean":                 clean,
		"BOM":                   "\ufeff" + clean,
		"CRLF":                  with("\n", "\r\n"),
		"CR":                    with("\n", "\r"),
		"no last line end":      strings.TrimSpace(clean),
		"DOS's end mark":        clean + "\x1a",
		"UTF-16 with tabs":      wide(unicode.LittleEndian, unicode.UseBOM, with(",", "\t", "\n", "\r\n")),
		"UTF-16, big-endian":    wide(unicode.BigEndian, unicode.UseBOM, clean),
		"UTF-16 without BOM":    wide(unicode.LittleEndian, unicode.IgnoreBOM, clean),
		"semicolons":            with(",", ";"),
		"a sep line":            "sep=;\n" + with(",", ";"),
		"empty rows":            "\n,,,\n" + with("\n", "\n,,,\n\n  \n"),
		"a title":               "Tables, as of \"Monday\";;\n\n" + clean,
		"letter case":           with(header, "NAMESPACE,Name,Metadata Location,Type", "view", "VIEW"),
		"padding":               with(",", " , ", "\n", "\u00a0\n"),
		"quotes":                `"` + strings.TrimSuffix(with(",", `","`, "\n", "\"\n\""), `"`),
		"empty columns":         "," + with("\n", ",,\n,"),
		"other columns":         with(header, header+",notes", "table\n", "table,\"two,\nlines\"\n"),
		"two files joined":      clean + "\ufeff" + clean,
		"all at once":           "\ufeffInventory;;;\r\n;;;\r\n" + with(",", ";", "\n", "\r\n;;;\r\n"),
		"a metastore's words":   with(header, "DB_NAME,TBL_NAME,metadata_location,table_type", "table\n", "ICEBERG\n", "view", "ICEBERG-VIEW"),
		"a JDBC catalog's":      with(header, "table_namespace,table_name,metadata_location,iceberg_type", "table\n", "\n"),
		"whole names, reversed": "type,metadata_location,identifier\n,/w/0.metadata.json,sales.Orders\nview,/w/1.metadata.json,sales.eu.größe",
	} {
		got, err := readCSV(t, content)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		equal(t, name, got, []string{`table ["sales" "Orders"] /w/0.metadata.json <nil>`, `view ["sales" "eu" "größe"] /w/1.metadata.json <nil>`})
	}
}

func TestABadFileNamesTheCause(t *testing.T) {
	_, rows, _ := strings.Cut(clean, "\n")
	for content, want := range map[string]string{
		"":                               "found no header",
		rows:                             "line 1 is a row, but no header",
		"namespace,name,path\n" + rows:   "line 2 is a row, but no header",
		"name,table,metadata_location\n": `line 1: columns "name" and "table" both give the name`,
		"SQLite format 3\x00":            "give its file's name",
		clean + "sales,a\x00b,/w/2":      "line 4 holds a NUL",
		"Title\n" + clean + "```":        "standard input: line 5: it has no name",
		"PK\x03\x04":                     "save the sheet as CSV",
		"\x1f\x8b\x08":                   "unpack it",
		strings.Replace(clean, "öß", "\xf6\xdf", 1):    `line 3 is neither UTF-8 nor UTF-16 text; save the file as "CSV UTF-8"`,
		"Title\n" + clean + "sales,a,b,/w/2,table":     "line 5: it has 5 cells and the header 4",
		clean + "sales,\"open,/w/2\nsales,b,/w/3":      "line 4: extraneous or missing \"",
		clean + "sales,,/w/2":                          "line 4: it has no name",
		clean + ",t,/w/2":                              `line 4: "t" has no namespace`,
		clean + "sales;t;/w/2":                         "line 4: it has no name",
		clean + "sales,Orders,/w/2":                    "lines 2 and 4 disagree about sales.Orders",
		"name,metadata_location\nt,/w/0.metadata.json": `line 2: "t" has no namespace`,
	} {
		if got, err := readCSV(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v and %v, want %q", content, got, err, want)
		}
	}
}

func TestTheManualsMetastoreQuery(t *testing.T) {
	from, to := twoLakes(t)
	page, err := os.ReadFile("../../docs/migrating.md")
	must(t, err)
	_, query, _ := strings.Cut(string(page), "```sql\n")
	query, _, _ = strings.Cut(query, "```")

	hive := newDatabase(t, "pgx")
	hive.exec(`CREATE TABLE "DBS" ("DB_ID" bigint, "NAME" text);
		CREATE TABLE "TBLS" ("TBL_ID" bigint, "DB_ID" bigint, "TBL_NAME" text);
		CREATE TABLE "TABLE_PARAMS" ("TBL_ID" bigint, "PARAM_KEY" text, "PARAM_VALUE" text);
		INSERT INTO "DBS" VALUES (1, 'sales');
		INSERT INTO "TBLS" VALUES (1, 1, 'orders'), (2, 1, 'totals'), (3, 1, 'plain')`)
	hive.exec(`INSERT INTO "TABLE_PARAMS" VALUES (1, 'table_type', 'ICEBERG'), (1, 'metadata_location', $1), (1, 'previous_metadata_location', 'old'),
		(2, 'table_type', 'iceberg-view'), (2, 'metadata_location', $2), (3, 'EXTERNAL', 'TRUE')`, from.table("sales.orders"), from.view("totals"))
	rows, err := hive.QueryContext(t.Context(), query)
	must(t, err)
	defer rows.Close()
	cells, err := rows.Columns()
	must(t, err)
	file := strings.Join(cells, ",")
	for rows.Next() {
		must(t, rows.Scan(&cells[0], &cells[1], &cells[2], &cells[3]))
		file += "\n" + strings.Join(cells, ",")
	}
	must(t, rows.Err())
	to.migrate(outcomes{"namespace sales": "added", "table sales.orders": "added", "view sales.totals": "added"}, writeFile(t, file))
}
