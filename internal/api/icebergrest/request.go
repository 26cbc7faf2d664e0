package icebergrest

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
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

// bindKey ties an Idempotency-Key to this request's method, target and body.
func (q *request) bindKey(segments []string) error {
	once, err := wire.Once(q.Request, strings.Join(segments, "/"), q.query, q.body)
	if once != nil {
		q.branch = q.branch.Once(*once)
	}
	return err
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
