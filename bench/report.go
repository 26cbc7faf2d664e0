package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"
)

// noTarget marks a ratio that is given for information.
const noTarget = 0

// row is one line of the report.
type row struct {
	what, tarn, yardstick, ratio string
	target                       string // empty if there is none
	missed                       bool
}

func ratioRow(what string, tarn, yardstick float64, name string, target float64) row {
	ratio := tarn / yardstick
	r := row{
		what: what, tarn: fmt.Sprintf("%.0f/s", tarn), yardstick: fmt.Sprintf("%.0f/s, %s", yardstick, name),
		ratio: fmt.Sprintf("%.0f%%", math.Floor(100*ratio)), // Rounding up could show a miss as the target.
	}
	if target != noTarget {
		r.target, r.missed = fmt.Sprintf("%.0f%% or more", 100*target), ratio < target
	}
	return r
}

func timeRow(what string, took, target time.Duration) row {
	return row{
		what: what, tarn: fmt.Sprintf("%.3f ms", 1000*took.Seconds()),
		target: fmt.Sprintf("under %g ms", 1000*target.Seconds()), missed: took >= target,
	}
}

func growthRow(what string, large, small time.Duration, name string, target float64) row {
	ratio := float64(large) / float64(small)
	return row{
		what: what, tarn: fmt.Sprintf("%.3f ms", 1000*large.Seconds()), yardstick: fmt.Sprintf("%.3f ms, %s", 1000*small.Seconds(), name),
		ratio:  fmt.Sprintf("%.2f×", math.Ceil(100*ratio)/100), // Rounding down could show a miss as the target.
		target: fmt.Sprintf("%g× or less", target), missed: ratio > target,
	}
}

// report prints the table, and fails if a target is missed.
func report(w io.Writer, rows []row) error {
	fmt.Fprintln(w, "| Work | Tarn | Yardstick | Ratio | Target |\n|---|--:|---|--:|---|")
	var missed []string
	for _, r := range rows {
		verdict := "none"
		if r.missed {
			verdict, missed = r.target+": **missed**", append(missed, r.what)
		} else if r.target != "" {
			verdict = r.target + ": met"
		}
		fmt.Fprintf(w, "| %s | %s | %s | %s | %s |\n", r.what, r.tarn, r.yardstick, r.ratio, verdict)
	}
	if len(missed) > 0 {
		return fmt.Errorf("missed the target for: %s", strings.Join(missed, "; "))
	}
	return nil
}

func machine() string {
	return fmt.Sprintf("%s, %d cores, %s/%s, %s", processor(), runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH, runtime.Version())
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if name := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); name != nil {
		return string(name[1])
	}
	if name, err := exec.Command("sysctl", "-n", "machdep.cpu.brand_string").Output(); err == nil {
		return strings.TrimSpace(string(name))
	}
	return "Unknown processor"
}
