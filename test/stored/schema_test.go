package stored

import (
	"database/sql"
	"path/filepath"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/tarncatalog/tarn/internal/store/postgres"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
	"github.com/tarncatalog/tarn/test/pgtest"
)

// Columns, unique keys and functions are pinned as a new store has them. Other indexes change no answer.

func postgresSchema(t *testing.T) []string {
	url := pgtest.Shared(t, 0).NewDatabase(t)
	s, err := postgres.Open(t.Context(), url, postgres.Options{})
	must(t, err)
	must(t, s.Close())
	return lines(t, "pgx", url, `
		SELECT format('postgres %s.%s: %s', table_name, column_name, concat_ws(' ', data_type, 'collate ' || collation_name,
			CASE is_nullable WHEN 'NO' THEN 'not null' END, 'default ' || column_default, CASE is_identity WHEN 'YES' THEN 'identity' END))
		FROM information_schema.columns WHERE table_schema = 'tarn'
		UNION ALL
		SELECT format('postgres %s: unique %s', tablename, substring(indexdef FROM '\(.*'))
		FROM pg_indexes WHERE schemaname = 'tarn' AND indexdef LIKE 'CREATE UNIQUE%'
		UNION ALL
		SELECT format('postgres-function %s(%s): %s', proname, pg_get_function_arguments(oid), pg_get_function_result(oid))
		FROM pg_proc WHERE pronamespace = 'tarn'::regnamespace`)
}

func sqliteSchema(t *testing.T) []string {
	dir := t.TempDir()
	s, err := sqlite.Open(t.Context(), dir)
	must(t, err)
	must(t, s.Close())
	return lines(t, "sqlite", filepath.Join(dir, "tarn.db"), `
		WITH tables AS (SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%')
		SELECT format('sqlite %s.%s: %s', t.name, c.name, concat_ws(' ', lower(c.type),
			iif(c."notnull", 'not null', NULL), 'default ' || c.dflt_value, iif(c.pk, 'key ' || c.pk, NULL)))
		FROM tables t, pragma_table_info(t.name) c
		UNION ALL
		SELECT format('sqlite %s: unique (%s)', t.name, (SELECT group_concat(name, ', ' ORDER BY seqno) FROM pragma_index_info(i.name)))
		FROM tables t, pragma_index_list(t.name) i WHERE i."unique" AND i.origin <> 'pk'`)
}

func lines(t *testing.T, driver, source, query string) (all []string) {
	db, err := sql.Open(driver, source)
	must(t, err)
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), query)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var line string
		must(t, rows.Scan(&line))
		all = append(all, line)
	}
	must(t, rows.Err())
	return all
}
