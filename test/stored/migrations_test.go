package stored

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/store"
)

// firstScripts counts the migrations that make the first release's schema. No node runs while they do.
var firstScripts = map[string]int{"postgres": 2, "sqlite": 1}

var (
	// opaque matches comments, a function's body and quoted text, in which a semicolon ends nothing.
	opaque      = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|\$\$.*?\$\$|'[^']*'`)
	newTable    = regexp.MustCompile(`^create table ([\w.]+) ?\(`)
	newFunction = regexp.MustCompile(`^create function tarn\.\w+_\d+ ?\(`)
	newIndex    = regexp.MustCompile(`^create (unique )?index \w+ on ([\w.]+)`)
	alteration  = regexp.MustCompile(`^alter table ([\w.]+) `)
	newRows     = regexp.MustCompile(`^insert into ([\w.]+) ?(\([^)]*\) )?values`)
	// A constant default rewrites no row, and fills the column in an older node's inserts.
	newColumn = regexp.MustCompile(`^alter table [\w.]+ add column \w+ (text|bigint|integer|boolean|json|timestamptz)( collate "c")?` +
		`(( not null)? default (-?\d+|''|true|false))?$`)
)

// risky returns the statements that could break an older node, or hold a lock for longer than a moment.
// A SQLite store serves nobody while it migrates, so it may take its time over an index.
func risky(script string, underTraffic bool) (refused []string) {
	script = opaque.ReplaceAllStringFunc(strings.ToLower(script), func(text string) string {
		if text[0] == '\'' {
			return "''"
		}
		return " "
	})
	var made []string
	for statement := range strings.SplitSeq(script, ";") {
		statement = strings.Join(strings.Fields(statement), " ")
		safe := statement == "" || newFunction.MatchString(statement) || newColumn.MatchString(statement)
		if m := newTable.FindStringSubmatch(statement); m != nil {
			made, safe = append(made, m[1]), !strings.Contains(statement, " references ") && !strings.Contains(statement, "select ")
		} else if m := newIndex.FindStringSubmatch(statement); m != nil {
			safe = slices.Contains(made, m[2]) || !underTraffic && m[1] == ""
		} else if m := alteration.FindStringSubmatch(statement); m != nil && slices.Contains(made, m[1]) {
			safe = !strings.Contains(statement, " references ")
		} else if m := newRows.FindStringSubmatch(statement); m != nil {
			safe = slices.Contains(made, m[1]) && !strings.Contains(statement, "select ")
		}
		if !safe {
			refused = append(refused, statement)
		}
	}
	return refused
}

func TestLaterMigrationsOnlyAdd(t *testing.T) {
	for backend, first := range firstScripts {
		scripts, err := store.PendingMigrations(os.DirFS("../../internal/store/"+backend), 0)
		if must(t, err); len(scripts) < first {
			t.Fatalf("%s has %d migrations, want at least %d", backend, len(scripts), first)
		}
		for i, script := range scripts[first:] {
			for _, statement := range risky(script, backend == "postgres") {
				t.Errorf("migration %d of %s runs while older nodes serve, and must leave them able to. It may only make tables, with their indexes and "+
					"first rows; functions under new names; and columns that are nullable or have a constant default. This is none of those:\n\t%s", first+i+1, backend, statement)
			}
		}
	}
}

func TestRiskyStatementsAreTold(t *testing.T) {
	safe := `-- A comment; and DROP TABLE in it.
		CREATE TABLE tarn.notes (id bigint PRIMARY KEY, text text NOT NULL);
		CREATE UNIQUE INDEX notes_by_text ON tarn.notes (text);
		ALTER TABLE tarn.notes REPLICA IDENTITY FULL;
		INSERT INTO tarn.notes (id, text) VALUES (1, 'a; b');
		ALTER TABLE tarn.lines ADD COLUMN note text COLLATE "C";
		ALTER TABLE tarn.lines ADD COLUMN mood text NOT NULL DEFAULT 'calm';
		CREATE FUNCTION tarn.append_2() RETURNS void LANGUAGE plpgsql AS $$ BEGIN DELETE FROM tarn.leases; END $$;`
	if refused := risky(safe, true); len(refused) > 0 {
		t.Errorf("refused %q", refused)
	}
	for _, statement := range []string{
		`DROP TABLE tarn.keys`, `DROP FUNCTION tarn.append_1`, `UPDATE tarn.entries SET body = '{}'`, `INSERT INTO tarn.lines (token) VALUES ('x')`,
		`ALTER TABLE tarn.lines RENAME COLUMN head TO tip`, `ALTER TABLE tarn.lines ALTER COLUMN head TYPE integer`,
		`ALTER TABLE tarn.lines ADD COLUMN a text NOT NULL`, `ALTER TABLE tarn.lines ADD COLUMN a text UNIQUE`, `ALTER TABLE tarn.lines ADD COLUMN a bigserial`,
		`ALTER TABLE tarn.lines ADD COLUMN a text DEFAULT gen_random_uuid()`, `ALTER TABLE tarn.lines ADD COLUMN a text, DROP COLUMN head`,
		`CREATE INDEX by_kind ON tarn.entries (kind)`, `CREATE OR REPLACE FUNCTION tarn.append_1() RETURNS void AS $$ $$`,
		`CREATE TABLE tarn.more (job bigint REFERENCES tarn.jobs)`, `CREATE TABLE tarn.copy AS SELECT * FROM tarn.entries`,
		`CREATE TRIGGER watch AFTER INSERT ON tarn.entries EXECUTE FUNCTION tarn.watch_1()`,
	} {
		if len(risky(safe+statement, true)) != 1 {
			t.Errorf("took %s", statement)
		}
	}
	if len(risky(`CREATE INDEX a ON entries (kind); CREATE UNIQUE INDEX b ON entries (id)`, false)) != 1 {
		t.Error("SQLite may index an old table, but not uniquely")
	}
}
