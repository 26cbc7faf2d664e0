package catalog

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/store"
)

// Side settles a conflict.
type Side string

// The sides. Ours is the branch that is written, and theirs is what comes into it.
const (
	Ours   Side = "ours"
	Theirs Side = "theirs"
	// Ignore is Ours whether or not there is a conflict.
	Ignore Side = "ignore"
	// neither exempts an entry from the default: its conflicts stay unsettled.
	neither Side = "neither"
)

// firstOf returns the side that the first choice to be made comes to.
func firstOf(choices ...Side) Side {
	if side := cmp.Or(choices...); side != neither {
		return side
	}
	return ""
}

// ConflictReason says why two sides do not combine.
type ConflictReason string

// The reasons for a conflict.
const (
	BothChanged       ConflictReason = "both-changed"
	BothRenamed       ConflictReason = "both-renamed"
	DroppedByUs       ConflictReason = "dropped-by-us"   // and changed by them
	DroppedByThem     ConflictReason = "dropped-by-them" // and changed by us
	NameTaken         ConflictReason = "name-taken"      // each side has a different entry there
	NamespaceGone     ConflictReason = "namespace-gone"  // they put it in a namespace that we dropped
	NamespaceNotEmpty ConflictReason = "namespace-not-empty"
)

// Conflict is one entry on which the sides disagree.
type Conflict struct {
	Path   Path           `json:"path"` // what to name in a Choice
	Reason ConflictReason `json:"reason"`
	Ours   *Entry         `json:"ours"`
	Theirs *Entry         `json:"theirs"`
	// Settled is the side that was taken. If it is empty, nothing is applied.
	Settled Side `json:"settled,omitzero"`
	// Combinable is what SuggestAppends finds, and NotCombined what stopped CombineAppends.
	Combinable  bool              `json:"combinable,omitzero"`
	NotCombined *iceberg.Obstacle `json:"not-combined,omitzero"`
}

// threeWay combines two trees. All of its trees cover the same keys, and every other
// key is the same in all of them, so it can judge names and parents from these alone.
type threeWay struct {
	bases        []tree
	ours, theirs tree
	choices      map[store.Key]Side
	fallback     Side
	// keepShape leaves a conflict over a namespace's existence unsettled, whatever is chosen.
	keepShape bool

	result    tree
	offered   []identity // those that their side has changed
	pinned    map[identity]Side
	conflicts []Conflict
	reported  map[string]bool
}

func (m *threeWay) run(covered map[store.Key]bool) error {
	m.overlookTidying()
	m.result, m.pinned, m.reported = maps.Clone(m.ours), map[identity]Side{}, map[string]bool{}
	for _, id := range identities(append([]tree{m.theirs}, m.bases...)...) {
		if err := m.mergeEntry(id); err != nil {
			return err
		}
	}
	// Settling one conflict can bring out another. Each round pins an entry, so this ends.
	for m.mendTwins() || m.mendNames() || m.mendParents(covered) {
		continue
	}
	slices.SortStableFunc(m.conflicts, func(a, b Conflict) int { return slices.Compare(a.Path, b.Path) })
	return nil
}

// chosen returns the side that was named for the first of keys that has one.
func (m *threeWay) chosen(keys ...store.Key) Side {
	for _, key := range keys {
		if side := m.choices[key]; side != "" {
			return side
		}
	}
	return ""
}

func (m *threeWay) set(id identity, row *store.Row) {
	if ours := m.ours[id]; row != nil && ours != nil && row.ID != ours.ID {
		twin := *row // A namespace that both sides have keeps our id.
		twin.ID, twin.Creator = ours.ID, ours.Creator
		row = &twin
	}
	if m.result[id] = row; row == nil {
		delete(m.result, id)
	}
}

func (m *threeWay) keysOf(id identity) (keys []store.Key) {
	for _, t := range append([]tree{m.ours, m.theirs}, m.bases...) {
		if row := t[id]; row != nil {
			keys = append(keys, row.Key)
		}
	}
	return keys
}

func (m *threeWay) mergeEntry(id identity) error {
	base, ours, theirs := m.bases[0][id], m.ours[id], m.theirs[id]
	// Where the bases disagree, nothing shows which side has changed the entry.
	unsure := slices.ContainsFunc(m.bases, func(t tree) bool { return !same(t[id], base) })
	if !unsure && same(theirs, base) {
		return nil
	}
	m.offered = append(m.offered, id)
	side := firstOf(m.chosen(m.keysOf(id)...), m.fallback)
	switch {
	case side == Ignore:
		m.pinned[id] = Ours
		return nil
	case same(ours, theirs):
		return nil
	case !unsure && same(ours, base):
		m.set(id, theirs)
		return nil
	}

	merged, reason := ours, BothChanged
	if side == Theirs {
		merged = theirs
	}
	switch {
	case ours == nil:
		reason = DroppedByUs
	case theirs == nil:
		reason = DroppedByThem
	case !unsure && (base != nil || ours.Kind == Namespace):
		var err error
		if merged, reason, err = mergeFields(cmp.Or(base, &store.Row{Key: ours.Key}), ours, theirs, side); err != nil {
			return err
		}
	}
	if m.set(id, merged); reason != "" {
		m.conflicts = append(m.conflicts, Conflict{Path: pathOf(m.keysOf(id)[0]), Reason: reason, Ours: entryOf(ours), Theirs: entryOf(theirs), Settled: side})
	}
	return nil
}

// pick merges one value. In a conflict it gives side's, or ours.
func pick[T any](base, ours, theirs T, equal func(a, b T) bool, side Side) (value T, conflict bool) {
	switch {
	case equal(theirs, base) || equal(theirs, ours):
		return ours, false
	case equal(ours, base):
		return theirs, false
	case side == Theirs:
		return theirs, true
	}
	return ours, true
}

func equal[T comparable](a, b T) bool { return a == b }

// mergeFields merges an entry's name and its content, each on its own.
func mergeFields(base, ours, theirs *store.Row, side Side) (_ *store.Row, reason ConflictReason, err error) {
	merged := *ours
	var renamed, changed bool
	merged.Key, renamed = pick(base.Key, ours.Key, theirs.Key, equal, side)
	if merged.Body, changed = pick(base.Body, ours.Body, theirs.Body, bytes.Equal, side); changed && ours.Kind == Namespace {
		merged.Body, changed, err = mergeProperties(base.Body, ours.Body, theirs.Body, side)
	}
	if changed {
		reason = BothChanged
	} else if renamed {
		reason = BothRenamed
	}
	return &merged, reason, err
}

// mergeProperties merges a namespace's body, one property at a time.
func mergeProperties(base, ours, theirs []byte, side Side) (merged []byte, conflict bool, err error) {
	type value struct {
		text string
		set  bool
	}
	var bodies [3]namespaceBody
	values := map[string][3]value{}
	for i, body := range [][]byte{base, ours, theirs} {
		if body != nil {
			if err := json.Unmarshal(body, &bodies[i]); err != nil {
				return nil, false, err
			}
		}
		for key, text := range bodies[i].Properties {
			v := values[key]
			v[i] = value{text, true}
			values[key] = v
		}
	}
	result := namespaceBody{Properties: map[string]string{}}
	result.Unknown, conflict = pick[[]byte](bodies[0].Unknown, bodies[1].Unknown, bodies[2].Unknown, bytes.Equal, side)
	for key, v := range values {
		picked, clash := pick(v[0], v[1], v[2], equal, side)
		if conflict = conflict || clash; picked.set {
			result.Properties[key] = picked.text
		}
	}
	merged, err = json.Marshal(result, json.Deterministic(true))
	return merged, conflict, err
}
