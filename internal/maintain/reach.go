package maintain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"golang.org/x/sync/errgroup"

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

// readers is how many manifests are read at once. On an object store, most of the time goes in waiting.
const readers = 8

// walk follows a table's manifests. It fails at the first that it cannot read,
// unless the cause is of a kind in passOver.
func walk(ctx context.Context, area *warehouse.Area, table *iceberg.Table, passOver ...error) (reach, error) {
	r := reach{manifestLists: table.ManifestLists(), statistics: table.StatisticsFiles(), metadata: table.PreviousFiles()}
	seen := map[string]bool{}
	var mu sync.Mutex
	add := func(to *[]string, location string) {
		mu.Lock()
		defer mu.Unlock()
		if !seen[location] {
			seen[location] = true
			*to = append(*to, location)
		}
	}
	for _, location := range table.Manifests() {
		add(&r.manifests, location)
	}
	follow := func(sources []string, found *[]string) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(readers)
		for _, source := range sources {
			group.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				err := readPaths(ctx, area, source, func(location string) { add(found, location) })
				if err != nil && !slices.ContainsFunc(passOver, func(kind error) bool { return errors.Is(err, kind) }) {
					return fmt.Errorf("read %s: %w", source, err)
				}
				return nil
			})
		}
		return group.Wait()
	}
	if err := follow(r.manifestLists, &r.manifests); err != nil {
		return r, err
	}
	err := follow(r.manifests, &r.data)
	return r, err
}

// errMalformed reports a manifest or a manifest list that no reader could use.
var errMalformed = errors.New("not an Iceberg manifest")

// namedFile returns the file that a row of a manifest list or of a manifest names.
func namedFile(row map[string]any) (string, bool) {
	if location, ok := row["manifest_path"].(string); ok {
		return location, true
	}
	dataFile, _ := row["data_file"].(map[string]any)
	location, ok := dataFile["file_path"].(string)
	return location, ok
}

// CheckManifestList reads a manifest list to its end.
func CheckManifestList(ctx context.Context, area *warehouse.Area, location string) error {
	return readPaths(ctx, area, location, func(string) {})
}

func readPaths(ctx context.Context, area *warehouse.Area, location string, found func(string)) error {
	path, err := area.Resolve(location)
	if err != nil {
		return err
	}
	file, err := path.Open(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	err = decodePaths(file, found)
	return cmp.Or(file.Failure(), err)
}

func decodePaths(file io.Reader, found func(string)) error {
	// Clients name partition fields after columns, beyond what Avro allows.
	rows, err := ocf.NewReader(file, ocf.WithCodec(bzip2Codec{}), ocf.WithSchemaOpts(avro.WithLaxNames(nil)))
	if err != nil {
		return fmt.Errorf("%w: %w", errMalformed, err)
	}
	defer func() { _ = rows.Close() }()
	for {
		var row map[string]any
		if err := rows.Decode(&row); err == io.EOF { //nolint:errorlint // A wrapped EOF is a file that was cut short.
			return nil
		} else if err != nil {
			return fmt.Errorf("%w: %w", errMalformed, err)
		}
		named, ok := namedFile(row)
		if !ok {
			return fmt.Errorf("%w: a row names no file", errMalformed)
		}
		found(named)
	}
}
