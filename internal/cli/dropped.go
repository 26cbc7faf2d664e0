package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

// addDropped gives the commands of one kind of entry undrop and purge, and its list the flag --dropped.
func (g *globals) addDropped(group *cobra.Command) *cobra.Command {
	d := droppedKind(group.Name())
	list, _, _ := group.Find([]string{"list"})
	dropped, live := list.Flags().Bool("dropped", false, "list those that were dropped, and can be undropped"), list.RunE
	list.RunE = func(cmd *cobra.Command, args []string) error {
		if !*dropped {
			return live(cmd, args)
		}
		recursive, _ := cmd.Flags().GetBool("recursive")
		return tarnOnly(&cobra.Command{RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			return d.list(ctx, s, scope{recursive: recursive}, args)
		})}).RunE(cmd, args)
	}

	var id, as string
	noun, name := string(d), strings.ToUpper(string(d))
	undrop := &cobra.Command{
		Use:        "undrop " + name,
		Short:      "Bring back a dropped " + noun + cmp.Or(undroppedWith[d], ", with its owner, labels and grants"),
		SuggestFor: []string{"restore", "undelete", "recover"},
	}
	undrop.RunE = d.on(g, &id, func(ctx context.Context, s *session, target client.DroppedTarget) error {
		if undrop.Flags().Changed("as") {
			return d.undropAs(ctx, s, target, as)
		}
		return d.undrop(ctx, s, target, nil)
	})
	undrop.Flags().StringVar(&as, "as", "", "give it the name `NEW_NAME`; one of a single part keeps the namespace")
	_ = undrop.RegisterFlagCompletionFunc("as", cobra.NoFileCompletions)
	purge := &cobra.Command{
		Use:   "purge " + name,
		Short: "Give up a dropped " + noun + " for good",
		RunE:  d.on(g, &id, d.purge),
	}
	if d == droppedKind(client.KindTable) {
		purge.Short = "Have a dropped table's files deleted, once any hold has ended and no ref needs them"
	}
	for _, cmd := range []*cobra.Command{undrop, purge} {
		cmd.Flags().StringVar(&id, "id", "", "take the one with this `ID`, of several that had the name")
		_ = cmd.RegisterFlagCompletionFunc("id", cobra.NoFileCompletions)
		g.addAuthorFlag(cmd)
		group.AddCommand(tarnOnly(cmd, g.completeWord(d.names)))
	}
	return group
}

// droppedKind is the noun of a group of commands.
type droppedKind client.Kind

var undroppedWith = map[droppedKind]string{"namespace": ", and all that was dropped with it", "model": ", with its versions"}

type droppedJSON struct {
	Identifier string `json:"identifier"`
	client.DroppedEntry
}

func (d droppedKind) list(ctx context.Context, s *session, sc scope, args []string) error {
	if err := sc.parse(args); err != nil {
		return err
	}
	all, err := collect(s.client.ListDropped(ctx, client.Kind(d), sc.root))
	if err != nil {
		return err
	}
	var shown []droppedJSON
	for _, e := range all {
		if sc.recursive || len(e.Path) == len(sc.root)+1 {
			shown = append(shown, droppedJSON{formatName(e.Path), e})
		}
	}
	slices.SortStableFunc(shown, func(a, b droppedJSON) int {
		return cmp.Or(slices.Compare(a.Path, b.Path), b.Dropped.Compare(a.Dropped))
	})
	return listing(s, shown, "No dropped "+string(d)+"s"+sc.suffix(), []string{"NAME", "DROPPED", "BY", "ID", "STATE"}, func(e droppedJSON) []string {
		state := "kept"
		if !e.HeldUntil.IsZero() {
			state = "purged, held until " + formatTime(e.HeldUntil.UnixMilli())
		} else if e.Unregistered {
			state = "unregistered"
		}
		return []string{display(e.Path), formatTime(e.Dropped.UnixMilli()), e.DroppedBy, e.ID, state}
	})
}

