package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
)

const tracesPath = "/v1/traces"

// TracesURL checks a collector's base URL, and returns where traces go under it.
func TracesURL(base string) (string, error) {
	u, err := parseEndpoint(base)
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(strings.TrimRight(u, "/"), tracesPath) + tracesPath, nil
}

// parseEndpoint never quotes the URL, which may hold a secret.
func parseEndpoint(endpoint string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(endpoint))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return "", errors.New("must be an OTLP/HTTP collector's URL, such as http://localhost:4318")
	}
	if u.User != nil || strings.ContainsAny(endpoint, "?#") {
		return "", errors.New("cannot hold credentials or a query: give those in OTEL_EXPORTER_OTLP_HEADERS")
	}
	return u.String(), nil
}

// Destination returns the URL to which traces go, or "" for none. One that was chosen for
// Tarn beats the standard variables. Those may be meant for another program, so a
// value that Tarn cannot use gets a warning, and never a default collector.
func Destination(chosen string, log *slog.Logger) string {
	if strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") || strings.EqualFold(variable("OTEL_TRACES_EXPORTER"), "none") {
		return ""
	}
	if chosen != "" {
		return chosen
	}
	name, resolve := "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", parseEndpoint
	if variable(name) == "" {
		name, resolve = "OTEL_EXPORTER_OTLP_ENDPOINT", TracesURL
	}
	if variable(name) == "" {
		return ""
	}
	destination, err := resolve(variable(name))
	if err != nil {
		log.Warn(fmt.Sprintf("no traces are sent: %s %v", name, err))
		return ""
	}
	if strings.EqualFold(cmp.Or(variable("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), variable("OTEL_EXPORTER_OTLP_PROTOCOL")), "grpc") {
		log.Warn("no traces are sent: the OTEL_ variables ask for grpc, and Tarn speaks OTLP over HTTP")
		return ""
	}
	return destination
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }
