package client

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// incidentalHeaders change from one request to the next, and say nothing of who is asking. One
// that ends in "-" is a prefix. Any other header may be a credential, a realm or a tenant.
var incidentalHeaders = []string{
	"accept", "content-", "idempotency-key", "if-", "prefer",
	"b3", "baggage", "sentry-trace", "traceparent", "tracestate", "uber-trace-id",
	"x-amzn-trace-id", "x-b3-", "x-cloud-trace-context", "x-correlation-id", "x-datadog-", "x-request-id",
}

func incidental(header string) bool {
	return slices.ContainsFunc(incidentalHeaders, func(name string) bool {
		return header == name || strings.HasSuffix(name, "-") && strings.HasPrefix(header, name)
	})
}

// sessionOf keeps only a digest of the request's credentials.
func (o *owner) sessionOf(req *http.Request) sessionKey {
	digest := sha256.New()
	add := func(text string) { fmt.Fprintf(digest, "%d %s", len(text), text) }
	add(req.URL.User.String())
	for _, name := range slices.Sorted(maps.Keys(req.Header)) {
		if lower := strings.ToLower(name); !incidental(lower) && (!o.oneCaller || lower != "authorization") {
			for _, value := range req.Header[name] {
				add(lower)
				add(value)
			}
		}
	}
	return sessionKey{o, [sha256.Size]byte(digest.Sum(nil))}
}

// tableKey is where a table is. Its root has the server and the prefix, and so any catalog or branch.
type tableKey struct{ root, namespace, name string }

// operation is what a request does to tables.
type operation int

const (
	opNone operation = iota
	opLoad
	opCommit
	opDrop // or unregister
	opCreate
	opRegister
	opRename
	opTransaction
)

var operations = []struct {
	method string
	tail   []string
	op     operation
}{
	// A table may be called "rename" or "register", so its own routes come first.
	{http.MethodGet, []string{"namespaces", "{ns}", "tables", "{name}"}, opLoad},
	{http.MethodPost, []string{"namespaces", "{ns}", "tables", "{name}"}, opCommit},
	{http.MethodDelete, []string{"namespaces", "{ns}", "tables", "{name}"}, opDrop},
	{http.MethodPost, []string{"namespaces", "{ns}", "tables", "{name}", "unregister"}, opDrop},
	{http.MethodPost, []string{"namespaces", "{ns}", "tables"}, opCreate},
	{http.MethodPost, []string{"namespaces", "{ns}", "register"}, opRegister},
	{http.MethodPost, []string{"tables", "rename"}, opRename},
	{http.MethodPost, []string{"transactions", "commit"}, opTransaction},
}

// classify reads a path from its end, since a prefix may have any number of segments.
// The key has as much as the path names.
func classify(req *http.Request) (operation, tableKey) {
	segments := strings.Split(req.URL.EscapedPath(), "/")
	for _, candidate := range operations {
		cut := len(segments) - len(candidate.tail)
		if req.Method != candidate.method || cut < 0 || !slices.Contains(segments[:cut], "v1") ||
			!slices.EqualFunc(candidate.tail, segments[cut:], func(want, got string) bool { return want[0] == '{' || want == got }) {
			continue
		}
		key := tableKey{root: req.URL.Scheme + "://" + req.URL.Host + " " + req.Host + strings.Join(segments[:cut], "/")}
		for i, part := range candidate.tail {
			switch part {
			case "{ns}":
				key.namespace = canonical(segments[cut+i])
			case "{name}":
				key.name = canonical(segments[cut+i])
			}
		}
		return candidate.op, key
	}
	return opNone, tableKey{}
}

// canonical spells a segment as escape would. A bare "+" stays, since servers differ on what it means.
func canonical(segment string) string {
	parts := strings.Split(segment, "+")
	for i, part := range parts {
		parts[i] = escape(unescape(part))
	}
	return strings.Join(parts, "+")
}

// mayName reports whether k is id under some separator of namespace levels, which a transport is not told.
func (k tableKey) mayName(id Identifier) bool {
	levels, joined := id.Namespace, unescape(k.namespace)
	if unescape(k.name) != id.Name || len(levels) == 0 {
		return false
	}
	spare := len(joined) - len(strings.Join(levels, ""))
	if len(levels) == 1 || spare <= 0 {
		return len(levels) == 1 && joined == levels[0]
	}
	separator := joined[len(levels[0]):][:spare/(len(levels)-1)]
	return strings.Join(levels, separator) == joined
}

// extentOf is false for a load that the cache must pass on untouched: one that
// has conditions of its own, or parameters that could change the reply.
func extentOf(req *http.Request) (_ extent, cacheable bool) {
	for name := range req.Header {
		if name = strings.ToLower(name); name == "range" || strings.HasPrefix(name, "if-") {
			return 0, false
		}
	}
	query, err := url.ParseQuery(req.URL.RawQuery)
	switch query.Encode() {
	case "", "snapshots=all":
		return allSnapshots, err == nil
	case "snapshots=refs":
		return refSnapshots, err == nil
	}
	return 0, false
}
