package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newPrincipalCommand(g *globals) *cobra.Command {
	return g.holderCommand(client.Principal, "Manage who may sign in, and their secrets",
		"A service gets a secret, which is printed once. A name of the form ISSUER:USER is someone whom an\n"+
			"OIDC issuer vouches for, and gets none: make one only to assign them roles, or to grant to them.")
}

// secret prints nothing else on stdout, so that it can go straight into a file.
func (s *session) secret(ctx context.Context, h *client.HolderInfo, done string) error {
	if !s.asJSON {
		s.note = done + " Keep its secret, which cannot be shown again."
	}
	s.noteIfUnenforced(ctx)
	return s.result(h, "%s", h.Secret)
}

func secretRows(secrets []client.SecretInfo) (rows [][]string) {
	for _, secret := range secrets {
		row := []string{secret.ID, "made " + secret.Created.UTC().Format(time.RFC3339)}
		if !secret.Expires.IsZero() {
			row = append(row, "good until "+secret.Expires.UTC().Format(time.RFC3339))
		}
		rows = append(rows, row)
	}
	return rows
}
