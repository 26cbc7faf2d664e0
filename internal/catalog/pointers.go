package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// pointer is the body of a table's or a view's entry. The file is the truth.
type pointer struct {
	File    file             `json:",embed"`
	UUID    string           `json:"uuid"`
	Dirs    []string         `json:"dirs"`             // where it has been told to write, and so where its purge may delete
	Uses    []string         `json:"uses,omitempty"`   // where else it has files, which others' purges must spare
	Summary *iceberg.Summary `json:"summary,omitzero"` // derived, and replaced whole
	View    *viewSummary     `json:"view,omitzero"`    // likewise
	Text    *searchText      `json:"text,omitzero"`    // likewise
	// Properties is derived too, for conditions. It has the user's own values. If they are too many,
	// it has only a gc.enabled that is false, which must hold even after the file has gone.
	Properties     map[string]string `json:"properties,omitempty"`
	ManyProperties bool              `json:"many-properties,omitzero"`
	// Migrated is the last metadata file that Migrate found the entry and its source to share.
	Migrated string `json:"migrated,omitzero"`
	// Created says that Tarn wrote the table's first file. Any other table may be another catalog's too.
	Created bool        `json:"created,omitzero"`
	Tidied  *tidiedFrom `json:"tidied,omitzero"`
	// Revised is the file that the last write brought, if rules made File from it in the same commit.
	Revised string         `json:"revised,omitzero"`
	Unknown jsontext.Value `json:",embed"`
}

// maxCopiedPropertyBytes bounds what each commit to a table stores again of its properties.
const maxCopiedPropertyBytes = 4 << 10

type viewSummary struct {
	VersionID int64 `json:"version-id"`
	SchemaID  int   `json:"schema-id"`
}

func (p *pointer) summarize(doc document) {
	switch doc := doc.(type) {
	case *iceberg.Table:
		p.Summary = new(doc.Summary())
	case *iceberg.View:
		p.View = &viewSummary{int64(doc.VersionID()), doc.SchemaID()}
	}
}

func (p *pointer) forbidsGC() bool { return iceberg.ForbidsGC(p.Properties[iceberg.GCEnabled]) }

// claims returns what makes the entry a neighbour of a table whose files are being deleted.
func (p *pointer) claims() []string {
	return slices.Concat(p.Dirs, p.Uses, []string{twinClaim(p.UUID)})
}

// twinClaim is shared by the entries of one table, wherever each has moved.
func twinClaim(uuid string) string { return "uuid:" + strings.ToLower(uuid) + "/" }

func findPointer(ctx context.Context, get getter, kind Kind, path Path) (*ledger.Entry, *pointer, error) {
	entry, err := find(ctx, get, kind, path)
	if err != nil {
		return nil, nil, err
	}
	body, err := ledger.Decode[pointer](entry)
	return entry, body, err
}

// version is a table or a view as one commit left it. Receipts store it, without its content.
type version struct {
	File file      `json:",embed"`
	Seq  store.Seq `json:"seq,omitzero"`  // 0 stands for the commit being made
	UUID string    `json:"uuid,omitzero"` // set only for a receipt
	doc  document
}

// current is a table or a view as a transaction has read it.
type current struct {
	version
	row  store.Row
	body *pointer
}

func (b *Branch) current(ctx context.Context, tx *ledger.Tx, kind Kind, path Path) (*current, error) {
	entry, body, err := findPointer(ctx, tx.Get, kind, path)
	if err != nil {
		return nil, err
	}
	doc, err := b.open(ctx, kind, body.File)
	if errors.Is(err, ErrNoFile) {
		// A later commit may have cleaned the file up since the snapshot was taken.
		err = cmp.Or(tx.Recheck(ctx, entry.Key), err)
	}
	if err != nil {
		return nil, err
	}
	return &current{version{File: body.File, Seq: entry.Seq, doc: doc}, entry.Row, body}, nil
}

// unborn stands for a table or a view before its first commit.
func unborn(ctx context.Context, kind Kind, path Path) *current {
	return &current{row: newRow(ctx, path.key(), kind), body: &pointer{}}
}

