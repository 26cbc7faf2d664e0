package client

import (
	"container/list"
	"crypto/sha256"
	"time"
)

// owner is one client's or one transport's share of a cache.
type owner struct {
	cache *Cache // Nil if caching is off.
	// oneCaller says that all of its tokens come from one secret, so a new one starts no new session.
	oneCaller bool
	closed    bool
}

type sessionKey struct {
	owner  *owner
	caller [sha256.Size]byte
}

// session exists while it has slots. It counts against the limit only while it holds a
// table, so requests that are refused or cannot be cached push nobody out.
type session struct {
	key   sessionKey
	slots map[tableKey]*slot
	held  list.List // The slots that hold something, most recently used first.
	bytes int64
	used  time.Time
}

// extent says which of a table's snapshots a reply has.
type extent int

const (
	allSnapshots extent = iota
	refSnapshots
)

// slot is one table's place in a session. It exists while it holds something or a request is
// using it, so a reply can always tell whether anything has happened since its request began.
type slot struct {
	session *session
	key     tableKey
	users   int
	changes uint64    // Counts stores and evictions.
	entries [2]*entry // By extent. If there are two, they are of one metadata file.
	place   *list.Element
	flights [2]*flight // By extent: the load that began last.
}

// entry is a reply, and the ETag under which the server can vouch for it. It never changes.
type entry struct {
	*document
	tag     string
	expires time.Time
}

// enter returns a table's slot, which the caller must leave. It is nil once the owner is closed.
func (c *Cache) enter(key sessionKey, table tableKey) *slot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if key.owner.closed {
		return nil
	}
	now := c.now()
	if now.Sub(c.swept) >= min(time.Second, c.limits.SessionTTL) {
		c.sweep()
	}
	s := c.sessions[key]
	if s == nil {
		s = &session{key: key, slots: map[tableKey]*slot{}}
		c.sessions[key] = s
	}
	s.used = now
	sl := s.slots[table]
	if sl == nil {
		sl = &slot{session: s, key: table}
		s.slots[table] = sl
	} else if sl.place != nil {
		s.held.MoveToFront(sl.place)
	}
	sl.users++
	return sl
}

func (c *Cache) leave(sl *slot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if sl.users--; sl.users == 0 {
		sl.flights = [2]*flight{}
		c.set(sl, sl.entries)
	}
}

func (o *owner) close() {
	c := o.cache
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	o.closed = true
	for _, s := range c.sessions {
		if s.key.owner == o {
			c.empty(s)
		}
	}
}

// The methods from here on need c.mu.

func sizeOf(entries [2]*entry) (bytes int64) {
	for _, e := range entries {
		if e != nil {
			bytes += e.size()
		}
	}
	return bytes
}

// set fills or empties a slot, and forgets a slot or a session that nothing needs.
func (c *Cache) set(sl *slot, entries [2]*entry) {
	s, empty := sl.session, entries == [2]*entry{}
	s.bytes += sizeOf(entries) - sizeOf(sl.entries)
	sl.entries = entries
	if empty && sl.place != nil {
		s.held.Remove(sl.place)
		sl.place = nil
	} else if !empty && sl.place == nil {
		sl.place = s.held.PushFront(sl)
	}
	if empty && sl.users == 0 {
		if delete(s.slots, sl.key); len(s.slots) == 0 {
			delete(c.sessions, s.key)
		}
	}
}

// evict also keeps out the replies that are on their way.
func (c *Cache) evict(sl *slot) {
	sl.changes++
	c.set(sl, [2]*entry{})
}

func (c *Cache) empty(s *session) {
	for _, sl := range s.slots {
		c.evict(sl)
	}
}

// live returns the entries that have not expired.
func (c *Cache) live(sl *slot) [2]*entry {
	entries, now := sl.entries, c.now()
	for i, e := range entries {
		if e != nil && !now.Before(e.expires) {
			entries[i] = nil
		}
	}
	return entries
}

func (c *Cache) sweep() {
	c.swept = c.now()
	for _, s := range c.sessions {
		idle := c.swept.Sub(s.used) >= c.limits.SessionTTL
		for _, sl := range s.slots {
			entries := c.live(sl)
			if idle {
				entries = [2]*entry{}
			}
			if entries == [2]*entry{} && sl.place != nil {
				c.counts.Evictions++
			}
			c.set(sl, entries)
		}
	}
}

// put stores an entry, and makes room for it.
func (c *Cache) put(sl *slot, which extent, e *entry) {
	var entries [2]*entry
	if other := sl.entries[1-which]; other != nil && other.location == e.location && other.size()+e.size() <= c.limits.Bytes {
		entries[1-which] = other
	}
	s := sl.session
	if entries[which] = e; e.size() > c.limits.Bytes || s.key.owner.closed {
		c.evict(sl)
		return
	}
	if s.held.Len() == 0 {
		c.makeRoomForSession(s.key.owner)
	}
	sl.changes++
	c.set(sl, entries)
	s.held.MoveToFront(sl.place)
	for s.held.Len() > c.limits.Tables || s.bytes > c.limits.Bytes {
		c.counts.Evictions++
		c.evict(s.held.Back().Value.(*slot))
	}
}

// makeRoomForSession takes from the owner that has most, so one whose token keeps changing loses only its own past.
func (c *Cache) makeRoomForSession(newcomer *owner) {
	var holders []*session
	shares := map[*owner]int{newcomer: 1}
	for _, s := range c.sessions {
		if s.held.Len() > 0 {
			holders = append(holders, s)
			shares[s.key.owner]++
		}
	}
	if len(holders) < c.limits.Sessions {
		return
	}
	victim := holders[0]
	for _, s := range holders {
		if more := shares[s.key.owner] - shares[victim.key.owner]; more > 0 || more == 0 && s.used.Before(victim.used) {
			victim = s
		}
	}
	c.counts.Evictions += int64(victim.held.Len())
	c.empty(victim)
}
