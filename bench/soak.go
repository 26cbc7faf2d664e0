package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/workload"
)

const (
	soakRate    = 1000 // requests a second
	soakSamples = 80
	flatTarget  = 1.1 // times the memory of the second quarter. The first fills the caches and the tables' logs.
)

// soak keeps a node at the mixed work, and watches its memory.
func (b *bench) soak() ([]row, error) {
	ctx := context.Background()
	pg, stop, err := launchPostgres()
	if err != nil {
		return nil, err
	}
	defer stop()
	database, warehouse, err := b.newStore(pg)
	if err != nil {
		return nil, err
	}
	node, err := b.startTarn("--store", database, "--warehouse", warehouse)
	if err != nil {
		return nil, err
	}
	defer node.Kill()
	mix := named("mix")
	mix.Properties = map[string]string{iceberg.DeleteAfterCommit: "true"} // Or the files would fill the disk.
	c, err := newContest(ctx, mix, []*contender{{name: "Tarn", target: targetOf(node)}})
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(os.Stderr, "Measuring: a soak of", b.soakTime)
	var memory []float64
	var done int64
	for range soakSamples {
		r, err := c.attempts[0].run(ctx, workload.Pace{Duration: b.soakTime / soakSamples, Rate: soakRate})
		bytes, failure := resident(node.PID())
		if err = errors.Join(err, failure); err != nil {
			return nil, fmt.Errorf("%w\nTarn's log ends:\n%s", err, node.LogTail())
		}
		memory, done = append(memory, bytes), done+r.Done
	}
	early, late := slices.Max(memory[soakSamples/4:soakSamples/2]), slices.Max(memory[3*soakSamples/4:])
	return []row{{
		what: "Memory in the last quarter of a soak", tarn: megabytes(late),
		yardstick: fmt.Sprintf("%s in the second; %d requests in %.0f minutes", megabytes(early), done, b.soakTime.Minutes()),
		ratio:     timesUp(late / early), target: fmt.Sprintf("%g× or less", flatTarget), missed: late > flatTarget*early,
	}}, c.finish(ctx)
}
