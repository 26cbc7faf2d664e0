package fsck

import (
	"context"
	"fmt"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/store"
)

// Kind is a kind of fault. Scripts rely on these names.
type Kind string

// The kinds of fault.
const (
	StaleLine    Kind = "stale-line"
	StaleKey     Kind = "stale-key"
	StaleIndex   Kind = "stale-index"
	MissingLine  Kind = "missing-line"
	BrokenLog    Kind = "broken-log"
	BrokenRef    Kind = "broken-ref"
	CleanupMode  Kind = "cleanup-mode"
	BadEntry     Kind = "bad-entry"
	Orphan       Kind = "orphan"
	DuplicateID  Kind = "duplicate-id"
	StaleLabel   Kind = "stale-label"
	BadJob       Kind = "bad-job"
	BadFile      Kind = "bad-file"
	BadManifests Kind = "bad-manifest-list"
)

// derived reports a fault that the store itself can mend from the log.
func (k Kind) derived() bool { return k == StaleLine || k == StaleKey || k == StaleIndex }

// maxListed bounds the faults of one kind that a report lists. The rest are counted.
var maxListed = 10_000

// Fault is one thing that is wrong.
type Fault struct {
	Kind    Kind   `json:"kind"`
	Catalog string `json:"catalog,omitempty"`
	Ref     string `json:"ref,omitempty"`
	Entry   string `json:"entry,omitempty"`
	Line    int64  `json:"line,omitempty"` // in the store's tables
	Problem string `json:"problem"`

	plan planner
}

// planner works out a fault's remedy, and changes nothing.
type planner func(context.Context) (catalog.Remedy, error)

func cannot(why string) planner {
	return func(context.Context) (catalog.Remedy, error) { return catalog.Remedy{Cannot: why}, nil }
}

func (f Fault) String() string {
	var where []string
	if f.Catalog != "" {
		where = append(where, "catalog "+f.Catalog)
	}
	if f.Ref != "" {
		where = append(where, "ref "+f.Ref)
	} else if f.Line != 0 {
		where = append(where, fmt.Sprint("line ", f.Line))
	}
	if f.Entry != "" {
		where = append(where, f.Entry)
	}
	if len(where) == 0 {
		return fmt.Sprintf("%s: %s", f.Kind, f.Problem)
	}
	return fmt.Sprintf("%s: %s: %s", f.Kind, strings.Join(where, ", "), f.Problem)
}

// Report is the result of a check.
type Report struct {
	Catalogs int64 `json:"catalogs"`
	Refs     int64 `json:"refs"`
	Commits  int64 `json:"commits"`
	Files    int64 `json:"files"` // metadata files that were read
	// Count includes the faults that are too many to list.
	Count  int64   `json:"fault-count"`
	Faults []Fault `json:"faults"`
	// Held says that Tarn deletes no file, and Released that this check has ended that.
	Held     bool `json:"deletions-held"`
	Released bool `json:"deletions-resumed"`

	listed map[Kind]int
	holds  []store.JobID
}

func (r *Report) add(f Fault) {
	r.Count++
	if r.listed[f.Kind]++; r.listed[f.Kind] <= maxListed {
		r.Faults = append(r.Faults, f)
	}
}
