package maintain

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
)

// bzip2Codec reads the one codec of Iceberg's clients that the Avro library lacks.
type bzip2Codec struct{}

func (bzip2Codec) Name() string                    { return "bzip2" }
func (bzip2Codec) Close() error                    { return nil }
func (bzip2Codec) Compress([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }

func (bzip2Codec) Decompress(block []byte) ([]byte, error) {
	const limit = 64 << 20 // The library's own, for its other codecs.
	rows, err := io.ReadAll(io.LimitReader(bzip2.NewReader(bytes.NewReader(block)), limit+1))
	if len(rows) > limit {
		return nil, fmt.Errorf("a block holds more than %d MiB", limit>>20)
	}
	return rows, err
}
