package postgres

import (
	"context"
	"errors"
	"fmt"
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

// CreateLine implements store.Store. A repeat leaves a spare line, to which nothing refers.
func (s *Store) CreateLine(ctx context.Context) (id store.LineID, err error) {
	err = s.repeatable(ctx, func(ctx context.Context) error {
		return s.transact(ctx, durable, func(b *pgx.Batch) {
			b.Queue(`INSERT INTO tarn.lines DEFAULT VALUES RETURNING id`).QueryRow(func(row pgx.Row) error { return row.Scan(&id) })
		})
	})
	return id, err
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
		err := s.call(ctx, func(ctx context.Context) error {
			err := s.transact(ctx, durable, func(b *pgx.Batch) {
				b.Queue(`SELECT tarn.append_1($1, $2, $3, $4, $5)`, line, s.node, sender.epoch, inDoubt, string(payload)).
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
		case !inDoubt && collided(err) && reruns < maxReruns:
			reruns++
		case !inDoubt && (!sent || refused(err) || reply == nil && sqlState(err) == "25P04"):
			// 25P04 is the transaction's time limit. In place of the reply, it came before COMMIT.
			return nil, fmt.Errorf("%w: %w", store.ErrRolledBack, blameLock(err))
		case !inDoubt:
			inDoubt, deadline = true, time.Now().Add(3*s.timeout)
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
