package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// A catalog's horizon parts the commits whose files are kept from those that may have lost some.
// It has two halves, and a commit must be above both: one that engines' commits raise, and one that gc commits.
//
// Invariant: a write that brings back an old commit's entries lands only while that commit is
// above the horizon. So what gc marks after raising it covers all that can ever come back.

const kindHorizon store.Kind = "horizon"

var horizonKey = store.Key{Parent: "settings", Name: "horizon"}

// horizonBody is gc's half of the horizon. It only rises. Its zero value retains everything.
type horizonBody struct {
	// At is when it was drawn. A hold that had ended by then protects nothing.
	At time.Time `json:"at"`
	// Before is the time from which it retains each state that a ref has had.
	Before time.Time `json:"before"`
	// Every line above NewestLine is retained whole. Any other only if it has a floor, and from there on.
	NewestLine store.LineID `json:"newest-line"`
	Floors     []lineFloor  `json:"floors"` // in order of line
	// Points are the further commits that refs were at: tags, and where young branches began.
	Points  []storedPoint  `json:"points"`
	Unknown jsontext.Value `json:",embed"`
}

type lineFloor struct {
	Line store.LineID `json:"line"`
	Seq  store.Seq    `json:"seq"`
}

// floor returns a line's lowest retained commit, or false if it has none.
func (h *horizonBody) floor(line store.LineID) (store.Seq, bool) {
	i, listed := slices.BinarySearchFunc(h.Floors, line, func(f lineFloor, id store.LineID) int { return cmp.Compare(f.Line, id) })
	if listed {
		return h.Floors[i].Seq, true
	}
	return 0, line > h.NewestLine
}

func (h *horizonBody) admits(p store.Point) bool {
	floor, open := h.floor(p.Line)
	return p.Line == 0 || open && p.Seq >= floor || slices.Contains(h.Points, storedPoint(p))
}

func findHorizon(ctx context.Context, get getter) (*horizonBody, error) {
	entry, err := get(ctx, horizonKey)
	if entry == nil {
		return &horizonBody{}, err
	}
	return ledger.Decode[horizonBody](entry)
}

// heldHorizon returns gc's horizon. The write lands only if that has not moved.
func (c Catalog) heldHorizon(ctx context.Context, tx *ledger.Tx) (*horizonBody, error) {
	control, err := tx.Other(ctx, c.control)
	if err != nil {
		return nil, err
	}
	return findHorizon(ctx, control.Get)
}

// engineHorizon is the half that commits raise. Only the one branch of a catalog in CleanupByEngines
// can, and each of its lines is numbered above all that came before. So commits are in order of
// age when ordered by line and then by number.
type engineHorizon struct {
	commit store.Point // the oldest that is retained
	from   lineFloor   // all are, from here on
}

func (s *Service) engineHorizon(ctx context.Context, control store.LineID) (engineHorizon, error) {
	latest, err := s.ledger.Latest(ctx, control)
	if err != nil {
		return engineHorizon{}, err
	}
	_, settings, err := findSettings(ctx, latest.Get)
	if err != nil {
		return engineHorizon{}, err
	}
	raised, err := s.ledger.Horizon(ctx, control)
	if raised.Line < settings.SwitchLine {
		return engineHorizon{settings.SwitchCommit.point(), lineFloor{Line: settings.SwitchLine}}, err
	}
	return engineHorizon{raised, lineFloor{raised.Line, raised.Seq}}, err
}

func (h engineHorizon) floor(line store.LineID) (store.Seq, bool) {
	if line == h.from.Line {
		return h.from.Seq, true
	}
	return 0, line > h.from.Line
}

func (h engineHorizon) admits(p store.Point) bool {
	floor, open := h.floor(p.Line)
	return p.Line == 0 || open && p.Seq >= floor || p == h.commit
}

// horizonOf returns the oldest commit that is retained of those that lead to a line's head, or the
// zero Point if they all are. get reads the control line.
func (c Catalog) horizonOf(ctx context.Context, get getter, line store.LineID) (store.Point, error) {
	engines, err := c.svc.engineHorizon(ctx, c.control)
	if err != nil {
		return store.Point{}, err
	}
	h, err := findHorizon(ctx, get)
	if err != nil || h.NewestLine == 0 {
		return engines.commit, err
	}
	for {
		floor, _ := h.floor(line)
		p, err := c.svc.ledger.PointOf(ctx, line, floor)
		if below, open := h.floor(p.Line); err == nil && p.Line != 0 && floor == 0 && open && below <= p.Seq {
			line = p.Line
		} else if err != nil || p.Line != 0 && engines.admits(p) {
			return p, err
		} else {
			return engines.commit, nil
		}
	}
}

// checkHorizon refuses a commit whose files may be gone.
func (c Catalog) checkHorizon(ctx context.Context, p store.Point) error {
	control, err := c.svc.ledger.Latest(ctx, c.control)
	if err != nil {
		return err
	}
	return c.checkAgainst(ctx, control.Get, p)
}

// checkHeldHorizon is checkHorizon for a write, which then lands only if gc has not moved the horizon.
func (c Catalog) checkHeldHorizon(ctx context.Context, tx *ledger.Tx, p store.Point) error {
	control, err := tx.Other(ctx, c.control)
	if err != nil {
		return err
	}
	return c.checkAgainst(ctx, control.Get, p)
}

func (c Catalog) checkAgainst(ctx context.Context, get getter, p store.Point) error {
	engines, err := c.svc.engineHorizon(ctx, c.control)
	if err != nil {
		return err
	}
	h, err := findHorizon(ctx, get)
	if err != nil || engines.admits(p) && h.admits(p) {
		return err
	}
	line := p.Line
	if _, open := h.floor(line); !open {
		_, main, err := findRef(ctx, get, c.defaultBranch)
		if err != nil {
			return err
		}
		line = main.Line
	}
	horizon, err := c.horizonOf(ctx, get, line)
	return cmp.Or(err, refuse(ErrBelowHorizon,
		"Commit %s is below the catalog's horizon, %s: files that its tables need may have been deleted", p.ID, commitID(horizon)))
}
