package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tarncatalog/tarn/internal/maintain"
	"github.com/tarncatalog/tarn/internal/store"
)

// group is the tables and views of a catalog whose directories overlap, which are swept as one.
type group struct {
	census
	own []*member
	// all has those, and whatever else may have files in their directories, in any catalog.
	all    []*member
	claims []string
	// lines holds each catalog's lines as they stood before its members were last read.
	lines map[store.LineID]map[store.LineID]store.Line
}

// gather finds the group that has files in dirs.
func (s *sweeper) gather(ctx context.Context, dirs ...string) (*group, error) {
	g := &group{
		census: census{members: map[memberKey]*member{}, read: map[store.Claimant]bool{}},
		claims: slices.Clone(dirs), lines: map[store.LineID]map[store.LineID]store.Line{},
	}
	views, isOwn := map[store.LineID]*view{}, map[*member]bool{}
	viewOf := func(owner store.LineID) (v *view, err error) {
		if v = views[owner]; v == nil {
			if v, err = s.view(ctx, owner); err == nil {
				views[owner], g.lines[owner] = v, v.Lines
			}
		}
		return v, err
	}
	if _, err := viewOf(s.control); err != nil {
		return nil, err
	}
	for asked := 0; asked < len(g.claims); {
		keys, err := s.svc.claimants(ctx, g.claims[asked:])
		asked = len(g.claims)
		for owner, keys := range keys {
			for i := 0; i < len(keys) && err == nil; i++ {
				var v *view
				if v, err = viewOf(owner); err == nil {
					err = s.take(ctx, &g.census, store.Claimant{Owner: owner, Key: keys[i]}, v)
				}
			}
		}
		if err != nil {
			return nil, err
		}
		for _, m := range g.order { // One that is in already may have shown further directories.
			own := append(slices.Clip(m.dirs), twinClaim(m.uuid))
			if m.owner != s.control || !m.hasMetadata() || m.uuid == "" || !isOwn[m] && !overlap(own, g.claims) {
				continue
			} else if !isOwn[m] {
				isOwn[m], g.own = true, append(g.own, m)
			}
			for _, claim := range own {
				g.claims = addDir(g.claims, claim)
			}
		}
	}
	for _, m := range g.order {
		m.conclude(g.lines[m.owner])
		// What a newer release made, and a pointer that was never checked, do not say where their files are.
		unplaced := !knownOnBranch(m.kind) || m.hasMetadata() && m.uuid == "" && m.needed && g.sharesID(m)
		if unplaced || overlap(m.claims, g.claims) {
			g.all = append(g.all, m)
		}
	}
	return g, nil
}

// sharesID reports that m's entry has held another table too, which is how a register over it lets go of one.
func (g *group) sharesID(m *member) bool {
	return slices.ContainsFunc(g.order, func(other *member) bool { return other != m && other.id == m.id && other.owner == m.owner })
}

// replaced reports that m's entry may have come to hold another table after it. A purge of m, on some other branch, did not ask for that.
func (g *group) replaced(m *member) bool {
	return slices.ContainsFunc(g.order, func(other *member) bool {
		return other != m && other.id == m.id && other.owner == m.owner && other.lastLive.follows(m.first)
	})
}

// reused reports that a branch has another table in one of m's directories, which will therefore never be empty.
func (g *group) reused(m *member) bool {
	return slices.ContainsFunc(g.all, func(other *member) bool {
		return other.onBranch && other.uuid != m.uuid && overlap(other.dirs, m.dirs)
	})
}

// spared returns the directories that a sweep of targets must not enter.
func (g *group) spared(targets []*member) (dirs []string) {
	for _, m := range g.all {
		if (!m.hasMetadata() || slices.Contains(g.own, m)) && !slices.Contains(targets, m) {
			dirs = append(dirs, m.dirs...)
		}
	}
	return dirs
}

// objection returns why the directories of m may not be swept, if there is a reason.
func (g *group) objection(m *member) (reason SkipReason, detail string) {
	switch {
	case m.kind == Fileset:
		return "", ""
	case !m.hasMetadata():
		return SkipUnreadable, errNewerNeighbour.Error()
	case m.uuid == "":
		return SkipUnreadable, "a commit that is retained has an unchecked pointer in its place"
	case !m.onBranch:
		m.judgeOffBranches()
	}
	switch {
	case m.migrating:
		return SkipMigrating, ""
	case m.disabled:
		return SkipDisabled, ""
	// Whoever dropped it may have moved it to another catalog, whose new files would look like orphans.
	// But if it has come back, here it is.
	case slices.ContainsFunc(g.all, func(twin *member) bool { return twin.uuid == m.uuid && twin.onDefault }):
		return "", ""
	case m.unpurgedOnRef:
		return SkipDropped, ""
	case m.handedOver:
		return SkipDropped, "a branch that has been deleted or reset unregistered it, so another catalog may have it"
	case m.onBranch, m.purged && !g.replaced(m):
		return "", ""
	case m.unpurged && !m.purged:
		return SkipDropped, "its branch has been deleted or reset, so it can no longer be purged"
	case g.sharesID(m), !slices.ContainsFunc(g.all, func(twin *member) bool { return twin.uuid == m.uuid && twin.created }):
		return SkipAbandoned, "its last metadata file is " + m.last.File.Location
	}
	return "", ""
}

// verdict returns a reason for each of the group's own that is in scope, if any member objects.
func (s *sweeper) verdict(g *group, targets []*member) (skipped []Skipped) {
	objections := map[*member]Skipped{}
	var first *member
	for _, m := range g.all {
		if reason, detail := g.objection(m); reason != "" {
			objections[m], first = Skipped{m.paths[0], reason, detail}, cmp.Or(first, m)
		}
	}
	if first == nil {
		return nil
	}
	who := "a " + string(first.kind) + " of another catalog"
	if first.owner == s.control {
		who = fmt.Sprintf("%s %s", first.kind, first.paths[0])
	}
	for _, m := range targets {
		skip, own := objections[m]
		if !own {
			skip = Skipped{m.paths[0], SkipShared, fmt.Sprintf("it shares files or directories with %s, which is %s", who, objections[first].Reason)}
		}
		skipped = append(skipped, skip)
	}
	return skipped
}

func rootOf(kind Kind, f file) maintain.Root {
	return maintain.Root{Neighbour: maintain.Neighbour{File: f.Location, Checksum: f.Checksum, IsTable: kind == Table}}
}
