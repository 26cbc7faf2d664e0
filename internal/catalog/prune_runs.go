package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// maxForgottenRuns bounds the bulk runs that one commit forgets.
const maxForgottenRuns = 1000

// pruneRuns keeps the moment that each bulk run scans, while that can go on. It forgets the others that began below the horizon.
func (c Catalog) pruneRuns(ctx context.Context, r *retained, p *ledger.Pruning) error {
	known := map[store.Key]bool{}
	var over []store.Key
	for row, err := range children(ctx, r.control, runKey("").Parent, kindRun) {
		if err != nil {
			return err
		}
		known[progressKey(row.Name)] = true
		run, err := decodeRow[runBody](row)
		if err != nil {
			return err
		}
		if paused, err := c.canGoOn(ctx, r, row.Name, run); err != nil {
			return err
		} else if paused {
			at, err := c.findCommit(ctx, run.At.Commit)
			if err != nil {
				return err
			}
			p.Points = append(p.Points, at, store.Point{Line: c.control, Seq: run.At.Control})
		} else if row.Seq <= p.Floors[c.control] && len(run.Unknown) == 0 {
			over = append(over, row.Key)
		}
	}
	// A run with no progress looks new. So that goes a pruning after the run, when no request can still have the run in hand.
	p.Forget = func(key store.Key) bool {
		prefix := progressKey("")
		return key.Parent == prefix.Parent && strings.HasPrefix(key.Name, prefix.Name) && !known[key]
	}
	for some := range slices.Chunk(over, maxForgottenRuns) {
		_, err := writeControl(ctx, c, "", nil, func(tx *ledger.Tx) (none struct{}, err error) {
			for _, key := range some {
				tx.Delete(key)
			}
			err = refEvent{Action: "gc"}.record(tx)
			tx.Header().Message = fmt.Sprintf("Forget the bulk runs that are over (%d)", len(some))
			return none, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// canGoOn reports that a run is not done, and that its branch has not been reset or deleted.
func (c Catalog) canGoOn(ctx context.Context, r *retained, id string, run *runBody) (bool, error) {
	if !slices.ContainsFunc(r.refs, func(ref namedRef) bool { return ref.Line == run.Line }) {
		return false, nil
	}
	line, err := c.svc.ledger.Latest(ctx, run.Line)
	if err != nil {
		return false, err
	}
	_, progress, err := findProgress(ctx, line.Get, id)
	return !progress.rest().Empty(), err
}
