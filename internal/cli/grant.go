package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/auth"
)

const privilegesHelp = `

PRIVILEGES is one of these, or several with commas between. All but use hold inside the object too.
  use     see the object itself
  browse  see names, comments, labels and owners
  read    load metadata, and read files
  write   read, commit and alter; on a branch, commit to it
  create  make things inside it, and so own them
  drop    drop and rename
  branch  make branches and tags, and so own them
  manage  all of those, and grant, label and configure`

func newGrantCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "grant PRIVILEGES OBJECT",
		Short:   "Give privileges to a role, a principal or a group",
		Example: "  tarn grant read sales.orders --to analysts\n  tarn grant write,create sales --to etl\n  tarn grant write dev --kind branch --to etl",
	}
	cmd.Long = cmd.Short + "." + privilegesHelp
	object, whom := addSecurableFlag(cmd), g.holderFlag(cmd, "to", "grant to the role, principal or group `NAME`", holderKinds...)
	cmd.RunE = g.run(func(ctx context.Context, s *session, args []string) error {
		privileges, badPrivileges := parsePrivileges(args[0])
		on, badObject := object.parse(args[1])
		to, badHolder := whom.holder()
		if err := cmp.Or(badPrivileges, badObject, badHolder); err != nil {
			return err
		}
		now, err := s.client.Grant(ctx, on, to, privileges...)
		if err != nil {
			return s.explainSecurable(ctx, on, whom.explain(ctx, s, err))
		}
		var others string
		if len(now.Privileges) > len(privileges) {
			others = ", which now has " + formatPrivileges(now.Privileges)
		}
		s.noteIfUnenforced(ctx)
		return s.result(now, "Granted %s on %s to %s%s", formatPrivileges(privileges), displaySecurable(now.On), displayHolder(now.To), others)
	})
	return tarnOnly(cmd, completePrivileges, object.complete(g))
}

func newRevokeCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke PRIVILEGES OBJECT",
		Short: "Take back what was granted on an object",
		Long: "Take back what was granted on this very object. What it inherits stays, and so does what the\n" +
			"holder has by a role or as an owner. PRIVILEGES is as for \"tarn grant\", or the word all.",
		Example: "  tarn revoke read sales.orders --from analysts\n  tarn revoke all . --from etl",
	}
	object, whom := addSecurableFlag(cmd), g.holderFlag(cmd, "from", "revoke from the role, principal or group `NAME`", holderKinds...)
	gone := cmd.Flags().Bool("gone", false, "take OBJECT for the id of an entry that \"tarn grants\" shows as gone")
	cmd.MarkFlagsMutuallyExclusive("gone", "kind")
	cmd.RunE = g.run(func(ctx context.Context, s *session, args []string) (err error) {
		var privileges []client.Privilege
		if !strings.EqualFold(args[0], "all") {
			privileges, err = parsePrivileges(args[0])
		}
		on, badObject := object.parse(args[1])
		if *gone {
			on, badObject = client.Securable{ID: args[1], Gone: true}, nil
		}
		from, badHolder := whom.holder()
		if err := cmp.Or(err, badObject, badHolder); err != nil {
			return err
		}
		return s.explainSecurable(ctx, on, whom.explain(ctx, s, revoke(ctx, s, on, from, privileges)))
	})
	return tarnOnly(cmd, completePrivileges, object.complete(g))
}

func revoke(ctx context.Context, s *session, on client.Securable, from client.Holder, privileges []client.Privilege) (err error) {
	var before []client.Grant
	if !on.Gone {
		if before, err = s.client.ListGrantsOn(ctx, on); err != nil {
			return err
		}
	}
	left, err := s.client.Revoke(ctx, on, from, privileges...)
	if err != nil {
		return err
	}
	var had []client.Privilege
	if i := slices.IndexFunc(before, func(g client.Grant) bool { return g.To == left.To }); i >= 0 {
		had = before[i].Privileges
	}
	who, what := displayHolder(left.To), displaySecurable(left.On)
	absent := slices.DeleteFunc(slices.Clone(privileges), func(p client.Privilege) bool { return slices.Contains(had, p) })
	if !on.Gone && (len(had) == 0 || len(absent) > 0) {
		s.remark("Warning: %s had no grant of %s on %s itself.", who, cmp.Or(formatPrivileges(absent), "anything"), what)
		s.remark("Access can also come from what holds the object, from a role or a group, or from owning it. To find out, run: %s",
			s.command("access", string(append(absent, client.PrivilegeRead)[0]), objectWords(left.On), "--for", principalWord(left.To)))
	}
	for _, p := range privileges {
		if i := slices.IndexFunc(left.Privileges, func(kept client.Privilege) bool { return auth.Privilege(kept).Rights().Has(auth.Privilege(p)) }); i >= 0 {
			s.remark("Warning: %s is left, and includes %s.", left.Privileges[i], p)
		}
	}
	s.noteIfUnenforced(ctx)
	done := "Nothing was revoked"
	if taken := slices.DeleteFunc(had, func(p client.Privilege) bool { return slices.Contains(left.Privileges, p) }); len(taken) > 0 {
		done = "Revoked " + formatPrivileges(taken)
	} else if on.Gone {
		done = "Done"
	}
	return s.result(left, "%s. Left to %s on %s: %s", done, who, what, cmp.Or(formatPrivileges(left.Privileges), "nothing"))
}

func principalWord(h client.Holder) string {
	if h.Kind == client.HolderPrincipal {
		return shellWord(h.Name)
	}
	return "PRINCIPAL"
}

// noteIfUnenforced keeps a command from suggesting that it protects anything while sign-in is off.
func (s *session) noteIfUnenforced(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	if me, err := s.client.WhoAmI(ctx); err == nil && !me.SignedIn {
		s.remark(signInOff)
	}
}

const signInOff = "This server has sign-in off, so anyone may do everything. Grants take effect once it runs with --auth on."
