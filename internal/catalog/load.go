package catalog

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/iceberg"
)

// Metadata is a table or a view, ready to send.
type Metadata struct {
	Location string // of its metadata file; empty for a staged table
	JSON     []byte // shared, and not to be changed
	// Tag differs whenever the entry's version or the JSON does, even after a change and a change back.
	Tag string
}

const refsTag = "-refs"

// FullTag is the Tag that the same version has with all of its snapshots.
func (m Metadata) FullTag() string { return strings.TrimSuffix(m.Tag, refsTag) }

// Snapshots says which of a table's snapshots to load.
type Snapshots bool

// The choices of snapshots.
const (
	AllSnapshots Snapshots = false
	RefSnapshots Snapshots = true // only those that a branch or tag of the table points to
)

func (b *Branch) render(v version, which Snapshots) Metadata {
	tag := make([]byte, 0, 64)
	tag = append(strconv.AppendInt(tag, int64(b.line), 10), '-')
	tag = append(strconv.AppendInt(tag, int64(v.Seq), 10), '-')
	// After a restore a commit's number can come twice, so the content counts too.
	tag = append(tag, v.File.Checksum[max(0, len(v.File.Checksum)-16):]...)
	if b.protected {
		tag = append(tag, "-p"...)
	}
	doc := b.served(v.doc)
	if table, ok := doc.(*iceberg.Table); ok && which == RefSnapshots {
		return Metadata{v.File.Location, table.RefsJSON(), string(append(tag, refsTag...))}
	}
	return Metadata{v.File.Location, doc.JSON(), string(tag)}
}

// Load returns a table or a view.
func (b *Branch) Load(ctx context.Context, kind Kind, path Path, which Snapshots) (Metadata, error) {
	v, err := b.loadVersion(ctx, kind, path)
	if errors.Is(err, ErrNoFile) && b.pinned != nil { // Clean-up is the likely cause, and not damage.
		err = cmp.Or(b.checkHorizon(ctx, *b.pinned), err)
	}
	if err != nil {
		return Metadata{}, err
	}
	return b.render(v, which), nil
}

func (b *Branch) loadVersion(ctx context.Context, kind Kind, path Path) (version, error) {
	var tried file
	var gone error
	for take := b.svc.ledger.Snapshot; ; take = b.svc.ledger.Latest {
		snapshot, err := b.take(ctx, take)
		if err != nil {
			return version{}, err
		}
		if err := b.needIn(ctx, snapshot, kind, path, auth.Read); err != nil {
			return version{}, err
		}
		entry, body, err := findPointer(ctx, snapshot.Get, kind, path)
		if err != nil {
			return version{}, err
		}
		if gone != nil && body.File == tried {
			return version{}, gone
		}
		doc, err := b.open(ctx, kind, body.File)
		if errors.Is(err, ErrNoFile) {
			tried, gone = body.File, err // As in current, the entry may have moved on.
			continue
		} else if err != nil {
			return version{}, err
		}
		return version{File: body.File, Seq: entry.Seq, doc: doc}, nil
	}
}
