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
	// prefix and spelled are the URL's prefix and the entry's name as the client gave them, with any ref.
	prefix, spelled string
	readOnly        bool // although it is a POST
	// refused says that branch stands in for a ref that could not be found.
	refused bool
}

// bindKey ties an Idempotency-Key to this request's method, target and body.
func (q *request) bindKey(rev catalog.Revision, segments []string) error {
	target := strings.Join(segments, "/")
	if ref := rev.String(); ref != "" {
		target = "@" + ref + " " + target
	}
	once, err := wire.Once(q.Request, target, q.query, q.body)
	if once != nil {
		q.branch = q.branch.Once(*once)
	}
	return err
}

func (q *request) flag(name string) (bool, error) { return wire.Flag(q.query, name) }

// The preferences (RFC 7240) that let a client keep its cache warm.
const (
	// preferLoad makes a commit answer as a load would, with the same config, credentials and tag.
	preferLoad = "return=representation"
	// preferFullTag lets the tag of a whole table earn a 304 from a load with snapshots=refs.
	preferFullTag = "full-etag"
)

func (q *request) prefers(preference string) bool {
	for _, header := range q.Header["Prefer"] {
		for listed := range strings.SplitSeq(header, ",") {
			if strings.EqualFold(strings.TrimSpace(listed), preference) {
				return true
			}
		}
	}
	return false
}
