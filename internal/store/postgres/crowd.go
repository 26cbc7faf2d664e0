package postgres

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// crowdedFor is how long a node makes do with the connections that it has, once the server has refused one more.
const crowdedFor = 5 * time.Second

// crowd shares the open connections while the server allows no more.
type crowd struct {
	until atomic.Pointer[time.Time]
	// A pool's turn is full while a caller looks for an idle connection. The others wait in order.
	turns map[*pgxpool.Pool]chan struct{}
}

// acquire returns a connection, from own if it can. A server that is full is not
// away, so its refusal is returned only if this node has no connection at all.
func (s *Store) acquire(ctx context.Context, own, other *pgxpool.Pool) (*pgxpool.Conn, error) {
	for {
		if conn, err := s.crowd.await(ctx, own, other); conn != nil || err != nil {
			return conn, err
		}
		conn, err := own.Acquire(ctx)
		if sqlState(err) != "53300" || size(own)+size(other) == 0 {
			return conn, err
		}
		was := s.crowd.until.Swap(new(time.Now().Add(crowdedFor)))
		if was == nil || time.Now().After(*was) {
			s.log.Warn("the database allows no more connections; sharing those that are open", "error", err)
		}
	}
}

// size counts the connections that are open or being opened.
func size(pool *pgxpool.Pool) int32 { return pool.Stat().TotalConns() }

func (c *crowd) crowded() bool {
	until := c.until.Load()
	return until != nil && time.Now().Before(*until)
}

// await returns an open connection once one is idle, or nil if it is time to ask the server for one.
func (c *crowd) await(ctx context.Context, own, other *pgxpool.Pool) (*pgxpool.Conn, error) {
	if !c.crowded() {
		return nil, nil
	}
	select {
	case c.turns[own] <- struct{}{}:
		defer func() { <-c.turns[own] }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for c.crowded() && size(own)+size(other) > 0 {
		from := own
		if size(own) == 0 {
			from = other
		}
		// The pool has no other way to hand out a connection without trying to open one.
		if idle := from.AcquireAllIdle(ctx); len(idle) > 0 {
			for _, spare := range idle[1:] {
				spare.Release()
			}
			return idle[0], nil
		}
		select {
		case <-time.After(time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, nil
}
