package client

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// checkText refuses a body that JSON would change, by replacing bytes that are not UTF-8.
func (body members) checkText() error {
	for name, value := range body {
		var texts []string
		switch v := value.(type) {
		case string:
			texts = []string{v}
		case *string:
			texts = []string{*v}
		case []string:
			texts = v
		case map[string]string:
			texts = slices.AppendSeq(slices.Collect(maps.Keys(v)), maps.Values(v))
		case members:
			if err := v.checkText(); err != nil {
				return err
			}
		}
		if i := slices.IndexFunc(texts, func(s string) bool { return !utf8.ValidString(s) }); i >= 0 {
			return invalidf("%q, in %s, is not valid UTF-8", texts[i], name)
		}
	}
	return nil
}

// readRoot reads a metalake, a catalog or a label. The segments of its path are not escaped.
func (c *Client) readRoot(ctx context.Context, reply any, segments ...string) error {
	target := "/tarn/v1"
	for _, segment := range segments {
		if err := checkName(segment); err != nil {
			return err
		}
		target += "/" + escape(segment)
	}
	return c.send(ctx, request{method: http.MethodGet, reply: reply}, target, false)
}

// writeRoot changes a metalake, a catalog or a label. Such routes take no idempotency key.
func (c *Client) writeRoot(ctx context.Context, route string, body members, reply any) error {
	if err := body.checkText(); err != nil {
		return err
	}
	return c.send(ctx, request{method: http.MethodPost, body: body, reply: reply}, "/tarn/v1/"+route, false)
}

// writeCatalog changes something that the catalog has on every branch.
func (c *Client) writeCatalog(ctx context.Context, path string, body members) error {
	if err := body.checkText(); err != nil {
		return err
	}
	return c.tarn(ctx, path, request{method: http.MethodPost, body: c.signed(body)})
}

// revision is empty for the default branch.
func (c *Client) revision() string {
	_, ref, _ := strings.Cut(c.warehouse, "@")
	return ref
}

func (c *Client) entryQuery(path []string, query url.Values) url.Values {
	query["path"], query["ref"] = path, []string{c.revision()}
	return query
}

// readEntry reads about what is at path, at the client's revision.
func (c *Client) readEntry(ctx context.Context, route string, path []string, query url.Values, reply any) error {
	return c.tarn(ctx, "/"+route+"?"+c.entryQuery(path, query).Encode(), request{method: http.MethodGet, reply: reply})
}

// writeEntry changes what is at path, at the client's revision.
func (c *Client) writeEntry(ctx context.Context, route string, path []string, body members, reply any) error {
	body["path"], body["ref"] = append([]string{}, path...), c.revision()
	if err := body.checkText(); err != nil {
		return err
	}
	return c.tarn(ctx, "/"+route, request{method: http.MethodPost, body: c.signed(body), reply: reply})
}

// one returns the reply that send fills.
func one[T any](send func(reply any) error) (*T, error) {
	var reply T
	if err := send(&reply); err != nil {
		return nil, err
	}
	return &reply, nil
}

// all returns the list that is the given member of the reply that send fills.
func all[T any](member string, send func(reply any) error) ([]T, error) {
	var reply map[string]json.RawMessage
	if err := send(&reply); err != nil {
		return nil, err
	}
	var items []T
	if err := json.Unmarshal(reply[member], &items); err != nil {
		return nil, fmt.Errorf("the server's reply is no list of %s: %w", member, err)
	}
	return items, nil
}
