package iceberg

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// The properties that say how much history a table keeps.
const (
	maxSnapshotAgeProperty = "history.expire.max-snapshot-age-ms"
	minSnapshotsProperty   = "history.expire.min-snapshots-to-keep"
	maxRefAgeProperty      = "history.expire.max-ref-age-ms"
)

// Expiry says which snapshots are old.
type Expiry struct {
	Now time.Time
	// Age holds where neither the table nor one of its branches sets one.
	Age time.Duration
	// AtLeast makes Age hold also where they set a shorter one.
	AtLeast bool
}

// Expire returns t without the refs and the snapshots that its retention rules let go, and counts
// those snapshots. It returns t itself if there are none. file is the location of t's own.
func (t *Table) Expire(e Expiry, file string) (_ *Table, expired int, err error) {
	limits := map[string]int64{maxSnapshotAgeProperty: e.Age.Milliseconds(), minSnapshotsProperty: 1, maxRefAgeProperty: math.MaxInt64}
	for _, key := range []string{maxSnapshotAgeProperty, minSnapshotsProperty, maxRefAgeProperty} {
		if text := t.Property(key); text != "" {
			if limits[key], err = strconv.ParseInt(strings.TrimSpace(text), 10, 64); err != nil || limits[key] < 0 {
				return nil, 0, invalid("Invalid %s %.50q: it must be a whole number, and not negative", key, text)
			}
		}
	}
	now := e.Now.UnixMilli()
	young := func(s *snapshot, own retention) bool {
		age := own.or(limits[maxSnapshotAgeProperty])
		if e.AtLeast {
			age = max(age, e.Age.Milliseconds())
		}
		return s.timestamp > now-age
	}
	byID := make(map[int64]*snapshot, len(t.snapshots))
	for _, s := range t.snapshots {
		byID[s.id] = s
	}

	b := newBuilder(t.tableState, e.Now)
	kept, referenced := map[int64]bool{}, map[int64]bool{}
	for _, r := range t.refs {
		s := byID[r.snapshotID]
		if s != nil && r.name != mainBranch && s.timestamp < now-r.maxRefAge.or(limits[maxRefAgeProperty]) {
			_ = b.note(b.removeRef(r.name))
			continue
		}
		least := max(1, r.minSnapshots.or(limits[minSnapshotsProperty]))
		for n, keeping := int64(0), true; s != nil; n, s = n+1, byID[s.parent] {
			if keeping = keeping && (n < least || young(s, r.maxSnapshotAge)); keeping {
				kept[s.id] = true
			}
			if referenced[s.id] = true; r.kind == "tag" || !s.hasParent {
				break
			}
		}
	}
	var ids []int64
	for _, s := range t.snapshots {
		if !kept[s.id] && (referenced[s.id] || !young(s, retention{})) {
			ids = append(ids, s.id)
		}
	}
	if err := b.removeSnapshots(ids); err != nil || !b.changed {
		return t, 0, err
	}
	next, err := b.build(file)
	return next, len(ids), err
}

func (r retention) or(otherwise int64) int64 {
	if r.set {
		return r.value
	}
	return otherwise
}
