package telemetry

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/tarncatalog/tarn/internal/version"
)

// flushTimeout is how long a stop waits for the collector.
const flushTimeout = 3 * time.Second

// Traces sends one node's spans to a collector. No request waits for that: spans
// are queued, and dropped when the queue is full.
type Traces struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
	log      *slog.Logger
}

// NewTraces starts sending to a URL from Destination. The SDK reads the other standard variables itself.
func NewTraces(ctx context.Context, destination, node string, log *slog.Logger) (*Traces, error) {
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(destination))
	if err != nil {
		return nil, err
	}
	self, err := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithAttributes(
		attribute.String("service.name", "tarn"),
		attribute.String("service.version", version.String()),
		attribute.String("service.instance.id", node),
	), resource.WithFromEnv())
	if err != nil {
		log.Warn("ignored a part of OTEL_RESOURCE_ATTRIBUTES", "error", err.Error())
	}
	provider := sdk.NewTracerProvider(sdk.WithResource(self), sdk.WithBatcher(&quietExporter{SpanExporter: exporter, log: log}))
	return &Traces{provider, provider.Tracer("tarn"), log}, nil
}

// Begin starts a request's span, within the caller's trace if it names one.
func (t *Traces) Begin(r *http.Request, operation, requestID string) (context.Context, trace.Span) {
	ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
	path := r.URL.EscapedPath()
	return t.tracer.Start(ctx, operation, trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(
		attribute.String("http.request.method", r.Method[:min(len(r.Method), 20)]),
		attribute.String("url.path", path[:min(len(path), 1024)]),
		attribute.String("tarn.request_id", requestID),
	))
}

// End ends a request's span. The cause of a failure stays in the log.
func (*Traces) End(span trace.Span, status int, principal string) {
	if principal != "" {
		span.SetAttributes(attribute.String("enduser.id", principal))
	}
	span.SetAttributes(attribute.Int("http.response.status_code", status))
	if status >= http.StatusInternalServerError {
		span.SetStatus(codes.Error, "")
	}
	span.End()
}

// Close sends the spans that are left, unless the collector is slow.
func (t *Traces) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		t.log.Warn("the last traces were not sent", "error", err.Error())
	}
}

// quietExporter puts the first of a run of failures in the node's log. The SDK would print each to stderr.
type quietExporter struct {
	sdk.SpanExporter
	log     *slog.Logger
	failing atomic.Bool
}

func (e *quietExporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	err := e.SpanExporter.ExportSpans(ctx, spans)
	if failing := err != nil; !e.failing.Swap(failing) && failing {
		e.log.Warn("traces are being dropped", "error", err.Error())
	}
	return nil
}
