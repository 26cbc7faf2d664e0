package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/span"
)

// retentionFlags set how long a catalog keeps what is dropped.
type retentionFlags struct {
	flags       *pflag.FlagSet
	hold, after string
}

func (f *retentionFlags) add(cmd *cobra.Command) {
	f.flags = cmd.Flags()
	f.flags.StringVar(&f.hold, "purge-hold", "", "let what is purged be undropped for a `TIME`, such as 7d, or none")
	f.flags.StringVar(&f.after, "purge-after", "", "purge what has been dropped for a `TIME`, such as 30d, or never")
	_ = cmd.RegisterFlagCompletionFunc("purge-hold", cobra.FixedCompletions([]string{"none", "7d"}, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("purge-after", cobra.FixedCompletions([]string{"never", "30d"}, cobra.ShellCompDirectiveNoFileComp))
}

func (f *retentionFlags) given() bool {
	return f.flags.Changed("purge-hold") || f.flags.Changed("purge-after")
}

func (f *retentionFlags) apply(ctx context.Context, s *session) (err error) {
	var change client.RetentionChange
	if change.PurgeHold, err = f.read("purge-hold", f.hold, "none"); err != nil {
		return err
	} else if change.PurgeAfter, err = f.read("purge-after", f.after, "never"); err != nil {
		return err
	}
	if err := s.client.SetRetention(ctx, change); err != nil {
		return err
	}
	if change.PurgeAfter != nil && *change.PurgeAfter > 0 {
		s.note = "Tables that were dropped over " + span.Format(*change.PurgeAfter) + " ago will now lose their files, even if another catalog has registered them."
		s.more = []string{"To see them, run: " + s.catalogCommand("table", "list", "--dropped")}
	}
	return nil
}

func (f *retentionFlags) read(name, text, off string) (*time.Duration, error) {
	if !f.flags.Changed(name) {
		return nil, nil
	} else if strings.EqualFold(strings.TrimSpace(text), off) {
		return new(time.Duration), nil
	}
	d, err := span.Parse(text)
	if err != nil || d == 0 && off == "never" { // To a person 0 is at once, which is the opposite.
		return nil, usagef("--%s takes a time such as 7d, 36h or 90m, or %s, not %q", name, off, text)
	}
	return &d, nil
}

// retentionRows are left out for a catalog that has neither setting.
func retentionRows(info *client.CatalogInfo) (rows [][]string) {
	if info.PurgeHoldMillis > 0 {
		rows = append(rows, []string{"Purge hold:", formatMillis(info.PurgeHoldMillis)})
	}
	if info.PurgeAfterMillis > 0 {
		rows = append(rows, []string{"Purge after:", formatMillis(info.PurgeAfterMillis)})
	}
	return rows
}

// fateOfPurged says what becomes of the files of a table or a managed fileset that is purged now.
func fateOfPurged(info *client.CatalogInfo) string {
	switch {
	case info.PurgeHoldMillis > 0:
		return "its files are held for " + formatMillis(info.PurgeHoldMillis) + ", and until then it can be undropped"
	case info.Cleanup == client.CleanupByTarn:
		return `its files stay until "tarn gc" finds that no branch or tag needs them`
	}
	return "the server deletes its files"
}
