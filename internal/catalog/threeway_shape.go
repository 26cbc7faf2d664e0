package catalog

import (
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/store"
)

// Entries that each merge cleanly can still make a bad tree together: two under one
// name, two names for one table, or one whose namespace is gone. Each is a clash between an entry that is where
// our side put it and one that is where theirs did. It is settled by putting the loser
// where the winning side has it. The mend functions report whether they moved anything.

func (m *threeWay) placedByUs(id identity) bool {
	return m.ours[id] != nil && m.ours[id].Key == m.result[id].Key
}

func (m *threeWay) mendNames() (moved bool) {
	holders := make(map[store.Key]identity, len(m.result))
	for _, id := range identities(m.result) {
		row := m.result[id]
		other, taken := holders[row.Key]
		if holders[row.Key] = id; !taken || m.result[other] == nil || m.result[other].Key != row.Key {
			continue
		}
		ours, theirs := other, id
		if m.placedByUs(id) {
			ours, theirs = id, other
		}
		c := Conflict{Path: pathOf(row.Key), Reason: NameTaken, Ours: entryOf(m.result[ours]), Theirs: entryOf(m.result[theirs])}
		moved = m.settle(c, ours, theirs) || moved
	}
	return moved
}

// mendTwins finds a table that each side has under an entry that the other lacks, as
// when both have registered its file.
func (m *threeWay) mendTwins() (moved bool) {
	onlyOurs := map[string]identity{}
	for _, id := range identities(m.result) {
		if m.theirs[id] == nil {
			onlyOurs[uuidOf(m.result[id])] = id
		}
	}
	delete(onlyOurs, "")
	for _, id := range identities(m.result) {
		if row := m.result[id]; len(onlyOurs) > 0 && row != nil && m.ours[id] == nil {
			if ours := onlyOurs[uuidOf(row)]; m.result[ours] != nil && m.result[ours].Key != row.Key {
				c := Conflict{Path: pathOf(m.result[ours].Key), Reason: BothRenamed, Ours: entryOf(m.result[ours]), Theirs: entryOf(row)}
				moved = m.settle(c, ours, id) || moved
			}
		}
	}
	return moved
}

// uuidOf returns the UUID in a table's or a view's metadata, or "".
func uuidOf(row *store.Row) string {
	if row.Kind == Table || row.Kind == View {
		if body, err := decodeRow[pointer](*row); err == nil {
			return strings.ToLower(body.UUID)
		}
	}
	return ""
}

func (m *threeWay) mendParents(covered map[store.Key]bool) (moved bool) {
	for _, id := range identities(m.result) {
		row := m.result[id]
		if row == nil {
			continue
		}
		key, nested := parentKey(row.Key)
		parent := namespaceAt(key)
		if !nested || !covered[key] || m.result[parent] != nil {
			continue
		}
		c := Conflict{Path: pathOf(row.Key), Reason: NamespaceGone, Theirs: entryOf(row)}
		ours, theirs := parent, id
		if m.placedByUs(id) {
			c = Conflict{Path: pathOf(key), Reason: NamespaceNotEmpty, Ours: entryOf(m.ours[parent])}
			ours, theirs = id, parent
		}
		moved = m.settle(c, ours, theirs) || moved
	}
	return moved
}

// sideFor returns the side that wins a clash: that chosen for its path, or else for either
// entry, or else the default. It is empty if the choices contradict each other.
func (m *threeWay) sideFor(c Conflict, ours, theirs identity) Side {
	if m.keepShape && (c.Reason == NamespaceGone || c.Reason == NamespaceNotEmpty) {
		return ""
	}
	sides := []Side{m.chosen(c.Path.key()), m.chosen(m.keysOf(ours)...), m.chosen(m.keysOf(theirs)...)}
	side := firstOf(append(sides, m.fallback)...)
	if slices.Contains(sides, Theirs) && (slices.Contains(sides, Ours) || slices.Contains(sides, Ignore)) {
		return ""
	}
	return side
}

// settle makes the loser of a clash give way. An entry that has given way already does not move again.
func (m *threeWay) settle(c Conflict, ours, theirs identity) (moved bool) {
	side, loser, state := m.sideFor(c, ours, theirs), ours, m.theirs
	if side == Ours || side == Ignore {
		side, loser, state = Ours, theirs, m.ours
	}
	if moved = side != "" && m.pinned[loser] == ""; moved {
		c.Settled, m.pinned[loser] = side, side
		row := state[loser]
		if now := m.result[loser]; row != nil && now != nil { // Only its place is in dispute.
			kept := *now
			kept.Key, row = row.Key, &kept
		}
		m.set(loser, row)
	}
	if name := string(c.Reason) + " " + string(c.Settled) + " " + c.Path.asParent(); !m.reported[name] {
		m.reported[name], m.conflicts = true, append(m.conflicts, c)
	}
	return moved
}
