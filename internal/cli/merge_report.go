package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/client"
)

// report prints a result. With --json that goes to stdout after a refusal too, since it is whole.
func (m *merging) report(s *session, r *client.MergeResult, refusal error) error {
	if s.asJSON {
		if err := s.json(r); err != nil {
			return err
		}
		s.reported = true
	}
	if refusal != nil {
		return m.explainRefusal(s, r, refusal)
	}
	s.more = append(m.unmatched(r), m.idleChoices(r)...)
	if s.asJSON {
		return nil
	}
	what := strings.Join(m.args, " ")
	if m.verb == "merge" {
		what += " into " + m.target
	} else {
		what += " on " + m.target
	}
	switch {
	case r.Applied:
		s.line("%s %s, now at %s", m.past, what, short(r.Head))
	case len(r.Changes)+len(r.Conflicts)+len(r.Combined) == 0:
		s.line("Nothing to %s: %s would not change", m.verb, m.target)
	case m.DryRun:
		s.line("Would %s %s, which is at %s", m.verb, what, short(r.Head))
	default:
		s.line("Nothing was changed on %s", m.target)
	}
	for _, change := range r.Changes {
		s.line("  %s", headline(change))
	}
	for _, table := range r.Combined {
		s.line("  combined %s", m.describeCombined(table))
	}
	for _, c := range r.Conflicts {
		s.line("  settled for %s: %s", c.Settled, m.describe(c))
	}
	return nil
}

func (m *merging) explainRefusal(s *session, r *client.MergeResult, refusal error) error {
	lines := m.unmatched(r)
	if !errors.Is(refusal, client.ErrMergeConflict) {
		var incoming []string
		for _, c := range r.Conflicts {
			incoming = append(incoming, formatName(c.Path))
		}
		for _, c := range r.Changes {
			incoming = append(incoming, formatName(c.Path))
		}
		for _, path := range r.Unmatched {
			if similar, ok := closest(formatName(path), incoming); ok {
				lines = append(lines, "Did you mean "+shellWord(similar)+"?")
			}
		}
		return &hintedError{errors.New("nothing was applied, because a name matched no entry"), "Check the names after --ours and --theirs.", lines}
	}

	var open [][]string
	var described []string
	named, whole := map[string]bool{}, "table"
	for _, c := range r.Conflicts {
		if c.Settled != "" {
			continue
		}
		if c.Kind == client.KindModel {
			whole = "model, with its versions and aliases,"
		} else if c.Kind != client.KindNamespace {
			whole = string(c.Kind)
		}
		if described = append(described, "  "+m.describe(c)); !named[formatName(c.Path)] {
			named[formatName(c.Path)], open = true, append(open, c.Path)
		}
	}
	for _, table := range r.Combined {
		lines = append(lines, "Would combine "+m.describeCombined(table)+".")
	}
	if slices.ContainsFunc(r.Conflicts, func(c client.MergeConflict) bool { return c.Combinable }) {
		combining := *m
		combining.CombineAppends = true
		lines = append(lines, fmt.Sprintf("To keep the rows of both, where %s only appended, run:", m.incoming), "  "+combining.settling(s, r, "", nil))
	}
	lines = append(lines,
		fmt.Sprintf("To keep what %s has, run:", m.target), "  "+m.settling(s, r, client.SideOurs, open),
		fmt.Sprintf("To take what %s has, run:", m.incoming), "  "+m.settling(s, r, client.SideTheirs, open),
		fmt.Sprintf("Each name can take its own side. A %s is taken whole, so the other side's changes to it are left out.", whole))
	count := counted(int64(len(described)), "conflict")
	return &hintedError{fmt.Errorf("the %s has %s, so nothing was applied", m.verb, count), described[0], append(described[1:], lines...)}
}

