package icebergrest

import (
	"encoding/base64"
	"strconv"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// A client may ask for any page size, and gets at most MaxPageSize.
const (
	DefaultPageSize = 1000
	MaxPageSize     = 10_000
)

// page reads the paging parameters. Without a pageToken, even an empty one, the
// protocol wants everything in one reply.
func (q *request) page() (catalog.Page, error) {
	page := catalog.Page{Size: DefaultPageSize}
	if size := q.query.Get("pageSize"); size != "" {
		n, err := strconv.ParseInt(size, 10, 64)
		if err != nil || n < 1 {
			return page, wire.BadRequest("pageSize must be a whole number of at least 1, not %.30q", size)
		}
		page.Size = int(min(n, MaxPageSize))
	}
	if !q.query.Has("pageToken") {
		return catalog.Page{}, nil
	}
	token := q.query.Get("pageToken")
	if token == "" {
		return page, nil
	}
	after, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || len(after) < 2 || after[0] != tokenMark {
		return page, wire.BadRequest("Invalid pageToken: send the next-page-token of an earlier reply")
	}
	page.After = string(after[1:])
	return page, nil
}

// tokenMark starts every page token, before the last name sent. It keeps most
// other text from passing as a token and skipping names in silence.
const tokenMark = 1

// list returns one page of names and the next page's token, which is nil after the last.
func (q *request) list(namespace catalog.Path) (names []string, next *string, err error) {
	page, err := q.page()
	if err != nil {
		return nil, nil, err
	}
	names, more, err := q.branch.List(q.Context(), q.kind, namespace, page)
	if more {
		next = new(base64.RawURLEncoding.EncodeToString(append([]byte{tokenMark}, names[len(names)-1]...)))
	}
	return names, next, err
}

func listNamespaces(q *request) error {
	parent, err := q.parent()
	if err != nil {
		return err
	}
	names, next, err := q.list(parent)
	if err != nil {
		return err
	}
	paths := make([]catalog.Path, len(names))
	for i, name := range names {
		paths[i] = parent.Child(name)
	}
	return q.sendJSON(struct {
		Namespaces []catalog.Path `json:"namespaces"`
		Next       *string        `json:"next-page-token"`
	}{paths, next})
}

func listEntries(q *request) error {
	names, next, err := q.list(q.path)
	if err != nil {
		return err
	}
	type listed struct {
		Namespace catalog.Path `json:"namespace"`
		Name      string       `json:"name"`
	}
	entries := make([]listed, len(names))
	for i, name := range names {
		entries[i] = listed{q.path, name}
	}
	return q.sendJSON(struct {
		Identifiers []listed `json:"identifiers"`
		Next        *string  `json:"next-page-token"`
	}{entries, next})
}
