package wire

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// Limits on a request's body.
const (
	MaxBodyBytes = 32 << 20
	MaxBodyDepth = 10_000 // the JSON library's; what is to be stored may nest far less
)

// Options configures an API's handler. The first two are required.
type Options struct {
	// WriteTimeout bounds a write, and so its waits for locks, from when its body has arrived.
	WriteTimeout time.Duration
	Explain      Explainer
	// PublicURL is where a proxy serves Tarn, without a slash at its end.
	PublicURL string
	// Renew returns the context that a request would get if it arrived now, or why it would be refused. It is for streams.
	Renew func(*http.Request) (context.Context, error)
	// Stopping is closed when streams must end, so that the node can.
	Stopping <-chan struct{}
}

// BaseURL returns the start of every URL that is advertised to a request's client. It has no slash at its end.
func (o Options) BaseURL(r *http.Request) string {
	switch {
	case o.PublicURL != "":
		return o.PublicURL
	case r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https":
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// WriteContext returns the context for a write whose body has arrived.
func (o Options) WriteContext(r *http.Request) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(r.Context(), o.WriteTimeout, ErrTimedOut)
}

// BadRequest refuses a request that is malformed.
func BadRequest(format string, args ...any) error {
	return Errorf(http.StatusBadRequest, "BadRequestException", format, args...)
}

// RawPath is the path as it was sent. URL.EscapedPath would rebuild one that holds
// a stray byte, such as unescaped UTF-8, and turn its "%2F" into a slash.
func RawPath(r *http.Request) string {
	if r.URL.RawPath != "" {
		return r.URL.RawPath
	}
	return r.URL.EscapedPath()
}

// Query refuses what URL.Query would drop in silence.
func Query(r *http.Request) (url.Values, error) {
	if r.URL.RawQuery == "" {
		return nil, nil
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, BadRequest("Malformed query: %v", err)
	}
	return query, nil
}

// Flag reads a parameter that is false if it is missing. Python's clients capitalise the words.
func Flag(query url.Values, name string) (bool, error) {
	switch value := query.Get(name); strings.ToLower(value) {
	case "", "false":
		return false, nil
	case "true":
		return true, nil
	default:
		return false, BadRequest("%s must be true or false, not %.30q", name, value)
	}
}

// ReadBody reads a body whole. A handler calls it before it acts, so that admission control can still refuse the request.
func ReadBody(r *http.Request) ([]byte, error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return nil, Errorf(http.StatusUnsupportedMediaType, "BadRequestException", "Send the body uncompressed, not as %.30q", encoding)
	}
	return readLimited(r.Body, r.ContentLength)
}

func readLimited(from io.Reader, promised int64) ([]byte, error) {
	var body bytes.Buffer
	var err error
	if promised <= MaxBodyBytes {
		// Memory follows the bytes that arrive, not those that are promised.
		body.Grow(int(min(max(promised, 0), 1<<20)) + bytes.MinRead)
		_, err = body.ReadFrom(io.LimitReader(from, MaxBodyBytes+1))
	}
	if promised > MaxBodyBytes || body.Len() > MaxBodyBytes {
		return nil, Errorf(http.StatusRequestEntityTooLarge, "BadRequestException", "A request body may hold at most %d MiB", MaxBodyBytes>>20)
	}
	if err != nil {
		// Not a 4xx: this may be a resend, and the first one may have landed.
		return nil, fmt.Errorf("%w: %w", ErrPartialBody, err)
	}
	return bytes.TrimPrefix(body.Bytes(), []byte("\uFEFF")), nil
}

// Once ties an Idempotency-Key to a request's method, query and body, and to a target that
// tells its route from every other of the catalog's. It returns nil if the request has no key.
func Once(r *http.Request, target string, query url.Values, body []byte) (*catalog.Once, error) {
	key := r.Header.Get("Idempotency-Key")
	if key == "" {
		return nil, nil
	}
	parsed, err := uuid.Parse(key)
	if err != nil || len(key) != 36 {
		return nil, BadRequest("Idempotency-Key must be a UUID of 36 characters, not %.60q", key)
	}
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%s %s?%s\n", r.Method, target, query.Encode())
	hash.Write(body)
	return &catalog.Once{Key: parsed.String(), Fingerprint: hex.EncodeToString(hash.Sum(nil))}, nil
}
