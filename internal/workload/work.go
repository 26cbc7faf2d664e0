// Package workload drives any Iceberg REST catalog, times its answers and checks them.
//
// Invariant: only a right answer counts. A failure is counted apart, and an answer
// that is stale, or a commit that is lost or wins twice, ends the run with ErrWrong.
package workload

import (
	"errors"
	"fmt"
	"slices"
)

var (
	// ErrWrong reports an answer that no correct catalog gives.
	ErrWrong = errors.New("wrong answer")
	// ErrUnsupported reports work that needs an optional part of the protocol which the catalog lacks.
	ErrUnsupported = errors.New("not supported")
)

func wrong(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrWrong, fmt.Sprintf(format, args...))
}

// Work is one kind of request, on tables of one size.
type Work struct {
	Name, About       string
	Tables, Snapshots int
	// Properties are given to each table.
	Properties map[string]string

	kind kind
}

type kind int

const (
	loading kind = iota
	revalidating
	listing
	creating
	appending
	transacting
	mixing
)

// Writes reports whether the work changes the catalog.
func (w Work) Writes() bool { return w.kind >= creating }

const (
	tablesPerTransaction = 4
	pageSize             = 100
)

// All lists the kinds of work. Users' scripts rely on the names.
func All() []Work {
	return []Work{
		{Name: "load-1", About: "Load, 1 snapshot", Tables: 1, Snapshots: 1},
		{Name: "load-100", About: "Load, 100 snapshots", Tables: 1, Snapshots: 100},
		{Name: "load-1000", About: "Load, 1,000 snapshots", Tables: 1, Snapshots: 1000},
		{Name: "load-10000", About: "Load, 10,000 snapshots", Tables: 1, Snapshots: 10_000},
		{Name: "unchanged-1", About: "304, 1 snapshot", Tables: 1, Snapshots: 1, kind: revalidating},
		{Name: "unchanged-100", About: "304, 100 snapshots", Tables: 1, Snapshots: 100, kind: revalidating},
		{Name: "unchanged-1000", About: "304, 1,000 snapshots", Tables: 1, Snapshots: 1000, kind: revalidating},
		{Name: "unchanged-10000", About: "304, 10,000 snapshots", Tables: 1, Snapshots: 10_000, kind: revalidating},
		{Name: "append-1x100", About: "Append, 1 table of 100 snapshots", Tables: 1, Snapshots: 100, kind: appending},
		{Name: "append-16x100", About: "Append, 16 tables of 100 snapshots", Tables: 16, Snapshots: 100, kind: appending},
		{Name: "append-1000x100", About: "Append, 1,000 tables of 100 snapshots", Tables: 1000, Snapshots: 100, kind: appending},
		{Name: "append-16x1000", About: "Append, 16 tables of 1,000 snapshots", Tables: 16, Snapshots: 1000, kind: appending},
		{Name: "transaction", About: "Append to 4 tables at once", Tables: 16 * tablesPerTransaction, Snapshots: 100, kind: transacting},
		{Name: "create", About: "Create a table", kind: creating},
		{Name: "list", About: "List 100 of 1,000 tables", Tables: 1000, kind: listing},
		{Name: "mix", About: "Skewed mix on 1,000 tables", Tables: 1000, Snapshots: 100, kind: mixing},
	}
}

// Named finds a work in All.
func Named(name string) (Work, bool) {
	all := All()
	i := slices.IndexFunc(all, func(w Work) bool { return w.Name == name })
	if i < 0 {
		return Work{}, false
	}
	return all[i], true
}
