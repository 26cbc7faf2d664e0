package catalog

import (
	"strings"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
)

// What the clean-up mode means for a table. Each rule here reads b.protected inside a
// transaction, which lands only if the mode is still that.

// served returns doc as clients see it, and as its next file stores it.
func (b *Branch) served(doc document) document {
	table, ok := doc.(*iceberg.Table)
	switch {
	case !ok:
		return doc
	case b.protected:
		return table.Stamped()
	}
	return table.Unstamped()
}

func refuseCleanup(format string, args ...any) error {
	return refuse(ErrInvalid, format+": this catalog is in the tarn clean-up mode, because other branches and tags may need the files "+
		"that an engine would delete. Clean-up is left to `tarn gc`", args...)
}

// admitFile decides whether an entry may move from the file before, which may be nil, to one
// whose content a client chose. If the client may then delete files, it raises the horizon.
func (b *Branch) admitFile(tx *ledger.Tx, before, after document) error {
	next, ok := after.(*iceberg.Table)
	if !ok {
		return nil
	}
	last, _ := before.(*iceberg.Table)
	lost := 0
	if last != nil && strings.EqualFold(last.UUID(), next.UUID()) {
		lost = next.LostSnapshots(last)
	}
	switch {
	case !b.protected:
		if lost > 0 || last != nil && next.MayDeleteAfterCommit() && len(unlogged(last, next)) > 0 {
			tx.RaiseHorizon()
		}
	case lost > 0:
		return refuseCleanup("Cannot remove %d of the table's snapshots", lost)
	case next.MayDeleteAfterCommit():
		return refuseCleanup("Table property %s must be false", iceberg.DeleteAfterCommit)
	case turnsOnGC(last, next):
		return refuseCleanup("Table property %s must be false", iceberg.GCEnabled)
	}
	return nil
}

// turnsOnGC lets a table keep the value that it had before the switch, or its writers would all be stopped. last may be nil.
func turnsOnGC(last, next *iceberg.Table) bool {
	var was string
	if last != nil {
		was = last.Property(iceberg.GCEnabled)
	}
	now := next.Property(iceberg.GCEnabled)
	return !iceberg.IsFalse(now) && now != was && (now != "" || iceberg.IsFalse(was))
}

// keepStamp returns what to store for after, which commits made from the served table before.
func (b *Branch) keepStamp(before, after *iceberg.Table, commits []*iceberg.TableCommit) (*iceberg.Table, error) {
	if !b.protected {
		return after.Unstamped(), nil
	}
	switch stamped, broken := after.Restamped(before, commits...); broken {
	case "":
		return stamped, nil
	case iceberg.StampMarker:
		return nil, refuseCleanup("Table property %s cannot be changed or removed", broken)
	default:
		return nil, refuseCleanup("Table property %s must stay false", broken)
	}
}
