package catalog

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Housekeeping rewrites a table on every branch. If a merge took that for a change, each table
// that one side had written would be in conflict. So the entry remembers what it was before.

// tidiedFrom says that an entry differs from an earlier one only by housekeeping.
type tidiedFrom struct {
	Body string `json:"body"` // a digest of the last that a user's write left
	Rest string `json:"rest"` // a digest of the rest of this body, without which this is stale
	// Migrating says that that last write was Migrate's.
	Migrating bool `json:"migrating,omitzero"`
}

func digest(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:16])
}

func (p pointer) digestOfRest() string {
	p.Tidied = nil
	body, _ := json.Marshal(p, json.Deterministic(true)) // It has just been decoded.
	return digest(body)
}

// untidied returns a digest of what the last write by a user made of row.
func untidied(row store.Row) string {
	if body, err := decodeRow[pointer](row); err == nil && body.Tidied != nil && body.Tidied.Rest == body.digestOfRest() {
		return body.Tidied.Body
	}
	return digest(row.Body)
}

// tidy commits housekeeping on a table. No rule or grant judges it. outcomes holds, under the
// digest of a body, what the same edit has made of it on another branch, or nil if nothing.
func (b *Branch) tidy(ctx context.Context, message string, key store.Key, edit func(*iceberg.Table, string) (*iceberg.Table, error), outcomes map[string][]byte) (changed bool, _ error) {
	req := ledger.Request{Line: b.line, Unprotected: !b.protected, Author: b.author(ctx), Message: strings.ReplaceAll(message, "\x00", ""), Keys: []store.Key{key}}
	result, err := b.svc.ledger.Update(ctx, req, func(tx *ledger.Tx) error {
		base, err := b.current(ctx, tx, Table, pathOf(key))
		if err != nil {
			return err
		}
		was, row := digest(base.row.Body), base.row
		if next := outcomes[was]; next != nil {
			row.Body = next
			putWhole(tx, row)
			return nil
		}
		before := base.doc.(*iceberg.Table)
		after, err := edit(before, base.File.Location)
		if err != nil || after == before {
			outcomes[was] = nil
			return err
		}
		if !b.protected && after.LostSnapshots(before) > 0 {
			tx.RaiseHorizon() // Engines will take the snapshots' files for orphans.
		}
		if _, err := b.advance(ctx, tx, base, after); err != nil {
			return err
		}
		_, body, err := findPointer(ctx, tx.Get, Table, pathOf(key))
		if err != nil {
			return err
		}
		body.Tidied = &tidiedFrom{untidied(base.row), body.digestOfRest(), base.body.migrating()}
		if err := firstError(tx.Put(row, body, nil), notePrincipal(ctx, tx)); err != nil {
			return err
		}
		stored, err := tx.Get(ctx, key)
		tx.OnCommit(func() { outcomes[was] = stored.Body })
		return err
	})
	return result.Seq > 0, err
}

// overlookTidying gives the same body to the states of a table that differ only by housekeeping. It is
// always that of a side, whose files are there, and never a base's.
func (m *threeWay) overlookTidying() {
	level := func(row *store.Row, sides ...*store.Row) {
		for _, side := range sides {
			if row != nil && side != nil && row.Kind == Table && (mayBeTidied(row) || mayBeTidied(side)) && untidied(*row) == untidied(*side) {
				row.Body = side.Body
				return
			}
		}
	}
	for id, row := range m.theirs {
		level(row, m.ours[id])
	}
	for _, base := range m.bases {
		for id, row := range base {
			level(row, m.ours[id], m.theirs[id])
		}
	}
}

func mayBeTidied(row *store.Row) bool { return bytes.Contains(row.Body, []byte(`"tidied"`)) }
