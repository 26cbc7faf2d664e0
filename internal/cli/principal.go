package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/span"
)

func newPrincipalCommand(g *globals) *cobra.Command {
	var graceText string
	rotate := &cobra.Command{
		Use:     "rotate PRINCIPAL",
		Short:   "Give a principal a new secret, and end its others",
		Example: "  tarn principal rotate etl --grace 24h > etl.secret",
		RunE: g.onHolder(client.HolderPrincipal, func(ctx context.Context, s *session, h client.Holder, _ []string) error {
			grace, err := span.Parse(graceText)
			if err != nil {
				return usagef("--grace takes a time such as 7d, 36h or 90m, not %q", graceText)
			}
			now, err := s.client.RotateSecret(ctx, h.Name, grace)
			if err != nil {
				return err
			}
			others := "It has no other."
			if len(now.Secrets) > 1 {
				others = "Its others end within " + span.Format(grace) + "."
			}
			return s.secret(ctx, now, "Gave "+displayHolder(h)+" a new secret. "+others)
		}),
	}
	rotate.Flags().StringVar(&graceText, "grace", "0", "let its other secrets, and their tokens, work for `DURATION` more, such as 24h or 7d")
	_ = rotate.RegisterFlagCompletionFunc("grace", cobra.NoFileCompletions)

	var all bool
	revoke := &cobra.Command{
		Use:   "revoke-secret PRINCIPAL [SECRET_ID]",
		Short: "End one of a principal's secrets, or all, with their tokens",
		RunE: g.onHolder(client.HolderPrincipal, func(ctx context.Context, s *session, h client.Holder, args []string) error {
			if all == (len(args) > 0) {
				return withHint(usagef("give either SECRET_ID or --all"), "To see the ids, run: %s", s.serverCommand("principal", "show", shellWord(h.Name)))
			}
			now, err := s.client.RevokeSecret(ctx, h.Name, argument(args, 0, ""))
			if err != nil {
				return err
			} else if len(now.Secrets) == 0 {
				s.remark("It keeps its roles and grants. To let it sign in again, run: %s", s.serverCommand("principal", "rotate", shellWord(h.Name)))
			}
			s.noteIfUnenforced(ctx)
			return s.result(now, "Revoked. Left to %s: %s", displayHolder(h), counted(int64(len(now.Secrets)), "secret"))
		}),
	}
	revoke.Flags().BoolVar(&all, "all", false, "end every secret, so that it cannot sign in")
	secretIDs := g.completeWord(func(ctx context.Context, s *session, args []string) []string {
		h, err := s.client.LoadHolder(ctx, client.Holder{Kind: client.HolderPrincipal, Name: args[0]})
		if err != nil {
			return nil
		}
		return namesOf(h.Secrets, func(secret client.SecretInfo) string { return secret.ID })
	})

	return g.holderCommand(client.HolderPrincipal, "Manage who may sign in, and their secrets",
		"A service gets a secret, which is printed once. A name of the form ISSUER:USER is someone whom an\n"+
			"OIDC issuer vouches for, and gets none: make one only to assign them roles, or to grant to them.",
		tarnOnly(rotate, g.completeHolder(client.HolderPrincipal)), tarnOnly(revoke, g.completeHolder(client.HolderPrincipal), secretIDs))
}

// secret prints nothing else on stdout, so that it can go straight into a file.
func (s *session) secret(ctx context.Context, h *client.HolderInfo, done string) error {
	if !s.asJSON {
		s.note = done + " Keep the secret, which cannot be shown again."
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