// describe says why an entry is in conflict.
func (m *merging) describe(c client.MergeConflict) string {
	ours, theirs, reason := m.target, m.incoming, c.Reason
	switch c.Reason {
	case "both-changed":
		reason = fmt.Sprintf("changed by both %s and %s", ours, theirs)
	case "both-renamed":
		reason = fmt.Sprintf("renamed to %s by %s, and to %s by %s", display(c.OursPath), ours, display(c.TheirsPath), theirs)
	case "dropped-by-us":
		reason = fmt.Sprintf("absent from %s, but changed by %s", ours, theirs)
	case "dropped-by-them":
		reason = fmt.Sprintf("changed by %s, but dropped by %s", ours, theirs)
	case "name-taken":
		reason = fmt.Sprintf("%s and %s each have a different entry of this name", ours, theirs)
	case "namespace-gone":
		reason = fmt.Sprintf("%s puts it in a namespace that %s does not have", theirs, ours)
	case "namespace-not-empty":
		reason = fmt.Sprintf("dropped by %s, but %s has something in it", theirs, ours)
	}
	if c.Combinable {
		reason += fmt.Sprintf("; %s only appended", theirs)
	} else if c.NotCombined != nil {
		reason += "; not combined, because " + printable(c.NotCombined.Detail)
	}
	return fmt.Sprintf("%s %s: %s", c.Kind, display(c.Path), reason)
}

func (m *merging) describeCombined(table client.CombinedTable) string {
	what := fmt.Sprintf("%d appends from %s", table.Snapshots, m.incoming)
	switch table.Snapshots {
	case 0:
		what = fmt.Sprintf("%s has all of the appends from %s", m.target, m.incoming)
	case 1:
		what = "1 append from " + m.incoming
	}
	return fmt.Sprintf("table %s: %s", display(table.Path), what)
}

func holds(paths [][]string, path []string) bool {
	return slices.ContainsFunc(paths, func(p []string) bool { return slices.Equal(p, path) })
}

func (m *merging) unmatched(r *client.MergeResult) (lines []string) {
	for _, path := range r.Unmatched {
		side := client.SideTheirs
		if holds(m.Ours, path) {
			side = client.SideOurs
		}
		lines = append(lines, fmt.Sprintf("--%s %s matches nothing that %s changes.", side, display(path), m.incoming))
	}
	return lines
}

// idleChoices warns of an --ours that did not keep a change out, as one might expect it to.
func (m *merging) idleChoices(r *client.MergeResult) (lines []string) {
	for _, path := range m.Ours {
		changed := slices.ContainsFunc(r.Changes, func(c client.Change) bool { return holds([][]string{c.Path, c.OldPath}, path) })
		disputed := slices.ContainsFunc(r.Conflicts, func(c client.MergeConflict) bool { return holds([][]string{c.Path, c.OursPath, c.TheirsPath}, path) })
		if changed && !disputed {
			lines = append(lines, fmt.Sprintf("--ours %s has no effect: it has no conflict, so its change comes in.", display(path)))
		}
	}
	return lines
}

// maxSuggestedChoices keeps a suggested command short enough to read.
const maxSuggestedChoices = 20

// settling spells out the same command, with side chosen for the open conflicts. It expects the
// head that was seen, so that the choice cannot discard a commit that nobody has looked at.
func (m *merging) settling(s *session, r *client.MergeResult, side client.Side, open [][]string) string {
	words := []string{m.verb}
	flag := func(name, value string) {
		if value != "" {
			words = append(words, "--"+name, shellWord(value))
		}
	}
	for _, arg := range m.args {
		words = append(words, shellWord(arg))
	}
	if m.verb == "merge" {
		flag("into", m.target)
	} else {
		flag("ref", m.target)
	}
	for i, chosen := range [][][]string{m.Ours, m.Theirs} {
		for _, path := range chosen {
			if !holds(r.Unmatched, path) && !holds(open, path) {
				flag([]string{"ours", "theirs"}[i], formatName(path))
			}
		}
	}
	prefer := m.prefer
	if len(open) > maxSuggestedChoices {
		prefer, open = string(side), nil
	}
	for _, path := range open {
		flag(string(side), formatName(path))
	}
	flag("prefer", prefer)
	if m.CombineAppends {
		words = append(words, "--combine-appends")
	}
	flag("expect", short(r.OldHead))
	flag("message", m.Message)
	flag("author", m.author)
	if m.DryRun {
		words = append(words, "--dry-run")
	}
	return s.catalogCommand(words...)
}
