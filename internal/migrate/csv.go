package migrate

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// A CSV file's header is its first line that names a location column and a name column.
// That line also settles the delimiter, and whatever stands above it is a title.

const (
	namespaceColumn = "namespace"
	nameColumn      = "name"
	locationColumn  = "metadata_location"
	typeColumn      = "type"

	maxTitleLines = 100
)

// columnNames maps the spellings of a header, in lower case and letters only, to its column.
var columnNames = map[string]string{
	"namespace": namespaceColumn, "tablenamespace": namespaceColumn, "database": namespaceColumn, "dbname": namespaceColumn,
	"name": nameColumn, "table": nameColumn, "tablename": nameColumn, "tblname": nameColumn, "identifier": nameColumn,
	"metadatalocation": locationColumn,
	"type":             typeColumn, "kind": typeColumn, "icebergtype": typeColumn, "tabletype": typeColumn,
}

// header is where each known column is, and how wide a row may be.
type header struct {
	columns   map[string]int
	width     int
	delimiter rune
}

func newReader(text string, delimiter rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	return r
}

// parseHeader returns nil for a line that is no header.
func parseHeader(line string) (*header, error) {
	for _, delimiter := range ",;\t|" {
		cells, _ := newReader(line, delimiter).Read() // A line that is not CSV has no cells.
		h := &header{map[string]int{}, len(cells), delimiter}
		var twice error
		for i, cell := range cells {
			column, known := columnNames[strings.Map(lowerLetter, cell)]
			if first, seen := h.columns[column]; seen {
				twice = fmt.Errorf("columns %q and %q both give the %s; remove one", cells[first], cell, column)
			} else if known {
				h.columns[column] = i
			}
		}
		if h.has(nameColumn) && h.has(locationColumn) {
			return h, twice
		}
	}
	return nil, nil
}

func lowerLetter(r rune) rune {
	if !unicode.IsLetter(r) {
		return -1
	}
	return unicode.ToLower(r)
}

func (h *header) has(column string) bool {
	_, ok := h.columns[column]
	return ok
}

// findHeader returns the header, its line's number, and the text below it.
func findHeader(text string) (*header, int, string, error) {
	for number := 1; number <= maxTitleLines && text != ""; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		if h, err := parseHeader(line); err != nil {
			return nil, 0, "", fmt.Errorf("line %d: %w", number, err)
		} else if h != nil {
			return h, number, text, nil
		} else if strings.Contains(line, ".metadata.json") { // Taking a row for a title would lose it.
			return nil, 0, "", fmt.Errorf("line %d is a row, but no header above it names the columns; start with: namespace,name,metadata_location", number)
		}
	}
	return nil, 0, "", errors.New("found no header; start with: namespace,name,metadata_location")
}

func readCSV(content []byte, splitName func(string) ([]string, error)) ([]Entry, error) {
	text, err := decodeText(content)
	if err != nil {
		return nil, err
	}
	h, above, text, err := findHeader(text)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	type sighting struct{ line, index int }
	seen := map[string]sighting{}
	for r := newReader(text, h.delimiter); ; {
		cells, err := r.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w", above+bad.StartLine, bad.Err)
		} else if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := r.FieldPos(0)
		line += above
		entry, err := h.entry(cells, splitName)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		} else if entry == nil {
			continue
		}
		if first, twice := seen[pathKey(entry.Path)]; !twice {
			seen[pathKey(entry.Path)], entries = sighting{line, len(entries)}, append(entries, *entry)
		} else if other := entries[first.index]; other.Location != entry.Location || other.Kind != entry.Kind {
			return nil, fmt.Errorf("lines %d and %d disagree about %s; remove one", first.line, line, strings.Join(entry.Path, "."))
		}
	}
}

// entry returns nil for an empty row, or for the header over again.
func (h *header) entry(cells []string, splitName func(string) ([]string, error)) (_ *Entry, err error) {
	last := -1
	for i := range cells {
		if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
			last = i
		}
	}
	cell := func(column string) string {
		if i, ok := h.columns[column]; ok && i < len(cells) {
			return cells[i]
		}
		return ""
	}
	entry := &Entry{Kind: Table, Location: cell(locationColumn)}
	switch {
	case last < 0, columnNames[strings.Map(lowerLetter, entry.Location)] == locationColumn:
		return nil, nil
	case last >= h.width:
		return nil, fmt.Errorf("it has %d cells and the header %d; put a cell that holds %q in double quotes", last+1, h.width, h.delimiter)
	case cell(nameColumn) == "":
		return nil, fmt.Errorf("it has no name: %.100q", strings.Join(cells, string(h.delimiter)))
	case !h.has(namespaceColumn):
		if entry.Path, err = splitName(cell(nameColumn)); err == nil && len(entry.Path) < 2 {
			err = fmt.Errorf("%.100q has no namespace; write NAMESPACE.NAME, or add a namespace column", cell(nameColumn))
		}
	case cell(namespaceColumn) == "":
		return nil, fmt.Errorf("%.100q has no namespace", cell(nameColumn))
	default:
		entry.Path, err = splitName(cell(namespaceColumn))
		entry.Path = append(entry.Path, cell(nameColumn))
	}
	// The rest are a Hive Metastore's words.
	if kind := strings.ToLower(cell(typeColumn)); slices.Contains([]string{View, "iceberg-view", "virtual_view"}, kind) {
		entry.Kind = View
	} else if !slices.Contains([]string{"", Table, "iceberg", "external_table", "managed_table"}, kind) {
		entry.Fault = fmt.Errorf("its type is %.50q, which is neither table nor view", cell(typeColumn))
	}
	return entry, err
}
