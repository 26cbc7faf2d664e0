package migrate

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // Registers the driver.

	"github.com/tarncatalog/tarn/internal/store/postgres"
)

// Java's JdbcCatalog and PyIceberg's SqlCatalog share two tables. Both join a namespace's
// levels with dots, and give a namespace rows of its own only if it was created by name.

func readSQLite(ctx context.Context, file, catalog string) (Listing, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return Listing{}, err
	}
	if _, err := os.Stat(file); err != nil { // The driver would not say what is wrong.
		return Listing{}, err
	}
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(file), RawQuery: "mode=ro&_pragma=busy_timeout(10000)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return Listing{}, err
	}
	return readJDBC(ctx, db, sql.LevelDefault, catalog)
}

func readPostgres(ctx context.Context, address string, jdbc bool, catalog string) (Listing, error) {
	_, rest, _ := strings.Cut(address, "://")
	if place, query, found := strings.Cut(rest, "?"); jdbc && found {
		parameters, err := url.ParseQuery(query)
		if err != nil {
			return Listing{}, errors.New("the JDBC URL's parameters are not valid: percent-encode their values")
		}
		rest = place + "?" + strings.ReplaceAll(fromJDBC(parameters).Encode(), "+", "%20")
	}
	config, err := postgres.ForeignConfig("postgres://"+rest, 15*time.Second)
	if err != nil {
		return Listing{}, err
	}
	return readJDBC(ctx, stdlib.OpenDB(*config), sql.LevelRepeatableRead, catalog)
}

// fromJDBC keeps those of the Java driver's parameters that say where to connect, and how safely.
func fromJDBC(java url.Values) url.Values {
	ours := url.Values{}
	if java.Has("ssl") && java.Get("ssl") != "false" {
		ours.Set("sslmode", "verify-full")
	}
	for _, key := range []string{"user", "password", "options", "sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword"} {
		if java.Has(key) {
			ours.Set(key, java.Get(key))
		}
	}
	if java.Has("currentSchema") {
		ours.Set("search_path", java.Get("currentSchema"))
	}
	return ours
}

func readJDBC(ctx context.Context, db *sql.DB, isolation sql.IsolationLevel, catalog string) (Listing, error) {
	defer db.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: isolation})
	if err != nil {
		return Listing{}, fmt.Errorf("open the source's database: %w", err)
	}
	defer func() { _ = tx.Rollback() }()

	catalogs := map[string][]Entry{}
	err = eachRow(ctx, tx, "iceberg_tables", func(row map[string]string) {
		entry := Entry{Kind: Table, Path: append(strings.Split(row["table_namespace"], "."), row["table_name"]), Location: row["metadata_location"]}
		switch kind := row["iceberg_type"]; kind { // The first schema has no such column, and no views.
		case "", "TABLE":
		case "VIEW":
			entry.Kind = View
		default:
			entry.Fault = fmt.Errorf("its type is %.50q, which is neither TABLE nor VIEW", kind)
		}
		catalogs[row["catalog_name"]] = append(catalogs[row["catalog_name"]], entry)
	})
	if err != nil {
		return Listing{}, fmt.Errorf("%w. Is this the database of a JDBC catalog? On PostgreSQL, name its schema with ?search_path=SCHEMA", err)
	}
	namespaces := map[[2]string]map[string]string{}
	err = eachRow(ctx, tx, "iceberg_namespace_properties", func(row map[string]string) {
		name, namespace := row["catalog_name"], row["namespace"]
		properties := namespaces[[2]string{name, namespace}]
		if properties == nil {
			properties = map[string]string{}
			namespaces[[2]string{name, namespace}] = properties
			catalogs[name] = append(catalogs[name], Entry{Kind: Namespace, Path: strings.Split(namespace, "."), Properties: properties})
		}
		// This one only stands for a namespace that has no others.
		if key, value := row["property_key"], row["property_value"]; key != "exists" || value != "true" {
			properties[key] = value
		}
	})
	if err != nil {
		return Listing{}, err
	}
	entries, err := choose(catalogs, catalog)
	return Listing{Entries: entries}, err
}

func choose(catalogs map[string][]Entry, name string) ([]Entry, error) {
	names := slices.Sorted(maps.Keys(catalogs))
	switch {
	case name == "" && len(names) == 1:
		name = names[0]
	case name == "" && len(names) > 1:
		return nil, fmt.Errorf("the database holds several catalogs, %q: choose one with --from-catalog", names)
	case name != "" && catalogs[name] == nil:
		return nil, fmt.Errorf("the database holds no catalog %q; it has %q", name, names)
	}
	return catalogs[name], nil
}

// eachRow gives each row of a table by its columns' names, with NULL as "".
func eachRow(ctx context.Context, tx *sql.Tx, table string, visit func(map[string]string)) error {
	rows, err := tx.QueryContext(ctx, "SELECT * FROM "+table)
	if err != nil {
		return fmt.Errorf("read %s: %w", table, err)
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	values, targets, row := make([]sql.NullString, len(columns)), make([]any, len(columns)), map[string]string{}
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, column := range columns {
			row[strings.ToLower(column)] = values[i].String
		}
		visit(row)
	}
	return rows.Err()
}
