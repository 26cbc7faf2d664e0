package client

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"strings"
)

type page struct {
	Namespaces  []Namespace    `json:"namespaces"`
	Identifiers []Identifier   `json:"identifiers"`
	Refs        []Ref          `json:"refs"`
	Events      []RefEvent     `json:"events"`
	Commits     []Commit       `json:"commits"`
	Changes     []Change       `json:"changes"`
	Hits        []SearchHit    `json:"hits"`
	Matches     []BulkMatch    `json:"matches"`
	Dropped     []DroppedEntry `json:"dropped"`
	Scan        string         `json:"scan"`
	Names       []string       `json:"names"`
	Next        string         `json:"next-page-token"`
}

func listIceberg[T any](ctx context.Context, c *Client, r route, items func(*page) []T) iter.Seq2[T, error] {
	return pages(items, func(token string, p *page) error {
		return c.do(ctx, request{method: http.MethodGet, route: paged(r, token), reply: p})
	})
}

// pages yields the items of each page, fetching a page only when it is needed.
// An error is the last thing it yields.
func pages[T any](items func(*page) []T, fetch func(token string, p *page) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		seen := map[string]bool{}
		for token := ""; !seen[token]; {
			seen[token] = true
			var p page
			if err := fetch(token, &p); err != nil {
				yield(none, err)
				return
			}
			for _, item := range items(&p) {
				if !yield(item, nil) {
					return
				}
			}
			if token = p.Next; token == "" {
				return
			}
		}
		yield(none, errors.New("the server repeated a page token, so the listing would never end"))
	}
}

// paged adds a page token. The empty one asks for the first page.
func paged(r route, token string) route {
	return func(cfg *config) (string, error) {
		path, err := r(cfg)
		if strings.Contains(path, "?") {
			return path + "&pageToken=" + escape(token), err
		}
		return path + "?pageToken=" + escape(token), err
	}
}
