package nessie

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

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
	filters filterCache
}

func (q *request) readBody() (err error) {
	// The Java client compresses every body unless it is told not to.
	if q.body, err = wire.ReadCompressedBody(q.Request); err != nil || len(q.body) == 0 {
		return err
	}
	return wire.CheckMedia(q.Request)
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
