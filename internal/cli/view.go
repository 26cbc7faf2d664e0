package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newViewCommand(g *globals) *cobra.Command {
	group := &cobra.Command{Use: "view", Short: "Inspect, rename and drop views"}
	group.AddCommand(
		newListCommand(g, viewKind),
		g.onEntry(viewKind, &cobra.Command{
			Use:        "show VIEW",
			Short:      "Show a view's columns, SQL and properties",
			SuggestFor: showSynonyms,
		}, showView),
		g.onEntry(viewKind, &cobra.Command{
			Use:        "history VIEW",
			Short:      "List a view's versions, newest first",
			SuggestFor: []string{"log", "versions"},
		}, viewHistory),
		newRenameCommand(g, viewKind),
		g.onEntry(viewKind, &cobra.Command{Use: "drop VIEW", Short: "Drop a view", SuggestFor: dropSynonyms}, dropView),
	)
	return g.addDropped(group)
}

func dropView(ctx context.Context, s *session, id client.Identifier) error {
	if err := s.client.DropView(ctx, id); err != nil {
		return err
	}
	return s.result(identifierJSON(id), "Dropped view %s", display(partsOf(id)))
}

func showView(ctx context.Context, s *session, id client.Identifier) error {
	view, err := s.client.LoadView(ctx, id)
	if err != nil {
		return err
	}
	if s.asJSON {
		return s.json(metadataJSON{identifierJSON(id), view.MetadataLocation(), view.RawMetadata()})
	}
	m, err := view.Metadata()
	if err != nil {
		return err
	}
	current := m.CurrentVersion()
	if current == nil {
		return fmt.Errorf("%s lacks its current version, %d", view.MetadataLocation(), m.CurrentVersionID)
	}
	facts := [][]string{
		{"View:", display(partsOf(id))},
		{"UUID:", m.UUID},
		{"Location:", m.Location},
		{"Metadata:", view.MetadataLocation()},
		{"Version:", strconv.Itoa(current.ID) + ", written " + formatTime(current.TimestampMillis)},
	}
	if current.DefaultCatalog != "" {
		facts = append(facts, []string{"Default catalog:", current.DefaultCatalog})
	}
	if len(current.DefaultNamespace) > 0 {
		facts = append(facts, []string{"Default namespace:", display(current.DefaultNamespace)})
	}
	s.table("", facts)
	for i := range m.Schemas {
		if m.Schemas[i].ID == current.SchemaID {
			s.columns(&m.Schemas[i])
		}
	}
	sql := queries(*current)
	layout := strings.NewReplacer("\r\n", "\n", "\t", "    ")
	for _, dialect := range slices.Sorted(maps.Keys(sql)) {
		var lines [][]string
		for line := range strings.Lines(layout.Replace(sql[dialect])) {
			lines = append(lines, []string{strings.TrimSuffix(line, "\n")})
		}
		s.section("SQL ("+dialect+")", lines)
	}
	s.properties(m.Properties)
	return nil
}

// queries returns a version's SQL by dialect.
func queries(v client.ViewVersion) map[string]string {
	sql := map[string]string{}
	for _, r := range v.Representations {
		if r.Type == "sql" {
			sql[r.Dialect] = r.SQL
		}
	}
	return sql
}
