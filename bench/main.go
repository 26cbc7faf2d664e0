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
	"time"

	"github.com/tarncatalog/tarn/test/harness"
)

const (
	loadTarget   = 0.60 // of the bare handler's rate
	appendTarget = time.Millisecond
	longHistory  = 1000 // snapshots
	clients      = 16
)

// bench is one run's settings and servers.
type bench struct {
	duration time.Duration
	rounds   int
	dir      string
	tarn     *harness.Process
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
	var b bench
	flag.DurationVar(&b.duration, "duration", 2*time.Second, "length of each measurement")
	flag.IntVar(&b.rounds, "rounds", 5, "measurements behind each median")
	parent := flag.String("dir", os.TempDir(), "work under this directory, whose disk decides the rate of commits")
	flag.Parse()
	if b.duration <= 0 || b.rounds < 1 || flag.NArg() > 0 {
		return errors.New("-duration and -rounds must be above zero, and there are no arguments")
	}
	if b.dir, err = os.MkdirTemp(*parent, "tarn-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	defer harness.RemoveBinary()
	if b.tarn, err = harness.Start(harness.Options{Data: filepath.Join(b.dir, "data"), Log: filepath.Join(b.dir, "tarn.log")}); err != nil {
		return err
	}
	defer b.tarn.Kill()

	rows, err := b.measure()
	if err != nil {
		return fmt.Errorf("%w\nTarn's log ends:\n%s", err, b.tarn.LogTail())
	}
	fmt.Printf("%s. Medians of %d rounds of %v, with %d clients on the same machine.\n\n", machine(), b.rounds, b.duration, clients)
	return report(os.Stdout, rows)
}

func (b *bench) measure() ([]row, error) {
	if _, err := b.tarn.Do(harness.CreateNamespace()); err != nil {
		return nil, err
	}
	var tables []table
	for _, snapshots := range []int{1, 100, longHistory} {
		t, err := b.newTable(snapshots)
		if err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	rows, err := b.loads(tables)
	if err != nil {
		return nil, err
	}
	engine, err := b.engineAppend(tables[len(tables)-1])
	if err != nil {
		return nil, err
	}
	commits, err := b.commits()
	return append(rows, engine, commits), err
}
