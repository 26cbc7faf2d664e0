package server

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// guard keeps web pages away from a server that has no sign-in. A page can send
// requests across sites, or point its own name at 127.0.0.1 and so seem to be us.
type guard struct {
	loopback bool   // the listener is on a loopback address
	name     string // the host in --listen
}

var errCrossSite = errors.New("refused a request that a browser sent from another site")

func (g guard) check(r *http.Request) error {
	if g.loopback && !g.isLocal(r.Host) {
		return fmt.Errorf("refused Host %.100q: on loopback, Tarn answers only to localhost and loopback addresses", r.Host)
	}
	if site := r.Header["Sec-Fetch-Site"]; len(site) > 0 && site[0] != "same-origin" && site[0] != "none" {
		return errCrossSite
	}
	if origins := r.Header["Origin"]; len(origins) > 0 {
		if origin, err := url.Parse(origins[0]); err != nil || origin.Host == "" || !strings.EqualFold(origin.Host, r.Host) {
			return errCrossSite
		}
	}
	return nil
}

func (g guard) isLocal(hostport string) bool {
	host := strings.TrimSuffix((&url.URL{Host: hostport}).Hostname(), ".")
	if strings.EqualFold(host, g.name) || strings.EqualFold(host, "localhost") {
		return true
	}
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback()
}
