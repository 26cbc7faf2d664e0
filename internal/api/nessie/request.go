package nessie

import (
	"context"
	"encoding/base64"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// request is one call, with what its URL names.
type request struct {
	*http.Request
	target
	ctx     context.Context // with a write's deadline
	w       http.ResponseWriter
	query   url.Values
	body    []byte
	service *catalog.Service
	catalog catalog.Catalog
	filters *filterCache
}

func (q *request) readBody() (err error) {
	// The Java client compresses every body unless it is told not to.
	if q.body, err = wire.ReadCompressedBody(q.Request); err != nil || len(q.body) == 0 {
		return err
	}
	if given := q.Header.Get("Content-Type"); given != "" {
		if media, _, _ := mime.ParseMediaType(given); media != "application/json" {
			return wire.Errorf(http.StatusUnsupportedMediaType, "", "Send the body as application/json, not as %.60q", given)
		}
	}
	return nil
}

func (q *request) decode(into any) error { return wire.Decode(q.body, into) }

// param reads a parameter that each version spells in its own way.
func (q *request) param(v1, v2 string) string {
	if q.v1 {
		return q.query.Get(v1)
	}
	return q.query.Get(v2)
}

func (q *request) flag(name string) (bool, error) { return wire.Flag(q.query, name) }

// count reads a parameter that is 0 if it is missing.
func (q *request) count(v1, v2 string) (int, error) {
	text := q.param(v1, v2)
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		name := v2
		if q.v1 {
			name = v1
		}
		return 0, badRequest("%s must be a whole number from 0, not %.30q", name, text)
	}
	return int(n), nil
}

func (q *request) fetchAll() (bool, error) {
	switch value := q.query.Get("fetch"); strings.ToUpper(value) {
	case "", "MINIMAL":
		return false, nil
	case "ALL":
		return true, nil
	default:
		return false, badRequest("fetch must be MINIMAL or ALL, not %.30q", value)
	}
}

// cursor is where a page starts. It names the commits that the first page read, so that the pages agree.
type cursor struct {
	Commit string       `json:"c,omitzero"`
	Other  string       `json:"o,omitzero"` // the second commit of a diff
	Key    catalog.Path `json:"k,omitzero"`
	Ref    string       `json:"r,omitzero"` // the name before the page's first
}

// page is the part of a listing's reply that says whether it goes on.
type page struct {
	HasMore bool    `json:"hasMore"`
	Token   *string `json:"token"`

	size, taken int // a size of 0 is no limit
	from        cursor
}

func (q *request) page() (p page, err error) {
	if p.size, err = q.count("maxRecords", "max-records"); err != nil {
		return p, err
	}
	if token := q.param("pageToken", "page-token"); token != "" {
		text, err := base64.RawURLEncoding.DecodeString(token)
		if err != nil || json.Unmarshal(text, &p.from) != nil {
			return p, badRequest("Invalid page token")
		}
	}
	return p, nil
}

// admit takes one more item, or reports that the page is full and the next starts at that item.
func (p *page) admit(at cursor) bool {
	if p.taken++; p.size == 0 || p.taken <= p.size {
		return true
	}
	text, _ := json.Marshal(at) // Stored names are UTF-8.
	p.HasMore, p.Token = true, new(base64.RawURLEncoding.EncodeToString(text))
	return false
}
