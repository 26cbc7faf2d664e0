package catalog

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// A run of a bulk change is a row of the control line, which says what to do and at which Moment
// to scan, and a hidden row of the branch, which says how far it has come.
//
// Invariant: each batch's commit reads and writes that second row. So any node can go on with a
// run, even two at once, and no batch lands twice.

// Limits on a bulk change.
const (
	DefaultBatchSize = 500
	MaxBatchSize     = 1000
	MaxAtomicEntries = 10_000
	// MaxReportedRefusals bounds BulkStatus.Refusals.
	MaxReportedRefusals = 100
	// bulkStepTime is how long one call goes on starting new work.
	bulkStepTime = time.Second
	// bulkBatchTime ends a batch early, well within a write's time, where each file is slow to read and write.
	bulkBatchTime = 10 * time.Second
)

const (
	kindRun      store.Kind = "bulk-run"
	kindProgress store.Kind = "bulk-progress"
)

func runKey(id string) store.Key { return store.Key{Parent: "bulk", Name: id} }
func progressKey(id string) store.Key {
	return store.Key{Parent: historyKey.Parent, Name: "bulk/" + id}
}

// Bulk is a change to every entry for which a condition holds. It either deletes them, or has Edits.
type Bulk struct {
	Where  string `json:"where"`
	Edits  `json:",embed"`
	Delete bool `json:"delete,omitzero"`
	Purge  bool `json:"purge,omitzero"`
	// BatchSize is how many matches go into a commit. With Atomic all do, and none may be refused.
	BatchSize int  `json:"batch-size,omitzero"`
	Atomic    bool `json:"atomic,omitzero"`
	// At is the moment to scan, from a listing. By default it is the start of the run.
	At Moment `json:"at"`
}

type runBody struct {
	Bulk   `json:",embed"`
	Ref    string       `json:"ref"`
	Line   store.LineID `json:"line"` // the branch's, when it began
	Author string       `json:"author"`
	// Principal alone may go on with it: what a condition matches depends on who asks.
	Principal auth.Handle    `json:"principal,omitzero"`
	Unknown   jsontext.Value `json:",embed"`
}

// BulkCounts says what has become of the matches so far. Matched is the sum of the others.
type BulkCounts struct {
	Matched int64 `json:"matched"`
	Changed int64 `json:"changed"`
	// Unchanged had the values already. Skipped no longer matched, or had gone.
	Unchanged int64 `json:"unchanged"`
	Skipped   int64 `json:"skipped"`
	Refused   int64 `json:"refused"`
}

// A run works down from the highest key, and so drops what a namespace holds before the namespace.
type progressBody struct {
	BulkCounts `json:",embed"`
	// Parent and Name are the lowest key that it has passed.
	Parent  string         `json:"parent"`
	Name    string         `json:"name"`
	Unknown jsontext.Value `json:",embed"`
}

func (p progressBody) rest() store.Range {
	return store.Range{High: store.Key{Parent: p.Parent, Name: p.Name}}
}

func findProgress(ctx context.Context, get getter, id string) (store.Row, progressBody, error) {
	entry, err := get(ctx, progressKey(id))
	if entry == nil {
		return newRow(ctx, progressKey(id), kindProgress), progressBody{Parent: store.AllKeys.High.Parent}, err
	}
	body, err := ledger.Decode[progressBody](entry)
	if err != nil {
		return entry.Row, progressBody{}, err
	}
	return entry.Row, *body, nil
}

// BulkStatus is a run, as one call has left it.
type BulkStatus struct {
	ID, Ref string
	Bulk
	BulkCounts
	Done bool
	// Commits and Refusals are only this call's. Each refusal's Problem says why.
	Commits  []string
	Refusals []Match
}

// Check says why the change could not be run. It reads nothing.
func (bulk Bulk) Check() error {
	_, err := compileWhere(bulk.Where)
	switch {
	case err != nil:
		return err
	case bulk.Delete == (len(bulk.keys()) > 0):
		return refuse(ErrInvalid, "A bulk change either deletes, or sets or unsets at least one property")
	case bulk.Purge && !bulk.Delete:
		return refuse(ErrInvalid, "Only a bulk delete can purge")
	case bulk.BatchSize < 0 || bulk.BatchSize > MaxBatchSize:
		return refuse(ErrInvalid, "A batch holds from 1 to %d entries", MaxBatchSize)
	case bulk.Atomic && bulk.BatchSize > 0:
		return refuse(ErrInvalid, "An atomic run is one batch, so it takes no batch size")
	}
	_, err = bulk.compile(bulkScope)
	return err
}

func (bulk Bulk) verb() string {
	if bulk.Delete {
		return "delete"
	}
	return "update"
}

// StartBulk records a run and returns its id. It changes no entry: ContinueBulk does.
func (b *Branch) StartBulk(ctx context.Context, bulk Bulk) (id string, err error) {
	if err := bulk.Check(); err != nil {
		return "", err
	} else if err := b.CheckWritable(); err != nil {
		return "", err
	} else if err := b.needOnRef(ctx, *b.ref, auth.Write); err != nil {
		return "", err
	} else if !b.mayChangeSomething() { // Even a run that changes nothing makes commits.
		return "", b.svc.lacks(ctx, auth.Write, "anything in catalog "+b.name.String())
	}
	if bulk.At == (Moment{}) {
		bulk.At, err = b.moment(ctx)
	} else {
		_, err = b.newScanner(ctx, bulk.Where, bulk.At)
	}
	if err != nil {
		return "", err
	}
	if !bulk.Atomic {
		bulk.BatchSize = cmp.Or(bulk.BatchSize, DefaultBatchSize)
	}
	return writeControl(ctx, b.Catalog, "", nil, func(tx *ledger.Tx) (string, error) {
		id := strings.ToLower(rand.Text()[:16])
		err := firstError(
			tx.Put(newRow(ctx, runKey(id), kindRun), runBody{Bulk: bulk, Ref: b.rev.Ref, Line: b.line, Author: b.author(ctx), Principal: signedIn(ctx)}, nil),
			refEvent{Action: "bulk", Ref: b.rev.Ref, Kind: BranchRef}.record(tx),
		)
		tx.Header().Message = fmt.Sprintf("Start bulk %s %s on %s", bulk.verb(), id, b.rev.Ref)
		return id, err
	})
}

// BulkRun reports on a run, and changes nothing.
func (c Catalog) BulkRun(ctx context.Context, id string) (BulkStatus, error) {
	r, err := c.openRun(ctx, id)
	if err != nil {
		return BulkStatus{}, err
	}
	return r.status(), nil
}

func (c Catalog) openRun(ctx context.Context, id string) (*runner, error) {
	control, err := c.svc.ledger.Latest(ctx, c.control)
	if err != nil {
		return nil, err
	}
	var entry *ledger.Entry
	if plainName(id) {
		entry, err = control.Get(ctx, runKey(id))
	}
	if entry == nil {
		return nil, firstError(err, refuse(ErrNoRun, "Catalog %s has no bulk run %.100q", c.name, id))
	}
	run, err := ledger.Decode[runBody](entry)
	if err != nil {
		return nil, err
	}
	if run.Principal != signedIn(ctx) {
		if err := c.need(ctx, auth.Manage); err != nil {
			return nil, err
		}
	}
	line, err := c.svc.ledger.Latest(ctx, run.Line)
	if err != nil {
		return nil, err
	}
	r := &runner{id: id, runBody: run}
	_, r.progress, err = findProgress(ctx, line.Get, id)
	return r, err
}
