package server

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/tarncatalog/tarn/internal/web"
)

// guard keeps web pages away from a server that has no sign-in. A page can send
// requests across sites, or point its own name at 127.0.0.1 and so seem to be us.
type guard struct {
	loopback bool     // the listener is on a loopback address
	name     string   // the host in --listen
	public   *url.URL // --public-url, or nil
}

var errCrossSite = errors.New("refused a request that a browser sent from another site")

func (g guard) check(r *http.Request) error {
	if g.loopback && !g.isLocal(r.Host) {
		return fmt.Errorf("refused Host %.100q: on loopback, Tarn answers only to localhost, loopback addresses and the host in --public-url", r.Host)
	}
	if site := r.Header["Sec-Fetch-Site"]; len(site) > 0 && site[0] != "same-origin" && site[0] != "none" && !web.IsVisit(r) {
		return errCrossSite
	}
	if origins := r.Header["Origin"]; len(origins) > 0 {
		if origin, err := url.Parse(origins[0]); err != nil || origin.Host == "" || !strings.EqualFold(origin.Host, r.Host) && !g.isPublic(origin) {
			return errCrossSite
		}
	}
	return nil
}

// isPublic allows for a proxy that rewrites Host.
func (g guard) isPublic(origin *url.URL) bool {
	return g.public != nil && origin.Scheme == g.public.Scheme && strings.EqualFold(origin.Host, g.public.Host)
}

func (g guard) isLocal(hostport string) bool {
	host := strings.TrimSuffix((&url.URL{Host: hostport}).Hostname(), ".")
	if strings.EqualFold(host, g.name) || strings.EqualFold(host, "localhost") || g.public != nil && strings.EqualFold(host, g.public.Hostname()) {
		return true
	}
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback()
}
