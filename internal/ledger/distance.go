package ledger

import (
	"context"

	"github.com/tarncatalog/tarn/internal/store"
)

// Distance returns the newest commit from which both a and b descend by first parents,
// and how many commits lead from it to each.
func (l *Ledger) Distance(ctx context.Context, a, b store.Point) (common store.Point, toA, toB int64, err error) {
	common, both, err := l.fork(ctx, a, b)
	if err != nil {
		return common, 0, 0, err
	}
	_, onlyA, err := l.fork(ctx, a, common)
	return common, length(onlyA), length(both) - length(onlyA), err
}

func length(spans []span) (commits int64) {
	for _, s := range spans {
		commits += int64(s.upTo - s.after)
	}
	return commits
}
