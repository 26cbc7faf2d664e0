package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newTableCommand(g *globals) *cobra.Command {
	group := &cobra.Command{Use: "table", Short: "Inspect, rename, drop and register tables"}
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
		newRegisterTableCommand(g),
		newAllowGCCommand(g),
	)
	return g.addDropped(group)
}

func newDropTableCommand(g *globals) *cobra.Command {
	var purge bool
	cmd := &cobra.Command{Use: "drop TABLE", Short: "Drop a table; its files stay unless --purge is given", SuggestFor: dropSynonyms}
	cmd.Flags().BoolVar(&purge, "purge", false, "also have its files deleted, once any hold has ended and no ref needs them")
	return g.onEntry(tableKind, cmd, func(ctx context.Context, s *session, id client.Identifier) error {
		drop, files := s.client.DropTable, "its files were kept"
		var last string
		if purge {
			drop, files = s.client.PurgeTable, "the server deletes its files"
			if info, err := s.client.LoadCatalog(ctx); err == nil { // Other catalogs have no modes.
				files = fateOfPurged(info)
			}
		} else if table, err := s.client.LoadTable(ctx, id); err == nil { // One that cannot be loaded can still be dropped.
			last = table.MetadataLocation()
			files += ", and its last metadata file is " + last
		}
		if err := drop(ctx, id); err != nil {
			return err
		}
		return s.result(struct {
			nameJSON
			Purge            bool   `json:"purge"`
			MetadataLocation string `json:"metadata-location,omitempty"`
		}{identifierJSON(id), purge, last}, "Dropped table %s; %s", display(partsOf(id)), files)
	})
}

func newRegisterTableCommand(g *globals) *cobra.Command {
	var overwrite bool
	cmd := &cobra.Command{
		Use:     "register TABLE METADATA_FILE",
		Short:   "Add a table whose files exist, such as one from another catalog",
		Example: "  tarn table register sales.orders file:///lake/orders/metadata/00007-1f0c.metadata.json",
		Args:    arguments,
		RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			id, err := parseIdentifier(tableKind, args[0])
			if err != nil {
				return err
			}
			table, err := s.client.RegisterTable(ctx, id, client.Registration{MetadataLocation: args[1], Overwrite: overwrite})
			if errors.Is(err, client.ErrAlreadyExists) && !overwrite {
				return withHint(err, "Choose another name, or replace a table with --overwrite.")
			} else if err != nil {
				return err
			}
			return s.result(metadataJSON{identifierJSON(id), table.MetadataLocation(), table.RawMetadata()},
				"Registered table %s", display(partsOf(id)))
		}),
	}
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "replace a table that has the name; its files stay")
	return cmd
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
