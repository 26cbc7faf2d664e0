package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/internal/version"
)

const ownVersion = "it describes this program; for the servers, run tarn nodes"

func newVersionCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print the version of this program",
		Args:              arguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p := printer{asJSON: g.json}
			build := struct {
				Version  string `json:"version"`
				Go       string `json:"go"`
				Platform string `json:"platform"`
			}{version.String(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			if err := p.result(build, "tarn %s (%s, %s)", build.Version, build.Go, build.Platform); err != nil {
				return err
			}
			_, err := p.out.WriteTo(cmd.OutOrStdout())
			return err
		},
	}
}
