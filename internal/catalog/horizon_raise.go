package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// raiseHorizon commits a horizon that retains each state that a ref has had since before.
func (c Catalog) raiseHorizon(ctx context.Context, before time.Time) (*horizonBody, error) {
	return writeControl(ctx, c, "", []store.Key{horizonKey}, func(tx *ledger.Tx) (*horizonBody, error) {
		tx.RequireHead() // A ref that was made meanwhile would be missing from it.
		h, err := c.drawHorizon(ctx, tx.Snapshot(), before)
		if err != nil {
			return nil, err
		}
		row := newRow(ctx, horizonKey, kindHorizon)
		if old, err := tx.Get(ctx, horizonKey); err != nil {
			return nil, err
		} else if old != nil {
			row = old.Row
		}
		err = errors.Join(tx.Put(row, h, nil), refEvent{Action: "gc"}.record(tx))
		tx.Header().Message = "Raise the horizon"
		return h, err
	})
}

// drawHorizon returns what raiseHorizon would commit on top of control.
func (c Catalog) drawHorizon(ctx context.Context, control ledger.Snapshot, before time.Time) (*horizonBody, error) {
	old, err := findHorizon(ctx, control.Get)
	if err != nil {
		return nil, err
	}
	live, err := storedRefs(ctx, control)
	if err != nil {
		return nil, err
	}
	refs, err := c.refsRetiredSince(ctx, control, before)
	if err != nil {
		return nil, err
	}
	retired := len(refs)
	for _, ref := range live {
		refs = append(refs, ref.refBody)
	}
	lines, err := c.svc.ledger.LinesOf(ctx, c.control)
	if err != nil {
		return nil, err
	}
	h := &horizonBody{At: time.Now().UTC(), NewestLine: old.NewestLine, Unknown: old.Unknown}
	if h.At.Before(old.At) {
		h.At = old.At
	}
	if h.Before = before.UTC(); h.Before.Before(old.Before) {
		h.Before = old.Before
	}
	for id := range lines {
		h.NewestLine = max(h.NewestLine, id)
	}
	floors := map[store.LineID]store.Seq{}
	for i, ref := range refs {
		pin := ref.Commit.point()
		if floor, open := old.floor(ref.Line); ref.Line != 0 && (open || i >= retired) {
			line := lines[ref.Line]
			last, err := c.svc.ledger.AsOf(ctx, store.Point{Line: line.ID, Seq: line.Head.Seq}, before)
			if err != nil {
				return nil, err
			} else if last.Line == ref.Line {
				floor = max(floor, last.Seq)
			}
			if floors[ref.Line] = floor; floor == 0 {
				pin = line.Parent
			}
		}
		if pin.Line != 0 && (i >= retired || old.admits(pin)) && !slices.Contains(h.Points, storedPoint(pin)) {
			h.Points = append(h.Points, storedPoint(pin))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(floors)) {
		h.Floors = append(h.Floors, lineFloor{id, floors[id]})
	}
	return h, nil
}

// refsRetiredSince returns what refs were before each reset or deletion that came after the given time.
func (c Catalog) refsRetiredSince(ctx context.Context, control ledger.Snapshot, since time.Time) (refs []*refBody, err error) {
	for from := control.Point(); from.Line != 0; {
		log, err := c.svc.ledger.Log(ctx, from, 500)
		if err != nil {
			return nil, err
		}
		for _, commit := range log {
			if !commit.Time.After(since) {
				return refs, nil
			}
			var e refEvent
			if err := json.Unmarshal(commit.Details, &e); err != nil {
				return nil, fmt.Errorf("event %d of the ref-log is damaged: %w", commit.Point.Seq, err)
			}
			if from = commit.Parent; e.Old != nil {
				refs = append(refs, e.Old)
			}
		}
	}
	return refs, nil
}

// namedRef is a ref as the control line holds it.
type namedRef struct {
	name string
	*refBody
}

func storedRefs(ctx context.Context, control ledger.Snapshot) (refs []namedRef, _ error) {
	for row, err := range children(ctx, control, refsParent, "") {
		if err != nil {
			return nil, err
		} else if !knownRef(row.Kind) {
			return nil, unknownKind(row)
		}
		body, err := decodeRow[refBody](row)
		if err != nil {
			return nil, err
		}
		refs = append(refs, namedRef{row.Name, body})
	}
	return refs, nil
}

// retained is the commits of one catalog that are above its horizon, or that a ref is at.
type retained struct {
	ledger.Retained
	// refs are at the first of the Points, in order.
	refs    []namedRef
	horizon *horizonBody
	control ledger.Snapshot
}

// retained returns what a catalog retains now. It may have been dropped.
func (s *Service) retained(ctx context.Context, control store.LineID) (*retained, error) {
	snapshot, err := s.ledger.Current(ctx, control)
	if err != nil {
		return nil, err
	}
	h, err := findHorizon(ctx, snapshot.Get)
	if err != nil {
		return nil, err
	}
	return s.retainedUnder(ctx, control, snapshot, h)
}

// retainedUnder is retained, given gc's horizon.
func (s *Service) retainedUnder(ctx context.Context, id store.LineID, control ledger.Snapshot, h *horizonBody) (*retained, error) {
	r := &retained{horizon: h, control: control}
	engines, err := s.engineHorizon(ctx, id)
	if err == nil {
		r.refs, err = storedRefs(ctx, control)
	}
	if err == nil {
		r.Lines, err = s.ledger.LinesOf(ctx, id)
	}
	if err != nil {
		return nil, err
	}
	r.Floors = map[store.LineID]store.Seq{}
	for _, line := range r.Lines {
		a, openA := h.floor(line.ID)
		b, openB := engines.floor(line.ID)
		if openA && openB && line.Owner == id {
			r.Floors[line.ID] = max(a, b)
		}
	}
	for _, ref := range r.refs {
		head := ref.Commit.point()
		if ref.Line != 0 {
			line, found := r.Lines[ref.Line]
			if !found {
				return nil, fmt.Errorf(`branch %s has lost its line: run "tarn fsck"`, ref.name)
			}
			head = line.Tip()
			if _, open := r.Floors[line.ID]; !open {
				r.Floors[line.ID] = line.Head.Seq
			}
		}
		r.Points = append(r.Points, head)
	}
	for _, p := range append(slices.Clip(h.Points), storedPoint(engines.commit)) {
		if p.Line != 0 && engines.admits(p.point()) && h.admits(p.point()) {
			r.Points = append(r.Points, p.point())
		}
	}
	return r, nil
}
