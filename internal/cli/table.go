package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newTableCommand(g *globals) *cobra.Command {
	group := &cobra.Command{Use: "table", Short: "Inspect, rename and drop tables"}
	group.AddCommand(
		newListCommand(g, tableKind),
		g.onEntry(tableKind, &cobra.Command{
			Use:        "show TABLE",
			Short:      "Show a table's columns, layout and properties",
			Example:    "  tarn table show sales.eu.orders\n  tarn table show 'sales.`orders.v2`' --json",
			SuggestFor: showSynonyms,
		}, showTable),
		g.onEntry(tableKind, &cobra.Command{
			Use:        "history TABLE",
			Short:      "List a table's snapshots, newest first",
			SuggestFor: []string{"log", "snapshots"},
		}, tableHistory),
		newRenameCommand(g, tableKind),
		newDropTableCommand(g),
	)
	return group
}

func newDropTableCommand(g *globals) *cobra.Command {
	var purge bool
	cmd := &cobra.Command{Use: "drop TABLE", Short: "Drop a table; its files stay unless --purge is given", SuggestFor: dropSynonyms}
	cmd.Flags().BoolVar(&purge, "purge", false, "also delete the table's data and metadata files, for good")
	return g.onEntry(tableKind, cmd, func(ctx context.Context, s *session, id client.Identifier) error {
		drop, files := s.client.DropTable, "its files were kept"
		if purge {
			drop, files = s.client.PurgeTable, "the server deletes its files"
		}
		if err := drop(ctx, id); err != nil {
			return err
		}
		return s.result(struct {
			nameJSON
			Purge bool `json:"purge"`
		}{identifierJSON(id), purge}, "Dropped table %s; %s", display(partsOf(id)), files)
	})
}

func showTable(ctx context.Context, s *session, id client.Identifier) error {
	table, err := s.client.LoadTable(ctx, id)
	if err != nil {
		return err
	}
	if s.asJSON {
		return s.json(metadataJSON{identifierJSON(id), table.MetadataLocation(), table.RawMetadata()})
	}
	m, err := table.Metadata()
	if err != nil {
		return err
	}
	facts := [][]string{
		{"Table:", display(partsOf(id))},
		{"UUID:", m.UUID},
		{"Format:", "v" + strconv.Itoa(m.FormatVersion)},
		{"Location:", m.Location},
		{"Metadata:", table.MetadataLocation()},
		{"Updated:", formatTime(m.LastUpdatedMillis)},
	}
	facts = append(facts, snapshotFacts(m)...)
	s.table("", append(facts, layoutFacts(m)...))
	s.columns(m.CurrentSchema())

	var refs [][]string
	for _, name := range slices.Sorted(maps.Keys(m.Refs)) {
		refs = append(refs, []string{name, m.Refs[name].Type, strconv.FormatInt(m.Refs[name].SnapshotID, 10)})
	}
	s.section("Refs", refs)
	s.properties(m.Properties)
	return nil
}

func snapshotFacts(m *client.TableMetadata) [][]string {
	i := slices.IndexFunc(m.Snapshots, func(s client.Snapshot) bool {
		return m.CurrentSnapshotID != nil && s.ID == *m.CurrentSnapshotID
	})
	if i < 0 {
		return [][]string{{"Snapshot:", "none"}}
	}
	current := m.Snapshots[i]
	facts := [][]string{{"Snapshot:", fmt.Sprintf("%d, written %s", current.ID, formatTime(current.TimestampMillis))}}
	// Writers report these totals. Records that delete files hide still count.
	for _, total := range [][2]string{{"Records:", "total-records"}, {"Data files:", "total-data-files"}, {"Delete files:", "total-delete-files"}} {
		if n, ok := current.Summary[total[1]]; ok {
			facts = append(facts, []string{total[0], n})
		}
	}
	return facts
}
