package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/internal/dump"
	"github.com/tarncatalog/tarn/internal/server"
)

func newExportCommand(g *globals) *cobra.Command {
	return g.direct(&cobra.Command{
		Use:   "export FILE",
		Short: "Write a whole store, with its history, to a file",
		Long: `Write a whole store, with its history, to FILE, or to standard output if FILE is "-".

Servers can keep running. The dump is the store as of one moment. It holds none of the
warehouse's files, so back those up after it.`,
		Example: "  tarn export --data tarn-data monday.tarn.gz",
	}, func(ctx context.Context, s *directSession, args []string) error { return s.export(ctx, args[0]) })
}

func (s *directSession) export(ctx context.Context, file string) error {
	stdout := s.cmd.OutOrStdout()
	if file == "" {
		return usagef("FILE is empty")
	} else if isOpenAs(file, stdout) { // As /dev/stdout is. A report would end up inside the dump.
		file = "-"
	}
	if file == "-" && isTerminal(stdout) {
		return usagef("a dump is compressed, and standard output is a terminal")
	} else if file == "-" && s.asJSON {
		return usagef("--json and the dump cannot share standard output")
	}
	from, err := s.open(ctx, server.Visit)
	if err != nil {
		return err
	}
	var summary dump.Summary
	fill := func(w io.Writer) (err error) {
		summary, err = dump.Export(ctx, from.Store, w, func(rows int64) { s.progress.show("Exporting rows", rows, 0) })
		return err
	}
	if file == "-" {
		return fill(stdout)
	}
	if err := dump.WriteFile(file, fill); err != nil {
		return err
	}
	return s.result(dumpJSON(summary), "Exported %s from %s to %s.", counted(summary.Commits, "commit"), from.Name, file)
}

func isOpenAs(name string, stream io.Writer) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	named, err1 := os.Stat(name)
	open, err2 := file.Stat()
	return err1 == nil && err2 == nil && os.SameFile(named, open)
}

func newImportCommand(g *globals) *cobra.Command {
	var dryRun bool
	cmd := g.direct(&cobra.Command{
		Use:   "import FILE",
		Short: "Load an exported file into an empty store",
		Long: `Load a dump from "tarn export" into an empty store of either kind. FILE may be "-", for standard input.

Commits keep their ids, and tables their files: the copy shares its warehouse with the
original. It deletes no file until "tarn fsck" has passed on it.`,
		Example: "  tarn import --store postgres://tarn@db/tarn monday.tarn.gz\n  tarn import --dry-run monday.tarn.gz",
	}, func(ctx context.Context, s *directSession, args []string) error { return s.load(ctx, args[0], dryRun) })
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the dump, and open no store")
	return cmd
}

// load reads the dump twice, so that a bad one makes neither a directory nor a schema.
func (s *directSession) load(ctx context.Context, name string, dryRun bool) (err error) {
	in := os.Stdin
	if name == "-" {
		if name = "standard input"; isTerminal(in) {
			return usagef("standard input is a terminal, not a dump")
		}
	} else if in, err = os.Open(name); err != nil {
		return err
	}
	defer in.Close()
	if !dryRun {
		if in, err = dump.Rereadable(in); err != nil {
			return err
		}
		defer in.Close()
	}
	summary, err := dump.Verify(ctx, in, func(rows int64) { s.progress.show("Checking rows", rows, 0) })
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	} else if dryRun {
		return s.result(dumpJSON(summary), "The dump is whole. It has %s, and Tarn %s wrote it at %s.",
			counted(summary.Commits, "commit"), summary.Release, summary.Time.Format(time.RFC3339))
	}
	if _, err := in.Seek(0, io.SeekStart); err != nil {
		return err
	}
	to, err := s.open(ctx, server.Create)
	if err != nil {
		return err
	}
	total := summary.Rows
	summary, err = dump.Import(ctx, to.Store, in, func(rows int64) { s.progress.show("Importing", rows, total) })
	if errors.Is(err, dump.ErrNotEmpty) {
		return withHint(fmt.Errorf("cannot import into %s: %w", to.Name, err),
			"Import into a new directory or database, before any server has started on it.")
	} else if err != nil {
		return fmt.Errorf("import into %s: %w", to.Name, err)
	}
	s.note = `The copy shares its tables' files with the original, so let only one of them take writes. It deletes no file until "tarn fsck" has passed on it.`
	if summary.PendingJobs > 0 {
		s.note += fmt.Sprintf(" Deletions that will then resume: %d.", summary.PendingJobs)
	}
	return s.result(dumpJSON(summary), "Imported %s into %s, as of %s.", counted(summary.Commits, "commit"), to.Name, summary.Time.Format(time.RFC3339))
}

func dumpJSON(s dump.Summary) any {
	return struct {
		Time        time.Time `json:"time"`
		Release     string    `json:"release"`
		Format      int       `json:"format"`
		Commits     int64     `json:"commits"`
		PendingJobs int64     `json:"pending-jobs"`
	}{s.Time, s.Release, int(s.Format), s.Commits, s.PendingJobs}
}
