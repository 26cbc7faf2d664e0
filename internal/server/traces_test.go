package server_test

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	collect "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/tarncatalog/tarn/internal/server"
)

// TestMain keeps every test from reaching a collector of the developer's.
func TestMain(m *testing.M) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OTEL_") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

type collector struct {
	*httptest.Server
	mu    sync.Mutex
	from  string // the path and the service of the last export
	spans []*traces.Span
}

func newCollector(t *testing.T) *collector {
	c := &collector{}
	c.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var export collect.ExportTraceServiceRequest
		body, _ := io.ReadAll(r.Body)
		if err := proto.Unmarshal(body, &export); err != nil {
			t.Error(err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.from = r.URL.Path
		for _, resource := range export.ResourceSpans {
			for _, a := range resource.Resource.Attributes {
				if a.Key == "service.name" {
					c.from += " " + a.Value.GetStringValue()
				}
			}
			for _, scope := range resource.ScopeSpans {
				c.spans = append(c.spans, scope.Spans...)
			}
		}
	}))
	t.Cleanup(c.Close)
	return c
}

func TestTraceOfAWrite(t *testing.T) {
	t.Parallel()
	const traceID, caller = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	c := newCollector(t)
	n := start(t, server.Settings{Data: t.TempDir(), OTLPEndpoint: c.URL})
	_, id := n.call(200, "POST", "/v1/namespaces", `{"namespace":["db"]}`, "Traceparent", "00-"+traceID+"-"+caller+"-01")
	n.call(200, "GET", "/v1/config", "", "Traceparent", "00-"+traceID+"-"+caller+"-00") // The caller does not sample it.
	n.call(200, "GET", "/healthz", "")
	if line := lineOf(t, n.stop(), id); line["trace_id"] != traceID {
		t.Errorf("logged %v, want the trace's id", line)
	}
	c.Close()

	names := map[string]string{caller: "caller"}
	for _, span := range c.spans {
		names[hex.EncodeToString(span.SpanId)] = span.Name
	}
	var got []string
	for _, span := range c.spans {
		text := fmt.Sprintf("%x %s > %s", span.TraceId, names[hex.EncodeToString(span.ParentSpanId)], span.Name)
		if span.Kind == traces.Span_SPAN_KIND_SERVER {
			for _, a := range span.Attributes {
				if a.Value.GetIntValue() != 0 {
					text += fmt.Sprint(" ", a.Value.GetIntValue())
				} else {
					text += " " + a.Value.GetStringValue()
				}
			}
		}
		got = append(got, strings.TrimPrefix(text, traceID+" "))
	}
	got = slices.DeleteFunc(got, func(span string) bool { return span == "create_namespace > catch up" }) // Only on a cold cache.
	want := []string{"create_namespace > wait for locks", "create_namespace > decide", "create_namespace > commit", "caller > create_namespace POST /v1/namespaces " + id + " 200"}
	if !slices.Equal(got, want) {
		t.Errorf("the spans are %q, want %q", got, want)
	}
}

func TestTraceNamesThePrincipal(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	n := start(t, secured(t, server.Settings{OTLPEndpoint: c.URL}))
	n.call(200, "GET", "/v1/config", "", "Authorization", "Bearer "+n.token(adminSecret))
	n.stop()
	c.Close()
	var got []string
	for _, span := range c.spans {
		for _, a := range span.Attributes {
			if a.Key == "enduser.id" {
				got = append(got, span.Name+" "+a.Value.GetStringValue())
			}
		}
	}
	if slices.Sort(got); !slices.Equal(got, []string{"get_config admin", "get_token admin"}) {
		t.Errorf("the spans name %q", got)
	}
}

func TestTraceVariables(t *testing.T) {
	const general, own = "OTEL_EXPORTER_OTLP_ENDPOINT=", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="
	for _, c := range []struct{ variables, flag, from, logged string }{
		{},
		{variables: general + "@/base/", from: "/base/v1/traces tarn", logged: "trace_id"},
		{variables: general + "@/base " + own + "@/own OTEL_SERVICE_NAME=lake", from: "/own lake", logged: "trace_id"},
		{variables: own + "@/own", flag: "@/v1/traces", from: "/v1/traces tarn", logged: "trace_id"},
		{variables: general + "@ OTEL_TRACES_SAMPLER=traceidratio OTEL_TRACES_SAMPLER_ARG=0", logged: "trace_id"},
		{variables: "OTEL_SDK_DISABLED=True", flag: "@"},
		{variables: general + "@ OTEL_TRACES_EXPORTER=none"},
		{variables: general + "@ OTEL_EXPORTER_OTLP_PROTOCOL=grpc", logged: "no traces are sent"},
		{variables: general + "127.0.0.1:1", logged: "no traces are sent"},
	} {
		t.Run("with "+c.variables, func(t *testing.T) {
			to := newCollector(t)
			for pair := range strings.FieldsSeq(strings.ReplaceAll(c.variables, "@", to.URL)) {
				name, value, _ := strings.Cut(pair, "=")
				t.Setenv(name, value)
			}
			n := start(t, server.Settings{Data: t.TempDir(), OTLPEndpoint: strings.ReplaceAll(c.flag, "@", to.URL)})
			n.call(200, "GET", "/v1/config", "")
			logged := strings.Join(captures(`(trace_id|no traces are sent)`, fmt.Sprint(n.stop())), " ")
			if to.Close(); to.from != c.from || logged != c.logged {
				t.Errorf("exported to %q and logged %q, want %q and %q", to.from, logged, c.from, c.logged)
			}
		})
	}
}

func TestStopOutwaitsNoSilentCollector(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000")
	t.Setenv("OTEL_BSP_EXPORT_TIMEOUT", "3600000")
	release := make(chan struct{})
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer silent.Close()
	defer close(release)
	n := start(t, server.Settings{Data: t.TempDir(), OTLPEndpoint: silent.URL})
	n.call(200, "GET", "/v1/config", "")
	if log := fmt.Sprint(n.stop()); !strings.Contains(log, "the last traces were not sent") {
		t.Errorf("the log is %s", log)
	}
}
