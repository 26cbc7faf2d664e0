package wire

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// MeteredBody is a request's body whose bytes count against a quota.
type MeteredBody interface {
	// Meter returns a reader whose bytes count too, for as long as the body's do.
	Meter(io.Reader) io.Reader
}

// ReadCompressedBody is ReadBody for a protocol whose clients may use gzip. The limits hold for what it inflates to.
func ReadCompressedBody(r *http.Request) ([]byte, error) {
	if !strings.EqualFold(r.Header.Get("Content-Encoding"), "gzip") {
		return ReadBody(r)
	}
	packed, err := readLimited(r.Body, r.ContentLength)
	if len(packed) == 0 {
		return nil, err
	}
	var inflated io.Reader
	if inflated, err = gzip.NewReader(bytes.NewReader(packed)); err != nil {
		return nil, BadRequest("Malformed request: the body is not gzip")
	}
	if metered, ok := r.Body.(MeteredBody); ok {
		inflated = metered.Meter(inflated)
	}
	body, err := readLimited(inflated, 0)
	if errors.Is(err, ErrPartialBody) && !errors.Is(err, catalog.ErrOverloaded) {
		return nil, BadRequest("Malformed request: the body's gzip is damaged") // All that was sent has arrived.
	}
	return body, err
}
