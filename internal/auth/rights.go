package auth

import "slices"

// Privilege is something that a grant allows. It is stored, so its values never change.
type Privilege string

// The privileges. All but Use hold for whatever is inside the object too.
const (
	Use    Privilege = "use"    // see the object itself, and its properties
	Browse Privilege = "browse" // see names, comments, labels and owners
	Read   Privilege = "read"   // load metadata, and read files
	Write  Privilege = "write"  // commit, alter, and write files; on a branch, commit to it
	Create Privilege = "create" // make things inside it, and so own them
	Drop   Privilege = "drop"   // drop, purge and rename; on a ref, delete it
	Branch Privilege = "branch" // make branches and tags, and so own them
	Manage Privilege = "manage" // all of those, and grant, label and configure
)

// Privileges lists them all, in the order in which they are shown.
var Privileges = []Privilege{Use, Browse, Read, Write, Create, Drop, Branch, Manage}

// Rights is a set of privileges, with all that they imply.
type Rights uint8

const (
	use Rights = 1 << iota
	browse
	read
	write
	create
	drop
	branch
	manage

	// All is what an owner has.
	All = use | browse | read | write | create | drop | branch | manage
)

// Rights returns p and all that it implies. A privilege of a later release gives nothing here.
func (p Privilege) Rights() Rights {
	switch p {
	case Use:
		return use
	case Browse:
		return use | browse
	case Read:
		return use | browse | read
	case Write:
		return use | browse | read | write
	case Create:
		return use | browse | create
	case Drop:
		return use | browse | drop
	case Branch:
		return use | branch
	case Manage:
		return All
	}
	return 0
}

// Known reports whether this release has the privilege.
func (p Privilege) Known() bool { return slices.Contains(Privileges, p) }

// RightsOf returns all that some privileges give.
func RightsOf(privileges ...Privilege) (r Rights) {
	for _, p := range privileges {
		r |= p.Rights()
	}
	return r
}

// Has reports whether r includes p.
func (r Rights) Has(p Privilege) bool {
	want := p.Rights()
	return want != 0 && r&want == want
}

// Inherited returns what r, held on an object, gives on those inside it.
func (r Rights) Inherited() Rights {
	if r&browse == 0 {
		return r &^ use
	}
	return r
}
