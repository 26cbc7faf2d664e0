package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/trace"
)

// Span starts a step of the request that ctx is tracing, and returns the function
// that ends it. For a request that is not traced it does nothing.
func Span(ctx context.Context, name string) (end func()) {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return func() {}
	}
	_, span := parent.TracerProvider().Tracer("tarn").Start(ctx, name)
	return func() { span.End() }
}
