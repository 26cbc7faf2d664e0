package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// holderFlag is --to or --from, with the flag that settles which kind it names.
type holderFlag struct {
	flag       string
	kinds      []client.HolderKind
	name, kind string
}

func (g *globals) holderFlag(cmd *cobra.Command, flag, usage string, kinds ...client.HolderKind) *holderFlag {
	f := &holderFlag{flag: flag, kinds: kinds}
	cmd.Flags().Var(&onceValue{value: &f.name}, flag, usage)
	cmd.Flags().StringVar(&f.kind, flag+"-kind", "", "say which `KIND` --"+flag+" names, if several have the name: "+orList(f.words()))
	_ = cmd.RegisterFlagCompletionFunc(flag, g.completeHolder(kinds...))
	_ = cmd.RegisterFlagCompletionFunc(flag+"-kind", cobra.FixedCompletions(f.words(), cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *holderFlag) words() []string {
	return namesOf(f.kinds, func(kind client.HolderKind) string { return string(kind) })
}

func (f *holderFlag) holder() (client.Holder, error) {
	h := client.Holder{Kind: client.HolderKind(strings.ToLower(f.kind)), Name: f.name}
	if h.Name == "" {
		return h, usagef("missing --%s, which names a %s", f.flag, orList(f.words()))
	} else if h.Kind != "" && !slices.Contains(f.kinds, h.Kind) {
		return h, usagef("--%s-kind takes %s, not %q", f.flag, orList(f.words()), f.kind)
	}
	return h, nil
}

// explain adds a hint if err says that the flag names no holder, or several.
func (f *holderFlag) explain(ctx context.Context, s *session, err error) error {
	if refusedAs(err, "AmbiguousNameException") {
		return withHint(err, "Nothing was changed. Add --%s-kind, with %s.", f.flag, orList(f.words()))
	}
	h, _ := f.holder()
	return s.explainHolder(ctx, h, err, f.kinds...)
}

// explainHolder adds a hint if err says that h does not exist. If it has no kind, it was looked for among the given ones.
func (s *session) explainHolder(ctx context.Context, h client.Holder, err error, kinds ...client.HolderKind) error {
	types := map[client.HolderKind]string{"": "Holder", client.HolderPrincipal: "Principal", client.HolderGroup: "Group", client.HolderRole: "Role"}
	if !refusedAs(err, "NoSuch"+types[h.Kind]+"Exception") {
		return err
	} else if h.Kind != "" {
		kinds = []client.HolderKind{h.Kind}
	}
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	lists := namesOf(kinds, func(kind client.HolderKind) string { return s.serverCommand(string(kind), "list") })
	return suggest(err, h.Name, holderNames(ctx, s, kinds...), "names", strings.Join(lists, "; "))
}

func orList(words []string) string {
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}
