package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/store"
)

const (
	selectLine   = `SELECT owner, token, head, commit_id, sealed, protected, format FROM lines WHERE id = ?`
	raiseHorizon = `UPDATE lines SET horizon = ? WHERE id = ?`
	fenceHolds   = `SELECT EXISTS (SELECT 1 FROM lines WHERE id = ?1 AND ?2 IN (head, -1) AND ?3 IN (horizon, -1) AND ?4 IN (token, ''))`
	applyFence   = `UPDATE lines SET sealed = sealed OR ?, protected = protected OR ? WHERE id = ?`
	updateHead   = `UPDATE lines SET head = ?, commit_id = ? WHERE id = ?`

	keyWritten   = `SELECT EXISTS (SELECT 1 FROM keys WHERE line = ? AND parent = ? AND name = ? AND seq > ?)`
	keyReplaced  = `SELECT EXISTS (SELECT 1 FROM keys WHERE line = ? AND parent = ? AND name = ? AND seq > ? AND (dead OR id <> ?))`
	childExists  = `SELECT EXISTS (SELECT 1 FROM keys INDEXED BY live_keys WHERE line = ? AND parent = ? AND dead = 0 AND seq > ?)`
	jobAdded     = `SELECT EXISTS (SELECT 1 FROM jobs WHERE subject = ? AND id > ?)`
	receiptTaken = `SELECT EXISTS (SELECT 1 FROM receipts WHERE scope = ? AND key = ?)`

	commitExists = `SELECT EXISTS (SELECT 1 FROM commits WHERE line = ? AND seq = ? AND id = ?)`
	lineLeased   = `SELECT EXISTS (SELECT 1 FROM leases WHERE line = ?)`
	leaseLive    = `SELECT EXISTS (SELECT 1 FROM leases WHERE id = ? AND expires_ms > ` + now + `)`
	keyLeased    = `SELECT EXISTS (SELECT 1 FROM leases l WHERE line = ? AND parent = ? AND name IN (?, '') AND exclusive
		AND expires_ms > ` + now + ` AND NOT EXISTS (SELECT 1 FROM leases WHERE id = ? AND epoch <= l.epoch))`

	insertCommit = `INSERT INTO commits (line, seq, id, author, time_us, message, merged_line, merged_seq, merged_id, details, size)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`
	insertEntry = `INSERT INTO entries (line, parent, name, seq, kind, id, creator, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`
	upsertKey   = `INSERT INTO keys (line, parent, name, seq, dead, kind, id) VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET seq = excluded.seq, dead = excluded.dead, kind = excluded.kind, id = excluded.id`
	insertClaim   = `INSERT OR IGNORE INTO claims (owner, parent, name, dir) VALUES (?, ?, ?, ?)`
	insertTerms   = `INSERT OR IGNORE INTO terms (owner, parent, name, term) SELECT ?, ?, ?, value FROM json_each(?)`
	insertReceipt = `INSERT INTO receipts (scope, key, fingerprint, result, seq, time_us) VALUES (?, ?, ?, ?, ?, ?)`
	insertJob     = `INSERT INTO jobs (subject, body) VALUES (?, ?) RETURNING id`
)

var appendStatements = []string{
	selectLine, updateHead, raiseHorizon, fenceHolds, applyFence, keyWritten, keyReplaced, childExists, jobAdded, receiptTaken,
	commitExists, belowFloor, lineLeased, leaseLive, keyLeased, deleteLease,
	insertCommit, insertEntry, upsertKey, insertClaim, insertTerms, insertReceipt, insertJob,
}

// Append implements store.Store. The database's one write lock stands for the line's.
func (s *Store) Append(ctx context.Context, line store.LineID, writes []*store.Write) ([]store.Outcome, error) {
	// A local transaction is short, and interrupting it could only blur its outcome.
	ctx = context.WithoutCancel(ctx)
	tx, err := s.writer.db.BeginTx(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", store.ErrRolledBack, err)
	}
	b := &batch{ctx: ctx, pool: s.writer, tx: tx, line: line}
	outcomes := b.run(writes)
	if b.err == nil {
		b.err = s.announce()
	}
	if b.err != nil {
		_ = tx.Rollback() // SQLite has often done so already, and COMMIT is never sent.
		return nil, fmt.Errorf("%w: %w", store.ErrRolledBack, b.err)
	}
	// After a failed flush the log may still hold the commit, so this error promises nothing.
	if err := tx.Commit(); err != nil {
		return nil, err
	}
	return outcomes, nil
}

