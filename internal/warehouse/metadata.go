package warehouse

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
)

// MaxMetadataBytes is the largest metadata file, once uncompressed.
const MaxMetadataBytes = 256 << 20

// GzipSuffix ends the name of a compressed metadata file. Clients go by the name.
const GzipSuffix = ".gz.metadata.json"

// ErrChanged reports a metadata file whose content is not what was committed.
var ErrChanged = errors.New("its content has changed since it was committed")

func (p Path) tooLarge() error {
	return &LocationError{p.location, fmt.Sprintf("a metadata file may hold at most %d MiB", MaxMetadataBytes>>20)}
}

func checksum(content []byte) string {
	sum := sha256.Sum256(content)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// WriteMetadata is Create for a metadata file. It returns the checksum of the
// content before compression.
func (p Path) WriteMetadata(ctx context.Context, content []byte) (sum string, err error) {
	if len(content) > MaxMetadataBytes {
		return "", p.tooLarge()
	}
	stored := content
	if strings.HasSuffix(p.real, GzipSuffix) {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if _, err := w.Write(content); err != nil {
			return "", err
		}
		if err := w.Close(); err != nil {
			return "", err
		}
		stored = packed.Bytes()
	}
	return checksum(content), p.Create(ctx, stored)
}

// ReadMetadata returns a metadata file's JSON and checksum. If want is set and
// the checksum differs, the error is ErrChanged.
func (p Path) ReadMetadata(ctx context.Context, want string) (content []byte, sum string, err error) {
	file, err := p.Open(ctx)
	if err != nil {
		return nil, "", err
	}
	defer func() { _ = file.Close() }()
	content, err = inflate(file)
	switch {
	case file.Failure() != nil:
		return nil, "", file.Failure()
	case err != nil && want != "":
		return nil, "", ErrChanged
	case err != nil:
		return nil, "", &LocationError{p.location, "its gzip stream is damaged: " + err.Error()}
	case len(content) > MaxMetadataBytes:
		return nil, "", p.tooLarge()
	}
	if sum = checksum(content); want != "" && sum != want {
		return nil, "", ErrChanged
	}
	return bytes.TrimPrefix(content, []byte("\uFEFF")), sum, nil
}

// inflate reads up to one byte past the limit, through gzip if the content starts like it.
func inflate(file io.Reader) ([]byte, error) {
	buffered := bufio.NewReader(file)
	var source io.Reader = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		source = unzipped
	}
	return io.ReadAll(io.LimitReader(source, MaxMetadataBytes+1))
}
