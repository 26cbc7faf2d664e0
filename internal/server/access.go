package server

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/tarncatalog/tarn/internal/auth/signin"
	"github.com/tarncatalog/tarn/internal/settings"
	"github.com/tarncatalog/tarn/internal/span"
)

const (
	defaultTokenLifetime = "1h"
	maxTokenLifetime     = 24 * time.Hour
)

func (s *Settings) accessFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.Auth, "auth", "", "make callers sign in, or not, by this `MODE`: on or off (default on, but off on loopback without --public-url, --oidc-issuer or --admin-secret-file)")
	flags.StringVar(&s.AdminSecretFile, "admin-secret-file", "", "give the first admin the secret in this `FILE` (default a new one, written to DIR/"+adminSecretFile+")")
	flags.StringVar(&s.TokenLifetime, "token-lifetime", defaultTokenLifetime, "issue tokens that last for this `TIME`")
	flags.StringArrayVar(&s.OIDCIssuers, "oidc-issuer", nil, "trust the tokens of this `ISSUER`, as \"URL audience=VALUE [KEY=VALUE]...\" (repeatable)")
	flags.StringVar(&s.TLSCert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `FILE`")
	flags.StringVar(&s.TLSKey, "tls-key", "", "the certificate's private key, in this PEM `FILE`")
	flags.StringVar(&s.PublicURL, "public-url", "", "tell clients this `URL`, at which a proxy serves Tarn")
	settings.MarkPath(flags, "admin-secret-file", "tls-cert", "tls-key")
}

// access is the checked form of the settings that say who may connect, and how.
type access struct {
	auth          string // "on", "off", or "" to go by the address
	tokenLifetime time.Duration
	publicURL     *url.URL // nil without one
	certificate   *certificate
	issuers       []signin.Issuer
}

func (s *Settings) access() (a access, err error) {
	var c checker
	if s.Auth != "" {
		// YAML's readers, and tools that rewrite it, take on and off for booleans.
		mode := strings.ToLower(strings.TrimSpace(s.Auth))
		a.auth = c.choice("auth", cmp.Or(map[string]string{"true": "on", "false": "off"}[mode], s.Auth), "on", "off")
	} else if s.PublicURL != "" || s.AdminSecretFile != "" || len(s.OIDCIssuers) > 0 {
		a.auth = "on"
	}
	if a.issuers, err = signin.ParseIssuers(s.OIDCIssuers); err != nil {
		c.fail("--oidc-issuer: %w", err)
	} else if a.auth == "off" && len(a.issuers) > 0 {
		c.fail("--oidc-issuer has no use with --auth off")
	}
	lifetime := cmp.Or(s.TokenLifetime, defaultTokenLifetime)
	if a.tokenLifetime, err = span.Parse(lifetime); err != nil || a.tokenLifetime < time.Second || a.tokenLifetime > maxTokenLifetime {
		c.fail("--token-lifetime takes a time between 1s and 24h, such as 15m, not %.60q", lifetime)
	}
	if s.PublicURL != "" {
		u, ok := parseBaseURL(strings.TrimRight(strings.TrimSpace(s.PublicURL), "/"))
		if !ok {
			c.fail("--public-url must have the form http[s]://HOST[:PORT][/PATH]") // Not quoted: it may hold a password.
		}
		a.publicURL = u
	}
	if (s.TLSCert == "") != (s.TLSKey == "") {
		c.fail("--tls-cert and --tls-key go together")
	} else if s.TLSCert != "" {
		a.certificate = &certificate{certFile: expandHome(s.TLSCert), keyFile: expandHome(s.TLSKey)}
		if _, err := a.certificate.load(); err != nil {
			c.fail("%w", err)
		}
	}
	return a, errors.Join(c.faults...)
}

func (a access) scheme() string {
	if a.certificate != nil {
		return "https"
	}
	return "http"
}

// settleAuth decides, now that the address is bound, whether callers sign in.
func (s *Server) settleAuth(address string) bool {
	a, exposed := s.access, !s.guard.loopback || s.access.publicURL != nil
	on := a.auth == "on" || a.auth == "" && exposed
	encrypted := a.certificate != nil
	if a.publicURL != nil {
		encrypted = a.publicURL.Scheme == "https"
	}
	if exposed && !on {
		s.log.Warn("there is no sign-in: whoever can reach this address can change and drop every table", "listen", address)
	} else if exposed && !encrypted {
		s.log.Warn("secrets and tokens will cross the network in the clear: give --tls-cert and --tls-key, or an https --public-url", "listen", address)
	}
	return on
}
