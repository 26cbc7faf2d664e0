package server_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/server"
)

func parse(t *testing.T, args string) server.Settings {
	t.Helper()
	var s server.Settings
	must(t, s.Flags().Parse(strings.Fields(args)))
	return s
}

func TestWhatSettingsComeTo(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"":                     "0s false 5s [10ms 20ms 40ms] 3s 0s",
		"--store postgres://h": "0s false 5s [10ms 20ms 40ms] 3s 5s",
		"--store PostgreSQL://h --shutdown-delay 0 --store-timeout 1S": "0s false 5s [10ms 20ms 40ms] 1s 0s",
		"--reads Bounded --locks SQL --retry-delays None":              "1s true 5s [] 3s 0s",
		"--reads bounded --max-staleness 250MS --lock-ttl 100ms":       "250ms false 100ms [10ms 20ms 40ms] 3s 0s",
		"--retry-delays 0,1s --shutdown-delay 2s":                      "0s false 5s [0s 1s] 3s 2s",
	} {
		s := parse(t, args)
		opts, timeout, delay, err := s.Checked()
		if got := fmt.Sprint(opts.MaxStaleness, opts.SQLLocks, opts.LeaseTTL, opts.RetryDelays, timeout, delay); got != want || err != nil || opts.RetryDelays == nil {
			t.Errorf("%q gave %s, %v; want %s", args, got, err, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--store mysql://u:hunter2@127.0.0.1:1/d":                     "--store must be a URL such as postgres://",
		"--store password=hunter2":                                    "--store must be a URL such as postgres://",
		"--store postgres://u:hunter2@127.0.0.1:x/d":                  "--store: the PostgreSQL URL is not valid",
		"--store postgres://u:1/hunter2@127.0.0.1:1/d":                "percent-encode",
		"--store postgres://127.0.0.1:1/d?password=hunter2&sslmode=x": "--store: the PostgreSQL URL is not valid",
		"--warehouse postgres://u:hunter2@127.0.0.1:1/d":              "goes in --store, not in --warehouse",
		"--store-timeout 3":                                           "--store-timeout takes a time with its unit",
		"--store-timeout 0":                                           "--store-timeout must be between 100ms and 1h",
		"--reads eventual":                                            `--reads must be strict or bounded, not "eventual"`,
		"--max-staleness 1s":                                          "--max-staleness needs --reads bounded",
		"--reads bounded --max-staleness 0":                           "--max-staleness must be between 1ms and 1h",
		"--locks zookeeper":                                           "--locks must be local or sql",
		"--lock-ttl 99ms":                                             "--lock-ttl must be between 100ms and 1h",
		"--retry-delays 10ms,none":                                    `--retry-delays takes a time with its unit, such as 500ms or 3s, not "none"`,
		"--retry-delays=-1s":                                          "--retry-delays takes a time with its unit",
		"--node-name a\x1bb":                                          "--node-name must be printable",
		"--shutdown-delay 2h":                                         "--shutdown-delay must be between 0s and 1h",
		"--cache-size 512":                                            "--cache-size takes a size of at least 16MiB with its unit",
		"--cache-size 1,5GB":                                          "--cache-size takes a size",
		"--cache-size plenty":                                         "--cache-size takes a size",
		"--max-requests 0":                                            "--max-requests must be a whole number, 1 or more",
		"--otlp-endpoint localhost:4318":                              "--otlp-endpoint must be an OTLP/HTTP collector's URL",
		"--otlp-endpoint http://u:hunter2@127.0.0.1:1":                "--otlp-endpoint cannot hold credentials",
	} {
		s := parse(t, "--listen 127.0.0.1:0 "+args)
		s.Data = t.TempDir()
		if _, err := server.Open(t.Context(), s, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v, want %q and no password", args, err, want)
		}
		if _, err := os.Stat(filepath.Join(s.Data, "store")); err == nil {
			t.Errorf("%q made a store", args)
		}
	}
}
