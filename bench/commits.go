package main

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	fileBytes = 8 << 10
	// A table's file grows with each commit. Over this many its mean size is near fileBytes.
	commitsPerTable = 16
)

// commits compares commits with the one thing that each must do: make a new file durable.
func (b *bench) commits() (row, error) {
	var count, size atomic.Int64
	rates, err := b.medians("Commits", func(d time.Duration) (float64, error) {
		before := count.Load()
		var spent time.Duration
		for start := time.Now(); spent == 0 || time.Since(start) < d; {
			took, err := b.commitToNewTables(&count, &size)
			if err != nil {
				return 0, err
			}
			spent += took
		}
		return float64(count.Load()-before) / spent.Seconds(), nil
	}, b.durableFiles)
	if err != nil {
		return row{}, err
	}
	what := fmt.Sprintf("Commits, %d writers on %[1]d tables (%.1f KB each)", clients, float64(size.Load()/count.Load())/1000)
	return ratioRow(what, rates[0], rates[1], "durable 8 KB files", noTarget), nil
}

// commitToNewTables gives each writer a table, and returns the time of the commits alone.
func (b *bench) commitToNewTables(count, size *atomic.Int64) (_ time.Duration, err error) {
	var tables [clients]table
	for i := range tables {
		if tables[i], err = b.newTable(0); err != nil {
			return 0, err
		}
	}
	var group errgroup.Group
	start := time.Now()
	for i := range tables {
		group.Go(func() error {
			for range commitsPerTable {
				n, err := b.commit(&tables[i])
				if err != nil {
					return err
				}
				count.Add(1)
				size.Add(int64(n))
			}
			return nil
		})
	}
	err = group.Wait()
	return time.Since(start), err
}

// durableFiles leaves its files until the run ends: deleting them would slow the next trial's flushes.
func (b *bench) durableFiles(d time.Duration) (float64, error) {
	var dirs [clients]*os.File
	for i := range dirs {
		name, err := os.MkdirTemp(b.dir, "files-")
		if err != nil {
			return 0, err
		}
		if dirs[i], err = os.Open(name); err != nil {
			return 0, err
		}
		defer dirs[i].Close()
	}
	content := make([]byte, fileBytes)
	return rate(d, func(client int) error {
		file, err := os.CreateTemp(dirs[client].Name(), "")
		if err != nil {
			return err
		}
		_, err = file.Write(content)
		return errors.Join(err, file.Sync(), file.Close(), dirs[client].Sync())
	})
}
