package catalog

import (
	"cmp"
	"slices"
)

// maxLargest and maxSkipped bound a report's lists.
const maxLargest, maxSkipped = 100, 1000

// GCReport says what a clean-up has done so far, or what a dry run would.
type GCReport struct {
	// Tables counts the tables and views whose directories it has looked at.
	Tables    int64 `json:"tables"`
	Snapshots int64 `json:"snapshots"` // expired
	Purged    int64 `json:"purged"`    // dropped entries, for their age
	Files     int64 `json:"files"`     // deleted
	Bytes     int64 `json:"bytes"`
	// Young counts the files that nothing needs, and that are too young to delete.
	Young     int64 `json:"young"`
	Listed    int64 `json:"listed"`
	Manifests int64 `json:"manifests"` // read
	Rows      int64 `json:"rows"`      // of history, pruned

	// Largest lists the tables that lose the most bytes, from the most down.
	Largest []Freed `json:"largest,omitzero"`
	// Skipped lists the first of the SkippedCount tables that it left alone.
	Skipped      []Skipped `json:"skipped,omitzero"`
	SkippedCount int64     `json:"skipped-count"`
}

// Freed is what one table loses, along with any whose directories overlap its own.
type Freed struct {
	Path  Path  `json:"path"`
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
}

// SkipReason says why a clean-up left a table alone.
type SkipReason string

// The reasons to skip a table.
const (
	SkipDisabled   SkipReason = "gc-disabled" // by its own gc.enabled
	SkipDropped    SkipReason = "not-purged"  // it was dropped, and nobody has purged it
	SkipAbandoned  SkipReason = "registered"  // no branch has it, and Tarn did not create it
	SkipMigrating  SkipReason = "migrating"   // it has had no commit since it came from a catalog that may still write it
	SkipShared     SkipReason = "shared"      // something else that must stay whole may have files in its directories
	SkipUnreadable SkipReason = "unreadable"
)

// Skipped is a table that a clean-up left alone.
type Skipped struct {
	Path   Path       `json:"path"`
	Reason SkipReason `json:"reason"`
	Detail string     `json:"detail,omitzero"`
}

func (r *GCReport) skip(s Skipped) {
	if slices.ContainsFunc(r.Skipped, func(old Skipped) bool { return old.Reason == s.Reason && slices.Equal(old.Path, s.Path) }) {
		return
	}
	if r.SkippedCount++; len(r.Skipped) < maxSkipped {
		r.Skipped = append(r.Skipped, s)
	} else if i := slices.IndexFunc(r.Skipped, func(old Skipped) bool { return old.Reason != SkipUnreadable }); i >= 0 && s.Reason == SkipUnreadable {
		r.Skipped[i] = s // A fault must not be lost among choices.
	}
}

func (r *GCReport) free(f Freed) {
	r.Files, r.Bytes = r.Files+f.Files, r.Bytes+f.Bytes
	if i := slices.IndexFunc(r.Largest, func(old Freed) bool { return slices.Equal(old.Path, f.Path) }); i >= 0 {
		r.Largest[i].Files += f.Files
		r.Largest[i].Bytes += f.Bytes
	} else if f.Files > 0 {
		r.Largest = append(r.Largest, f)
	}
	slices.SortStableFunc(r.Largest, func(a, b Freed) int { return cmp.Compare(b.Bytes, a.Bytes) })
	r.Largest = r.Largest[:min(len(r.Largest), maxLargest)]
}
