package catalog

import (
	"context"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// RefKind says whether a ref is a branch or a tag. Both share one set of names.
type RefKind = store.Kind

// The kinds of ref.
const (
	BranchRef RefKind = "branch"
	TagRef    RefKind = "tag"
)

// refsParent holds a catalog's refs, on its control line.
const refsParent = "refs"

func refKey(name string) store.Key { return store.Key{Parent: refsParent, Name: name} }

// refBody is a branch's line, or a tag's commit.
type refBody struct {
	Line store.LineID `json:"line,omitzero"`
	// Protected is the line's own flag. On the default branch it is the catalog's clean-up mode.
	Protected bool           `json:"protected,omitzero"`
	Commit    storedPoint    `json:"commit,omitzero"`
	Unknown   jsontext.Value `json:",embed"`
}

type storedPoint struct {
	Line store.LineID `json:"line"`
	Seq  store.Seq    `json:"seq"`
	ID   string       `json:"id"`
}

func (p storedPoint) point() store.Point { return store.Point(p) }

// Ref is a branch or a tag.
type Ref struct {
	Name    string  `json:"name"`
	Kind    RefKind `json:"kind"`
	Head    string  `json:"head"` // a commit's id
	Default bool    `json:"default,omitzero"`
}

func findRef(ctx context.Context, get getter, name string) (*ledger.Entry, *refBody, error) {
	var entry *ledger.Entry
	if checkName(name) == nil {
		var err error
		if entry, err = get(ctx, refKey(name)); err != nil {
			return nil, nil, err
		}
	}
	if entry == nil {
		return nil, nil, refuse(ErrNoRef, "Ref does not exist: %s", Path{name})
	} else if !knownRef(entry.Kind) {
		return nil, nil, unknownKind(entry.Row)
	}
	body, err := ledger.Decode[refBody](entry)
	return entry, body, err
}

// Refs returns the refs of one kind, or of both if kind is empty, in bytewise order of name, and whether more follow.
func (c Catalog) Refs(ctx context.Context, kind RefKind, page Page) (refs []Ref, more bool, err error) {
	if page.After != "" && checkName(page.After) != nil {
		return nil, false, refuse(ErrInvalid, "Invalid page token")
	}
	control, err := c.svc.ledger.Snapshot(ctx, c.control)
	if err != nil {
		return nil, false, err
	}
	q := store.Query{Parent: refsParent, Kind: kind, After: page.After, Limit: page.Size + 1}
	if page.Size == 0 {
		q.Limit = math.MaxInt32
	}
	var rows []store.Row
	for full := true; full && len(rows) < q.Limit; {
		some, err := control.List(ctx, q)
		if err != nil {
			return nil, false, err
		}
		if full = len(some) == q.Limit; full {
			q.After = some[len(some)-1].Name
		}
		rows = append(rows, slices.DeleteFunc(some, func(row store.Row) bool { return !knownRef(row.Kind) })...)
	}
	if more = len(rows) >= q.Limit; more {
		rows = rows[:page.Size]
	}
	bodies := make([]*refBody, len(rows))
	for i, row := range rows {
		if bodies[i], err = decodeRow[refBody](row); err != nil {
			return nil, false, err
		}
	}
	heads, err := c.heads(ctx, bodies...)
	for i, head := range heads {
		refs = append(refs, c.describe(rows[i].Name, rows[i].Kind, head))
	}
	return refs, more, err
}

func (c Catalog) describe(name string, kind RefKind, head store.Point) Ref {
	return Ref{Name: name, Kind: kind, Head: commitID(head), Default: name == c.defaultBranch}
}

// heads returns the commit that each ref is at. For a branch that was deleted or reset, that is where it ended.
func (c Catalog) heads(ctx context.Context, refs ...*refBody) ([]store.Point, error) {
	ids := make([]store.LineID, len(refs))
	for i, ref := range refs {
		ids[i] = ref.Line
	}
	lines, err := c.svc.ledger.Lines(ctx, ids)
	if err != nil {
		return nil, err
	}
	heads := make([]store.Point, len(refs))
	for i, ref := range refs {
		if heads[i] = ref.Commit.point(); ref.Line != 0 {
			heads[i] = lines[ref.Line].Tip()
		}
	}
	return heads, nil
}
