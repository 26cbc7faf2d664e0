// Package migrate brings the namespaces, tables and views of another catalog into Tarn.
//
// Invariant: a source is only read, and none of its secrets reaches an error or a report.
// Whether an entry may move is Tarn's server's to decide, one transaction for each.
package migrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// The kinds of entry, as Tarn's API spells them.
const (
	Namespace = "namespace"
	Table     = "table"
	View      = "view"
)

// Entry is one thing that a source has.
type Entry struct {
	Kind       string
	Path       []string
	Location   string            // of a table's or a view's metadata file
	Properties map[string]string // of a namespace
	// Fault, if set, is why the source cannot give the entry, or all that is in it.
	Fault error

	// locate, if set, fetches Location. That waits for the entry's turn, so that it is fresh.
	locate func(context.Context) (string, error)
}

// Listing is all that a source has. A namespace that holds something need not be listed.
type Listing struct {
	Entries []Entry
	// Notes say what the source could not be asked.
	Notes []string
}

// Source says where another catalog is.
type Source struct {
	// Address is a REST catalog's URL, a JDBC catalog's database, or the name of a file.
	Address string
	// Catalog is a REST catalog's warehouse, or one of the catalog names in a JDBC catalog's database.
	Catalog string
	// Options are a REST catalog's properties, named as engines name them.
	Options map[string]string
	// Stdin is the CSV file whose Address is "-".
	Stdin io.Reader
	// SplitName turns a CSV file's dotted name into its levels.
	SplitName func(string) ([]string, error)
}

// IsREST reports whether the source is a REST catalog.
func (s Source) IsREST() bool { return hasScheme(s.Address, "http", "https") }

func hasScheme(address string, schemes ...string) bool {
	scheme, _, found := strings.Cut(address, "://")
	scheme, _, _ = strings.Cut(scheme, "+") // SQLAlchemy names its driver there.
	for _, known := range schemes {
		if found && strings.EqualFold(scheme, known) {
			return true
		}
	}
	return false
}

// Read lists the source. For a REST catalog, which takes time, it reports how many entries it has found.
func (s Source) Read(ctx context.Context, found func(int)) (Listing, error) {
	if s.IsREST() {
		return readREST(ctx, s, found)
	}
	if len(s.Options) > 0 {
		return Listing{}, errors.New("--from-option is for a REST catalog, whose address starts with http:// or https://")
	}
	address, jdbc := strings.CutPrefix(s.Address, "jdbc:")
	switch {
	case hasScheme(address, "postgres", "postgresql"):
		return readPostgres(ctx, address, jdbc, s.Catalog)
	case jdbc && strings.HasPrefix(address, "sqlite:"):
		file, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(address, "sqlite:"), "file:"), "?")
		return readSQLite(ctx, file, s.Catalog)
	case hasScheme(address, "sqlite"): // As in SQLAlchemy, a fourth slash makes the path absolute.
		_, file, _ := strings.Cut(address, "://")
		file, _, _ = strings.Cut(strings.TrimPrefix(file, "/"), "?")
		return readSQLite(ctx, file, s.Catalog)
	case hasScheme(address, "file"):
		return s.readFile(ctx, address[len("file://"):])
	case jdbc || strings.Contains(address, "://"):
		scheme, _, _ := strings.Cut(address, ":")
		return Listing{}, fmt.Errorf("cannot read a %.20q source: give a REST catalog's URL, a PostgreSQL or SQLite database, "+
			"or a CSV file of names and metadata locations, which any other catalog can be listed into", scheme)
	}
	return s.readFile(ctx, address)
}

// maxCSVBytes is room for a million tables.
const maxCSVBytes = 256 << 20

// readFile tells a SQLite database from a CSV file by its content.
func (s Source) readFile(ctx context.Context, name string) (Listing, error) {
	in, piped := s.Stdin, name == "-"
	if piped {
		name = "standard input"
	} else {
		file, err := os.Open(name)
		if err != nil {
			if strings.ContainsAny(name, "@=") { // It may be a mistyped address, with a password.
				err = errors.New("the source is neither a URL nor a file that can be opened")
			} else if strings.Contains(name, ":") {
				err = fmt.Errorf("%w. A catalog's URL starts with http://, https://, postgres:// or sqlite:///", err)
			}
			return Listing{}, err
		}
		defer file.Close()
		in = file
	}
	const magic = "SQLite format 3\x00"
	var content bytes.Buffer
	_, err := content.ReadFrom(io.LimitReader(in, int64(len(magic))))
	if database := err == nil && content.String() == magic; database && piped {
		return Listing{}, errors.New("a SQLite database cannot come from standard input; give its file's name")
	} else if database {
		return readSQLite(ctx, name, s.Catalog)
	} else if err == nil {
		_, err = content.ReadFrom(io.LimitReader(in, maxCSVBytes))
	}
	switch {
	case err != nil:
		return Listing{}, err
	case content.Len() > maxCSVBytes:
		return Listing{}, fmt.Errorf("%s is larger than %d MiB; split it", name, maxCSVBytes>>20)
	case s.Catalog != "":
		return Listing{}, errors.New("--from-catalog is for a REST or JDBC catalog, not for a CSV file")
	}
	entries, err := readCSV(content.Bytes(), s.SplitName)
	if err != nil {
		return Listing{}, fmt.Errorf("%s: %w", name, err)
	}
	return Listing{Entries: entries}, nil
}

// pathKey is a path as a map's key.
func pathKey(path []string) string { return fmt.Sprintf("%q", path) }
