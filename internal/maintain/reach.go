package maintain

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/avro/ocf"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// reach lists the files that a table's metadata leads to, as it spells them.
type reach struct {
	data, manifests, manifestLists, statistics, metadata []string
}

// leavesFirst orders the files so that each comes before those that lead to it.
// A deletion that stops midway can then find the rest again.
func (r reach) leavesFirst() [][]string {
	return [][]string{r.data, r.manifests, r.manifestLists, r.statistics, r.metadata}
}

// walk follows a table's manifests. It gives each file that it cannot read to
// unreadable, and stops if that returns an error.
func walk(ctx context.Context, area *warehouse.Area, table *iceberg.Table, unreadable func(location string, err error) error) (reach, error) {
	r := reach{manifestLists: table.ManifestLists(), statistics: table.StatisticsFiles(), metadata: table.PreviousFiles()}
	seen := map[string]bool{}
	add := func(to *[]string, location string) {
		if !seen[location] {
			seen[location] = true
			*to = append(*to, location)
		}
	}
	for _, location := range table.Manifests() {
		add(&r.manifests, location)
	}
	follow := func(sources []string, found *[]string) error {
		for _, source := range sources {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := readPaths(area, source, func(location string) { add(found, location) }); err != nil {
				if err := unreadable(source, err); err != nil {
					return err
				}
			}
		}
		return nil
	}
	if err := follow(r.manifestLists, &r.manifests); err != nil {
		return r, err
	}
	err := follow(r.manifests, &r.data)
	return r, err
}

// errMalformed reports a manifest or a manifest list that no reader could use.
var errMalformed = errors.New("not an Iceberg manifest")

// record is the part of a manifest list's or a manifest's row that names a file.
type record struct {
	Manifest string `avro:"manifest_path"`
	DataFile struct {
		Path string `avro:"file_path"`
	} `avro:"data_file"`
}

func readPaths(area *warehouse.Area, location string, found func(string)) error {
	path, err := area.Resolve(location)
	if err != nil {
		return err
	}
	file, err := path.Open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	rows, err := ocf.NewReader(file)
	if err != nil {
		return fmt.Errorf("%w: %w", errMalformed, err)
	}
	defer func() { _ = rows.Close() }()
	for {
		var row record
		switch err := rows.Decode(&row); {
		case err == io.EOF: //nolint:errorlint // A wrapped EOF is a file that was cut short.
			return nil
		case err != nil:
			return fmt.Errorf("%w: %w", errMalformed, err)
		case row.Manifest != "":
			found(row.Manifest)
		case row.DataFile.Path != "":
			found(row.DataFile.Path)
		default:
			return fmt.Errorf("%w: a row names no file", errMalformed)
		}
	}
}
