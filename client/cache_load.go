package client

import (
	"context"
	"net/http"
	"slices"
	"time"
)

// Two preferences (RFC 7240) that Tarn obeys, and other servers ignore.
const (
	// preferLoad asks a commit to answer as a load would, with config and credentials.
	preferLoad = "return=representation"
	// preferFullTag says that the ETag of the whole table will do for a load with snapshots=refs.
	preferFullTag = "full-etag"
)

// flight is one request for a table, which other loads may share.
type flight struct {
	done  chan struct{}
	reply *reply // Nil if the request failed.
}

func (f *flight) landed() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// load shares only a request that began after it arrived. One that was on its way
// already may have been answered before a commit that the caller knows of.
func (c *Cache) load(sl *slot, which extent, req *http.Request, next sender) (*http.Response, error) {
	ctx := req.Context()
	c.mu.Lock()
	if ahead := sl.flights[which]; ahead != nil && !ahead.landed() {
		c.mu.Unlock()
		select {
		case <-ahead.done:
		case <-time.After(c.patience): // A request that hangs must not hold up the rest.
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		c.mu.Lock()
		if later := sl.flights[which]; later != ahead {
			c.mu.Unlock()
			select {
			case <-later.done:
			case <-ctx.Done():
				return nil, context.Cause(ctx)
			}
			if r := later.reply; r != nil {
				if r.StatusCode == http.StatusOK {
					c.count(&c.counts.Shared)
				}
				return r.response(req), nil
			}
			c.mu.Lock() // Its caller may have given up, which is no reason for this one to.
		}
	}
	f := &flight{done: make(chan struct{})}
	sl.flights[which] = f
	began := c.begin(sl)
	c.mu.Unlock()

	defer close(f.done)
	r, err := c.revalidate(began, which, req, next)
	if err != nil {
		return nil, err
	}
	if r.broken == nil {
		f.reply = r
	}
	return r.response(req), nil
}

// moment is a slot as it was when a request began.
type moment struct {
	slot    *slot
	changes uint64
	entries [2]*entry
}

func (c *Cache) begin(sl *slot) moment { return moment{sl, sl.changes, c.live(sl)} }

func (c *Cache) revalidate(began moment, which extent, req *http.Request, next sender) (*reply, error) {
	held := began.entries[which]
	cutDown := held == nil && which == refSnapshots // A full entry can answer a partial load, but never the reverse.
	if cutDown {
		held = began.entries[allSnapshots]
	}
	if held != nil {
		req = withHeader(req, "If-None-Match", held.tag)
		if which == refSnapshots {
			req.Header.Add("Prefer", preferFullTag)
		}
	}
	r, err := receive(next(req))
	switch {
	case err != nil:
		return nil, err
	case r.StatusCode == http.StatusNotModified && held != nil:
		// The server has vouched for held, whatever has become of the slot since.
		c.count(&c.counts.Hits)
		if cutDown {
			held = &entry{held.refsOnly(), held.tag, held.expires}
			c.store(began, which, held)
		}
		r.serve(held)
	case r.StatusCode == http.StatusOK:
		c.count(&c.counts.Misses)
		c.store(began, which, c.entryOf(r))
	case evicts(r.StatusCode):
		c.store(began, which, nil)
	}
	return r, nil
}

func evicts(status int) bool { return status == http.StatusNotFound || status == http.StatusForbidden }

// entryOf returns nil for a reply that cannot be revalidated.
func (c *Cache) entryOf(r *reply) *entry {
	tag := r.Header.Get("ETag")
	if tag == "" || r.parse() != nil || r.document.location == "" {
		return nil
	}
	now := c.now()
	e := &entry{r.document, tag, now.Add(c.limits.TableTTL)}
	// Other servers' tags need not cover credentials, so a 304 could keep them past their end.
	if renew, expire := e.renewAt(now); expire && renew.Before(e.expires) {
		e.expires = renew
	}
	return e
}

// store keeps a reply, or evicts the table if e is nil. When requests overlap, the order of their replies says
// nothing of which is newer. So if the slot has changed since began, e must show that it follows what is there.
func (c *Cache) store(began moment, which extent, e *entry) {
	sl := began.slot
	c.mu.Lock()
	defer c.mu.Unlock()
	if e == nil {
		c.evict(sl)
		return
	}
	if sl.changes != began.changes {
		c.mu.Unlock()
		earlier := e.earlierFiles() // This decodes the metadata, which nobody should wait for.
		c.mu.Lock()
		i := slices.IndexFunc(sl.entries[:], func(held *entry) bool { return held != nil })
		if i < 0 {
			return
		}
		there := sl.entries[i].location
		if fillsGap := there == e.location && sl.entries[which] == nil; !fillsGap && !slices.Contains(earlier, there) {
			return
		}
	}
	c.put(sl, which, e)
}
