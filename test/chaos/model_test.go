//go:build linux

package chaos

import (
	"fmt"
	"strings"

	"github.com/anishathalye/porcupine"
)

// A group has three namespaces, and four slots that each hold a table, a view or nothing:
//
//	a    a.x  a.y
//	a.c  a.c.x
//	b    b.x
const (
	outer, inner, other = 0, 1, 2
	spaceCount          = 3
	slotCount           = 4
)

var (
	spaceNames = [spaceCount]string{"a", "a.c", "b"}
	slots      = [slotCount]struct {
		space int
		name  string
	}{{outer, "x"}, {outer, "y"}, {inner, "x"}, {other, "x"}}
)

type kind string

const (
	namespace kind = "namespace"
	table     kind = "table"
	view      kind = "view"
)

type verb string

const (
	create   verb = "create"
	load     verb = "load"
	head     verb = "head"
	list     verb = "list"
	alter    verb = "alter"  // sets a property, on no condition
	rename   verb = "rename" // within a namespace
	move     verb = "move"   // a rename across namespaces
	drop     verb = "drop"
	appendTo verb = "append to"   // adds a snapshot, if base is still the current one
	transact verb = "transact on" // alters target and appends to second
)

type action struct {
	verb verb
	kind kind
}

func (a action) String() string { return string(a.verb) + " " + string(a.kind) }
func (a action) reads() bool    { return a.verb == load || a.verb == head || a.verb == list }
func (a action) leavesMark() bool {
	return a.verb == create || a.verb == alter || a.verb == appendTo || a.verb == transact
}

type operation struct {
	action
	target int // a namespace for a listing or an action on one, and otherwise a slot
	second int // the other slot of a rename, a move or a transaction
	mark   int // names the property or snapshot that it adds; no two in a group share one
	base   int
}

// marks is a set of the numbers 1 to lastMark. Writes add to it and never overwrite,
// so one that was lost, or that landed though refused, shows in every later load.
type marks uint64

const lastMark = 63

func (m marks) String() string {
	var members []int
	for i := range lastMark + 1 {
		if m&(1<<i) != 0 {
			members = append(members, i)
		}
	}
	return fmt.Sprint(members)
}

type entry struct {
	Kind                  kind // empty if there is none
	Properties, Snapshots marks
	Current               int
}

type state struct {
	Spaces [spaceCount]entry
	Slots  [slotCount]entry
}

// outcome is all that the model predicts of an answer.
type outcome struct {
	Unknown bool
	Refusal string // the error's type
	Entry   entry
	Names   string
}

const (
	exists   = "AlreadyExistsException"
	notEmpty = "NamespaceNotEmptyException"
	conflict = "CommitFailedException"
)

var missing = map[kind]string{namespace: "NoSuchNamespaceException", table: "NoSuchTableException", view: "NoSuchViewException"}

// subject returns the entry that op names first.
func (s *state) subject(op operation) *entry {
	if op.kind == namespace || op.verb == list {
		return &s.Spaces[op.target]
	}
	return &s.Slots[op.target]
}

func (s *state) children(space int, k kind) string {
	var names []string
	if k == namespace && space == outer && s.Spaces[inner].Kind != "" {
		names = append(names, "c")
	}
	for i, slot := range slots {
		if slot.space == space && s.Slots[i].Kind == k {
			names = append(names, slot.name)
		}
	}
	return strings.Join(names, ",")
}

// refusal returns why op must be refused, or "" if it must succeed.
func (s *state) refusal(op operation) string {
	subject := s.subject(op)
	switch {
	case op.verb == create && op.kind != namespace:
		return s.vacancy(subject, slots[op.target].space)
	case op.verb == create && op.target == inner:
		return s.vacancy(subject, outer)
	case op.verb == create:
		return when(subject.Kind != "", exists)
	case op.verb == list:
		return when(subject.Kind == "", missing[namespace])
	case subject.Kind != op.kind:
		return missing[op.kind]
	case op.verb == drop && op.kind == namespace:
		return when(s.children(op.target, namespace)+s.children(op.target, table)+s.children(op.target, view) != "", notEmpty)
	case op.verb == rename, op.verb == move:
		return s.vacancy(&s.Slots[op.second], slots[op.second].space)
	case op.verb == appendTo:
		return when(subject.Current != op.base, conflict)
	case op.verb == transact:
		return s.refusal(op.secondHalf())
	}
	return ""
}

func (op operation) secondHalf() operation {
	return operation{action: action{appendTo, table}, target: op.second, mark: op.mark, base: op.base}
}

func (s *state) vacancy(e *entry, parent int) string {
	if s.Spaces[parent].Kind == "" {
		return missing[namespace]
	}
	return when(e.Kind != "", exists)
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// apply carries out an operation that is not refused.
func (s *state) apply(op operation) outcome {
	subject := s.subject(op)
	switch op.verb {
	case create:
		*subject = entry{Kind: op.kind, Properties: 1 << op.mark}
	case alter:
		subject.Properties |= 1 << op.mark
	case appendTo:
		subject.Snapshots |= 1 << op.mark
		subject.Current = op.mark
	case transact:
		subject.Properties |= 1 << op.mark
		s.apply(op.secondHalf())
	case rename, move:
		s.Slots[op.second], *subject = *subject, entry{}
	case drop:
		*subject = entry{}
	case list:
		return outcome{Names: s.children(op.target, op.kind)}
	}
	if op.showsEntry() {
		return outcome{Entry: *subject}
	}
	return outcome{}
}

func (a action) showsEntry() bool {
	return a.verb == create || a.verb == load || a.verb == appendTo || a.verb == alter && a.kind != namespace
}

// model is one catalog that does one thing at a time. A refusal changes nothing, and must
// be the right one. An operation of unknown outcome never returns, so the checker may put
// it after all the rest, which stands for its not having landed.
var model = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(before, input, output any) (bool, any) {
		s, op, got := before.(state), input.(operation), output.(outcome)
		want := outcome{Refusal: s.refusal(op)}
		if want.Refusal == "" {
			want = s.apply(op)
		}
		return got.Unknown || got == want, s
	},
	DescribeOperation: func(input, output any) string { return fmt.Sprint(input, " -> ", output) },
	DescribeState:     func(s any) string { return fmt.Sprintf("%+v", s) },
}

func slotName(i int) string { return spaceNames[slots[i].space] + "." + slots[i].name }

func (op operation) String() string {
	target := slotName(op.target)
	if op.kind == namespace || op.verb == list {
		target = spaceNames[op.target]
	}
	return fmt.Sprint(op.action, " ", target,
		when(op.verb == rename || op.verb == move || op.verb == transact, ", "+slotName(op.second)),
		when(op.leavesMark(), fmt.Sprint(" mark ", op.mark)),
		when(op.verb == appendTo || op.verb == transact, fmt.Sprint(" on ", op.base)))
}

func (o outcome) String() string {
	switch {
	case o.Unknown:
		return "unknown"
	case o.Refusal != "":
		return o.Refusal
	case o.Entry.Kind != "":
		return fmt.Sprintf("%+v", o.Entry)
	}
	return strings.TrimSpace("ok " + o.Names)
}