// advance writes doc to a new file, as the clean-up mode has it, and points base's entry at it.
func (b *Branch) advance(ctx context.Context, tx *ledger.Tx, base *current, doc document) (version, error) {
	doc = b.served(doc)
	dirs, err := b.claim(ctx, tx, pathOf(base.row.Key), base.body.Dirs, base.doc, doc)
	if err != nil {
		return version{}, err
	}
	path, err := b.nextFile(doc, base.File.Location)
	if err != nil {
		return version{}, err
	}
	next := file{Location: path.Location()}
	if next.Checksum, err = path.WriteMetadata(ctx, doc.JSON()); err != nil {
		return version{}, err
	}
	b.svc.metadata.Set(next, &cachedFile{doc, path})
	tx.OnAbort(func() {
		b.svc.metadata.Invalidate(next)
		b.svc.discard(ctx, path)
	})
	// Few will ask for the old version again, and a busy table would fill the cache with them.
	old := base.File
	tx.OnCommit(func() { b.svc.metadata.Invalidate(old) })
	if base.body.File.Location == "" {
		base = &current{base.version, base.row, &pointer{UUID: doc.UUID(), Created: true}}
	}
	return point(tx, base, next, doc, addDir(dirs, path.Parent()), base.body.Uses)
}

func point(tx *ledger.Tx, base *current, f file, doc document, dirs, uses []string) (version, error) {
	body := pointer{File: f, UUID: doc.UUID(), Dirs: dirs, Uses: uses, Migrated: base.body.Migrated, Unknown: base.body.Unknown}
	body.Created = base.body.Created && strings.EqualFold(base.body.UUID, body.UUID)
	body.summarize(doc)
	if body.Text = base.body.Text; body.Text == nil || base.doc == nil || !sameText(base.doc, doc) {
		body.Text = textOf(doc)
	}
	if body.Properties = doc.Properties(); sizeOf(body.Properties) > maxCopiedPropertyBytes {
		forbidden := body.forbidsGC()
		if body.Properties, body.ManyProperties = nil, true; forbidden {
			body.Properties = map[string]string{iceberg.GCEnabled: "false"}
		}
	}
	claims := body.claims()
	if slices.Equal(claims, base.body.claims()) {
		claims = nil
	}
	return version{File: f, doc: doc}, tx.Put(base.row, body, claims)
}

// writeOne is write for an operation that answers with one table or view.
func (b *Branch) writeOne(ctx context.Context, verb string, n need, decide func(*ledger.Tx) (version, error)) (Metadata, error) {
	kind, path := n.kind, n.path
	req := ledger.Request{Message: fmt.Sprintf("%s %s %s", verb, kind, path), Keys: keysOf([]need{n}), AsOfArrival: n.p == auth.Write && !n.orCreate}
	v, landed, err := writeKeys(ctx, b, req, []need{n}, func(tx *ledger.Tx) (version, error) {
		v, err := decide(tx)
		if err == nil {
			v.UUID = v.doc.UUID()
		}
		return v, err
	})
	if err != nil {
		return Metadata{}, err
	}
	if v.Seq == 0 {
		v.Seq = landed.Seq
	}
	if v.doc != nil {
		return b.render(v, AllSnapshots), nil
	}
	// This repeats a request that landed. Its file may have been cleaned up since,
	// and then a newer state will do; but nothing here may look like a refusal.
	if v.doc, err = b.open(ctx, kind, v.File); err == nil {
		return b.render(v, AllSnapshots), nil
	}
	newer, err := b.loadVersion(ctx, kind, path)
	if err == nil && newer.doc.UUID() != v.UUID {
		err = fmt.Errorf("another %s now has the name", kind)
	}
	if errors.Is(err, ErrStorage) { // As a kind, so that the client is told only what it may know.
		return Metadata{}, fmt.Errorf("%w: an earlier request with this key landed: %w", ErrUnknownOutcome, err)
	} else if err != nil {
		return Metadata{}, fmt.Errorf("%w: an earlier request with this key landed, but its result is gone: %s", ErrUnknownOutcome, err.Error())
	}
	return b.render(newer, AllSnapshots), nil
}
