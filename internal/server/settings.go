package server

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/settings"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Settings is what an operator chooses, as it was typed. Open checks it. Apart from
// Listen, Data and the log's, a setting that is empty has its default.
type Settings struct {
	Listen        string
	Data          string
	Warehouse     string
	AllowLocation []string
	LogLevel      string
	LogFormat     string
	S3            warehouse.S3Settings

	Store         string
	StoreTimeout  string
	Reads         string
	MaxStaleness  string
	Locks         string
	LockTTL       string
	RetryDelays   []string
	NodeName      string
	ShutdownDelay string
	MaxRequests   string
	CacheSize     string
	OTLPEndpoint  string
	WebhookHosts  []string

	Auth            string
	AdminSecretFile string
	TokenLifetime   string
	OIDCIssuers     []string
	TLSCert         string
	TLSKey          string
	PublicURL       string

	// WriteTimeout has no flag. It is for tests, in which the race detector makes a large write thirty times as slow.
	WriteTimeout time.Duration
}

// Flags returns the flags that fill s, and gives s its defaults.
func (s *Settings) Flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	flags.StringVar(&s.Listen, "listen", "127.0.0.1:8181", "listen on this `HOST:PORT`")
	flags.StringVar(&s.Data, "data", "./tarn-data", "keep the database, and by default the warehouse, in this `DIR`")
	flags.StringVar(&s.Warehouse, "warehouse", "", "put new catalogs under this path, or file: or s3: `URL` (default DIR/warehouse)")
	flags.StringArrayVar(&s.AllowLocation, "allow-location", nil, "also let tables have files under this `PREFIX` (repeatable)")
	flags.StringVar(&s.LogLevel, "log-level", "info", "log at this `LEVEL` and above: debug, info, warn or error")
	flags.StringVar(&s.LogFormat, "log-format", "auto", "log in this `FORMAT`: text, json, or auto for text on a terminal")
	flags.StringVar(&s.Store, "store", "", "share the PostgreSQL database at this `URL` with other nodes (default SQLite in DIR/store)")
	flags.StringVar(&s.StoreTimeout, "store-timeout", defaultStoreTimeout, "end a PostgreSQL transaction that takes longer than this `TIME`")
	flags.StringVar(&s.Reads, "reads", "strict", "read in this `MODE`: strict, or bounded to let reads lag behind other nodes' writes")
	flags.StringVar(&s.MaxStaleness, "max-staleness", "", "let bounded reads lag by this `TIME` (default "+defaultMaxStaleness+")")
	flags.StringVar(&s.Locks, "locks", "local", "queue writers in this `BACKEND`: local, or sql to queue them across nodes")
	flags.StringVar(&s.LockTTL, "lock-ttl", defaultLockTTL, "free the locks of a crashed or frozen node after this `TIME`")
	flags.StringArrayVar(&s.RetryDelays, "retry-delays", nil, "pause for these `TIMES` before the retries of a write that lost a race, or none (default "+defaultRetryDelays+")")
	flags.StringVar(&s.NodeName, "node-name", "", "list this node under this `NAME` (default HOSTNAME:PORT)")
	flags.StringVar(&s.ShutdownDelay, "shutdown-delay", "", "keep serving for this `TIME` after a signal to stop (default "+defaultShutdownDelay+" with --store, else 0s)")
	flags.StringVar(&s.MaxRequests, "max-requests", defaultMaxRequests, "work on at most this `NUMBER` of reads at once, and as many writes and change feeds")
	flags.StringVar(&s.CacheSize, "cache-size", defaultCacheSize, "keep entries and table metadata in memory up to this `SIZE`")
	flags.StringVar(&s.OTLPEndpoint, "otlp-endpoint", "", "send traces to the OTLP/HTTP collector at this `URL` (default $OTEL_EXPORTER_OTLP_ENDPOINT)")
	flags.StringArrayVar(&s.WebhookHosts, "allow-webhook-host", nil, "let webhooks go to this `HOST[:PORT]`, which may start with *. (repeatable)")
	s.accessFlags(flags)
	storageFlags(flags, &s.S3)
	settings.AddConfigFlag(flags)
	settings.MarkPath(flags, "data", "warehouse", "allow-location")
	return flags
}

// Logger returns a logger that writes to w as the settings ask.
func (s *Settings) Logger(w io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(strings.Replace(strings.ToLower(s.LogLevel), "warning", "warn", 1))); err != nil {
		return nil, fmt.Errorf("--log-level must be debug, info, warn or error, not %q", s.LogLevel)
	}
	opts := &slog.HandlerOptions{Level: level}
	switch format := strings.ToLower(s.LogFormat); {
	case format == "text", format == "auto" && isTerminal(w):
		return slog.New(slog.NewTextHandler(w, opts)), nil
	case format == "json", format == "auto":
		return slog.New(slog.NewJSONHandler(w, opts)), nil
	}
	return nil, fmt.Errorf("--log-format must be text, json or auto, not %q", s.LogFormat)
}

// misplacedStore finds a database's URL in a setting for another place, whose error would quote its password.
func (s *Settings) misplacedStore() error {
	for flag, values := range map[string][]string{"listen": {s.Listen}, "data": {s.Data}, "warehouse": {s.Warehouse}, "allow-location": s.AllowLocation} {
		if slices.ContainsFunc(values, isStoreURL) {
			return fmt.Errorf("a database's URL goes in --store, not in --%s", flag)
		}
	}
	return nil
}

// places checks the settings that name places, and touches none of them.
func (s *Settings) places() (database string, opts catalog.Options, err error) {
	if s.Data == "" {
		return "", opts, errors.New("--data cannot be empty")
	}
	if settings.IsURL(s.Data) {
		return "", opts, errors.New("--data takes a directory's path, not a URL")
	}
	data, err := filepath.Abs(expandHome(s.Data))
	if err != nil {
		return "", opts, fmt.Errorf("--data: %w", err)
	}
	database = filepath.Join(data, "store")
	opts.Reserved = []string{database, filepath.Join(data, adminSecretFile)}
	for _, secret := range []string{s.AdminSecretFile, s.TLSKey} {
		if file, err := filepath.Abs(expandHome(secret)); err == nil && secret != "" {
			if _, err := os.Stat(file); err == nil {
				opts.Reserved = append(opts.Reserved, file)
			}
		}
	}

	root := expandHome(s.Warehouse)
	if root == "" {
		root = filepath.Join(data, "warehouse")
	}
	if opts.Warehouse, err = warehouse.Prefix(root); err != nil {
		return "", opts, fmt.Errorf("choose another --warehouse: %w", err)
	}
	if strings.HasPrefix(opts.Warehouse+"/", "file://"+database+"/") {
		return "", opts, errors.New("choose another --warehouse: Tarn keeps its own database there")
	}
	for _, setting := range s.AllowLocation {
		if setting == "" {
			return "", opts, errors.New("--allow-location cannot be empty")
		}
		prefix, err := warehouse.Prefix(expandHome(setting))
		if err != nil {
			return "", opts, fmt.Errorf("--allow-location: %w", err)
		}
		opts.Allowed = append(opts.Allowed, prefix)
	}
	return database, opts, nil
}

// expandHome does for a file or a variable what a shell does for a flag.
func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}
