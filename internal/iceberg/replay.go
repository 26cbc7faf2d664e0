package iceberg

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Replay brings the appends of a merge's source to its target, as far as the metadata can tell that to be safe.
//
// The two main branches are compared from the newest snapshot that they share, and not from the merge's base.
// Earlier merges have left replays on either side, each with the origin of what it copied. A snapshot
// whose origin the target has is not brought again.
type Replay struct {
	// Steps are the source's snapshots, oldest first, from the first that no earlier merge has dealt with.
	Steps []Step
	// Rivals are the target's snapshots since the shared one, oldest first.
	Rivals       []*Snapshot
	Onto         *Stack
	ours, theirs *Table
}

// A Step is one snapshot of the source.
type Step struct {
	*Snapshot
	Parent *Snapshot // nil for a table's first
	// Held says that the target has it, or a replay of it.
	Held bool
}

// PlanReplay judges a table that both sides have changed since bases. Every error is an *Obstacle.
func PlanReplay(bases []*Table, ours, theirs *Table, now time.Time) (*Replay, error) {
	if err := checkSides(bases, ours, theirs); err != nil {
		return nil, err
	}
	target, source := ours.lineageOf(ours.snapshotID), theirs.lineageOf(theirs.snapshotID)
	onTarget, onSource, shared, err := fork(target, source, bases)
	if err == nil && shared == nil {
		err = checkNotReplaced(bases, ours, target)
	}
	if err != nil {
		return nil, err
	}
	r := &Replay{Rivals: target.newest(onTarget), Onto: ours.stack(mainBranch, now), ours: ours, theirs: theirs}
	offered := source.newest(onSource)
	held, brought := origins(r.Rivals), origins(offered)
	common := sync.OnceValue(func() map[string]bool { return origins(views(slices.Concat(target[onTarget:], source[onSource:]))) })
	merged, err := mergedBefore(bases, shared, common, held, brought)
	if err != nil {
		return nil, err
	}
	var pending []*Snapshot
	for i, s := range offered {
		parent := source.at(onSource - i)
		switch {
		case !s.Appends():
			return nil, NotAppend.Because("snapshot %d on the source is not an append (%.20s)", s.ID, s.summary["operation"])
		case len(r.Steps) == 0 && s.stored.same(merged[s.ID]): // Not by origin, which only its files can bear out.
			continue
		case parent == nil && s.stored.hasParent:
			return nil, Expired.Because("the parent of snapshot %d has expired on the source", s.ID)
		case s.stored.encrypted:
			return nil, Format.Because("snapshot %d is encrypted", s.ID)
		case held[s.origin()]:
		case s.schemaID != nil && *s.schemaID != theirs.schemaID:
			return nil, Layout.Because("snapshot %d was written with another schema than the source has now", s.ID)
		default:
			pending = append(pending, s)
		}
		r.Steps = append(r.Steps, Step{s, parent.view(), held[s.origin()]})
	}
	if len(pending) == 0 {
		return r, nil
	}
	if err := checkFit(ours, theirs); err != nil {
		return nil, err
	}
	return r, checkRivals(pending, slices.DeleteFunc(slices.Clone(r.Rivals), func(s *Snapshot) bool { return s.Appends() && brought[s.origin()] }))
}

func origins(snapshots []*Snapshot) map[string]bool {
	set := make(map[string]bool, len(snapshots))
	for _, s := range snapshots {
		set[s.origin()] = true
	}
	return set
}

// fork counts each side's snapshots since the newest that they share, and returns that one's id and its ancestors'.
func fork(target, source lineage, bases []*Table) (onTarget, onSource int, shared map[int64]bool, _ error) {
	targetIDs, sourceIDs := target.ids(), source.ids()
	places := make(map[int64]int, len(targetIDs))
	for i, id := range targetIDs {
		places[id] = i
	}
	for i, id := range sourceIDs {
		at, found := places[id]
		// One commit may have been sent to both sides, and rebased on one.
		if ours, theirs := target.at(at), source.at(i); found && isShared(id, ours, theirs, bases) {
			shared = map[int64]bool{}
			for _, id := range slices.Concat(targetIDs[at:], sourceIDs[i:]) {
				shared[id] = true
			}
			return at, i, shared, nil
		}
	}
	if target.cut() || source.cut() {
		return 0, 0, nil, Expired.Because("the sides share no unexpired snapshot, so nothing shows which rows the target has")
	}
	return len(target), len(source), nil, nil
}

// isShared reports whether an id is one snapshot on both sides. Where a side has expired it, only a base can tell.
func isShared(id int64, ours, theirs *snapshot, bases []*Table) bool {
	if ours != nil && theirs != nil {
		return ours.same(theirs)
	}
	left := cmp.Or(ours, theirs)
	return slices.ContainsFunc(bases, func(base *Table) bool {
		line := base.lineageOf(base.snapshotID)
		at := slices.Index(line.ids(), id)
		return at >= 0 && (left == nil || line.at(at) == nil || left.same(line[at]))
	})
}

// mergedBefore returns, by id, the bases' snapshots since the shared ones. A side that lacks
// one has given it up, and a replay would bring it back, or would hide that it was given up.
// common gives the origins of the shared snapshots, among which a third branch's may have been replayed.
func mergedBefore(bases []*Table, shared map[int64]bool, common func() map[string]bool, onTarget, onSource map[string]bool) (map[int64]*snapshot, error) {
	merged := map[int64]*snapshot{}
	for _, base := range bases {
		line := base.lineageOf(base.snapshotID)
		for i, id := range line.ids() {
			if shared[id] {
				break
			} else if line.at(i) == nil {
				return nil, Expired.Because("snapshot %d, which the merge's base builds on, has expired", id)
			}
			origin := line[i].view().origin()
			if merged[id] = line[i]; onTarget[origin] && onSource[origin] || common()[origin] {
				continue
			} else if !onTarget[origin] {
				return nil, History.Because("the target no longer has snapshot %d of the merge's base: it was rolled back, replaced or left out", id)
			}
			return nil, History.Because("the source no longer has snapshot %d of the merge's base: it was rolled back, replaced or left out", id)
		}
	}
	return merged, nil
}

// CheckSpec refuses a manifest of the source whose partition spec the target lacks, or can no longer read.
func (r *Replay) CheckSpec(id int) error {
	ours, theirs := find(r.ours.specs, id), find(r.theirs.specs, id)
	if ours == nil || theirs == nil || ours.fingerprint != theirs.fingerprint {
		return Layout.Because("the target does not have the source's partition spec %d", id)
	}
	has := find(r.ours.schemas, r.ours.schemaID).columns().byID
	for _, f := range ours.fields {
		if has[f.sourceID] == nil && f.transform.canonical != "void" {
			return Layout.Because("the target has dropped the column behind partition field %.200q", f.name)
		}
	}
	return nil
}

// Land puts a copy of a step on the target, under a new id.
func (r *Replay) Land(s Step, id int64, g Growth) error {
	return r.Onto.push(s.Snapshot, id, g, func(summary map[string]string) {
		for key, value := range s.summary {
			if key == flinkJobKey || key == flinkPartKey {
				summary[replayedPrefix+key] = value
			} else if strings.HasPrefix(key, kafkaPrefix+"offsets.") {
				summary[replayedPrefix+key] = ""
			}
		}
		// A streaming writer that found its offsets here would take them for its progress on the target.
		maps.DeleteFunc(summary, func(key, _ string) bool {
			return key == rebasedFromKey || strings.HasPrefix(key, kafkaPrefix) || strings.HasPrefix(key, flinkPrefix)
		})
		summary[originKey] = s.origin()
	})
}
