package server

import (
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/tarncatalog/tarn/internal/api/admin"
	"github.com/tarncatalog/tarn/internal/api/oauth"
	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/webhook"
)

// webhookSender is a catalog.WebhookSender.
type webhookSender struct{ *webhook.Poster }

func (s webhookSender) Send(ctx context.Context, url string, key []byte, from catalog.Name, e catalog.Event) error {
	body, err := admin.CloudEvent(from, e)
	if err != nil {
		return err
	}
	return s.Post(ctx, url, key, e.ID, body)
}

// renew is wire.Options.Renew. Its context has no span, or a stream would add to one trace for as long as it lasts.
func (s *Server) renew(r *http.Request) (context.Context, error) {
	ctx := s.catalogs.Begin(trace.ContextWithSpanContext(r.Context(), trace.SpanContext{}), true)
	if s.signIn == nil {
		return ctx, nil
	}
	return s.signIn.Enter(ctx, oauth.Bearer(r), false)
}

// FlushError lets a stream flush, and notes when it began: only the time until then is the node's.
func (r *recorder) FlushError() error {
	if r.began.IsZero() {
		r.began = time.Now()
	}
	return http.NewResponseController(r.ResponseWriter).Flush()
}

// Unwrap lets a stream set its deadlines.
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
