package catalog

import (
	"github.com/tarncatalog/tarn/internal/store"
)

// Entries that each merge cleanly can still make a bad tree together: two under one
// name, or one whose namespace is gone. Either is a clash between an entry that is where
// our side put it and one that is where theirs did. It is settled by putting the loser
// where the winning side has it. Both functions report whether they moved anything.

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
		moved = m.settle(c, m.choose(row.Key), ours, theirs) || moved
	}
	return moved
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
		side, ours, theirs := m.choose(row.Key, key), parent, id
		if m.placedByUs(id) {
			c = Conflict{Path: pathOf(key), Reason: NamespaceNotEmpty, Ours: entryOf(m.ours[parent])}
			side, ours, theirs = m.choose(key), id, parent
		}
		if m.keepShape {
			side = ""
		}
		moved = m.settle(c, side, ours, theirs) || moved
	}
	return moved
}

// settle gives way to side. An entry that has given way to the other side already does
// not move back: those choices contradict each other, and the conflict stays.
func (m *threeWay) settle(c Conflict, side Side, ours, theirs identity) (moved bool) {
	loser, state := ours, m.theirs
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
