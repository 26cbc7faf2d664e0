package dump

import (
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// These types are the dump's format. A field may be added; none may change its name or its meaning.
// Stored JSON travels as a string, so that it comes back byte for byte, even if it is damaged.

// record is one line of a dump. Exactly one field is set.
type record struct {
	Format  *formatRecord  `json:"format,omitzero"`
	Line    *lineRecord    `json:"line,omitzero"`
	Commit  *commitRecord  `json:"commit,omitzero"`
	Entry   *entryRecord   `json:"entry,omitzero"`
	Key     *keyRecord     `json:"key,omitzero"`
	Kept    *keptRecord    `json:"kept,omitzero"`
	Index   *indexRecord   `json:"index,omitzero"`
	Receipt *receiptRecord `json:"receipt,omitzero"`
	Job     *jobRecord     `json:"job,omitzero"`
}

type formatRecord struct {
	Format  store.Format `json:"number"`
	Release string       `json:"release"`
	Micros  int64        `json:"time-us"`
}

func fromFormat(f store.FormatStep) record {
	return record{Format: &formatRecord{f.Format, f.Release, f.Time.UnixMicro()}}
}

func (f *formatRecord) row() store.FormatStep {
	return store.FormatStep{Format: f.Format, Release: f.Release, Time: time.UnixMicro(f.Micros).UTC()}
}

type point struct {
	Line store.LineID `json:"line"`
	Seq  store.Seq    `json:"seq"`
	ID   string       `json:"id"`
}

type lineRecord struct {
	ID        store.LineID `json:"id"`
	Owner     store.LineID `json:"owner"`
	Parent    point        `json:"parent,omitzero"`
	Base      point        `json:"base,omitzero"`
	Token     string       `json:"token"`
	Head      store.Seq    `json:"head"`
	HeadID    string       `json:"head-id"`
	Sealed    bool         `json:"sealed,omitzero"`
	Protected bool         `json:"protected,omitzero"`
	Horizon   store.Seq    `json:"horizon,omitzero"`
	Format    store.Format `json:"format"`
}

func fromLine(l store.Line) record {
	return record{Line: &lineRecord{l.ID, l.Owner, point(l.Parent), point(l.Base), l.Token, l.Head.Seq, l.Head.ID, l.Sealed, l.Protected, l.Horizon, l.Format}}
}

func (l *lineRecord) row() store.Line {
	return store.Line{
		ID: l.ID, Origin: store.Origin{Owner: l.Owner, Parent: store.Point(l.Parent), Base: store.Point(l.Base), Token: l.Token},
		Head: store.Head{Seq: l.Head, ID: l.HeadID}, Sealed: l.Sealed, Protected: l.Protected, Horizon: l.Horizon, Format: l.Format,
	}
}

type commitRecord struct {
	Line    store.LineID `json:"line"`
	Seq     store.Seq    `json:"seq"`
	ID      string       `json:"id"`
	Author  string       `json:"author"`
	Micros  int64        `json:"time-us"`
	Message string       `json:"message"`
	Merged  point        `json:"merged,omitzero"`
	Details *string      `json:"details,omitzero"`
	Size    int64        `json:"size"`
}

func fromCommit(c store.LineCommit) record {
	return record{Commit: &commitRecord{c.Line, c.Seq, c.ID, c.Author, c.Time.UnixMicro(), c.Message, point(c.Merged), text(c.Details), c.Size}}
}

func (c *commitRecord) row() store.LineCommit {
	header := store.Header{ID: c.ID, Author: c.Author, Time: time.UnixMicro(c.Micros).UTC(), Message: c.Message, Merged: store.Point(c.Merged), Details: raw(c.Details)}
	return store.LineCommit{Line: c.Line, Commit: store.Commit{Header: header, Seq: c.Seq}, Size: c.Size}
}

type entryRecord struct {
	Line    store.LineID `json:"line"`
	Seq     store.Seq    `json:"seq"`
	Parent  string       `json:"parent"`
	Name    string       `json:"name"`
	Kind    store.Kind   `json:"kind,omitzero"`
	ID      string       `json:"id,omitzero"`
	Creator string       `json:"creator,omitzero"`
	Body    *string      `json:"body,omitzero"` // A tombstone has none.
}

func fromEntry(r store.LineRow) record {
	return record{Entry: &entryRecord{r.Line, r.Seq, r.Parent, r.Name, r.Kind, r.ID, r.Creator, text(r.Body)}}
}

func (e *entryRecord) row() store.LineRow {
	return store.LineRow{Line: e.Line, Row: store.Row{
		Key: store.Key{Parent: e.Parent, Name: e.Name}, Seq: e.Seq, Dead: e.Body == nil, Kind: e.Kind, ID: e.ID, Creator: e.Creator, Body: raw(e.Body),
	}}
}

type keyRecord struct {
	Line   store.LineID `json:"line"`
	Seq    store.Seq    `json:"seq"`
	Parent string       `json:"parent"`
	Name   string       `json:"name"`
	Dead   bool         `json:"dead,omitzero"`
	Kind   store.Kind   `json:"kind,omitzero"`
	ID     string       `json:"id,omitzero"`
}

func fromKey(r store.LineRow) record {
	return record{Key: &keyRecord{r.Line, r.Seq, r.Parent, r.Name, r.Dead, r.Kind, r.ID}}
}

func (k *keyRecord) row() store.LineRow {
	return store.LineRow{Line: k.Line, Row: store.Row{Key: store.Key{Parent: k.Parent, Name: k.Name}, Seq: k.Seq, Dead: k.Dead, Kind: k.Kind, ID: k.ID}}
}

type keptRecord struct {
	Line store.LineID `json:"line"`
	Seq  store.Seq    `json:"seq"`
}

func fromKept(k store.KeptCommit) record { return record{Kept: new(keptRecord(k))} }

func (k *keptRecord) row() store.KeptCommit { return store.KeptCommit(*k) }

type indexRecord struct {
	Index  store.Index  `json:"of"`
	Owner  store.LineID `json:"owner"`
	Parent string       `json:"parent"`
	Name   string       `json:"name"`
	Value  string       `json:"value"`
}

func (i *indexRecord) row() store.IndexRow {
	return store.IndexRow{Owner: i.Owner, Key: store.Key{Parent: i.Parent, Name: i.Name}, Value: i.Value}
}

type receiptRecord struct {
	Scope       string    `json:"scope"`
	Key         string    `json:"key"`
	Fingerprint string    `json:"fingerprint"`
	Result      string    `json:"result"`
	Micros      int64     `json:"time-us"`
	Seq         store.Seq `json:"seq"`
}

func fromReceipt(r store.Receipt) record {
	return record{Receipt: &receiptRecord{r.Scope, r.Key, r.Fingerprint, string(r.Result), r.Time.UnixMicro(), r.Seq}}
}

func (r *receiptRecord) row() store.Receipt {
	return store.Receipt{Scope: r.Scope, Key: r.Key, Fingerprint: r.Fingerprint, Result: []byte(r.Result), Time: time.UnixMicro(r.Micros).UTC(), Seq: r.Seq}
}

type jobRecord struct {
	ID      store.JobID `json:"id"`
	Subject string      `json:"subject"`
	Body    string      `json:"body"`
	Done    bool        `json:"done,omitzero"`
}

func fromJob(j store.Job) record {
	return record{Job: &jobRecord{j.ID, j.Subject, string(j.Body), j.Done}}
}

func (j *jobRecord) row() store.Job {
	return store.Job{ID: j.ID, Subject: j.Subject, Body: []byte(j.Body), Done: j.Done}
}

// text and raw keep NULL apart from empty text.
func text(stored []byte) *string {
	if stored == nil {
		return nil
	}
	return new(string(stored))
}

func raw(text *string) []byte {
	if text == nil {
		return nil
	}
	return []byte(*text)
}
