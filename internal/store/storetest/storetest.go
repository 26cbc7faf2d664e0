// Package storetest is the suite that defines a store. Each backend runs it on a real database.
package storetest

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/store"
)

// Database makes a new, empty database, and returns a function that opens it.
// The suite closes each store before it opens the next.
type Database func(t *testing.T) (open func() store.Store)

// Run checks a backend.
func Run(t *testing.T, database Database) {
	for name, test := range map[string]func(*fixture){
		"lines are numbered without gaps, each on its own": numbering,
		"the log returns whole commits":                    logPages,
		"an unknown line is an error":                      unknownLine,
		"reads see the past":                               history,
		"keys compare bytewise":                            bytewise,
		"listings page as of a commit":                     listing,
		"everything survives a reopening":                  reopening,
		"checks are judged against earlier commits":        checksAcrossBatches,
		"checks are judged against the same batch":         checksWithinBatch,
		"only a newly written child fails Empty":           oldChildren,
		"a loser leaves nothing":                           loser,
		"racing writers lose no update":                    racingCounters,
		"racing writers leave no orphan":                   racingOrphans,
		"a write from another history is refused":          otherHistory,
		"leases are granted in order":                      leaseOrder,
		"commits honour leases":                            leasesHonoured,
		"an expired lease is fenced and reaped":            leaseExpiry,
		"nodes are listed until forgotten":                 nodes,
		"a receipt's key is taken once":                    receipts,
		"old receipts are pruned":                          pruning,
		"claims find overlapping entries":                  claims,
		"terms are paged in order, and looked up":          terms,
		"a lease can cover all of a parent's children":     leasedChildren,
		"jobs last until they are finished":                jobs,
		"a range is narrowed, and filtered as of a commit": selecting,
		"a fence checks the keys of another line":          otherLinesKeys,
		"a job's progress is kept, under a live lease":     jobProgress,
		"every version of a key is found":                  survey,
		"what a line keeps only shrinks":                   keeping,
		"a pruned commit is not read":                      prunedReads,
		"deleting rows keeps the rest true":                deletingRows,
		"a write from below the floor fails":               writesBelowFloor,
		"merges, copies and occupied lines are found":      pruningSurvey,
		"an index loses the keys that have no row":         unheldRows,
		"finished jobs are forgotten":                      pruningJobs,
		"a line keeps its origin":                          origins,
		"an empty line is known by its token":              tokens,
		"many keys are read at once":                       getMany,
		"headers are read backward, and by time":           headers,
		"commits are found by the start of their ids":      findCommits,
		"a span's merges and keys are listed":              spans,
		"a closed line takes no commit":                    closedLines,
		"fences check heads and horizons":                  fences,
		"a fence on the write's own line sees its batch":   ownFences,
		"the horizon is that of the newest line with one":  horizons,
		"a chain lands whole or not at all":                chains,
		"a chain honours the leases on all of its keys":    leasedChains,
		"a seal and a commit do not both win":              racingSeals,
		"a scan sees everything, as of one moment":         scans,
		"a scan's streams may be interleaved":              interleavedScans,
		"mending leaves sound rows as they are":            mending,
		"a new store is in the newest format":              newFormat,
		"a live older node blocks Finalize":                liveNodesBlockFinalize,
		"Finalize shuts an older release out":              finalizeShutsOut,
	} {
		t.Run(name, func(t *testing.T) {
			f := &fixture{T: t, open: database(t)}
			f.Store = f.open()
			t.Cleanup(func() { f.must(f.Close()) })
			f.line = f.newLine()
			test(f)
		})
	}
}

type fixture struct {
	*testing.T
	store.Store
	open func() store.Store
	line store.LineID
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		f.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (f *fixture) newLine() store.LineID {
	f.Helper()
	return f.ownedLine(0)
}

func (f *fixture) ownedLine(owner store.LineID) store.LineID {
	f.Helper()
	line, err := f.CreateLine(f.Context(), store.Origin{Owner: owner, Token: uuid.NewString()}, false)
	f.must(err)
	return line
}

func (f *fixture) state(id store.LineID) store.Line {
	f.Helper()
	lines, err := f.Lines(f.Context(), []store.LineID{id})
	f.must(err)
	return lines[id]
}

func (f *fixture) head() store.Seq {
	f.Helper()
	return f.tip().Seq
}

func (f *fixture) tip() store.Head {
	f.Helper()
	heads, err := f.Heads(f.Context(), []store.LineID{f.line})
	f.must(err)
	return heads[f.line]
}

// landed drops the parts of outcomes that most tests do not mean to pin.
func landed(outcomes ...store.Outcome) []store.Outcome {
	for i := range outcomes {
		outcomes[i].Follows = ""
	}
	return outcomes
}

func (f *fixture) append(writes ...*store.Write) []store.Outcome {
	f.Helper()
	outcomes, err := f.Append(f.Context(), f.line, writes)
	f.must(err)
	f.equal("outcomes", len(outcomes), len(writes))
	return landed(outcomes...)
}

func (f *fixture) commit(changes ...store.Change) store.Seq {
	f.Helper()
	return f.append(write(start, nil, changes...))[0].Seq
}

func (f *fixture) get(at store.Seq, k store.Key) store.Row {
	f.Helper()
	row, err := f.Get(f.Context(), f.line, at, k)
	f.must(err)
	return row
}

func (f *fixture) names(at store.Seq, q store.Query) (names []string) {
	f.Helper()
	rows, err := f.List(f.Context(), f.line, at, q)
	f.must(err)
	for _, row := range rows {
		names = append(names, row.Name)
	}
	if !q.NamesOnly {
		q.NamesOnly = true
		f.equal("the page, asked for by names only", f.names(at, q), names)
	}
	return names
}

var noon = time.Date(2030, 1, 2, 12, 0, 0, 123456000, time.UTC)

// start is the base of a write that read the empty line.
var start store.Head

func write(base store.Head, checks []store.Check, changes ...store.Change) *store.Write {
	header := store.Header{ID: uuid.NewString(), Author: "author", Time: noon, Message: "message"}
	return &store.Write{Header: header, Base: base, Checks: checks, Changes: changes}
}

func key(parent, name string) store.Key { return store.Key{Parent: parent, Name: name} }

func put(k store.Key, id string, value int) store.Change {
	return store.Change{Row: store.Row{Key: k, Kind: "table", ID: id, Creator: "creator", Body: fmt.Appendf(nil, `{"v":%d}`, value)}}
}

func del(k store.Key) store.Change { return store.Change{Row: store.Row{Key: k, Dead: true}} }

func at(seq store.Seq, c store.Change) store.Row {
	c.Seq = seq
	return c.Row
}
