package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/api/icebergrest"
	"github.com/tarncatalog/tarn/internal/api/oauth"
	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/auth/signin"
	"github.com/tarncatalog/tarn/internal/catalog"
)

const errTooManySignIns overload = "this node has too many sign-ins in progress"

var errResent = errors.New("the token is no longer good, and an earlier request with this key has been answered")

func (s *Server) accounts(ctx context.Context, name string, groups []string) (*auth.Identity, []auth.Secret, error) {
	account, err := s.catalogs.Account(ctx, name, groups)
	if errors.Is(err, catalog.ErrInvalid) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	return account.Identity, account.Secrets, nil
}

// isTokenRequest is asked only of Iceberg's routes, so no path of another API can pass for one.
func (s *Server) isTokenRequest(to api, r *http.Request) bool {
	return s.signIn != nil && to == s.iceberg && icebergrest.IsTokenRoute(r)
}

func asksWays(r *http.Request) bool {
	return r.URL.Path == signin.WaysPath && r.Method == http.MethodGet
}

// identify finds who sent a request, or else answers it. It reads no body.
func (s *Server) identify(ctx context.Context, w *recorder, r *http.Request) (context.Context, error) {
	var err error = errTooManySignIns
	if s.admission.signIns.take(1) {
		defer s.admission.signIns.give(1)
		ctx, err = s.signIn.Enter(ctx, oauth.Bearer(r), r.Method != http.MethodGet)
	}
	if err == nil {
		w.principal = auth.From(ctx).Name
		return ctx, nil
	}
	refusal, refused := errors.AsType[*signin.Refusal](err)
	if refused {
		if doubt := s.mayHaveLanded(ctx, r); doubt != nil {
			refused, err = false, doubt
		}
	}
	if !refused {
		refuse(w, r, wire.Failure(err, s.explain))
		return nil, err
	}
	s.metrics.SignInFailures.WithLabelValues(string(refusal.Reason)).Inc()
	challenge := `Bearer realm="tarn"`
	if w.source = s.source(r); refusal.Reason != signin.NoToken {
		challenge += `, error="invalid_token"`
	}
	w.Header().Set("WWW-Authenticate", challenge)
	refuse(w, r, wire.Errorf(http.StatusUnauthorized, "NotAuthorizedException", "%s", refusal.Message))
	return nil, err
}

// mayHaveLanded finds an Iceberg write that is resent with a token that has ended since its first
// copy was answered. On a 401 the client would delete the files of a commit that has landed.
func (s *Server) mayHaveLanded(ctx context.Context, r *http.Request) error {
	key, badKey := uuid.Parse(r.Header.Get("Idempotency-Key"))
	name, iceberg := icebergrest.CatalogOf(r)
	if badKey != nil || !iceberg || r.Method == http.MethodGet || r.Method == http.MethodHead {
		return nil //nolint:nilerr // Without a key, nothing tells of a first copy.
	}
	principal := s.signIn.Claimant(oauth.Bearer(r))
	if principal == "" {
		return nil
	}
	used, err := s.catalogs.KeyUsed(auth.With(ctx, auth.System), name, principal, key.String())
	if used {
		err = errResent
	}
	if err != nil {
		return fmt.Errorf("%w: %w", catalog.ErrUnknownOutcome, err)
	}
	return nil
}

func (s *Server) answerToken(w *recorder, r *http.Request) error {
	w.source = s.source(r)
	token, err := s.grantToken(r, w.source)
	oauth.Send(w, r, token, err, s.explain)
	w.principal = token.Principal
	if refusal, ok := errors.AsType[*signin.Refusal](err); ok {
		s.metrics.SignInFailures.WithLabelValues(string(refusal.Reason)).Inc()
		if refusal.Principal != "" {
			return fmt.Errorf("as %s: %w", refusal.Principal, err)
		}
	}
	return err
}

func (s *Server) grantToken(r *http.Request, source string) (signin.Token, error) {
	q, err := oauth.Read(r, source) // Before it takes a place, which a slow sender would hold.
	if err != nil {
		return signin.Token{}, err
	}
	if !s.admission.signIns.take(1) {
		return signin.Token{}, errTooManySignIns
	}
	defer s.admission.signIns.give(1)
	return q.Grant(s.catalogs.Begin(r.Context(), true), s.signIn)
}

// source is the address against which failures are counted. A proxy's word is taken only if
// --public-url says that there is one, and the peer is near. One host has a whole /64 of IPv6.
func (s *Server) source(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	addr := peer.Addr().Unmap()
	if hops := r.Header["X-Forwarded-For"]; len(hops) > 0 && s.access.publicURL != nil && (addr.IsLoopback() || addr.IsPrivate()) {
		last := hops[len(hops)-1]
		last = strings.TrimSpace(last[strings.LastIndexByte(last, ',')+1:])
		if client, err := netip.ParseAddr(last); err == nil {
			addr = client.Unmap()
		} else if client, err := netip.ParseAddrPort(last); err == nil {
			addr = client.Addr().Unmap()
		}
	}
	if addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}

// mayScrape keeps the metrics from a principal that has no grant at all.
func (s *Server) mayScrape(w *recorder, r *http.Request) error {
	if s.signIn == nil {
		return nil
	}
	ctx, err := s.identify(s.catalogs.Begin(r.Context(), false), w, r)
	if err != nil {
		return err
	}
	if err = s.catalogs.NeedSomeGrant(ctx); errors.Is(err, catalog.ErrForbidden) {
		refuse(w, r, wire.Errorf(http.StatusForbidden, "ForbiddenException", "%v", err))
	} else if err != nil {
		refuse(w, r, wire.Failure(err, s.explain))
	}
	return err
}
