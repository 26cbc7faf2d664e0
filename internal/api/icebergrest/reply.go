package icebergrest

import (
	"net/http"
	"strings"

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
	start := append(make([]byte, 0, len(m.Location)+64), '{')
	if m.Location != "" {
		start, _ = jsontext.AppendQuote(append(start, `"metadata-location":`...), m.Location) // A checked location is UTF-8.
		start = append(start, ',')
	}
	q.setTag(m.Tag)
	wire.SendParts(q.w, append(start, `"metadata":`...), m.JSON, []byte(ending))
	return nil
}
