package client

import (
	"cmp"
	"sync"
	"time"
)

// Cache keeps loaded tables, so that loading one that has not changed costs the server a 304.
// Make one with [NewCache]. It is safe for concurrent use, and any number of clients and transports may share one.
//
// It never answers by itself: each load is answered by a request that began after the load
// did, with the caller's own credentials. What it keeps or drops changes only the cost.
//
// Tables are kept by session. A session is one [Client] or one [Transport] with one set of
// credentials. It cannot see or evict the tables of another.
type Cache struct {
	limits   CacheLimits
	now      func() time.Time
	patience time.Duration // How long a load waits for company behind an earlier request.

	mu       sync.Mutex // Guards the rest, and every owner, session and slot.
	sessions map[sessionKey]*session
	swept    time.Time
	counts   CacheStats
}

// CacheLimits bounds a [Cache]. A field that is not above zero takes its default.
type CacheLimits struct {
	// Sessions is how many sessions may hold tables: 100 by default. To make room, the client or
	// transport that has the most sessions loses the one that has been idle longest.
	Sessions int
	// SessionTTL is how long an idle session is kept: 30 minutes by default.
	SessionTTL time.Duration
	// Tables is how many tables each session holds: 100 by default. The least recently used goes first.
	Tables int
	// Bytes is how much JSON each session holds: 64 MiB by default. A larger table is not kept.
	Bytes int64
	// TableTTL is how long a table is kept after the server has sent it: 10 minutes by default.
	TableTTL time.Duration
}

// CacheStats is what a [Cache] has done since it was made, and what it holds now.
type CacheStats struct {
	// Each load that returns a table is one of these three. Hits got a 304, Misses got
	// a 200, and Shared were answered by another load's request.
	Hits, Misses, Shared int64
	// Evictions counts the tables that were dropped to keep within the [CacheLimits].
	Evictions int64

	Sessions, Tables int
	Bytes            int64
}

// NewCache returns an empty cache. It starts no goroutine, and needs no closing.
func NewCache(limits CacheLimits) *Cache {
	return &Cache{
		limits: CacheLimits{
			Sessions:   cmp.Or(max(limits.Sessions, 0), 100),
			SessionTTL: cmp.Or(max(limits.SessionTTL, 0), 30*time.Minute),
			Tables:     cmp.Or(max(limits.Tables, 0), 100),
			Bytes:      cmp.Or(max(limits.Bytes, 0), 64<<20),
			TableTTL:   cmp.Or(max(limits.TableTTL, 0), 10*time.Minute),
		},
		now:      time.Now,
		patience: 50 * time.Millisecond,
		sessions: map[sessionKey]*session{},
	}
}

// Stats returns the cache's counters.
func (c *Cache) Stats() CacheStats {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sweep()
	stats := c.counts
	for _, s := range c.sessions {
		if s.held.Len() > 0 {
			stats.Sessions++
			stats.Tables += s.held.Len()
			stats.Bytes += s.bytes
		}
	}
	return stats
}

func (c *Cache) count(counter *int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*counter++
}

// WithCache keeps the client's tables in cache, whose limits and counters it then shares with
// others. Nil turns caching off. Without this option a client has a cache of its own.
func WithCache(cache *Cache) Option {
	return Option{func(c *Client) { c.tables.cache = cache }}
}

// Close drops the tables that the client has cached, with their credentials.
// Calls still work afterwards, and cache nothing.
func (c *Client) Close() { c.tables.close() }
