package admin

import (
	"encoding/base64"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// propertyEdits is what a bulk update or a rule does to an entry.
type propertyEdits struct {
	Set     map[string]string `json:"set,omitempty"`
	SetExpr map[string]string `json:"set-expr,omitempty"`
	Unset   []string          `json:"remove,omitempty"`
}

type bulkChange struct {
	Where string `json:"where"`
	propertyEdits
	Delete    bool `json:"delete,omitzero"`
	Purge     bool `json:"purge,omitzero"`
	BatchSize int  `json:"batch-size,omitzero"`
	Atomic    bool `json:"atomic,omitzero"`
}

// openBulk decodes and checks a change, and returns the revision that it is for.
func (q *request) openBulk() (bulk catalog.Bulk, ref string, err error) {
	var body struct {
		bulkChange
		Ref    *string `json:"ref"`
		Scan   *string `json:"scan"`
		Author string  `json:"author"`
	}
	if err := q.decode(&body); err != nil {
		return bulk, "", err
	} else if body.Where == "" {
		return bulk, "", missing("where")
	}
	bulk = catalog.Bulk{
		Where: body.Where, Edits: catalog.Edits(body.propertyEdits),
		Delete: body.Delete, Purge: body.Purge, BatchSize: body.BatchSize, Atomic: body.Atomic,
	}
	if body.Scan != nil {
		// The zero moment means the present, which may have matches that nobody was shown.
		content, err := base64.RawURLEncoding.DecodeString(*body.Scan)
		if err != nil || json.Unmarshal(content, &bulk.At, json.RejectUnknownMembers(true)) != nil || bulk.At == (catalog.Moment{}) {
			return bulk, "", wire.BadRequest("Invalid scan: send the scan of a page of matches")
		}
	}
	if ref, err = optional("ref", body.Ref); err != nil {
		return bulk, "", err
	}
	q.sign(body.Author, "")
	return bulk, ref, bulk.Check()
}

// explainBulk refuses what startBulk would, so that nobody is asked to confirm a change that cannot run.
func explainBulk(q *request) error {
	bulk, ref, err := q.openBulk()
	if err != nil {
		return err
	}
	b, err := q.at(ref)
	if err != nil {
		return err
	} else if err := b.CheckWritable(); err != nil {
		return err
	}
	plan, err := catalog.Explain(bulk.Where)
	if err != nil {
		return err
	}
	if bulk.Atomic {
		bulk.BatchSize = catalog.MaxAtomicEntries
	} else if bulk.BatchSize == 0 {
		bulk.BatchSize = catalog.DefaultBatchSize
	}
	return q.send(struct {
		InSQL     []string `json:"in-sql"`
		Reads     []string `json:"reads"`
		BatchSize int      `json:"batch-size"`
	}{plan.InSQL, plan.Reads, bulk.BatchSize})
}

func startBulk(q *request) error {
	bulk, ref, err := q.openBulk()
	if err != nil {
		return err
	}
	b, err := q.at(ref)
	if err != nil {
		return err
	}
	id, err := b.StartBulk(q.Context(), bulk)
	if err != nil {
		return err
	}
	return q.send(map[string]string{"id": id})
}

type runReply struct {
	ID  string `json:"id"`
	Ref string `json:"ref"`
	bulkChange
	Done      bool         `json:"done"`
	Matched   int64        `json:"matched"`
	Changed   int64        `json:"changed"`
	Unchanged int64        `json:"unchanged"`
	Skipped   int64        `json:"skipped"`
	Refused   int64        `json:"refused"`
	Commits   []string     `json:"commits"`
	Refusals  []matchReply `json:"refusals"`
}

func runOf(s catalog.BulkStatus) runReply {
	change := bulkChange{s.Where, propertyEdits(s.Edits), s.Delete, s.Purge, s.BatchSize, s.Atomic}
	return runReply{s.ID, s.Ref, change, s.Done, s.Matched, s.Changed, s.Unchanged, s.Skipped, s.Refused, s.Commits, matchesOf(s.Refusals)}
}

func continueBulk(q *request) error {
	var body struct {
		ID     string `json:"id"`
		Author string `json:"author"` // Ignored: a run keeps the author who started it.
	}
	if err := q.decode(&body); err != nil {
		return err
	} else if body.ID == "" {
		return missing("id")
	}
	return sendOne(q, runOf)(q.catalog.ContinueBulk(q.Context(), body.ID))
}

func getBulk(q *request) error {
	id := q.query.Get("id")
	if id == "" {
		return missing("id")
	}
	return sendOne(q, runOf)(q.catalog.BulkRun(q.Context(), id))
}
