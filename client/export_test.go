package client

import "time"

// SetClock and SetPatience must be called while the cache is idle.
func (c *Cache) SetClock(now func() time.Time) { c.now = now }

func (c *Cache) SetPatience(d time.Duration) { c.patience = d }

// Leftovers counts the sessions and slots that exist and hold nothing. An idle cache has none.
func (c *Cache) Leftovers() (n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.sessions {
		n += max(len(s.slots), 1) - s.held.Len()
	}
	return n
}

var (
	RetryAfter   = retryAfter
	ResendWindow = resendWindow
)
