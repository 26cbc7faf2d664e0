package s3test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
)

// Proxy stands in front of a Server, to count its requests and to make it fail.
type Proxy struct {
	URL string
	// Store passes a request on, with its signature intact.
	Store http.Handler

	server *httptest.Server
	mu     sync.Mutex
	seen   []string
	fault  Fault
}

// A Fault may answer a request in the store's place, and reports whether it has.
type Fault func(http.ResponseWriter, *http.Request) bool

// NewProxy starts a proxy on loopback, which the caller must close.
func (s *Server) NewProxy() *Proxy {
	store := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(s.Endpoint, "http://")})
	store.Transport, store.ErrorLog = &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}, log.New(io.Discard, "", 0)
	p := &Proxy{Store: store}
	p.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.seen = append(p.seen, r.Method)
		fault := p.fault
		p.mu.Unlock()
		if fault == nil || !fault(w, r) {
			store.ServeHTTP(w, r)
		}
	}))
	p.URL = p.server.URL
	return p
}

// Close ends the proxy and the requests that it holds.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

// Inject offers every later request to fault. Nil mends the store.
func (p *Proxy) Inject(fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
}

// Requests returns the methods of the requests since the last call.
func (p *Proxy) Requests() (methods []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	methods, p.seen = p.seen, nil
	return methods
}

// Refuse answers with an error in S3's shape. It returns true, for a Fault to return.
func Refuse(w http.ResponseWriter, status int, code string) bool {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>as arn:aws:iam::123456789012:user/private</Message></Error>", code)
	return true
}

// Hang answers nothing until the client gives up. It returns true, for a Fault to return.
func Hang(r *http.Request) bool {
	_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice a client that has left.
	<-r.Context().Done()
	return true
}

// Cut passes a request on, and breaks the connection after that many bytes of the answer's body.
// With less than none, not even the status is sent.
func (p *Proxy) Cut(w http.ResponseWriter, r *http.Request, bytes int) bool {
	answer := httptest.NewRecorder()
	if p.Store.ServeHTTP(answer, r); bytes >= 0 {
		for name, values := range answer.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Next(bytes))
		_ = http.NewResponseController(w).Flush()
	}
	panic(http.ErrAbortHandler)
}
