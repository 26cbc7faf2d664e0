package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// updateRounds is how often UpdateTable offers each node a commit whose outcome is in doubt.
const updateRounds = 3

// UpdateTable loads a table, asks change what to commit, and commits that. After a conflict it starts again, so
// change must be safe to repeat, and its requirements must cover what it has read. If change returns an
// error or no updates, nothing is committed. A table that is replaced meanwhile is [ErrNotFound].
//
// It retries as the table's commit.retry.* properties say: by default 4 times, after 100 ms and then twice as long
// each time. Then it returns [ErrConflict]. If a reply is lost and the server takes idempotency keys, it sends
// the same commit again. After [ErrOutcomeUnknown] the commit may have landed, so its files must stay.
func (c *Client) UpdateTable(ctx context.Context, id Identifier, change func(*Table) (TableCommit, error)) (*Table, error) {
	began := time.Now()
	table, err := c.LoadTable(ctx, id)
	if err != nil {
		return nil, err
	}
	for retries := int64(0); ; retries++ {
		m, err := table.decoded()
		if err != nil {
			return nil, err
		}
		commit, err := change(table)
		if err != nil {
			return nil, err
		} else if len(commit.Updates) == 0 {
			return table, nil
		}
		if m.UUID != "" {
			same := Requirement{Type: "assert-table-uuid", Fields: map[string]any{"uuid": m.UUID}}
			commit.Requirements = append(slices.Clip(commit.Requirements), same)
		}
		committed, err := c.commit(ctx, id, commit, updateRounds)
		if !errors.Is(err, ErrConflict) {
			return committed, err
		}
		wait, again := retryAfter(m.Properties, retries, time.Since(began))
		if !again {
			return nil, fmt.Errorf("gave up after %d retries: %w", retries, err)
		}
		if err := pause(ctx, wait); err != nil {
			return nil, err
		}
		if table, err = table.reload(ctx, c.extent); err != nil {
			return nil, err
		}
	}
}

// retryAfter follows Iceberg's Java library. A setting that is no number takes its
// default, since refusing it would also refuse the commit that mends it.
func retryAfter(properties map[string]string, retries int64, elapsed time.Duration) (wait time.Duration, again bool) {
	setting := func(name string, fallback int64) int64 {
		if n, err := strconv.ParseInt(strings.TrimSpace(properties["commit.retry."+name]), 10, 64); err == nil && n >= 0 {
			return min(n, 1<<40) // In milliseconds that is 34 years, and still a Duration.
		}
		return fallback
	}
	millis := min(setting("min-wait-ms", 100)<<min(retries, 20), setting("max-wait-ms", 60_000))
	wait = time.Duration(millis) * time.Millisecond
	wait += rand.N(wait/10 + 1)
	return wait, retries < setting("num-retries", 4) && (elapsed+wait).Milliseconds() <= setting("total-timeout-ms", 1_800_000)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
