package maintain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// errMalformed reports a manifest or a manifest list that no reader could use.
var errMalformed = errors.New("not an Iceberg manifest")

// link is a file that a row of a manifest list or of a manifest names.
type link struct {
	location string
	length   int64 // of a manifest, if its list says
	hasRows  bool  // a manifest list cannot be empty, by its snapshot's summary
	deleted  bool  // the row only records that a snapshot removed it
}

func readTable(ctx context.Context, area *warehouse.Area, location, checksum string) (*iceberg.Table, error) {
	file, err := area.Resolve(location)
	if err != nil {
		return nil, err
	}
	content, _, err := file.ReadMetadata(ctx, checksum)
	if err != nil {
		return nil, err
	}
	return iceberg.ParseTable(content)
}

// CheckManifestList reads a manifest list to its end.
func CheckManifestList(ctx context.Context, area *warehouse.Area, location string) error {
	return readLinks(ctx, area, link{location: location}, func(link) {})
}

func readLinks(ctx context.Context, area *warehouse.Area, from link, found func(link)) error {
	path, err := area.Resolve(from.location)
	if err != nil {
		return err
	}
	empty := true
	err = readLinksAt(ctx, path, from.length, func(l link) { empty = false; found(l) })
	if err == nil && empty && from.hasRows {
		return fmt.Errorf("%w: it lists nothing, and its snapshot has rows", errMalformed)
	}
	return err
}

func readLinksAt(ctx context.Context, path warehouse.Path, length int64, found func(link)) error {
	file, err := path.Open(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	// Avro has no end mark, so a file that was cut between two blocks would pass for a whole one.
	if err = decodeLinks(file, found); err == nil && file.BytesRead() < length {
		err = fmt.Errorf("%w: it has %d bytes, and its manifest list says %d", errMalformed, file.BytesRead(), length)
	}
	return cmp.Or(file.Failure(), err)
}

// decodeLinks streams a file of any size, and finds its few fields by name. Package manifest, which has to
// rewrite rows, holds a whole file and refuses a large one; here that would keep a table from being cleaned.
func decodeLinks(file io.Reader, found func(link)) error {
	const statusDeleted = 2
	// Clients name partition fields after columns, beyond what Avro allows.
	rows, err := ocf.NewReader(file, ocf.WithCodec(bzip2Codec{}), ocf.WithSchemaOpts(avro.WithLaxNames(nil)), ocf.WithDecodeOpts(avro.SkipUnknown()))
	if err != nil {
		return fmt.Errorf("%w: %w", errMalformed, err)
	}
	defer func() { _ = rows.Close() }()
	for {
		var row struct {
			Manifest string `avro:"manifest_path"`
			Length   int64  `avro:"manifest_length"`
			Status   int32  `avro:"status"`
			File     struct {
				Path string `avro:"file_path"`
			} `avro:"data_file"`
		}
		if err := rows.Decode(&row); err == io.EOF { //nolint:errorlint // A wrapped EOF is a file that was cut short.
			return nil
		} else if err != nil {
			return fmt.Errorf("%w: %w", errMalformed, err)
		}
		if row.Manifest == "" && row.File.Path == "" {
			return fmt.Errorf("%w: a row names no file", errMalformed)
		}
		found(link{location: cmp.Or(row.Manifest, row.File.Path), length: row.Length, deleted: row.Status == statusDeleted})
	}
}
