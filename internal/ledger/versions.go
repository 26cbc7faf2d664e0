package ledger

import (
	"context"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

// versionsPerQuery bounds the rows of one key that are in memory at once.
const versionsPerQuery = 500

// Retained is a set of one owner's commits.
type Retained struct {
	// Lines holds the owner's lines, and the copies that they are based on, as they stood.
	Lines map[store.LineID]store.Line
	// Floors holds the lines that are retained from some commit on, later commits included. 0 stands for the line's parent.
	Floors map[store.LineID]store.Seq
	// Points are retained too.
	Points []store.Point
}

// LinesOf returns an owner's lines, and the copies that they are based on.
func (l *Ledger) LinesOf(ctx context.Context, owner store.LineID) (map[store.LineID]store.Line, error) {
	owned, err := l.store.LinesOf(ctx, owner)
	if err != nil {
		return nil, err
	}
	lines := make(map[store.LineID]store.Line, len(owned))
	var copies []store.LineID // The base of a copy is never a copy.
	for _, line := range owned {
		if lines[line.ID] = line; line.Base.Line != line.Parent.Line {
			copies = append(copies, line.Base.Line)
		}
	}
	if len(copies) == 0 {
		return lines, nil
	}
	found, err := l.store.Lines(ctx, copies)
	maps.Copy(lines, found)
	return lines, err
}

// Version is a live row, and what sees it.
type Version struct {
	store.LineRow
	// Retained says that some retained commit holds it.
	Retained bool
	// Points indexes those of Retained.Points that do.
	Points []int
}

// sight is a commit that has yet to find its row at some key. Its point is -1 for a floor.
type sight struct {
	seq   store.Seq
	point int
}

// AllVersions yields every live row that r's lines have at key, from the highest line and commit down.
func (l *Ledger) AllVersions(ctx context.Context, r *Retained, key store.Key) iter.Seq2[Version, error] {
	return func(yield func(Version, error) bool) {
		ids := slices.Sorted(maps.Keys(r.Lines))
		writers, err := l.store.Writers(ctx, ids, key)
		if err != nil {
			yield(Version{}, err)
			return
		}
		looking := map[store.LineID][]sight{}
		for i, p := range r.Points {
			looking[p.Line] = append(looking[p.Line], sight{p.Seq, i})
		}
		for _, id := range slices.Backward(ids) { // A base has a lower number than its line.
			sights := looking[id]
			floor, open := r.Floors[id]
			if open {
				sights = append(sights, sight{floor, -1})
			}
			slices.SortFunc(sights, func(a, b sight) int { return int(b.seq - a.seq) })
			for row, err := range l.rowsAt(ctx, id, key, 0, writers[id]) {
				v := Version{LineRow: store.LineRow{Line: id, Row: row}, Retained: open && row.Seq > floor}
				for ; len(sights) > 0 && sights[0].seq >= row.Seq; sights = sights[1:] {
					if v.Retained = true; sights[0].point >= 0 {
						v.Points = append(v.Points, sights[0].point)
					}
				}
				if !row.Dead && !yield(v, err) || err != nil {
					return
				}
			}
			base := r.Lines[id].Base
			for _, s := range sights {
				looking[base.Line] = append(looking[base.Line], sight{base.Seq, s.point})
			}
		}
	}
}

// VersionsSince yields the live rows at key that the lines of now have gained since they stood as in then.
func (l *Ledger) VersionsSince(ctx context.Context, then, now map[store.LineID]store.Line, key store.Key) iter.Seq2[store.Row, error] {
	return func(yield func(store.Row, error) bool) {
		for id, line := range now {
			if line.Head.Seq <= then[id].Head.Seq {
				continue
			}
			for row, err := range l.rowsAt(ctx, id, key, then[id].Head.Seq, math.MaxInt64) {
				if !row.Dead && !yield(row, err) || err != nil {
					return
				}
			}
		}
	}
}

// rowsAt yields a line's rows at key in (after, upTo], newest first.
func (l *Ledger) rowsAt(ctx context.Context, line store.LineID, key store.Key, after, upTo store.Seq) iter.Seq2[store.Row, error] {
	return func(yield func(store.Row, error) bool) {
		for upTo > after {
			rows, err := l.store.Versions(ctx, line, key, after, upTo, versionsPerQuery)
			if err != nil {
				yield(store.Row{}, err)
				return
			}
			for _, row := range rows {
				if upTo = row.Seq - 1; !yield(row, nil) {
					return
				}
			}
			if len(rows) < versionsPerQuery {
				return
			}
		}
	}
}

// ListClaims returns a page of the directories that one catalog's keys have claimed.
func (l *Ledger) ListClaims(ctx context.Context, owner store.LineID, after string, limit int) ([]string, error) {
	return l.store.ListClaims(ctx, owner, after, limit)
}
