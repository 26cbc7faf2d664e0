package main

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// A trial works for about the given time, and returns its figure.
type trial func(time.Duration) (float64, error)

// medians warms the trials up, then runs them in turns, changing which goes first.
func (b *bench) medians(what string, trials ...trial) ([]float64, error) {
	fmt.Fprintln(os.Stderr, "Measuring:", what)
	for _, try := range trials {
		if _, err := try(b.duration / 8); err != nil {
			return nil, fmt.Errorf("%s: %w", what, err)
		}
	}
	figures := make([][]float64, len(trials))
	for round := range b.rounds {
		for turn := range trials {
			i := (round + turn) % len(trials)
			syscall.Sync() // A server that does not flush its files must not leave them to the next one's turn.
			figure, err := trials[i](b.duration)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", what, err)
			}
			figures[i] = append(figures[i], figure)
		}
	}
	medians := make([]float64, len(trials))
	for i := range figures {
		medians[i] = median(figures[i])
	}
	return medians, nil
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// rate has each client repeat step, at least once, for about d. It returns the steps per second.
func rate(d time.Duration, step func(client int) error) (float64, error) {
	var steps atomic.Int64
	var group errgroup.Group
	start := time.Now()
	for client := range clients {
		group.Go(func() error {
			for n := int64(1); ; n++ {
				if err := step(client); err != nil || time.Since(start) >= d {
					steps.Add(n)
					return err
				}
			}
		})
	}
	err := group.Wait()
	return float64(steps.Load()) / time.Since(start).Seconds(), err
}
