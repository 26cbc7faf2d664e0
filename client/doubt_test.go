package client_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/tarncatalog/tarn/client"
)

func TestASnapshotThatTheTableHoldsIsNeverRefused(t *testing.T) {
	t.Parallel()
	c, _ := startOrders(t)
	commit := must(appending(must(c.LoadTable(t.Context(), orders))(t)))(t)
	must(c.CommitTable(t.Context(), orders, commit))(t)
	commit.Updates = append(commit.Updates, setting("k", "v").Updates...)
	_, err := c.CommitTable(t.Context(), orders, commit)
	wantKind(t, err, client.ErrOutcomeUnknown)
	if e, is := errors.AsType[*client.Error](err); !is || e.StatusCode != http.StatusUnprocessableEntity {
		t.Errorf("got %v, want a 422", err)
	}
}

func TestDoubtOutlastsATransportThatRetries(t *testing.T) {
	t.Parallel()
	direct, tarn := startOrders(t)
	n := startNode(t, tarn, false, failAfterApplying, refuse(409, "CommitFailedException"))
	c := must(client.New(n.address, through(roundTripper(func(r *http.Request) (*http.Response, error) {
		resp, err := http.DefaultTransport.RoundTrip(r)
		if err != nil || resp.StatusCode != http.StatusBadGateway {
			return resp, err
		}
		_ = resp.Body.Close()
		r = r.Clone(r.Context())
		r.Body = must(r.GetBody())(t)
		return http.DefaultTransport.RoundTrip(r)
	}))))(t)
	_, err := c.UpdateTable(t.Context(), orders, appending)
	wantKind(t, err, client.ErrOutcomeUnknown)
	equal(t, snapshotsInHand(t, must(direct.LoadTable(t.Context(), orders))(t)), 1)
}

func TestARedirectRaisesNoDoubt(t *testing.T) {
	t.Parallel()
	f := startForeign(t, plainConfig, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			answer(409, icebergError("CommitFailedException"))(w, r)
		} else {
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		}
	})
	for _, c := range []*client.Client{f.client, connectByTransport(t, f.URL, newCache()).Client} {
		_, err := c.CommitTable(t.Context(), orders, setting("k", "v"))
		wantKind(t, err, client.ErrConflict)
	}
}
