package catalog

import (
	"context"
	"fmt"
	"time"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/predicate"
	"github.com/tarncatalog/tarn/internal/store"
)

var kindWords = []string{
	string(Namespace), string(Table), string(View), string(Fileset), string(Topic), string(Model), string(Function), string(DeltaTable), string(kindCatalog),
}

// lens shows entries to expressions. In a transaction, each read through it is checked by the commit.
type lens struct {
	Catalog
	entries getter
	// line reads the control line or the root.
	line   func(context.Context, store.LineID) (*ledger.Reader, error)
	now    time.Time
	labels map[string]store.Key // of the metalake's, by id, once they are needed
	// passedOn has the labels that each parent's children inherit, once they are needed.
	passedOn map[string]labelling
}

// lensIn reads entries with get, and other lines on tx's behalf.
func (c Catalog) lensIn(tx *ledger.Tx, get getter, now time.Time) *lens {
	line := func(ctx context.Context, id store.LineID) (*ledger.Reader, error) {
		// Marks that were newer than the root could name a label which would seem to have been dropped.
		if _, err := tx.Other(ctx, c.control); err != nil {
			return nil, err
		}
		return tx.Other(ctx, id)
	}
	return &lens{Catalog: c, entries: get, line: line, now: now}
}

// prefetchMarks saves a query for each row, if an expression may ask for their marks.
func (l *lens) prefetchMarks(ctx context.Context, rows []store.Row, expressions ...*predicate.Expression) error {
	for _, e := range expressions {
		if !e.Mentions("owner", "labels") {
			continue
		}
		control, err := l.line(ctx, l.control)
		if err != nil {
			return err
		}
		keys := make([]store.Key, len(rows))
		for i, row := range rows {
			keys[i] = marksKey(row.ID)
		}
		return control.Prefetch(ctx, keys)
	}
	return nil
}

// seen is an entry, or the catalog, as an expression sees it.
type seen struct {
	*lens
	entry *ledger.Entry
}

func (l *lens) show(row store.Row) seen { return seen{l, &ledger.Entry{Row: row}} }

// Field implements predicate.Subject.
func (s seen) Field(ctx context.Context, name string) (any, error) {
	switch name {
	case "now":
		return s.now, nil
	case "kind":
		return string(s.entry.Kind), nil
	case "name":
		return s.entry.Name, nil
	case "path":
		if s.entry.Kind == kindCatalog {
			return "", nil
		}
		return pathOf(s.entry.Key).String(), nil
	case "created":
		return timeOrNil(auditOf(s.entry.Row, 0).Created), nil
	case "namespace":
		if key, has := parentKey(s.entry.Key); has && s.entry.Kind != kindCatalog {
			return s.follow(ctx, s.entries, key)
		}
		return nil, nil
	case "catalog":
		return s.catalog(ctx)
	case "owner":
		marks, err := s.marksOf(ctx, s.entry.ID)
		return marks.Owner.orCreator(s.entry.Row).shown().Name, err
	case "labels":
		return s.labelsByName(ctx)
	}
	return s.inBody(ctx, name)
}

func timeOrNil(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t
}

func (s seen) follow(ctx context.Context, get getter, key store.Key) (any, error) {
	entry, err := get(ctx, key)
	if entry == nil {
		return nil, err
	}
	return seen{s.lens, entry}, err
}

func (s seen) catalog(ctx context.Context) (any, error) {
	root, err := s.line(ctx, store.Root)
	if err != nil {
		return nil, err
	}
	key := s.Catalog.entry.Key
	if entry, err := root.Get(ctx, key); err != nil || entry != nil && entry.ID == s.catalogID {
		return seen{s.lens, entry}, err
	}
	for row, err := range children(ctx, root.Snapshot, key.Parent, kindCatalog) { // It has another name there.
		if err != nil {
			return nil, err
		} else if row.ID == s.catalogID {
			return s.follow(ctx, root.Get, row.Key)
		}
	}
	return nil, refuse(ErrConflict, "Catalog %s was dropped meanwhile", s.name)
}

func (s seen) inBody(ctx context.Context, name string) (any, error) {
	about, updated, err := s.about(ctx, name == "properties" || name == "comment")
	switch {
	case err != nil:
		return nil, err
	case name == "properties":
		return about.Properties, nil
	case name == "comment":
		return about.Comment, nil
	case name == "updated":
		return timeOrNil(updated), nil
	case name != "summary":
		return nil, fmt.Errorf("no field is named %s", name)
	case s.entry.Kind != Table:
		return nil, nil
	}
	body, err := ledger.Decode[pointer](s.entry)
	if err != nil || body.Summary == nil || body.File.unchecked() {
		return nil, err
	}
	t := body.Summary
	summary := predicate.Fields{"format_version": int64(t.FormatVersion), "snapshots": int64(t.Snapshots)}
	if !t.RowsUnknown { // Totals are optional, and a table that gives none must not pass for an empty one.
		summary["rows"] = t.Rows
	}
	if !t.BytesUnknown {
		summary["bytes"] = t.Bytes
	}
	return summary, nil
}

// about reads a file only if it must be whole, and the entry has too many properties to hold a copy.
// Nobody may change the result.
func (s seen) about(ctx context.Context, whole bool) (about About, updated time.Time, _ error) {
	since := func(ms int64) time.Time {
		if ms != 0 {
			return time.UnixMilli(ms)
		}
		return auditOf(s.entry.Row, 0).Created
	}
	switch kind := s.entry.Kind; {
	case kind == kindCatalog:
		body, err := ledger.Decode[catalogBody](s.entry)
		if err != nil {
			return about, updated, err
		}
		return body.About, since(body.UpdatedMS), nil
	case isAsset(kind):
		body, err := ledger.Decode[assetBody](s.entry)
		if err != nil {
			return about, updated, err
		}
		return body.About, since(body.UpdatedMS), nil
	case kind == Namespace:
		body, err := ledger.Decode[namespaceBody](s.entry)
		if err != nil {
			return about, updated, err
		}
		about.Properties = body.Properties
	case kind == Table || kind == View:
		body, err := ledger.Decode[pointer](s.entry)
		if err != nil {
			return about, updated, err
		}
		if about.Properties = body.Properties; body.Summary != nil {
			updated = auditOf(s.entry.Row, body.Summary.UpdatedMS).Updated
		}
		if whole && body.ManyProperties {
			doc, err := s.open(ctx, kind, body.File)
			if err != nil {
				return about, updated, err
			}
			about.Properties = doc.Properties()
		}
	}
	about.Comment = about.Properties[commentProperty]
	return about, updated, nil
}
