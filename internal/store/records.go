package store

import (
	"strings"
	"time"
)

// LineID names a line: a run of commits numbered 1, 2, 3 without gaps.
type LineID int64

// Root is the line that every store has from the start.
const Root LineID = 1

// Seq is a commit's number on its line. 0 is the empty line.
type Seq int64

// Kind says what an entry is. The store only compares kinds.
type Kind string

// Key names an entry on a line. Both parts are UTF-8 without NUL, and compare bytewise.
type Key struct {
	Parent string
	Name   string
}

// Separator joins the levels of a parent. No name holds it.
const Separator = "\x1f"

// Children stands, in a lease, for every key under a parent. No entry has an empty name.
func Children(parent string) Key { return Key{Parent: parent} }

// Ancestors returns the keys of the entries that hold k, from the top down.
func (k Key) Ancestors() []Key {
	if k.Parent == "" {
		return nil
	}
	var keys []Key
	start := 0
	for name := range strings.SplitSeq(k.Parent, Separator) {
		keys = append(keys, Key{Parent: k.Parent[:max(0, start-1)], Name: name})
		start += len(name) + 1
	}
	return keys
}

// Row is an entry as one commit left it. Rows are never edited.
type Row struct {
	Key
	Seq     Seq  // the commit that wrote it, which is its version
	Dead    bool // a tombstone; the fields below are empty
	Kind    Kind
	ID      string // survives renames
	Creator string
	Body    []byte // JSON
}

// Head identifies a line's newest commit. For an empty line it holds 0 and the line's token.
type Head struct {
	Seq Seq
	ID  string
}

// Header is what a commit says about itself.
type Header struct {
	ID      string
	Author  string
	Time    time.Time // kept to the microsecond
	Message string
	Merged  Point  // the second parent, if any
	Details []byte // JSON, or nil
}

// Commit is a commit's header, and its number on its line.
type Commit struct {
	Header
	Seq Seq
}

// Step is what one commit did.
type Step struct {
	Head
	Follows string // the id of the commit before it; empty for a line's first
	Rows    []Row  // in order of key
}

// AppendStep adds to a log one row of the commit with the given id. first is the Follows of the log's first step.
func AppendStep(log []Step, first, id string, row Row) []Step {
	if len(log) == 0 {
		log = append(log, Step{Head: Head{row.Seq, id}, Follows: first})
	} else if last := log[len(log)-1]; last.Seq != row.Seq {
		log = append(log, Step{Head: Head{row.Seq, id}, Follows: last.ID})
	}
	last := &log[len(log)-1]
	last.Rows = append(last.Rows, row)
	return log
}

// Query selects a page of one parent's children.
type Query struct {
	Parent string
	Kind   Kind   // empty for every kind
	After  string // only names above this one
	Limit  int    // at least 1
	// NamesOnly lets the store fill in no more of a row than its key and its kind.
	NamesOnly bool
}

// TermQuery selects a page of one owner's terms.
type TermQuery struct {
	After IndexRow // only rows above this one, of its owner
	Below string   // only terms below this one
	Limit int      // at least 1
}

// Claimant is a key that has claimed a directory, on any line of one owner.
type Claimant struct {
	Owner LineID
	Key   Key
}

// Receipt records the answer to a request, so that a repeat gets the same one.
type Receipt struct {
	Scope       string
	Key         string
	Fingerprint string // of the request
	Result      []byte // JSON
	Time        time.Time
	Seq         Seq // set by the store: the commit made with it, or 0
}

// JobID numbers jobs. A later job on one subject has a higher number.
type JobID int64

// Job is work that a commit leaves to be done, and that survives a restart.
type Job struct {
	ID      JobID // set by the store
	Subject string
	Body    []byte // JSON
	Done    bool
}

// Webhook starts the subject of a job that sends events. It lasts as long as its webhook, and deletes no file.
const Webhook = "webhook:"

// IsWebhook reports that the job's subject starts with Webhook.
func (j Job) IsWebhook() bool { return strings.HasPrefix(j.Subject, Webhook) }
