package iceberg

// A Reason is a kind of cause for which appends cannot be combined. Metrics and the API show these values.
type Reason string

// The reasons.
const (
	NotAppend       Reason = "not-append"       // it does more than add data files
	NoParent        Reason = "no-parent"        // a first snapshot looks like a replaced table's
	Requirement     Reason = "requirement"      // another of the commit's has failed
	Format          Reason = "format"           // v1, encrypted, or upgraded since
	History         Reason = "history"          // rolled back or replaced
	Expired         Reason = "expired"          // what would show that it is safe has gone
	Layout          Reason = "layout"           // a schema, a spec or a sort order has changed
	OtherChanges    Reason = "other-changes"    // a merge's source has changed more than snapshots
	RowsChanged     Reason = "rows-changed"     // the new rows would escape a delete or an overwrite
	MergedManifests Reason = "merged-manifests" // the client has folded old files in with its own
	FixedNumbers    Reason = "fixed-numbers"    // a new file has its own sequence number or row id
	SameWriter      Reason = "same-writer"
	SameFile        Reason = "same-file"
	Unreadable      Reason = "unreadable"
	TooLarge        Reason = "too-large"
)

// Reasons lists them all.
var Reasons = []Reason{NotAppend, NoParent, Requirement, Format, History, Expired, Layout, OtherChanges, RowsChanged,
	MergedManifests, FixedNumbers, SameWriter, SameFile, Unreadable, TooLarge}

// An Obstacle says why appends cannot be combined. The answer is then the ordinary conflict.
type Obstacle struct {
	Reason Reason `json:"reason"`
	Detail string `json:"detail"`
}

func (o *Obstacle) Error() string { return o.Detail }
func (o *Obstacle) Unwrap() error { return ErrConflict }

// Because returns an *Obstacle.
func (r Reason) Because(format string, args ...any) error {
	return &Obstacle{r, conflict(format, args...).Error()}
}
