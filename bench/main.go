// Command bench measures a real tarn process against the limits of the machine
// that it runs on, prints a Markdown report, and fails if a target is missed.
//
// Each rate is taken in turns with its yardstick, so that both meet the same
// noise and their ratio carries over to other machines.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/test/harness"
)

const (
	loadTarget   = 0.60 // of the bare handler's rate
	appendTarget = time.Millisecond
	longHistory  = 1000 // snapshots
	clients      = 16
)

var allParts = []string{"loads", "client", "engine", "commits", "auth", "s3", "branches", "search", "bulk", "gc", "appends", "stores"}

// bench is one run's settings and servers.
type bench struct {
	duration     time.Duration
	rounds       int
	parts        []string
	storeCommits int
	dir          string
	tarn         *harness.Process
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	if len(os.Args) == 3 && os.Args[1] == bareCommand {
		return serveBare(os.Args[2])
	}
	if len(os.Args) > 2 && os.Args[1] == peakCommand {
		return printPeak(os.Args[2:])
	}
	var b bench
	flag.IntVar(&b.storeCommits, "commits", 1_000_000, "commits in the larger store that fsck and export are given")
	flag.DurationVar(&b.duration, "duration", 2*time.Second, "length of each measurement")
	flag.IntVar(&b.rounds, "rounds", 5, "measurements behind each median")
	parent := flag.String("dir", os.TempDir(), "work under this directory, whose disk decides the rate of commits")
	parts := flag.String("parts", strings.Join(allParts, ","), "what to measure, separated by commas")
	flag.Parse()
	if b.duration <= 0 || b.rounds < 1 || flag.NArg() > 0 {
		return errors.New("-duration and -rounds must be above zero, and there are no arguments")
	}
	if b.storeCommits < 10 {
		return errors.New("-commits must be at least 10")
	}
	b.parts = strings.Split(*parts, ",")
	for _, part := range b.parts {
		if !slices.Contains(allParts, part) {
			return fmt.Errorf("unknown part %q: use %s", part, strings.Join(allParts, ", "))
		}
	}
	if b.dir, err = os.MkdirTemp(*parent, "tarn-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	defer harness.RemoveBinary()

	var rows []row
	if b.wants("loads") || b.wants("client") || b.wants("engine") || b.wants("commits") {
		if rows, err = b.onServer(); err != nil {
			return err
		}
	}
	for _, part := range []struct {
		name    string
		measure func() ([]row, error)
	}{{"auth", b.auth}, {"s3", b.s3}, {"branches", b.branches}, {"search", b.search}, {"bulk", b.bulk}, {"gc", b.gc}, {"appends", b.appends}, {"stores", b.stores}} {
		if b.wants(part.name) {
			more, err := part.measure()
			if err != nil {
				return err
			}
			rows = append(rows, more...)
		}
	}
	fmt.Printf("%s. Medians of %d rounds of %v. Rates are with %d clients on the same machine.\n\n", machine(), b.rounds, b.duration, clients)
	return report(os.Stdout, rows)
}

func (b *bench) wants(part string) bool { return slices.Contains(b.parts, part) }

// onServer runs the parts that need a tarn process.
func (b *bench) onServer() (rows []row, err error) {
	if b.tarn, err = harness.Start(harness.Options{Data: filepath.Join(b.dir, "data"), Log: filepath.Join(b.dir, "tarn.log")}); err != nil {
		return nil, err
	}
	defer b.tarn.Kill()
	if rows, err = b.measure(); err != nil {
		return nil, fmt.Errorf("%w\nTarn's log ends:\n%s", err, b.tarn.LogTail())
	}
	return rows, nil
}

func (b *bench) measure() (rows []row, err error) {
	if _, err := b.tarn.Do(harness.CreateNamespace()); err != nil {
		return nil, err
	}
	var tables []table
	if b.wants("loads") || b.wants("client") || b.wants("engine") {
		for _, snapshots := range []int{1, 100, longHistory} {
			t, err := b.newTable(snapshots)
			if err != nil {
				return nil, err
			}
			tables = append(tables, t)
		}
	}
	if b.wants("loads") {
		if rows, err = b.loads(tables); err != nil {
			return nil, err
		}
	}
	if b.wants("client") {
		reloads, err := b.reloads(tables[len(tables)-1])
		if err != nil {
			return nil, err
		}
		rows = append(rows, reloads...)
	}
	if b.wants("engine") {
		engine, err := b.engineAppend(tables[len(tables)-1])
		if err != nil {
			return nil, err
		}
		rows = append(rows, engine)
	}
	if b.wants("commits") {
		commits, err := b.commits()
		return append(rows, commits), err
	}
	return rows, nil
}
