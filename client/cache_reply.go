package client

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// reply is a response that has been read, and so can be given to several callers.
type reply struct {
	http.Response
	body     []byte    // Nil after a 304, when the document stands for it.
	broken   error     // Why the body ends early, if it does.
	document *document // Set once the body is known to be a table.
}

func receive(resp *http.Response, err error) (*reply, error) {
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	r := &reply{Response: *resp}
	r.body, r.broken = readAll(resp.Body)
	return r, nil
}

func (r *reply) parse() (err error) {
	if r.broken != nil {
		return r.broken
	}
	plain := r.body
	// net/http leaves a body packed if the caller set Accept-Encoding.
	if strings.EqualFold(r.Header.Get("Content-Encoding"), "gzip") {
		packed, err := gzip.NewReader(bytes.NewReader(r.body))
		if err != nil {
			return err
		}
		if plain, err = readAll(packed); err != nil {
			return err
		}
	}
	r.document, err = parseDocument(plain)
	return err
}

// serve turns a 304 into the 200 that it stands for.
func (r *reply) serve(e *entry) {
	r.StatusCode, r.Status, r.ContentLength, r.TransferEncoding = http.StatusOK, "200 OK", e.size(), nil
	r.body, r.broken, r.document = nil, nil, e.document
	if r.Header == nil {
		r.Header = http.Header{}
	}
	r.Header.Del("Content-Encoding")
	r.Header.Set("Content-Length", strconv.FormatInt(r.ContentLength, 10))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("ETag", e.tag)
}

// response returns a copy that is the caller's own.
func (r *reply) response(req *http.Request) *http.Response {
	resp := r.Response
	resp.Header, resp.Trailer = r.Header.Clone(), r.Trailer.Clone()
	if resp.Request == nil || resp.Request.URL.String() == req.URL.String() { // Otherwise it shows where a redirect led.
		resp.Request = req
	}
	body := &replayedBody{Reader: bytes.NewReader(r.body), broken: r.broken, document: r.document}
	if r.body == nil && r.document != nil {
		body.Reader = r.document.reader()
	}
	resp.Body = body
	return &resp
}

// replayedBody ends as the original did. A [Client] takes its document, and so parses nothing twice.
type replayedBody struct {
	io.Reader
	broken   error
	document *document
}

func (b *replayedBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && b.broken != nil {
		err = b.broken
	}
	return n, err
}

func (*replayedBody) Close() error { return nil }
