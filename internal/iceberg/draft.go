package iceberg

import (
	"math"
	"slices"
)

// A part is a piece of a file, as compact JSON.
type part struct{ raw []byte }

func (p part) json() []byte { return p.raw }

// An identity is the id and the fingerprint of a part that the server numbers.
type identity struct {
	id          int
	fingerprint fingerprint
}

func (i identity) key() int             { return i.id }
func (i identity) content() fingerprint { return i.fingerprint }

// keyed is a pointer to a part that is unique in its list by key.
type keyed[K comparable] interface {
	comparable
	key() K
}

// find returns the item with the key, or nil.
func find[K comparable, V keyed[K]](items []V, key K) (found V) {
	for _, item := range slices.Backward(items) {
		if item.key() == key {
			return item
		}
	}
	return found
}

func checkUnique[K comparable, V keyed[K]](name string, items []V) error {
	seen := make(map[K]bool, len(items))
	for _, item := range items {
		if seen[item.key()] {
			return invalid("Invalid metadata: multiple %s with id %v", name, item.key())
		}
		seen[item.key()] = true
	}
	return nil
}

// A draft is a commit's working copy of a list. It copies the list at the first
// write, and indexes it once a few scans have shown that the commit is a large one.
// So an append hashes nothing, and n updates take time linear in n.
type draft[K comparable, V keyed[K]] struct {
	items []V // nil where an item was removed
	owned bool
	holes bool
	scans int
	index map[K]int
}

const scansBeforeIndex = 8

func (d *draft[K, V]) position(key K) (int, bool) {
	var none V
	if d.scans++; d.scans <= scansBeforeIndex {
		for i, item := range slices.Backward(d.items) {
			if item != none && item.key() == key {
				return i, true
			}
		}
		return 0, false
	}
	if d.index == nil {
		d.index = make(map[K]int, len(d.items))
		for i, item := range d.items {
			if item != none {
				d.index[item.key()] = i
			}
		}
	}
	i, ok := d.index[key]
	return i, ok
}

func (d *draft[K, V]) own() {
	if !d.owned {
		d.items, d.owned = append(make([]V, 0, len(d.items)+1), d.items...), true
	}
}

// get returns the item with the key, or nil.
func (d *draft[K, V]) get(key K) (found V) {
	if i, ok := d.position(key); ok {
		return d.items[i]
	}
	return found
}

// put replaces the item that has the same key, or appends.
func (d *draft[K, V]) put(item V) {
	d.own()
	if i, ok := d.position(item.key()); ok {
		d.items[i] = item
		return
	}
	if d.index != nil {
		d.index[item.key()] = len(d.items)
	}
	d.items = append(d.items, item)
}

// remove reports whether there was such an item.
func (d *draft[K, V]) remove(key K) bool {
	i, ok := d.position(key)
	if ok {
		var none V
		d.own()
		d.items[i], d.holes = none, true
		delete(d.index, key)
	}
	return ok
}

// result returns the list as it stands. A later write to the draft may change it.
func (d *draft[K, V]) result() []V {
	if !d.holes {
		return d.items
	}
	var none V
	return slices.DeleteFunc(slices.Clone(d.items), func(item V) bool { return item == none })
}

type numbered interface {
	keyed[int]
	content() fingerprint
}

// A registry is a draft of parts that the server numbers: one equal to a part
// already there takes that part's id, and any other takes the next id.
type registry[V numbered] struct {
	draft[int, V]
	byContent map[fingerprint][]int
	highest   int
	lastAdded int
	hasAdded  bool
}

// lastAddedID stands, in an update, for the part that the commit added last.
const lastAddedID = -1

// add numbers a part, with an id of at least lowest. It calls build only if the part is new.
func (r *registry[V]) add(content fingerprint, lowest int, build func(id int) (V, error)) (isNew bool, err error) {
	r.survey()
	var none V
	for ids := r.byContent[content]; len(ids) > 0; ids = ids[1:] {
		if r.byContent[content] = ids; r.get(ids[0]) != none {
			r.lastAdded, r.hasAdded = ids[0], true
			return false, nil
		}
	}
	id := max(lowest, r.highest+1)
	if id > math.MaxInt32 {
		return false, invalid("Cannot assign an id above %d", math.MaxInt32)
	}
	item, err := build(id)
	if err != nil {
		return false, err
	}
	r.put(item)
	r.byContent[content] = []int{item.key()}
	r.highest, r.lastAdded, r.hasAdded = max(r.highest, item.key()), item.key(), true
	return true, nil
}

// discard removes parts. Their ids are not given out again in this commit.
func (r *registry[V]) discard(ids []int) {
	r.survey()
	for _, id := range ids {
		r.remove(id)
	}
}

func (r *registry[V]) survey() {
	if r.byContent != nil {
		return
	}
	r.byContent, r.highest = map[fingerprint][]int{}, -1
	for _, item := range r.items {
		r.byContent[item.content()] = append(r.byContent[item.content()], item.key())
		r.highest = max(r.highest, item.key())
	}
}

// resolve returns id, or what lastAddedID stands for.
func (r *registry[V]) resolve(id int, what string) (int, error) {
	if id != lastAddedID {
		return id, nil
	}
	if !r.hasAdded {
		return 0, invalid("Cannot set last added %s: no %s has been added", what, what)
	}
	return r.lastAdded, nil
}
