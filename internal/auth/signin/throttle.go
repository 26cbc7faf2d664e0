package signin

import (
	"hash/maphash"
	"sync"
	"time"
)

// allowance is so many failures at once, and then one in each interval.
type allowance struct {
	burst    time.Duration // a count
	interval time.Duration
}

var (
	perName   = allowance{10, 6 * time.Second} // from one source
	perSource = allowance{100, time.Second}
)

// maxCounts bounds the throttle's memory to a few MiB.
const maxCounts = 100_000

// throttle counts failed sign-ins. A name's count is kept for each source, so that nobody can use up another's.
type throttle struct {
	mu   sync.Mutex
	seed maphash.Seed
	// clear is when each count will have drained.
	clear map[uint64]time.Time
}

func newThrottle() *throttle {
	return &throttle{seed: maphash.MakeSeed(), clear: map[uint64]time.Time{}}
}

// attempt runs check under the lock, so that guesses sent together gain nothing. It tells check if
// the source has used up its failures for the name. After a failure past either allowance it returns how long to wait.
func (t *throttle) attempt(source, name string, now time.Time, check func(throttled bool) (passed bool)) time.Duration {
	nameKey, sourceKey := maphash.Comparable(t.seed, [2]string{source, name}), maphash.String(t.seed, source)
	t.mu.Lock()
	defer t.mu.Unlock()
	if check(t.wait(nameKey, perName, now) > 0) {
		return 0
	}
	if wait := t.charge(nameKey, perName, now); wait > 0 {
		return wait
	}
	return t.charge(sourceKey, perSource, now)
}

func (t *throttle) wait(key uint64, a allowance, now time.Time) time.Duration {
	return max(0, t.clear[key].Add(-(a.burst-1)*a.interval).Sub(now))
}

// charge counts a failure, unless the allowance is used up.
func (t *throttle) charge(key uint64, a allowance, now time.Time) time.Duration {
	if wait := t.wait(key, a, now); wait > 0 {
		return wait
	}
	from, known := t.clear[key]
	if !known && len(t.clear) >= maxCounts {
		t.evict()
	}
	if from.Before(now) {
		from = now
	}
	t.clear[key] = from.Add(a.interval)
	return 0
}

// evict forgets the lowest of a few counts, so a flood of new names does not wipe a high one.
func (t *throttle) evict() {
	var lowest uint64
	seen := 0
	for key, at := range t.clear {
		if seen == 0 || at.Before(t.clear[lowest]) {
			lowest = key
		}
		if seen++; seen == 8 {
			break
		}
	}
	delete(t.clear, lowest)
}
