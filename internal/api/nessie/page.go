package nessie

import (
	"encoding/base64"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/catalog"
)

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
