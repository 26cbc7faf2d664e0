package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tarncatalog/tarn/client"
)

// snapshotJSON is this package's own type, so that a field added to the client's
// cannot change the output.
type snapshotJSON struct {
	ID              int64             `json:"snapshot-id"`
	ParentID        *int64            `json:"parent-snapshot-id"`
	SequenceNumber  int64             `json:"sequence-number"`
	TimestampMillis int64             `json:"timestamp-ms"`
	Current         bool              `json:"current"`
	Refs            []string          `json:"refs"`
	Summary         map[string]string `json:"summary"`
}

func tableHistory(ctx context.Context, s *session, id client.Identifier) error {
	table, err := s.client.LoadTable(ctx, id)
	if err != nil {
		return err
	}
	m, err := table.Metadata()
	if err != nil {
		return err
	}
	refs := map[int64][]string{}
	for _, name := range slices.Sorted(maps.Keys(m.Refs)) {
		refs[m.Refs[name].SnapshotID] = append(refs[m.Refs[name].SnapshotID], name)
	}
	history := []snapshotJSON{}
	for _, snap := range slices.Backward(m.Snapshots) {
		history = append(history, snapshotJSON{
			ID: snap.ID, ParentID: snap.ParentID, SequenceNumber: snap.SequenceNumber, TimestampMillis: snap.TimestampMillis,
			Current: m.CurrentSnapshotID != nil && *m.CurrentSnapshotID == snap.ID,
			Refs:    orEmpty(refs[snap.ID]), Summary: orNone(snap.Summary),
		})
	}
	// Writers' clocks differ, so time orders only version 1's unnumbered snapshots.
	slices.SortStableFunc(history, func(a, b snapshotJSON) int {
		return cmp.Or(cmp.Compare(b.SequenceNumber, a.SequenceNumber), cmp.Compare(b.TimestampMillis, a.TimestampMillis))
	})
	if s.asJSON {
		return s.json(history)
	}
	if len(history) == 0 {
		s.note = "No snapshots in " + display(partsOf(id)) + "."
		return nil
	}

	rows := [][]string{{"SNAPSHOT", "PARENT", "TIME", "OPERATION", "ADDED", "DELETED", "RECORDS", "REFS"}}
	for _, snap := range history {
		parent := "-"
		if snap.ParentID != nil {
			parent = strconv.FormatInt(*snap.ParentID, 10)
		}
		row := []string{strconv.FormatInt(snap.ID, 10), parent, formatTime(snap.TimestampMillis)}
		for _, key := range []string{"operation", "added-records", "deleted-records", "total-records"} {
			row = append(row, cmp.Or(snap.Summary[key], "-"))
		}
		rows = append(rows, append(row, strings.Join(snap.Refs, ", ")))
	}
	s.table("", rows)
	return nil
}

type versionJSON struct {
	ID              int               `json:"version-id"`
	TimestampMillis int64             `json:"timestamp-ms"`
	SchemaID        int               `json:"schema-id"`
	Current         bool              `json:"current"`
	Summary         map[string]string `json:"summary"`
	SQL             map[string]string `json:"sql"` // By dialect.
}

func viewHistory(ctx context.Context, s *session, id client.Identifier) error {
	view, err := s.client.LoadView(ctx, id)
	if err != nil {
		return err
	}
	m, err := view.Metadata()
	if err != nil {
		return err
	}
	history := []versionJSON{}
	for _, v := range m.Versions {
		history = append(history, versionJSON{
			ID: v.ID, TimestampMillis: v.TimestampMillis, SchemaID: v.SchemaID,
			Current: v.ID == m.CurrentVersionID, Summary: orNone(v.Summary), SQL: queries(v),
		})
	}
	slices.SortFunc(history, func(a, b versionJSON) int { return cmp.Compare(b.ID, a.ID) })
	if s.asJSON {
		return s.json(history)
	}

	rows := [][]string{{"VERSION", "CURRENT", "TIME", "DIALECT", "SQL"}}
	for _, v := range history {
		current := "no"
		if v.Current {
			current = "yes"
		}
		for _, dialect := range slices.Sorted(maps.Keys(v.SQL)) {
			rows = append(rows, []string{strconv.Itoa(v.ID), current, formatTime(v.TimestampMillis), dialect, abridge(v.SQL[dialect])})
		}
	}
	s.table("", rows)
	return nil
}

// abridge fits a query on part of one line.
func abridge(sql string) string {
	const limit = 72
	runes := []rune(strings.Join(strings.Fields(sql), " "))
	if len(runes) > limit {
		return string(runes[:limit-3]) + "..."
	}
	return string(runes)
}
