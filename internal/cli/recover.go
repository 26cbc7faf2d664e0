package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/internal/server"
)

func newRecoverAdminCommand(g *globals) *cobra.Command {
	var file string
	cmd := g.direct(&cobra.Command{
		Use:   "recover-admin",
		Short: "Give the first admin a new secret, straight in the store",
		Long: `Give principal admin a new secret, and print it. Its old secrets and their tokens end.
If it was dropped, or has lost role admin, that is undone.

Servers can keep running. This needs no sign-in, only the store.`,
		Example: "  tarn recover-admin --data tarn-data\n  tarn recover-admin --store postgres://tarn@db/tarn --secret-file new-secret",
	}, func(ctx context.Context, s *directSession, _ []string) error {
		target, err := s.open(ctx, server.Visit)
		if err != nil {
			return err
		}
		secret, err := target.RecoverAdmin(ctx, file)
		if err != nil {
			return err
		}
		result := struct {
			Principal string `json:"principal"`
			Secret    string `json:"secret,omitempty"`
		}{"admin", secret}
		if secret == "" {
			return s.result(result, "Principal admin now has the secret in that file, and no other.")
		}
		s.note = "Principal admin now has this secret, and no other. It cannot be shown again."
		return s.result(result, "%s", secret)
	})
	cmd.Flags().StringVar(&file, "secret-file", "", "use the secret in this `FILE`, and print none")
	return cmd
}