// batch is one transaction. After its first error it runs no more statements,
// because SQLite may have rolled back, and they would then commit on their own.
type batch struct {
	ctx               context.Context
	pool              *pool
	tx                *sql.Tx
	line              store.LineID
	head              store.Head
	owner             store.LineID
	token             string
	sealed, protected bool
	leased            bool // some lease is on the line
	err               error
}

func (b *batch) run(writes []*store.Write) []store.Outcome {
	var format store.Format
	b.scan(selectLine, []any{b.line}, &b.owner, &b.token, &b.head.Seq, &b.head.ID, &b.sealed, &b.protected, &format)
	if errors.Is(b.err, sql.ErrNoRows) {
		b.err = fmt.Errorf("line %d: %w", b.line, store.ErrNoLine)
	} else if b.err == nil && !format.Supported() {
		b.err = checkFormat(b.ctx, b.tx, b.line)
	}
	start := b.head.Seq
	b.leased = b.exists(lineLeased, b.line)
	outcomes := make([]store.Outcome, len(writes))
	for i, w := range writes {
		switch out := &outcomes[i]; {
		case w.Chained && i > 0:
			out.Duplicate, out.Failed = outcomes[i-1].Duplicate, outcomes[i-1].Failed
		case w.Receipt != nil && b.exists(receiptTaken, w.Receipt.Scope, w.Receipt.Key):
			out.Duplicate = true
		default:
			out.Failed = b.failedCheck(w, store.ChainedKeys(writes[i+1:]))
		}
		if !outcomes[i].Duplicate && outcomes[i].Failed == nil {
			outcomes[i] = b.insert(w)
		}
	}
	if b.head.Seq != start {
		b.exec(updateHead, b.head.Seq, b.head.ID, b.line)
	}
	return outcomes
}

func (b *batch) failedCheck(w *store.Write, chained []store.Key) *store.Check {
	known := w.Base == store.Head{} || w.Base == b.head || w.Base == store.Head{ID: b.token}
	if !known && !b.exists(commitExists, b.line, w.Base.Seq, w.Base.ID) {
		return &store.Check{Kind: store.SameHistory}
	}
	if len(w.Changes) > 0 && (b.sealed || b.protected && w.Unprotected) {
		return &store.Check{Kind: store.LineOpen}
	}
	// Below the floor, a key that was written since may have left no trace.
	if w.Base.Seq < b.head.Seq && w.Base.ID != "" && b.exists(belowFloor, b.line, w.Base.Seq) {
		return &store.Check{Kind: store.SameHistory}
	}
	for _, f := range w.Fences {
		if b.err == nil {
			b.err = checkFormat(b.ctx, b.tx, f.Line)
		}
		if f.Line == b.line && f.Head == b.head.Seq {
			f.Head = store.AnySeq // The line's row learns of its head only when the batch ends.
		} else if f.Line == b.line && f.Head != store.AnySeq {
			return &store.Check{Kind: store.Fenced}
		}
		if !b.exists(fenceHolds, f.Line, f.Head, f.Horizon, f.Token) || !b.stillUnchanged(f) {
			return &store.Check{Kind: store.Fenced}
		}
	}
	if w.Lease != "" && !b.exists(leaseLive, w.Lease) {
		return &store.Check{Kind: store.LeaseLive}
	}
	for _, c := range w.Changes {
		if b.leased && b.exists(keyLeased, b.line, c.Parent, c.Name, w.Lease) {
			return &store.Check{Kind: store.Unleased, Key: c.Key}
		}
	}
	for _, key := range chained {
		if b.leased && b.exists(keyLeased, b.line, key.Parent, key.Name, w.Lease) {
			return &store.Check{Kind: store.Unleased, Key: key}
		}
	}
	for i, c := range w.Checks {
		var broken bool
		switch c.Kind {
		case store.Unchanged:
			broken = b.exists(keyWritten, b.line, c.Key.Parent, c.Key.Name, w.Base.Seq)
		case store.Alive:
			broken = b.exists(keyReplaced, b.line, c.Key.Parent, c.Key.Name, w.Base.Seq, c.ID)
		case store.Empty:
			broken = b.exists(childExists, b.line, c.Key.Parent, w.Base.Seq)
		case store.NoNewJob:
			broken = b.exists(jobAdded, c.ID, c.Job)
		default:
			b.err = fmt.Errorf("unknown kind of check %d", c.Kind)
		}
		if broken {
			return &w.Checks[i]
		}
	}
	return nil
}

