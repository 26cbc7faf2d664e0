package icebergrest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// Limits on a request's body.
const (
	MaxBodyBytes = 32 << 20
	MaxBodyDepth = 10_000 // the JSON library's; what is to be stored may nest far less
)

// request is one call, with what its URL names.
type request struct {
	*http.Request
	w      http.ResponseWriter
	query  url.Values
	branch *catalog.Branch
	kind   catalog.Kind // what the route is about
	path   catalog.Path // the namespace, table or view in the URL, if any
	body   []byte
}

// parseQuery refuses what URL.Query would drop in silence, such as a damaged "parent".
func (q *request) parseQuery() (err error) {
	if q.URL.RawQuery != "" {
		if q.query, err = url.ParseQuery(q.URL.RawQuery); err != nil {
			return badRequest("Malformed query: %v", err)
		}
	}
	return nil
}

func (q *request) readBody() error {
	if encoding := q.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return wire.Errorf(http.StatusUnsupportedMediaType, "BadRequestException", "Send the body uncompressed, not as %.30q", encoding)
	}
	var body bytes.Buffer
	var err error
	if q.ContentLength <= MaxBodyBytes {
		// Memory follows the bytes that arrive, not those that are promised.
		body.Grow(int(min(max(q.ContentLength, 0), 1<<20)) + bytes.MinRead)
		_, err = body.ReadFrom(io.LimitReader(q.Body, MaxBodyBytes+1))
	}
	if q.ContentLength > MaxBodyBytes || body.Len() > MaxBodyBytes {
		return wire.Errorf(http.StatusRequestEntityTooLarge, "BadRequestException", "A request body may hold at most %d MiB", MaxBodyBytes>>20)
	}
	if err != nil {
		// Not a 4xx: this may be a resend, and the first one may have landed.
		return fmt.Errorf("%w: %w", wire.ErrPartialBody, err)
	}
	q.body = bytes.TrimPrefix(body.Bytes(), []byte("\uFEFF"))
	return nil
}

// bindKey ties an Idempotency-Key to this request's method, target and body.
func (q *request) bindKey(segments []string) error {
	key := q.Header.Get("Idempotency-Key")
	if key == "" {
		return nil
	}
	parsed, err := uuid.Parse(key)
	if err != nil || len(key) != 36 {
		return badRequest("Idempotency-Key must be a UUID of 36 characters, not %.60q", key)
	}
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%s %s?%s\n", q.Method, strings.Join(segments, "/"), q.query.Encode())
	hash.Write(q.body)
	q.branch = q.branch.Once(catalog.Once{Key: parsed.String(), Fingerprint: hex.EncodeToString(hash.Sum(nil))})
	return nil
}

// flag reads a boolean parameter. PyIceberg capitalises them.
func (q *request) flag(name string) (bool, error) {
	switch value := q.query.Get(name); strings.ToLower(value) {
	case "", "false":
		return false, nil
	case "true":
		return true, nil
	default:
		return false, badRequest("%s must be true or false, not %.30q", name, value)
	}
}
