package admin

import "github.com/tarncatalog/tarn/internal/catalog"

type hit struct {
	Kind      catalog.Kind `json:"kind"`
	Path      catalog.Path `json:"path"`
	InName    bool         `json:"in-name"`
	InComment bool         `json:"in-comment"`
	Columns   []string     `json:"columns"`
	Labels    []string     `json:"labels"`
}

// search does bounded work for each page. So a page may be empty and not the last.
func search(q *request) error {
	var cursor catalog.SearchCursor
	size, err := q.page(&cursor)
	if err != nil {
		return err
	}
	b, err := q.at(q.query.Get("ref"))
	if err != nil {
		return err
	}
	hits, next, err := b.Search(q.Context(), q.query.Get("text"), cursor, size)
	if err != nil {
		return err
	}
	var reply struct {
		Hits []hit  `json:"hits"`
		Next string `json:"next-page-token,omitzero"`
	}
	for _, h := range hits {
		reply.Hits = append(reply.Hits, hit(h))
	}
	if next != nil {
		reply.Next = tokenOf(next)
	}
	return q.send(reply)
}
