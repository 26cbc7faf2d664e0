package store

// Write is one optimistic transaction. It lands whole, or leaves nothing. In order:
// its receipt's key must be free, the implied checks must hold, and then its own.
type Write struct {
	Header  Header
	Base    Head    // the snapshot that the checks were read from
	Lease   LeaseID // held by the writer, if any; landing releases it
	Checks  []Check
	Changes []Change // at most one for each key; with none, no commit is made
	Receipt *Receipt
	Jobs    []Job
	Fences  []Fence
	// Unprotected says that it was decided on the belief that its line is not Protected.
	Unprotected bool
	// RaisesHorizon makes its commit the line's Horizon.
	RaisesHorizon bool
	// Chained makes it share the fate of the write before it in the batch, unjudged.
	// That is how several commits land together: the first carries all of their checks,
	// and is judged on the leases of all of their keys.
	Chained bool
}

// Size is about how many bytes it takes to read the write's rows back.
func (w *Write) Size() (size int64) {
	for _, c := range w.Changes {
		size += c.Size()
	}
	return size
}

// Size is the row's part in its write's. A check compares the two to notice a lost row, so the rule is part of the format.
func (r Row) Size() int64 {
	const overhead = 256
	return int64(overhead + len(r.Parent) + len(r.Name) + len(r.Body))
}

// ChainedKeys returns the keys that are changed by the chained writes at the start of rest.
func ChainedKeys(rest []*Write) (keys []Key) {
	for _, w := range rest {
		if !w.Chained {
			break
		}
		for _, c := range w.Changes {
			keys = append(keys, c.Key)
		}
	}
	return keys
}

// Change puts or deletes an entry. The store sets the row's Seq.
type Change struct {
	Row
	// Claims adds directories in which the entry may have files; each ends in a slash.
	// A claim outlives its entry, because older commits still hold that.
	Claims []string
	// Terms adds what a search may find the entry by, each once. They too outlive it.
	Terms []string
}

// CheckKind is a way in which a write depends on what it read.
type CheckKind int

const (
	// Unchanged holds if no commit after Base wrote Key. It covers both "this
	// version" and "absent", and fails for a value that changed and changed back.
	Unchanged CheckKind = iota + 1
	// Alive holds if Key, live at Base with the given ID, is so still. Its body may have changed.
	Alive
	// Empty holds if Key.Parent has no live child that was written after Base.
	Empty
	// NoNewJob holds if no job on the subject ID is numbered above Job.
	NoNewJob

	// Every write implies the rest, which appear only in an Outcome.

	// SameHistory holds if Base is still on the line. After a restore or a
	// failover its number may belong to another commit. It also fails if Base is below the line's floor.
	SameHistory
	// LineOpen holds if the write changes no entry, or its line is not sealed, and is
	// not Protected against it.
	LineOpen
	// Fenced holds if each fenced line exists, and is as its Fence says.
	Fenced
	// LeaseLive holds if the write has no lease, or one that has not expired.
	LeaseLive
	// Unleased holds if no live lease that is earlier than the write's own takes
	// Key, which the write changes, or all of its siblings, exclusively.
	Unleased
)

// Check is one thing that must still be true for a write to land.
type Check struct {
	Kind CheckKind
	Key  Key
	ID   string
	Job  JobID
}

// Outcome is the verdict on one write. If Duplicate or Failed is set, nothing of it was stored.
type Outcome struct {
	Duplicate bool    // its receipt's key was taken; judged before the checks
	Failed    *Check  // the first check that did not hold
	Seq       Seq     // its commit; 0 if it made none
	Follows   string  // the id of the commit before its own
	Jobs      []JobID // the numbers of its jobs, in order
}

// DirsAbove returns each prefix of dir that ends in a slash, without dir itself.
// A store uses it to find the claims above a directory.
func DirsAbove(dir string) []string {
	var above []string
	for i := range len(dir) - 1 {
		if dir[i] == '/' {
			above = append(above, dir[:i+1])
		}
	}
	return above
}
