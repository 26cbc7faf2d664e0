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

const securableHelp = "\n\nOBJECT is the name of a namespace or of anything in one, or " + theCatalog + " for the catalog. With --kind it\n" +
	"is a metalake, a branch or a tag. --ref only says where to find it: grants are the same on every ref."

// securableFlag is the --kind of a command's OBJECT.
type securableFlag struct{ kind string }

var outerKinds = []string{"metalake", "branch", "tag"}

func addSecurableFlag(cmd *cobra.Command) *securableFlag {
	f := &securableFlag{}
	cmd.Long += securableHelp
	cmd.Flags().StringVar(&f.kind, "kind", "", "take OBJECT for a `KIND` that is no entry: "+orList(outerKinds))
	_ = cmd.RegisterFlagCompletionFunc("kind", cobra.FixedCompletions(outerKinds, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *securableFlag) parse(name string) (client.Securable, error) {
	switch kind := strings.ToLower(f.kind); {
	case slices.Contains(outerKinds, kind):
		return client.Securable{Kind: client.Kind(kind), Name: name}, nil
	case kind != "":
		return client.Securable{}, usagef("--kind takes %s, not %q: leave it out for an entry, and for the catalog give %s", orList(outerKinds), f.kind, theCatalog)
	case name == theCatalog:
		return client.Securable{Kind: client.KindCatalog}, nil
	}
	path, err := parseName(name)
	return client.Securable{Path: path}, err
}

func (f *securableFlag) complete(g *globals) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		switch f.kind {
		case "":
			return g.completeObject(cmd, args, typed)
		case "metalake":
			return g.completeWord(metalakeNames)(cmd, args, typed)
		}
		return g.completeRef(client.RefKind(f.kind))(cmd, args, typed)
	}
}

// explainSecurable adds a hint if err says that an object does not exist.
func (s *session) explainSecurable(ctx context.Context, on client.Securable, err error) error {
	switch {
	case err == nil:
		return nil
	case on.Kind == client.KindMetalake && refusedAs(err, "NoSuchMetalakeException"):
		s.metalake = on.Name
		return s.explainMetalake(ctx, err)
	case on.Name != "":
		return s.explainRef(ctx, err, on.Name)
	}
	return s.explainObject(ctx, client.LabelTarget{Path: on.Path}, err)
}

// displaySecurable writes one that the server has returned, without its catalog.
func displaySecurable(on client.Securable) string {
	switch {
	case on.Gone:
		return string(on.Kind) + " " + display(on.Path) + " (gone, with id " + on.ID + ")"
	case len(on.Path) > 0:
		return string(on.Kind) + " " + display(on.Path)
	case on.Name != "":
		return string(on.Kind) + " " + shellWord(on.Name)
	}
	return string(on.Kind) + " " + on.Catalog
}

func inCatalog(on client.Securable) string {
	if on.Catalog == "" || on.Kind == client.KindCatalog {
		return ""
	}
	return "in " + on.Catalog
}

// objectWords spells an object as a suggested command takes it.
func objectWords(on client.Securable) string {
	switch {
	case on.Name != "":
		return shellWord(on.Name) + " --kind " + string(on.Kind)
	case len(on.Path) > 0:
		return display(on.Path)
	}
	return theCatalog
}

var privilegeWords = namesOf(auth.Privileges, func(p auth.Privilege) string { return string(p) })

// sqlPrivileges are what someone who knows SQL's GRANT may try.
var sqlPrivileges = map[string]string{
	"select": "read", "insert": "write", "update": "write", "modify": "write", "alter": "write", "usage": "use", "list": "browse", "all": "manage",
}

// parsePrivileges reads a list with commas, in any letter case.
func parsePrivileges(text string) (privileges []client.Privilege, err error) {
	for word := range strings.SplitSeq(strings.ToLower(text), ",") {
		if word = strings.TrimSpace(word); !auth.Privilege(word).Known() {
			err := usagef("%q is not a privilege: use %s", word, orList(privilegeWords))
			if similar, ok := closest(word, privilegeWords); ok || sqlPrivileges[word] != "" {
				return nil, withHint(err, "Did you mean %s?", cmp.Or(sqlPrivileges[word], similar))
			}
			return nil, err
		} else if !slices.Contains(privileges, client.Privilege(word)) {
			privileges = append(privileges, client.Privilege(word))
		}
	}
	return privileges, nil
}

func formatPrivileges(privileges []client.Privilege) string {
	return strings.Join(namesOf(privileges, func(p client.Privilege) string { return string(p) }), ",")
}

// completePrivileges finishes the last word of a list with commas.
func completePrivileges(_ *cobra.Command, _ []string, typed string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	before := typed[:strings.LastIndexByte(typed, ',')+1]
	for _, word := range privilegeWords {
		if strings.HasPrefix(before+word, typed) {
			offers = append(offers, before+word)
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}
