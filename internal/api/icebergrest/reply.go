package icebergrest

import (
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

func (q *request) sendJSON(value any) error { return wire.SendJSON(q.w, value) }

// done answers 204 unless err is set.
func (q *request) done(err error) error {
	if err == nil {
		q.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// setTag assigns the header's key directly. Header.Set would spell it "Etag",
// which Java's client, up to 1.11, does not find.
func (q *request) setTag(tag string) {
	if tag != "" {
		q.w.Header()["ETag"] = []string{`"` + tag + `"`}
	}
}

// listedTags yields each tag in If-None-Match, and whether it is the wildcard. Proxies may have weakened it.
func (q *request) listedTags(yield func(tag string, wildcard bool) bool) {
	for _, header := range q.Header["If-None-Match"] {
		for listed := range strings.SplitSeq(header, ",") {
			listed = strings.TrimPrefix(strings.TrimSpace(listed), "W/")
			if !yield(strings.Trim(listed, `"`), listed == "*") {
				return
			}
		}
	}
}

// Up to this size, copying metadata into one buffer costs less than one more system call.
const copyLimit = 64 << 10

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// The ends of the replies that carry metadata.
const (
	withConfig    = `,"config":{}}`
	withoutConfig = `}`
)

// sendMetadata wraps JSON that is already rendered, unless err is set.
func (q *request) sendMetadata(m catalog.Metadata, err error, ending string) error {
	if err != nil {
		return err
	}
	pooled := buffers.Get().(*[]byte)
	defer buffers.Put(pooled)
	buf := (*pooled)[:0]
	buf = append(buf, '{')
	if m.Location != "" {
		buf, _ = jsontext.AppendQuote(append(buf, `"metadata-location":`...), m.Location) // A checked location is UTF-8.
		buf = append(buf, ',')
	}
	buf = append(buf, `"metadata":`...)

	q.setTag(m.Tag)
	wire.StartBody(q.w, http.StatusOK, len(buf)+len(m.JSON)+len(ending))
	if len(m.JSON) <= copyLimit {
		buf = append(buf, m.JSON...)
	} else {
		_, _ = q.w.Write(buf)
		_, _ = q.w.Write(m.JSON)
		buf = buf[:0]
	}
	buf = append(buf, ending...)
	_, _ = q.w.Write(buf)
	*pooled = buf
	return nil
}
