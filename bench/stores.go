package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/tarncatalog/tarn/test/harness"
)

const (
	// linearTarget bounds how much more a commit may cost in a store that is ten times as large.
	linearTarget = 1.5
	memoryTarget = 300e6 // bytes
	peakCommand  = "peak"
)

// usage is what one run of a command took.
type usage struct {
	took time.Duration
	peak float64 // resident bytes
}

// stores runs the real fsck and export on a store, and on one a tenth of its size.
func (b *bench) stores() (rows []row, err error) {
	tarn, err := harness.Binary()
	if err != nil {
		return nil, err
	}
	sizes := []int{b.storeCommits / 10, b.storeCommits}
	used := map[string][]usage{}
	for i, commits := range sizes {
		fmt.Fprintf(os.Stderr, "Measuring: fsck and export of %d commits\n", commits)
		data := filepath.Join(b.dir, fmt.Sprint("store-", commits))
		if err := newLongStore(context.Background(), data, commits); err != nil {
			return nil, err
		}
		for _, args := range [][]string{{"fsck"}, {"export", filepath.Join(data, "dump.tarn.gz")}} {
			var times []float64
			var worst usage
			for range []int{3, 1}[i] { // A short run is the noisier.
				u, err := runMeasured(append([]string{tarn}, append(args, "--data", data)...))
				if err != nil {
					return nil, err
				}
				times, worst.peak = append(times, float64(u.took)), max(worst.peak, u.peak)
			}
			used[args[0]] = append(used[args[0]], usage{time.Duration(median(times)), worst.peak})
		}
		if err := os.RemoveAll(data); err != nil {
			return nil, err
		}
	}
	for _, command := range []string{"fsck", "export"} {
		small, large, name := used[command][0], used[command][1], fmt.Sprintf("at %d", sizes[0])
		perThousand := func(u usage, commits int) time.Duration { return u.took * 1000 / time.Duration(commits) }
		rows = append(rows,
			growthRow(fmt.Sprintf("`%s` of %d commits, for each 1000", command, sizes[1]), perThousand(large, sizes[1]), perThousand(small, sizes[0]), name, linearTarget),
			memoryRow(fmt.Sprintf("`%s` of %d commits, peak memory", command, sizes[1]), large.peak, small.peak, name))
	}
	return rows, nil
}

func memoryRow(what string, large, small float64, name string) row {
	return row{
		what: what, tarn: fmt.Sprintf("%.0f MB", math.Floor(large/1e6)), yardstick: fmt.Sprintf("%.0f MB, %s", math.Floor(small/1e6), name),
		target: fmt.Sprintf("under %.0f MB", memoryTarget/1e6), missed: max(large, small) >= memoryTarget,
	}
}

// runMeasured goes through a new copy of this program, because Linux starts a child's peak at its parent's.
func runMeasured(args []string) (u usage, err error) {
	self, err := os.Executable()
	if err != nil {
		return u, err
	}
	cmd := exec.Command(self, append([]string{peakCommand}, args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err == nil {
		_, err = fmt.Sscan(string(out), &u.took, &u.peak)
	}
	return u, err
}

// printPeak runs a command, which must succeed, and prints its usage.
func printPeak(args []string) error {
	cmd, start := exec.Command(args[0], args[1:]...), time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%.2000s", strings.Join(args, " "), err, out)
	}
	rusage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	if !ok {
		return errors.New("this system does not report a process's peak memory")
	}
	peak := float64(rusage.Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	fmt.Println(int64(time.Since(start)), peak)
	return nil
}