func (b *batch) stillUnchanged(f store.Fence) bool {
	if len(f.Unchanged) > 0 && (f.Since.Seq > 0 && !b.exists(commitExists, f.Line, f.Since.Seq, f.Since.ID) || b.exists(belowFloor, f.Line, f.Since.Seq)) {
		return false
	}
	return !slices.ContainsFunc(f.Unchanged, func(key store.Key) bool { return b.exists(keyWritten, f.Line, key.Parent, key.Name, f.Since.Seq) })
}

func (b *batch) insert(w *store.Write) (out store.Outcome) {
	if len(w.Changes) > 0 {
		h := w.Header
		out.Follows = b.head.ID
		b.head = store.Head{Seq: b.head.Seq + 1, ID: h.ID}
		out.Seq = b.head.Seq
		b.exec(insertCommit, b.line, out.Seq, h.ID, h.Author, h.Time.UnixMicro(), h.Message,
			h.Merged.Line, h.Merged.Seq, h.Merged.ID, sql.NullString{String: string(h.Details), Valid: h.Details != nil}, w.Size())
		if w.RaisesHorizon {
			b.exec(raiseHorizon, out.Seq, b.line)
		}
	}
	for _, c := range w.Changes {
		body := sql.NullString{String: string(c.Body), Valid: !c.Dead}
		b.exec(insertEntry, b.line, c.Parent, c.Name, out.Seq, c.Kind, c.ID, c.Creator, body)
		b.exec(upsertKey, b.line, c.Parent, c.Name, out.Seq, c.Dead, c.Kind, c.ID)
		for _, dir := range c.Claims {
			b.exec(insertClaim, b.owner, c.Parent, c.Name, dir)
		}
		if len(c.Terms) > 0 && b.err == nil {
			var terms []byte
			terms, b.err = json.Marshal(c.Terms)
			b.exec(insertTerms, b.owner, c.Parent, c.Name, string(terms))
		}
	}
	for _, f := range w.Fences {
		if f.Seal || f.Protect {
			b.exec(applyFence, f.Seal, f.Protect, f.Line)
		}
	}
	if r := w.Receipt; r != nil {
		b.exec(insertReceipt, r.Scope, r.Key, r.Fingerprint, string(r.Result), out.Seq, r.Time.UnixMicro())
	}
	for _, job := range w.Jobs {
		var id store.JobID
		b.scan(insertJob, []any{job.Subject, string(job.Body)}, &id)
		out.Jobs = append(out.Jobs, id)
	}
	if w.Lease != "" {
		b.exec(deleteLease, w.Lease)
	}
	return out
}

// statement returns nil once the batch has failed.
func (b *batch) statement(query string) *sql.Stmt {
	var stmt *sql.Stmt
	if b.err == nil {
		stmt, b.err = b.pool.statement(b.ctx, query)
	}
	if b.err != nil {
		return nil
	}
	return b.tx.StmtContext(b.ctx, stmt)
}

func (b *batch) exec(query string, args ...any) {
	if stmt := b.statement(query); stmt != nil {
		_, b.err = stmt.ExecContext(b.ctx, args...)
	}
}

func (b *batch) scan(query string, args []any, into ...any) {
	if stmt := b.statement(query); stmt != nil {
		b.err = stmt.QueryRowContext(b.ctx, args...).Scan(into...)
	}
}

func (b *batch) exists(query string, args ...any) (found bool) {
	b.scan(query, args, &found)
	return found
}
