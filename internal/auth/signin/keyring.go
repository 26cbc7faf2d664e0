package signin

import (
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// fetchInterval is the least time between fetches, whatever strangers send.
	fetchInterval = time.Second
	// Keys are fetched again after keysFresh, and serve until keysUsable while that fails.
	keysFresh  = 5 * time.Minute
	keysUsable = 24 * time.Hour
	// maxWaiting requests may wait for one issuer, so that it cannot hold up the others' users.
	maxWaiting = 256
)

// ErrIssuerDown means that a token could not be judged. It may be a good one.
var ErrIssuerDown = errors.New("the keys of the token's issuer could not be fetched")

// keySet is an issuer's keys as of one fetch.
type keySet struct {
	ids     []string
	keys    []crypto.PublicKey
	fetched time.Time
}

// named returns the keys that a token with this key id may be signed by.
func (s *keySet) named(id string) (keys []crypto.PublicKey) {
	for i, key := range s.keys {
		if id == "" || s.ids[i] == "" || s.ids[i] == id {
			keys = append(keys, key)
		}
	}
	return keys
}

// keyring keeps one issuer's keys. go-oidc's own would fetch for every unknown key id, and never drop a withdrawn key.
type keyring struct {
	Issuer
	life context.Context
	web  *http.Client
	log  *slog.Logger
	now  func() time.Time

	set     atomic.Pointer[keySet]
	waiting atomic.Int32

	mu   sync.Mutex
	next *fetch // that has yet to begin
	last *fetch // that has begun
}

type fetch struct {
	done chan struct{}
	// These may be read once it is done.
	err   error
	ended time.Time
}

func (f *fetch) failedLately() bool {
	select {
	case <-f.done:
		return f.err != nil && time.Since(f.ended) < fetchInterval
	default:
		return false
	}
}

// current returns keys that may be relied on. It waits only if there are none.
func (k *keyring) current(ctx context.Context) (*keySet, error) {
	set, now := k.set.Load(), k.now()
	if set == nil || now.Sub(set.fetched) > keysUsable {
		return k.refetch(ctx)
	}
	if now.Sub(set.fetched) > keysFresh {
		k.schedule()
	}
	return set, nil
}

// refetch waits for a fetch that begins after it is called, so a key that is missing then is not a new one.
func (k *keyring) refetch(ctx context.Context) (*keySet, error) {
	defer k.waiting.Add(-1)
	f := k.schedule()
	if k.waiting.Add(1) > maxWaiting {
		return nil, ErrIssuerDown
	}
	select {
	case <-f.done:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if f.err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIssuerDown, f.err)
	}
	return k.set.Load(), nil
}

// schedule returns the next fetch, or one that has only just failed.
func (k *keyring) schedule() *fetch {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.last != nil && k.last.failedLately() {
		return k.last
	}
	if k.next == nil {
		f, before := &fetch{done: make(chan struct{})}, k.last
		k.next = f
		go k.run(f, before)
	}
	return k.next
}

func (k *keyring) run(f, before *fetch) {
	defer close(f.done)
	if before != nil {
		<-before.done
		select {
		case <-time.After(time.Until(before.ended.Add(fetchInterval))):
		case <-k.life.Done():
		}
	}
	k.mu.Lock()
	k.next, k.last = nil, f
	k.mu.Unlock()

	set, err := fetchKeys(k.life, k.web, k.URL)
	if f.err, f.ended = err, time.Now(); err == nil {
		set.fetched = k.now()
		k.set.Store(set)
	} else if k.life.Err() == nil && (before == nil || before.err == nil) {
		k.log.Warn("cannot fetch an OIDC issuer's keys", "issuer", k.URL, "error", err.Error())
	}
}

// wait outwaits the fetches, which k.life must have ended.
func (k *keyring) wait() {
	k.mu.Lock()
	newest := cmp.Or(k.next, k.last)
	k.mu.Unlock()
	if newest != nil {
		<-newest.done
	}
}
