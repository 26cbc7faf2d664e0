package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newWhoAmICommand(g *globals) *cobra.Command {
	return outsideCatalogs(tarnOnly(&cobra.Command{
		Use:   "whoami",
		Short: "Show who the server takes you for, with your groups and roles",
		RunE: g.run(func(ctx context.Context, s *session, _ []string) error {
			me, err := s.client.WhoAmI(ctx)
			switch {
			case err != nil:
				return err
			case s.asJSON:
				return s.json(me)
			case !me.SignedIn:
				s.note = signInOff
			}
			s.table("", [][]string{{"Principal:", shellWord(me.Name)}, {"Groups:", cmp.Or(words(me.Groups), "none")}, {"Roles:", cmp.Or(words(me.Roles), "none")}})
			return nil
		}),
	}), "you are the same on the whole server")
}

// errNotAllowed is an answer, which has been printed. It only sets the exit code.
var errNotAllowed = errors.New("not allowed")

func newAccessCommand(g *globals) *cobra.Command {
	var q client.AccessQuestion
	cmd := &cobra.Command{
		Use:   "access PRIVILEGE OBJECT",
		Short: "Explain why access is or is not given",
		Long: "Explain why you, or another principal, have or lack a privilege. It exits with 0 if access is\n" +
			"given, and with 3 if it is not. To commit takes write on the branch as well as on the entry.",
		Example:    "  tarn access read sales.orders\n  tarn access write main --kind branch --for etl",
		SuggestFor: []string{"can", "explain", "why"},
	}
	object := addSecurableFlag(cmd)
	cmd.Flags().Var(&onceValue{value: &q.Principal}, "for", "ask about `PRINCIPAL`, not yourself; it takes manage on the object")
	cmd.Flags().StringArrayVar(&q.Groups, "group", nil, "suppose that their OIDC token lists `GROUP` (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("for", g.completeHolder(client.HolderPrincipal))
	_ = cmd.RegisterFlagCompletionFunc("group", g.completeHolder(client.HolderGroup))

	var verdict *client.AccessVerdict
	answer := g.run(func(ctx context.Context, s *session, args []string) error {
		privileges, err := parsePrivileges(args[0])
		switch {
		case err != nil:
			return err
		case len(privileges) > 1:
			return usagef("ask about one privilege at a time")
		case q.Principal == "" && len(q.Groups) > 0:
			return usagef("--group needs --for: your own groups are in your token")
		}
		q.Privilege = privileges[0]
		if q.On, err = object.parse(args[1]); err != nil {
			return err
		}
		if verdict, err = ask(ctx, s, q); err != nil {
			return s.explainSecurable(ctx, q.On, err)
		}
		noteUnknown(ctx, s, q, verdict)
		s.noteIfUnenforced(ctx)
		return printVerdict(s, q, verdict)
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := answer(cmd, args); err != nil || verdict.Allowed {
			return err
		}
		return errNotAllowed
	}
	return tarnOnly(cmd, completePrivileges, object.complete(g))
}

// ask takes a refusal to show the caller an object for the answer that it is.
func ask(ctx context.Context, s *session, q client.AccessQuestion) (*client.AccessVerdict, error) {
	verdict, err := s.client.ExplainAccess(ctx, q)
	if !refusedAs(err, "ForbiddenException") || len(q.Groups) > 0 {
		return verdict, err
	}
	me, lookup := s.client.WhoAmI(ctx)
	if lookup != nil || cmp.Or(q.Principal, me.Name) != me.Name {
		return nil, err
	}
	reason := "No grant lets " + me.Name + " see it, or even whether it exists."
	return &client.AccessVerdict{Principal: me.Name, Groups: me.Groups, Roles: me.Roles, On: q.On, Reasons: []string{reason}}, nil
}

// noteUnknown tells a misspelt name from one that has no grant.
func noteUnknown(ctx context.Context, s *session, q client.AccessQuestion, v *client.AccessVerdict) {
	for _, group := range q.Groups {
		if !slices.Contains(v.Groups, group) {
			s.remark("There is no group %s here, so it gives nothing.", shellWord(group))
		}
	}
	if q.Principal != "" && !strings.Contains(q.Principal, ":") {
		if _, err := s.client.LoadHolder(ctx, client.Holder{Kind: client.HolderPrincipal, Name: q.Principal}); errors.Is(err, client.ErrNotFound) {
			s.remark("There is no principal %s, so the answer is for one that has just been made.", shellWord(q.Principal))
		}
	}
}

func printVerdict(s *session, q client.AccessQuestion, v *client.AccessVerdict) error {
	if s.asJSON {
		return s.json(v)
	}
	what := displaySecurable(v.On)
	if v.On.ID == "" && v.On.Name == "" {
		what = displayObject(client.LabelTarget{Path: v.On.Path})
	}
	if v.Allowed {
		s.line("Yes: %s has %s on %s", shellWord(v.Principal), q.Privilege, what)
	} else {
		s.line("No: %s lacks %s on %s", shellWord(v.Principal), q.Privilege, what)
	}
	for _, reason := range v.Reasons {
		s.line("  %s", reason)
	}
	if len(v.Groups) > 0 {
		s.line("  Groups: %s", words(v.Groups))
	}
	if len(v.Roles) > 0 {
		s.line("  Roles: %s", words(v.Roles))
	}
	return nil
}
