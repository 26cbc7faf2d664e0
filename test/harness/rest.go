package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// client keeps a connection for each concurrent caller, and uses no proxy.
var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}, Timeout: Patience}

// Request is one call to the Iceberg REST API.
type Request struct {
	Method string
	Path   string
	Body   any    // sent as JSON, unless it is nil
	Key    string // its Idempotency-Key, if any
	Tag    string // its If-None-Match, if any
}

// Reply is a whole answer.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// OK reports a 2xx.
func (r Reply) OK() bool { return r.Status/100 == 2 }

// Send makes a request. An error means that no whole answer came.
func (p *Process) Send(r Request) (Reply, error) {
	var body io.Reader
	if r.Body != nil {
		encoded, err := json.Marshal(r.Body)
		if err != nil {
			return Reply{}, err
		}
		body = bytes.NewReader(encoded)
	}
	req, err := http.NewRequest(r.Method, p.URL+r.Path, body)
	if err != nil {
		return Reply{}, err
	}
	req.GetBody = nil // Otherwise net/http resends a write that has a key, unseen.
	req.Header.Set("Content-Type", "application/json")
	if r.Key != "" {
		req.Header.Set("Idempotency-Key", r.Key)
	}
	if r.Tag != "" {
		req.Header.Set("If-None-Match", r.Tag)
	}
	resp, err := client.Do(req)
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	var content bytes.Buffer
	content.Grow(int(resp.ContentLength) + bytes.MinRead)
	if _, err := content.ReadFrom(resp.Body); err != nil {
		return Reply{}, err
	}
	return Reply{resp.StatusCode, resp.Header, content.Bytes()}, nil
}

// Do is Send for a request that must succeed.
func (p *Process) Do(r Request) (Reply, error) {
	reply, err := p.Send(r)
	if err == nil && !reply.OK() {
		err = fmt.Errorf("%s %s: %d %s", r.Method, r.Path, reply.Status, reply.Body)
	}
	return reply, err
}
