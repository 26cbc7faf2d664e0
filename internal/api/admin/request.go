package admin

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// A client may ask for any page size, and gets at most maxPageSize.
const (
	defaultPageSize = 100
	maxPageSize     = 1000
)

// request is one call, with what its URL names.
type request struct {
	*http.Request
	w       http.ResponseWriter
	service *catalog.Service
	opts    wire.Options
	names   map[string]string // by their placeholders
	catalog catalog.Catalog
	ref     string
	query   url.Values
	body    []byte
}

func (q *request) catalogName() catalog.Name { return parseCatalog(q.names["{catalog}"]) }

func parseCatalog(name string) catalog.Name {
	if name != defaultCatalog {
		return catalog.ParseName(name)
	}
	return catalog.ParseName("")
}

func (q *request) send(reply any) error { return wire.SendJSON(q.w, reply) }

// done answers a write that has nothing to tell.
func (q *request) done(err error) error {
	if err == nil {
		q.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (q *request) readBody() (err error) {
	if len(q.query) > 0 { // Ignoring "?dry-run=true" would do what it was meant to prevent.
		return wire.BadRequest("This route takes no query: put its options in the body")
	}
	q.body, err = wire.ReadBody(q.Request)
	return err
}

// write serves a request under the write timeout.
func (q *request) write(serve func(*request) error) error {
	ctx, cancel := q.opts.WriteContext(q.Request)
	defer cancel()
	q.Request = q.WithContext(ctx)
	return serve(q)
}

// decode refuses unknown members: a misspelt "dry-run" or "expected-head" must not let a write through.
func (q *request) decode(into any) error {
	return wire.Decode(q.body, into, json.RejectUnknownMembers(true))
}

func missing(member string) error {
	return wire.BadRequest("Malformed request: %q is missing", member)
}

// required parses a revision that has no default.
func required(member, text string) (catalog.Revision, error) {
	if text == "" {
		return catalog.Revision{}, missing(member)
	}
	return catalog.ParseRevision(text)
}

// optional refuses an empty value, which is more likely an unset variable than a wish for the default.
func optional(member string, value *string) (string, error) {
	if value == nil {
		return "", nil
	} else if *value == "" {
		return "", wire.BadRequest("Malformed request: %q is empty", member)
	}
	return *value, nil
}

// at opens the catalog at a revision. Empty text is the default branch.
func (q *request) at(text string) (*catalog.Branch, error) {
	rev, err := catalog.ParseRevision(text)
	if err != nil {
		return nil, err
	}
	return q.catalog.At(q.Context(), rev)
}

// toWrite is at for a write, which may repeat one that landed before its branch was deleted.
func (q *request) toWrite(text string) (*catalog.Branch, error) {
	b, err := q.at(text)
	if refusal, ok := errors.AsType[*catalog.Error](err); ok {
		return q.catalog.Refusing(refusal), nil
	}
	return b, err
}

func (q *request) sign(author, message string) {
	q.catalog = q.catalog.Signed(catalog.Signature{Author: author, Message: message})
}

func (q *request) pageSize() (int, error) {
	size := q.query.Get("pageSize")
	if size == "" {
		return defaultPageSize, nil
	}
	n, err := strconv.ParseInt(size, 10, 64)
	if err != nil || n < 1 {
		return 0, wire.BadRequest("pageSize must be a whole number of at least 1, not %.30q", size)
	}
	return int(min(n, maxPageSize)), nil
}

// page reads the paging parameters into a cursor, which stays as it is for the first page.
func (q *request) page(cursor any) (size int, err error) {
	if token := q.query.Get("pageToken"); token != "" {
		content, err := base64.RawURLEncoding.DecodeString(token)
		if err != nil || json.Unmarshal(content, cursor, json.RejectUnknownMembers(true)) != nil {
			return 0, errPageToken
		}
	}
	return q.pageSize()
}

var errPageToken = wire.BadRequest("Invalid pageToken: send the next-page-token of an earlier reply")

func tokenOf(cursor any) string {
	content, _ := json.Marshal(cursor) // It holds only numbers, ids and refs' names.
	return base64.RawURLEncoding.EncodeToString(content)
}
