package server

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/span"
	"github.com/tarncatalog/tarn/internal/telemetry"
	"github.com/tarncatalog/tarn/internal/webhook"
)

const (
	defaultStoreTimeout  = "3s"
	defaultMaxStaleness  = "1s"
	defaultLockTTL       = "5s"
	defaultRetryDelays   = "10ms,20ms,40ms"
	defaultShutdownDelay = "5s" // with --store
	defaultMaxRequests   = "1024"
	defaultCacheSize     = "512MiB"

	minCacheBytes = 16 << 20

	maxDuration = time.Hour
	maxRetries  = 100
)

// tuning is the checked form of the settings that name no place on disk.
type tuning struct {
	store         string // a PostgreSQL URL, which may hold a password, or "" for SQLite
	storeTimeout  time.Duration
	reads, locks  string
	ledger        ledger.Options
	nodeName      string
	shutdownDelay time.Duration
	maxRequests   int64
	cacheBytes    uint64
	tracesURL     string
	webhookHosts  webhook.Hosts
}

// tuning reports every setting that is wrong, not only the first.
func (s *Settings) tuning() (tuning, error) {
	var t tuning
	var c checker
	t.store = c.storeURL(s.Store)
	t.storeTimeout = c.duration("store-timeout", cmp.Or(s.StoreTimeout, defaultStoreTimeout), 100*time.Millisecond)

	if t.reads = c.choice("reads", s.Reads, "strict", "bounded"); t.reads == "bounded" {
		t.ledger.MaxStaleness = c.duration("max-staleness", cmp.Or(s.MaxStaleness, defaultMaxStaleness), time.Millisecond)
	} else if t.reads == "strict" && s.MaxStaleness != "" {
		c.fail("--max-staleness needs --reads bounded: strict reads are never stale")
	}
	t.locks = c.choice("locks", s.Locks, "local", "sql")
	t.ledger.SQLLocks = t.locks == "sql"
	t.ledger.LeaseTTL = c.duration("lock-ttl", cmp.Or(s.LockTTL, defaultLockTTL), 100*time.Millisecond)
	t.ledger.RetryDelays = c.delays(s.RetryDelays)

	t.nodeName = strings.TrimSpace(s.NodeName)
	if len(t.nodeName) > 255 || !utf8.ValidString(t.nodeName) || strings.ContainsFunc(t.nodeName, func(r rune) bool { return !unicode.IsPrint(r) }) {
		c.fail("--node-name must be printable text of at most 255 bytes, not %.60q", s.NodeName)
	}
	if s.ShutdownDelay != "" || s.Store != "" {
		t.shutdownDelay = c.duration("shutdown-delay", cmp.Or(s.ShutdownDelay, defaultShutdownDelay), 0)
	}
	var err error
	if t.maxRequests, err = strconv.ParseInt(strings.TrimSpace(cmp.Or(s.MaxRequests, defaultMaxRequests)), 10, 64); err != nil || t.maxRequests < 1 {
		c.fail("--max-requests must be a whole number, 1 or more, not %.60q", s.MaxRequests)
	}
	// A comma is refused, since "1,5GB" would be read as 15.
	size := strings.TrimSpace(cmp.Or(s.CacheSize, defaultCacheSize))
	if t.cacheBytes, err = humanize.ParseBytes(size); err != nil || t.cacheBytes < minCacheBytes || strings.Contains(size, ",") {
		c.fail("--cache-size takes a size of at least 16MiB with its unit, such as 512MiB or 1.5GB, not %.60q", s.CacheSize)
	}
	if s.OTLPEndpoint != "" {
		if t.tracesURL, err = telemetry.TracesURL(s.OTLPEndpoint); err != nil {
			c.fail("--otlp-endpoint %w", err)
		}
	}
	if t.webhookHosts, err = webhook.ParseHosts(s.WebhookHosts); err != nil {
		c.fail("--allow-webhook-host %w", err)
	}
	return t, errors.Join(c.faults...)
}

type checker struct{ faults []error }

func (c *checker) fail(format string, args ...any) {
	c.faults = append(c.faults, fmt.Errorf(format, args...))
}

// storeURL never quotes its value, which may hold a password.
func (c *checker) storeURL(value string) string {
	if value == "" {
		return ""
	}
	if !isStoreURL(value) {
		c.fail("--store must be a URL such as postgres://USER:PASSWORD@HOST:PORT/DATABASE; for SQLite, leave it out and give --data")
	}
	scheme, rest, _ := strings.Cut(strings.TrimSpace(value), "://")
	return strings.ToLower(scheme) + "://" + rest
}

func isStoreURL(value string) bool {
	value = strings.ToLower(strings.TrimSpace(value))
	return strings.HasPrefix(value, "postgres://") || strings.HasPrefix(value, "postgresql://")
}

// choice takes the first of its two options for the default.
func (c *checker) choice(flag, value, first, second string) string {
	chosen := cmp.Or(strings.ToLower(strings.TrimSpace(value)), first)
	if chosen != first && chosen != second {
		c.fail("--%s must be %s or %s, not %.60q", flag, first, second, value)
	}
	return chosen
}

func (c *checker) duration(flag, value string, least time.Duration) time.Duration {
	d, err := span.Parse(value)
	if err != nil {
		c.fail("--%s takes a time with its unit, such as 500ms or 3s, not %.60q", flag, value)
	} else if d < least || d > maxDuration {
		c.fail("--%s must be between %v and 1h, not %.60q", flag, least, value)
	}
	return d
}

// delays takes lists separated by commas, or "none", for which it returns an empty list that is not nil.
func (c *checker) delays(values []string) []time.Duration {
	delays := []time.Duration{}
	list := cmp.Or(strings.TrimSpace(strings.Join(values, ",")), defaultRetryDelays)
	if strings.EqualFold(list, "none") {
		return delays
	}
	if strings.Count(list, ",") >= maxRetries {
		c.fail("--retry-delays may list at most %d times", maxRetries)
		return delays
	}
	for value := range strings.SplitSeq(list, ",") {
		delays = append(delays, c.duration("retry-delays", value, 0))
	}
	return delays
}
