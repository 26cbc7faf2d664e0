// Package manifest reads and writes Iceberg's manifests and manifest lists. It does no I/O.
//
// Invariant: a row stays the bytes that its writer gave it, and an edit splices one field. So fields
// that Tarn does not know, and partition values of every type, pass through exactly.
package manifest

import (
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/twmb/avro/ocf"
)

// The limits on one file.
const (
	MaxBytes = 128 << 20 // both as it is stored, and once it is uncompressed
	MaxRows  = 1_000_000
)

// Every error of this package is one of these kinds.
var (
	ErrMalformed = errors.New("not a manifest that Tarn can use")
	ErrTooLarge  = errors.New("too large")
)

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %.500s", ErrMalformed, fmt.Sprintf(format, args...))
}

var errTooManyBytes = fmt.Errorf("%w: it holds more than %d MiB", ErrTooLarge, MaxBytes>>20)

// file is what a manifest and a manifest list share: Avro's container.
type file struct {
	header map[string][]byte
	layout *layout
	size   int
}

// Size returns the bytes that the file holds, uncompressed.
func (f *file) Size() int { return f.size }

// Header returns a value of the file's own metadata, or "".
func (f *file) Header(key string) string { return string(f.header[key]) }

const syncBytes = 16

// read passes each row to found. The library's reader would give only decoded rows.
func (f *file) read(content []byte, found func(value) error) (err error) {
	if len(content) > MaxBytes {
		return errTooManyBytes
	}
	c := cursor{rest: content}
	if string(c.take(4)) != "Obj\x01" {
		return malformed("it is not an Avro file")
	}
	f.header = map[string][]byte{}
	c.each(func() {
		key := string(c.bytes())
		if f.header[key] = bytes.Clone(c.bytes()); len(f.header) > maxFields {
			c.fail()
		}
	})
	marker := c.take(syncBytes)
	if c.failed {
		return malformed("its header is damaged")
	}
	if f.layout, err = parseLayout(f.Header("avro.schema")); err != nil {
		return err
	}
	inflate, done, err := inflater(f.Header("avro.codec"))
	if err != nil {
		return err
	}
	defer done()
	f.size = len(content) - len(c.rest)
	for rows := int64(0); len(c.rest) > 0; {
		count, stored := c.long(), c.bytes()
		if !bytes.Equal(c.take(syncBytes), marker) || count < 0 {
			return malformed("it is damaged or cut short")
		} else if count > MaxRows-rows {
			return fmt.Errorf("%w: it has more than %d rows", ErrTooLarge, MaxRows)
		}
		block, err := inflate(stored, MaxBytes)
		if rows, f.size = rows+count, f.size+len(block); f.size > MaxBytes {
			return errTooManyBytes
		} else if err != nil {
			return malformed("a block is damaged, or holds more than %d MiB: %v", MaxBytes>>20, err)
		}
		if err := f.readBlock(block, count, found); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) readBlock(block []byte, count int64, found func(value) error) error {
	c := cursor{rest: block}
	for range count {
		row := c.value(f.layout.root)
		if c.failed {
			return malformed("a row does not fit its schema")
		} else if err := found(value{f.layout.root, row}); err != nil {
			return err
		}
	}
	if len(c.rest) > 0 {
		return malformed("a block has more rows than it says")
	}
	return nil
}

func inflater(name string) (inflate func(block []byte, limit int64) ([]byte, error), done func(), _ error) {
	var codec ocf.Codec
	switch name {
	case "", "null":
		return func(block []byte, _ int64) ([]byte, error) { return block, nil }, func() {}, nil
	case "bzip2":
		return func(block []byte, limit int64) ([]byte, error) {
			return io.ReadAll(io.LimitReader(bzip2.NewReader(bytes.NewReader(block)), limit+1))
		}, func() {}, nil
	case "deflate":
		codec = deflate
	case "snappy":
		codec = ocf.SnappyCodec()
	case "zstandard":
		codec = ocf.MustZstdCodec(nil, nil)
	default:
		return nil, nil, malformed("its codec is %.50q", name)
	}
	return codec.(ocf.BoundedDecompressor).DecompressBounded, func() { _ = codec.Close() }, nil
}

// deflate is the one codec that every client reads.
var deflate = ocf.NopCloser(ocf.DeflateCodec(flate.BestSpeed))

func write(l *layout, header map[string][]byte, rows [][]byte) ([]byte, error) {
	header = maps.Clone(header)
	maps.DeleteFunc(header, func(key string, _ []byte) bool { return strings.HasPrefix(key, "avro.") })
	var content bytes.Buffer
	w, err := ocf.NewWriter(&content, l.schema, ocf.WithSchema(l.text), ocf.WithMetadata(header), ocf.WithCodec(deflate))
	if err != nil {
		return nil, malformed("%v", err)
	}
	for i := 0; i < len(rows) && err == nil; i++ {
		_, err = w.Write(rows[i])
	}
	if err = errors.Join(err, w.Close()); err != nil {
		return nil, malformed("%v", err)
	}
	return content.Bytes(), nil
}
