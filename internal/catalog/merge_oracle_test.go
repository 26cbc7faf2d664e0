package catalog

import (
	"maps"
	"slices"
	"strings"
)

// The model of history is as plain as can be: each commit has its own copy of everything.

type modelCommit struct {
	id      string
	parents []*modelCommit
	state   state
}

// state maps dotted names to entries.
type state map[string]thing

// thing is a table, whose one value is its metadata file, or a namespace, whose values are two properties.
type thing struct {
	Kind   Kind
	ID     string
	Values [2]string
}

func (c *modelCommit) ancestors(into map[*modelCommit]bool) map[*modelCommit]bool {
	if !into[c] {
		into[c] = true
		for _, p := range c.parents {
			p.ancestors(into)
		}
	}
	return into
}

func modelBases(a, b *modelCommit) (bases []state) {
	common, ofB := a.ancestors(map[*modelCommit]bool{}), b.ancestors(map[*modelCommit]bool{})
	maps.DeleteFunc(common, func(c *modelCommit, _ bool) bool { return !ofB[c] })
	passed := map[*modelCommit]bool{}
	for c := range common {
		for _, p := range c.parents {
			p.ancestors(passed)
		}
	}
	for c := range common {
		if !passed[c] {
			bases = append(bases, c.state)
		}
	}
	return bases
}

// placed is an entry with its name. The zero value is absence.
type placed struct {
	name   string
	values [2]string
}

func (s state) byIdentity() map[string]placed {
	all := map[string]placed{}
	for name, t := range s {
		if t.Kind == Namespace {
			all["namespace "+name] = placed{name, t.Values}
		} else {
			all[t.ID] = placed{name, t.Values}
		}
	}
	return all
}

func (s state) hasOrphan() bool {
	for name := range s {
		if i := strings.LastIndex(name, "."); i >= 0 && s[name[:i]].Kind != Namespace {
			return true
		}
	}
	return false
}

// expectation is what a three-way merge must give. If misshapen, the entries merge
// into no valid tree, and the model leaves open how a chosen side mends that.
type expectation struct {
	state                        state
	offered, conflict, misshapen bool
}

func modelMerge(bases []state, ourState, theirState state, side Side) (e expectation) {
	ours, theirs := ourState.byIdentity(), theirState.byIdentity()
	three := func(base, o, t string) string {
		if t == base || t == o {
			return o
		}
		if e.conflict = e.conflict || o != base; o == base || side == Theirs {
			return t
		}
		return o
	}
	all := maps.Clone(ours)
	maps.Copy(all, theirs)
	for _, base := range bases {
		maps.Copy(all, base.byIdentity())
	}
	e.state = state{}
	for id := range all {
		base, o, t, isNamespace := bases[0].byIdentity()[id], ours[id], theirs[id], strings.HasPrefix(id, "namespace ")
		agreed := !slices.ContainsFunc(bases, func(s state) bool { return s.byIdentity()[id] != base })
		e.offered = e.offered || !agreed || t != base
		merged := o
		switch {
		case o == t || agreed && t == base:
		case agreed && o == base:
			merged = t
		case agreed && o.name != "" && t.name != "" && (base.name != "" || isNamespace):
			merged = placed{three(base.name, o.name, t.name), [2]string{
				three(base.values[0], o.values[0], t.values[0]), three(base.values[1], o.values[1], t.values[1]),
			}}
		default:
			if e.conflict = true; side == Theirs {
				merged = t
			}
		}
		if merged.name == "" {
			continue
		}
		entry := theirState[t.name]
		if o.name != "" {
			entry = ourState[o.name]
		}
		_, taken := e.state[merged.name]
		e.state[merged.name], e.misshapen = thing{entry.Kind, entry.ID, merged.values}, e.misshapen || taken
	}
	e.misshapen = e.misshapen || e.state.hasOrphan()
	return e
}