func (d droppedKind) names(ctx context.Context, s *session, _ []string) (names []string) {
	all, _ := collect(s.client.ListDropped(ctx, client.Kind(d), nil))
	for _, e := range all {
		names = append(names, formatName(e.Path))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// on makes the RunE of a command whose argument is a dropped entry.
func (d droppedKind) on(g *globals, id *string, command func(context.Context, *session, client.DroppedTarget) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return g.run(func(ctx context.Context, s *session, args []string) error {
			path, err := parseName(args[0])
			list := s.command(string(d), "list", "--dropped")
			switch {
			case err != nil:
				return err
			case len(path) < 2 && d != "namespace":
				return withHint(usagef("%s has no namespace", display(path)), "Name a %s as NAMESPACE.NAME. To see the full names, run: %s", d, list)
			case cmd.Flags().Changed("id") && strings.TrimSpace(*id) == "": // An unset variable must not pick another.
				return usagef("--id is empty")
			}
			err = command(ctx, s, client.DroppedTarget{Kind: client.Kind(d), Path: path, ID: strings.TrimSpace(*id)})
			switch {
			case refusedAs(err, "AmbiguousNameException"):
				return withHint(err, "Add --id. To see the ids, run: %s", list)
			case !refusedAs(err, "NoSuchEntryException"):
				return err
			case d == "table" && cmd.Name() == "purge" && *id == "" && tableKind.load(ctx, s.client, identifierOf(path)) == nil:
				return withHint(err, "That table has not been dropped. To drop and purge it, run: %s", s.command("table", "drop", display(path), "--purge"))
			}
			return suggest(err, formatName(path), slices.DeleteFunc(d.names(ctx, s, nil), func(name string) bool { return name == formatName(path) }), "dropped "+string(d)+"s", list)
		})(cmd, args)
	}
}

func (d droppedKind) undropAs(ctx context.Context, s *session, target client.DroppedTarget, name string) error {
	as, err := parseName(name)
	if err != nil {
		return err
	} else if len(as) == 1 {
		as = slices.Concat(target.Path[:len(target.Path)-1], as)
	}
	return d.undrop(ctx, s, target, as)
}

func (d droppedKind) undrop(ctx context.Context, s *session, target client.DroppedTarget, as []string) error {
	done, err := s.client.Undrop(ctx, target, as)
	switch {
	case errors.Is(err, client.ErrAlreadyExists):
		return withHint(err, "To give it another name, add --as NEW_NAME.")
	case refusedAs(err, "NoSuchNamespaceException") && as == nil:
		return withHint(err, "To see the dropped namespaces, run: %s", s.command("namespace", "list", "--dropped"))
	case err != nil:
		return err
	}
	var more string
	if as != nil {
		more = " as " + display(done.Path)
	}
	if done.Inside > 0 {
		more += ", and " + entryCount(int64(done.Inside)) + " in it"
	}
	if done.Left > 0 {
		s.note = fmt.Sprintf("Of what was dropped with it, %s could not come back. To learn why, undrop each by its old name.", entryCount(int64(done.Left)))
	}
	return s.result(struct {
		Identifier string `json:"identifier"`
		*client.UndropResult
	}{formatName(done.Path), done}, "Undropped %s %s%s", d, display(target.Path), more)
}

func (d droppedKind) purge(ctx context.Context, s *session, target client.DroppedTarget) error {
	info, err := s.client.LoadCatalog(ctx)
	if err != nil {
		return err
	}
	done, err := s.client.PurgeDropped(ctx, target)
	if err != nil {
		return err
	}
	var fate string
	switch {
	case done.HeldUntil.After(time.Now()) && info.PurgeHoldMillis > 0:
		fate = "; it can be undropped until " + formatTime(done.HeldUntil.UnixMilli())
	case d == "view", d == "table" && info.Cleanup == client.CleanupByTarn:
		fate = "; tarn gc deletes its files once no ref needs them"
	case d == "table":
		fate = "; the server deletes its files"
	}
	return s.result(droppedJSON{formatName(done.Path), *done}, "Purged %s %s%s", d, display(done.Path), fate)
}
