package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const reloadTarget = 20 // times as fast as iceberg-go's plain load

// reloads compares ways to load an unchanged table again. They run in test/icebergo,
// a module of its own that has iceberg-go, one load at a time.
func (b *bench) reloads(t table) ([]row, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return nil, fmt.Errorf("find the module: %w", err)
	}
	program, err := filepath.Abs(filepath.Join(b.dir, "icebergo"))
	if err != nil {
		return nil, err
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-o", program, ".")
	build.Dir = filepath.Join(filepath.Dir(strings.TrimSpace(string(goMod))), "test", "icebergo")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build %s: %w\n%s", build.Dir, err, output)
	}
	by := func(way string) trial {
		return func(d time.Duration) (float64, error) {
			namespace := path.Base(path.Dir(path.Dir(t.path)))
			cmd := exec.Command(program, way, b.tarn.URL, namespace, t.name, fmt.Sprint(t.head.Sequence), d.String())
			cmd.Stderr = os.Stderr
			output, err := cmd.Output()
			if err != nil {
				return 0, err
			}
			return strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
		}
	}
	what := fmt.Sprintf("Reload of an unchanged %d-snapshot table", t.head.Sequence)
	seconds, err := b.medians(what, by("plain"), by("client"), by("transport"))
	if err != nil {
		return nil, err
	}
	return []row{
		speedupRow(what+", Go client", seconds[1], seconds[0], reloadTarget),
		speedupRow(what+", iceberg-go through the transport", seconds[2], seconds[0], noTarget),
	}, nil
}

func speedupRow(what string, seconds, plain, target float64) row {
	r := row{
		what: what, tarn: fmt.Sprintf("%.3f ms", 1000*seconds), yardstick: fmt.Sprintf("%.3f ms, iceberg-go's plain load", 1000*plain),
		ratio: fmt.Sprintf("%.1f× as fast", math.Floor(10*plain/seconds)/10), // Rounding up could show a miss as the target.
	}
	if target != noTarget {
		r.target, r.missed = fmt.Sprintf("%g× or more", target), plain/seconds < target
	}
	return r
}
