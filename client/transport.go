package client

import "net/http"

// Transport gives a [Cache] to any Iceberg REST client that takes an [http.RoundTripper].
// That client sees a 200 where the server sent a 304. Other requests pass through untouched.
//
// Requests share a session only if their headers are equal, apart from those for tracing and
// those that describe the body. So a new token starts a new session, and whatever adds
// credentials must come before the transport, not in its base.
type Transport struct {
	base   http.RoundTripper
	tables owner
}

// Transport returns a transport that sends requests through base, or [http.DefaultTransport] if that is nil.
func (c *Cache) Transport(base http.RoundTripper) *Transport {
	if base == nil {
		base = http.DefaultTransport
	}
	return &Transport{base: base, tables: owner{cache: c}}
}

// RoundTrip implements [http.RoundTripper]. It never sends a request twice.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	return t.tables.roundTrip(req, t.base.RoundTrip)
}

// Close drops the tables that the transport has cached, with their credentials.
// Requests still work afterwards, and cache nothing.
func (t *Transport) Close() { t.tables.close() }

type sender func(*http.Request) (*http.Response, error)

// roundTrip is the way into the cache, for a Client as for a Transport.
func (o *owner) roundTrip(req *http.Request, next sender) (_ *http.Response, err error) {
	c := o.cache
	op, table := classify(req)
	if c == nil || op == opNone {
		return next(req)
	}
	key := o.sessionOf(req)
	var body *subjects
	if table.name == "" {
		if body, req, err = readSubjects(req); err != nil {
			return nil, err
		}
		table.name = escape(body.Name)
	}
	which, cacheable := extentOf(req)
	switch {
	case op == opDrop:
		return c.remove(key, func(k tableKey) bool { return k == table }, req, next)
	case op == opRename, op == opTransaction:
		return c.remove(key, func(k tableKey) bool { return k.root == table.root && body.include(k) }, req, next)
	case table.name == "", body != nil && body.Staged, !cacheable, op == opLoad && hasBody(req):
		return next(req)
	}
	sl := c.enter(key, table)
	if sl == nil {
		return next(req)
	}
	defer c.leave(sl)
	if op == opLoad {
		return c.load(sl, which, req, next)
	}
	return c.write(sl, op, req, next)
}

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

// withHeader leaves req as it is, as a RoundTripper must.
func withHeader(req *http.Request, name, value string) *http.Request {
	if req = req.Clone(req.Context()); req.Header == nil {
		req.Header = http.Header{}
	}
	req.Header.Add(name, value)
	return req
}
