package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// prune deletes the rows of the catalog's history that nothing above gc's horizon can read, but none at
// the spare keys. progress, if set, is told the rows deleted so far. It is safe to repeat, and to stop.
//
// Invariant: a write that names an old commit lands only while the horizon admits that, and the
// horizon only rises. So nothing that lands meanwhile needs more than what is retained now.
func (c Catalog) prune(ctx context.Context, spare []store.Key, progress func(rows int64) error) (rows int64, err error) {
	l := c.svc.ledger
	if held, err := l.Held(ctx); held || err != nil { // A repair may need the history.
		return 0, err
	}
	r, err := c.svc.retained(ctx, c.control)
	if err != nil {
		return 0, err
	}
	drawn, err := r.control.Get(ctx, horizonKey)
	if drawn == nil {
		return 0, err
	}
	p := ledger.Pruning{Owner: c.control, Retained: r.Retained, Spare: map[store.Key]bool{}, Progress: progress}
	for _, key := range spare {
		p.Spare[key] = true
	}
	if p.Under, err = l.PointOf(ctx, c.control, drawn.Seq); err != nil {
		return 0, err
	}
	// What only the engines' horizon has passed may lack files, but is too young to forget.
	p.Floors, p.Points = maps.Clone(p.Floors), slices.Clone(p.Points)
	for id, line := range p.Lines {
		if floor, open := r.horizon.floor(id); open && line.Owner == c.control {
			p.Floors[id] = floor
		}
	}
	for _, point := range r.horizon.Points {
		p.Points = append(p.Points, point.point())
	}
	// The ref-log's rows go by the same age, so a ref that was deleted since can be restored.
	floor, err := l.AsOf(ctx, p.Under, r.horizon.Before)
	if err != nil {
		return 0, err
	}
	p.Floors[c.control] = floor.Seq
	if needed, err := c.webhooksNeed(ctx, p.Floors); needed || err != nil {
		return 0, err
	}
	if err := c.pruneRuns(ctx, r, &p); err != nil {
		return 0, err
	}
	p.KeepTerm = func(ctx context.Context, term string) (bool, error) { return c.namesHeldEntry(ctx, r, term) }
	return l.Prune(ctx, p)
}

// namesHeldEntry reports that a term is the id of an entry that still has a row or a record on some line.
// Its old keys must then stay known, since each limits what it inherits: see judge.
func (c Catalog) namesHeldEntry(ctx context.Context, r *retained, term string) (bool, error) {
	id, isID := strings.CutPrefix(term, idTerm(""))
	if !isID {
		return false, nil
	}
	homes, err := c.svc.ledger.TermHolders(ctx, c.control, []string{term})
	if err != nil {
		return false, err
	}
	for _, key := range slices.Insert(homes, 0, droppedKey(id)) {
		for v, err := range c.svc.ledger.AllVersions(ctx, &r.Retained, key) {
			if err != nil || v.Kind == kindDropped || idTerm(v.ID) == term {
				return err == nil, err
			}
		}
	}
	return false, nil
}

type explainingKey struct{}

// belowHorizon is the refusal of a read at a commit that has been pruned. It says as much as it can find out.
func (s *Service) belowHorizon(ctx context.Context, e *store.PrunedError) error {
	what, horizon := "That state of the catalog", ""
	if ctx.Value(explainingKey{}) == nil { // Its own reads may meet a pruning too.
		ctx = context.WithValue(ctx, explainingKey{}, true)
		line, err := s.ledger.Line(ctx, e.Line)
		control := line.Owner
		if control == 0 {
			control = line.ID
		} else if p, err := s.ledger.PointOf(ctx, e.Line, e.Seq); err == nil {
			what = "Commit " + commitID(p)
		}
		if err == nil {
			horizon = Catalog{svc: s, control: control}.nameHorizon(ctx, line.ID)
		}
	}
	return refuse(ErrBelowHorizon, `%s is below the catalog's horizon%s: "tarn gc" has pruned what it held`, what, horizon)
}

// nameHorizon gives gc's horizon as a time, and as a commit if the line has one that is retained.
func (c Catalog) nameHorizon(ctx context.Context, line store.LineID) string {
	control, err := c.svc.ledger.Latest(ctx, c.control)
	if err != nil {
		return ""
	}
	h, err := findHorizon(ctx, control.Get)
	if err != nil || h.Before.IsZero() {
		return ""
	}
	when := h.Before.UTC().Format(time.RFC3339)
	if floor, _ := h.floor(line); floor > 0 {
		if p, err := c.svc.ledger.PointOf(ctx, line, floor); err == nil {
			return fmt.Sprintf(", %s (%s)", p.ID, when)
		}
	}
	return ", " + when
}

// checkBases refuses a merge that has nothing left to compare its sides with.
func (c Catalog) checkBases(ctx context.Context, bases []store.Point, theirs store.Point) error {
	if slices.Contains(bases, theirs) {
		return nil
	}
	for _, base := range bases {
		if err := c.svc.ledger.CheckKept(ctx, base); errors.Is(err, ErrBelowHorizon) {
			return refuse(ErrBelowHorizon, "Cannot merge %s, because the base of the merge has gone. %v", commitID(theirs), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
