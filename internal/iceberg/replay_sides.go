package iceberg

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// checkSides requires one table, to which the source has done nothing but add snapshots to its main branch.
func checkSides(bases []*Table, ours, theirs *Table) error {
	for _, t := range append([]*Table{ours, theirs}, bases...) {
		if !strings.EqualFold(t.uuid, ours.uuid) {
			return History.Because("another table has been registered under the name")
		} else if t.formatVersion != ours.formatVersion {
			return Format.Because("the table's format has changed")
		} else if err := t.checkCombinable(); err != nil {
			return err
		}
	}
	onMain := map[int64]bool{}
	for _, s := range theirs.lineageOf(theirs.snapshotID) {
		onMain[s.id] = true
	}
	for _, base := range bases {
		if what := layoutChange(base, theirs); what != "" {
			return Layout.Because("the source has changed the table's %s", what)
		} else if what := otherChange(base, theirs); what != "" {
			return OtherChanges.Because("the source has changed the table's %s", what)
		}
		old := draft[int64, *snapshot]{items: base.snapshots}
		for _, s := range theirs.snapshots {
			if !onMain[s.id] && old.get(s.id) == nil {
				return OtherChanges.Because("the source has snapshot %d, which is staged or was rolled back", s.id)
			}
		}
	}
	return nil
}

// within reports whether each of some is in all, under the same id.
func within[P numbered](some, all []P) bool {
	held := make(map[int]fingerprint, len(all))
	for _, p := range all {
		held[p.key()] = p.content()
	}
	return !slices.ContainsFunc(some, func(p P) bool { return held[p.key()] != p.content() })
}

// layoutChange and otherChange name what differs. They pass over what expiry removes.
func layoutChange(base, t *Table) string {
	switch {
	case t.schemaID != base.schemaID || t.lastColumnID != base.lastColumnID || !within(t.schemas, base.schemas):
		return "schema"
	case t.specID != base.specID || !within(t.specs, base.specs):
		return "partition spec"
	case t.sortOrderID != base.sortOrderID || !within(t.sortOrders, base.sortOrders):
		return "sort order"
	}
	return ""
}

func otherChange(base, t *Table) string {
	switch {
	case t.location != base.location:
		return "location"
	case !maps.Equal(t.Properties(), base.Properties()):
		return "properties"
	case !maps.Equal(t.refsButHead(), base.refsButHead()):
		return "own branches, tags or retention"
	case gained(base.statistics, t.statistics) || gained(base.partitionStatistics, t.partitionStatistics):
		return "statistics"
	case !bytes.Equal(t.unknown, base.unknown):
		return "fields that Tarn does not know"
	}
	return ""
}

func (t *Table) refsButHead() map[string]refState {
	states := map[string]refState{mainBranch: {kind: "branch"}}
	for _, r := range t.refs {
		state := r.refState
		if r.name == mainBranch {
			state.snapshotID = 0
		}
		states[r.name] = state
	}
	return states
}

func gained(before, after []*statistics) bool {
	old := draft[int64, *statistics]{items: before}
	return slices.ContainsFunc(after, func(s *statistics) bool {
		was := old.get(s.snapshotID)
		return was == nil || !slices.Equal(was.paths, s.paths)
	})
}

// checkFit requires that the source's files mean on the target what they meant on the source.
func checkFit(ours, theirs *Table) error {
	written := find(theirs.schemas, theirs.schemaID)
	// After a conflict that was settled for one side, the two may have given one id to different things.
	if !within([]*schema{written}, ours.schemas) {
		return Layout.Because("the target's schema does not stem from the source's")
	} else if !within(theirs.sortOrders, ours.sortOrders) {
		return Layout.Because("the target does not have the source's sort orders")
	}
	had, has := written.columns().byID, find(ours.schemas, ours.schemaID).columns().byID
	for _, id := range slices.Sorted(maps.Keys(has)) {
		c, old := has[id], had[id]
		inNewStruct := c.parent != nil && had[c.parent.id] == nil
		if c.required && !inNewStruct && (old == nil || !old.required) {
			return Layout.Because("column %.200q has become required on the target", c.fullName())
		} else if old != nil && !c.reads(old) {
			return Layout.Because("column %.200q has another type on the target", c.fullName())
		}
	}
	return nil
}

// reads reports whether c can show what was written for old, which has its id. REPLACE TABLE keeps a name's id, whatever its new type.
func (c *column) reads(old *column) bool {
	if (c.parent == nil) != (old.parent == nil) || c.parent != nil && c.parent.id != old.parent.id {
		return false
	}
	switch from, to := old.dataType, c.dataType; from.family {
	case "unknown":
		return true
	case "int":
		return to.family == "int" || to.family == "long"
	case "float":
		return to.family == "float" || to.family == "double"
	case "decimal":
		return to.family == "decimal" && to.scale == from.scale && to.size >= from.size
	default:
		return to.canonical == from.canonical
	}
}

// checkNotReplaced is for sides that share no snapshot. The bases then have none whose loss would show that the target was replaced.
func checkNotReplaced(bases []*Table, ours *Table, target lineage) error {
	known := map[int64]bool{}
	for _, s := range target {
		known[s.id] = true
	}
	for _, base := range bases {
		for _, entry := range base.snapshotLog {
			known[entry.id] = true
		}
	}
	for _, entry := range ours.snapshotLog {
		if !known[entry.id] {
			return History.Because("the target no longer has snapshot %d: it was rolled back or replaced", entry.id)
		}
	}
	return nil
}
