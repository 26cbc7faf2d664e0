// Command bench measures a real tarn process against its peers and the limits of the machine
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
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tarncatalog/tarn/internal/workload"
	"github.com/tarncatalog/tarn/test/harness"
)

const (
	appendTarget = time.Millisecond
	longHistory  = 1000 // snapshots
	clients      = 16
)

// part is something to measure, and the table of the report that gets its rows.
type part struct {
	name, table string
	measure     func(*bench) ([]row, error)
}

var allParts = []part{
	{"peers", goalsTable, (*bench).sideBySide}, {"scale", goalsTable, (*bench).scale}, {"setups", "", (*bench).setups}, {"soak", goalsTable, (*bench).soak},
	{"client", featuresTable, onLongTable((*bench).reloads)}, {"engine", featuresTable, onLongTable((*bench).engineAppend)},
	{"auth", featuresTable, (*bench).auth}, {"s3", featuresTable, (*bench).s3}, {"branches", featuresTable, (*bench).branches},
	{"search", featuresTable, (*bench).search}, {"bulk", featuresTable, (*bench).bulk}, {"gc", featuresTable, (*bench).gc},
	{"appends", featuresTable, (*bench).appends}, {"stores", featuresTable, (*bench).stores},
}

// bench is one run's settings and servers.
type bench struct {
	duration, warmUp, soakTime time.Duration
	rounds                     int
	storeCommits, manyTables   int
	works                      []workload.Work
	dir                        string
	manual                     manual
	tarn                       *harness.Process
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
	parts, err := b.parseFlags()
	if err != nil {
		return err
	}
	if b.dir, err = filepath.Abs(b.dir); err == nil {
		err = os.Setenv("TMPDIR", b.dir) // For PostgreSQL and MinIO.
	}
	if err == nil {
		b.dir, err = os.MkdirTemp("", "tarn-bench-")
	}
	if err != nil {
		return err
	}
	defer b.cleanUp()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-interrupts
		b.cleanUp()
		os.Exit(1)
	}()

	fmt.Printf("%s. Medians of %d rounds of %v, with %d connections from the same machine.\n", machine(), b.rounds, b.duration, clients)
	var faults []error
	for _, p := range parts {
		rows, err := p.measure(&b)
		if len(rows) > 0 {
			var text strings.Builder
			err = errors.Join(err, report(&text, rows), b.manual.merge(p.table, text.String()))
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", p.name, err))
		}
	}
	return errors.Join(faults...)
}

func (b *bench) cleanUp() {
	_ = os.RemoveAll(b.dir)
	harness.RemoveBinary()
}

func (b *bench) parseFlags() (parts []part, _ error) {
	var names []string
	for _, p := range allParts {
		names = append(names, p.name)
	}
	flag.DurationVar(&b.duration, "duration", 2*time.Second, "length of each measurement")
	flag.IntVar(&b.rounds, "rounds", 3, "measurements behind each median")
	flag.DurationVar(&b.warmUp, "warm-up", time.Minute, "the least time for which each peer is warmed up")
	flag.DurationVar(&b.soakTime, "soak", 20*time.Minute, "length of the soak")
	flag.IntVar(&b.storeCommits, "commits", 1_000_000, "commits in the larger store that fsck and export are given")
	flag.IntVar(&b.manyTables, "tables", 1_000_000, "tables in the larger catalog of the part scale")
	flag.StringVar(&b.dir, "dir", os.TempDir(), "work under this directory, whose disk decides the rate of commits")
	flag.StringVar(&b.manual.page, "write", "", "put the figures in this page, and the chart beside it")
	chosen := flag.String("parts", strings.Join(names, ","), "what to measure, separated by commas")
	works := flag.String("work", "", "compare with the peers only on these works of tarn bench, separated by commas")
	flag.Parse()
	if b.duration <= 0 || b.soakTime <= 0 || b.rounds < 1 || flag.NArg() > 0 {
		return nil, errors.New("-duration, -soak and -rounds must be above zero, and there are no arguments")
	} else if b.storeCommits < 10 || b.manyTables < mediumCatalog {
		return nil, errors.New("-commits must be at least 10, and -tables at least 10000")
	}
	for name := range strings.SplitSeq(*chosen, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("unknown part %q: use %s", name, strings.Join(names, ", "))
		}
		parts = append(parts, allParts[i])
	}
	if *works == "" {
		b.works = workload.All()
		return parts, nil
	}
	for name := range strings.SplitSeq(*works, ",") {
		w, found := workload.Named(name)
		if !found {
			return nil, fmt.Errorf(`unknown work %q: "tarn bench --help" lists them`, name)
		}
		b.works = append(b.works, w)
	}
	return parts, nil
}

// onLongTable gives a part a server, with a table that has a long history.
func onLongTable(measure func(*bench, table) ([]row, error)) func(*bench) ([]row, error) {
	return func(b *bench) (_ []row, err error) {
		if b.tarn, err = b.startTarn(); err != nil {
			return nil, err
		}
		defer b.tarn.Kill()
		if _, err := b.tarn.Do(harness.CreateNamespace()); err != nil {
			return nil, err
		}
		t, err := b.newTable(longHistory)
		if err != nil {
			return nil, err
		}
		return measure(b, t)
	}
}
