package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tarncatalog/tarn/internal/store"
)

// maxReruns bounds how often a batch is run again after it has collided with another line's.
const maxReruns = 3

// sender numbers this node's batches to one line, and sends one at a time.
type sender struct {
	mu    sync.Mutex
	epoch int64
}

// A batch gets one more Timeout for each of these that it holds.
const (
	rowsPerTimeout  = 10_000
	bytesPerTimeout = 16 << 20
)

// limitFor returns how long a batch may hold its line.
func (s *Store) limitFor(writes []*store.Write, bytes int) time.Duration {
	rows := 0
	for _, w := range writes {
		rows += 1 + len(w.Checks) + len(w.Changes) + len(w.Fences) + len(w.Jobs)
		for _, f := range w.Fences {
			rows += len(f.Unchanged)
		}
		for _, c := range w.Changes {
			rows += len(c.Claims) + len(c.Terms)
		}
	}
	return s.timeout + time.Duration(float64(s.timeout)*(float64(rows)/rowsPerTimeout+float64(bytes)/bytesPerTimeout))
}

// othersFenced returns the lines that a batch must lock beside its own, in order.
func othersFenced(own store.LineID, writes []*store.Write) []store.LineID {
	others := []store.LineID{} // Nil would travel as NULL.
	for _, w := range writes {
		for _, f := range w.Fences {
			if f.Line != own {
				others = append(others, f.Line)
			}
		}
	}
	slices.Sort(others)
	return slices.Compact(others)
}

// Append implements store.Store.
//
// If the connection dies, the batch may have committed, or may yet: its bytes can
// still be on their way. Looking for its commits would prove nothing. So Append sends
// it again under the same epoch. Whichever copy takes the line's lock first runs, and
// the other gets its outcomes. That second transaction also waits for a synchronous
// standby, so the answer is as durable as a first one would have been.
func (s *Store) Append(ctx context.Context, line store.LineID, writes []*store.Write) ([]store.Outcome, error) {
	payload, err := encodeWrites(writes)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", store.ErrRolledBack, err)
	}
	limit, others := s.limitFor(writes, len(payload)), othersFenced(line, writes)
	known, _ := s.senders.LoadOrStore(line, &sender{})
	sender := known.(*sender)
	sender.mu.Lock()
	defer sender.mu.Unlock()
	sender.epoch++

	var deadline time.Time
	inDoubt := false // some copy may have run, or may yet
	for reruns := 0; ; {
		var reply []byte
		sent := false
		err := s.callWithin(ctx, 2*limit, func(ctx context.Context) error {
			err := s.transactWithin(ctx, limit, durable, func(b *pgx.Batch) {
				b.Queue(`SELECT tarn.append_1($1, $2, $3, $4, $5, $6, $7, $8)`,
					line, s.node, sender.epoch, inDoubt, others, string(payload), store.OldestFormat, store.NewestFormat).
					QueryRow(func(row pgx.Row) error { return row.Scan(&reply) })
			})
			sent = !errors.Is(err, errUnsent)
			return err
		})
		switch {
		case err == nil && reply == nil:
			return nil, fmt.Errorf("%w: line %d: %w", store.ErrRolledBack, line, store.ErrNoLine)
		case err == nil:
			return decodeOutcomes(reply, writes)
		case formatError(err) != nil:
			// No copy has landed, or this one would have found it; and none can now.
			return nil, fmt.Errorf("%w: %w", store.ErrRolledBack, err)
		case !inDoubt && collided(err) && reruns < maxReruns:
			reruns++
		case !inDoubt && (!sent || refused(err) || reply == nil && sqlState(err) == "25P04"):
			// 25P04 is the transaction's time limit. In place of the reply, it came before COMMIT.
			return nil, fmt.Errorf("%w: %w", store.ErrRolledBack, blameLock(err))
		case !inDoubt:
			inDoubt, deadline = true, time.Now().Add(3*limit)
			ctx = context.WithoutCancel(ctx)
			s.log.Warn("lost the answer to a commit; asking again", "line", line, "error", err)
		case time.Now().After(deadline):
			return nil, err
		default:
			select {
			case <-time.After(probeInterval / 2):
			case <-s.closing.Done():
				return nil, err
			}
		}
	}
}
