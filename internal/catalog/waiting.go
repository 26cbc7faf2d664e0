package catalog

import (
	"context"
	"time"
)

// every calls f at once, and again after each pause, until ctx ends.
func every(ctx context.Context, pause time.Duration, f func()) {
	for ; ctx.Err() == nil; rest(ctx, pause) {
		f()
	}
}

func rest(ctx context.Context, pause time.Duration) {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
}

// bell wakes one worker. Nudges that come while it is busy count as one.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) nudge() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// wait reports false once ctx has ended.
func (b bell) wait(ctx context.Context) bool {
	select {
	case <-b:
		return true
	case <-ctx.Done():
		return false
	}
}
