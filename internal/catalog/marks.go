package catalog

import (
	"context"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// An object's owner and labels are its marks. They hang on its id, on the control line, so they
// follow a rename and are the same on every branch; and no merge or reset brings back an old one.
// Those of a dropped entry show nowhere, until a revert or a reset brings the entry back.

const (
	kindMarks    store.Kind = "marks"
	kindLabelled store.Kind = "labelled"
)

func marksKey(id string) store.Key { return store.Key{Parent: "marks", Name: id} }

// labelling has the values of each label, by the label's id.
type labelling map[string][]string

type marksBody struct {
	Owner   Owner             `json:"owner,omitzero"`
	Labels  labelling         `json:"labels,omitempty"`
	Columns map[int]labelling `json:"columns,omitempty"` // by Iceberg's field id
	Unknown jsontext.Value    `json:",embed"`
}

// findMarks returns a row that is new, if the object has no marks yet, and a body that may be changed.
func findMarks(ctx context.Context, get getter, id string) (store.Row, marksBody, error) {
	entry, err := get(ctx, marksKey(id))
	marks := marksBody{Labels: labelling{}, Columns: map[int]labelling{}}
	if entry == nil {
		return newRow(ctx, marksKey(id), kindMarks), marks, err
	}
	body, err := ledger.Decode[marksBody](entry)
	if err != nil {
		return store.Row{}, marks, err
	}
	marks.Owner, marks.Unknown = body.Owner, body.Unknown
	maps.Copy(marks.Labels, body.Labels)
	for field, labels := range body.Columns {
		marks.Columns[field] = maps.Clone(labels)
	}
	return entry.Row, marks, nil
}

// Object is something in a catalog that can have marks. The zero Object is the catalog itself.
type Object struct {
	Kind Kind // may be left empty in a request, for any kind
	Path Path
	// Column is a column of the table at Path, with dots before nested fields.
	Column string
}

func (o Object) String() string {
	switch {
	case len(o.Path) == 0:
		return "the catalog"
	case o.Column != "":
		return fmt.Sprintf("column %s of table %s", Path{o.Column}, o.Path)
	}
	return fmt.Sprintf("%s %s", o.Kind, o.Path)
}

// marked is an Object that has been found.
type marked struct {
	Object
	row   store.Row
	field int // the id of Column
}

// lineage returns an object, and then each that it inherits labels from, up to the catalog.
// The caller must have p on the object. To learn of a column takes auth.Read too.
func (b *Branch) lineage(ctx context.Context, o Object, p auth.Privilege) (line []marked, err error) {
	snapshot, err := b.snapshot(ctx)
	if o.Column != "" && p == auth.Use {
		p = auth.Read
	}
	if err == nil && len(o.Path) > 0 {
		err = b.judge(snapshot).needAt(ctx, o.Kind, o.Path, p)
	} else if err == nil && p != auth.Use {
		err = b.need(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	if o.Column != "" {
		column, err := b.findColumn(ctx, snapshot, o)
		if err != nil {
			return nil, err
		}
		line, o.Kind = append(line, column), Table
	}
	for kind, path := o.Kind, o.Path; len(path) > 0 || len(line) == 0 && kind != ""; kind, path = Namespace, path.Parent() {
		entry, err := findAny(ctx, snapshot.Get, kind, path)
		if err != nil {
			return nil, err
		}
		line = append(line, marked{Object: Object{Kind: entry.Kind, Path: path}, row: entry.Row})
	}
	return append(line, marked{row: *b.entry}), nil
}

// findAny is find, for which an empty kind means any.
func findAny(ctx context.Context, get getter, kind Kind, path Path) (*ledger.Entry, error) {
	if kind != "" {
		return find(ctx, get, kind, path)
	}
	if path.checkContent(Table) == nil {
		if entry, err := get(ctx, path.key()); entry != nil || err != nil {
			return entry, err
		}
	}
	return nil, refuse(ErrNoEntry, "Nothing is named %s", path)
}

func (b *Branch) findColumn(ctx context.Context, snapshot ledger.Snapshot, o Object) (marked, error) {
	entry, err := findAny(ctx, snapshot.Get, o.Kind, o.Path)
	if err != nil {
		return marked{}, err
	} else if entry.Kind != Table { // A view's columns get new ids with each version.
		return marked{}, refuse(ErrUnsupported, "Only a table's columns take labels, and %s is a %s", o.Path, entry.Kind)
	}
	columns, err := b.columnsOf(ctx, entry.Row)
	if err != nil {
		return marked{}, err
	}
	for _, c := range columns {
		if c.path == o.Column {
			return marked{Object{Table, o.Path, o.Column}, entry.Row, c.ID}, nil
		}
	}
	return marked{}, refuse(ErrNoColumn, "Table %s has no column %s", o.Path, Path{o.Column})
}

func (b *Branch) columnsOf(ctx context.Context, row store.Row) ([]column, error) {
	body, err := decodeRow[pointer](row)
	if err != nil {
		return nil, err
	}
	doc, err := b.open(ctx, row.Kind, body.File)
	if err != nil {
		return nil, err
	}
	o, err := outlineOf(doc)
	return o.columns, err
}

// editMarks changes an object's marks, and notes that in the ref-log.
func (b *Branch) editMarks(ctx context.Context, verb string, target marked, edit func(*ledger.Tx, *marksBody) (changed bool, err error)) error {
	_, err := writeControl(ctx, b.Catalog, "", []store.Key{marksKey(target.row.ID)}, func(tx *ledger.Tx) (none struct{}, err error) {
		row, marks, err := findMarks(ctx, tx.Get, target.row.ID)
		if err != nil {
			return none, err
		}
		if changed, err := edit(tx, &marks); err != nil || !changed {
			return none, err
		}
		err = firstError(tx.Put(row, marks, nil), refEvent{Action: "mark"}.record(tx))
		tx.Header().Message = verb + " " + target.String()
		return none, err
	})
	return err
}
