package store

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Format numbers a set of meanings for all that is stored. Releases that support a
// format can share a store that is in it. Whatever an older release would misread, or
// fail to enforce, needs a new format, and is written only to a line that is in that one.
type Format int

// This release reads and writes the formats from OldestFormat to NewestFormat.
// A new store starts in the newest. An existing one moves only by Finalize.
const (
	OldestFormat Format = 1
	NewestFormat Format = 1
)

// Supported reports whether this release can use a store in the format.
func (f Format) Supported() bool { return OldestFormat <= f && f <= NewestFormat }

// FormatStep records that a store entered a format.
type FormatStep struct {
	Format  Format
	Release string // that made the store or finalized it, and so can use it
	Time    time.Time
}

// FormatError reports a store whose format this release does not support.
type FormatError struct {
	Format  Format
	Release string // as in the format's FormatStep
}

func (e *FormatError) Error() string {
	supported := fmt.Sprint("format ", NewestFormat)
	if OldestFormat < NewestFormat {
		supported = fmt.Sprintf("formats %d to %d", OldestFormat, NewestFormat)
	}
	advice := fmt.Sprintf("run Tarn %s, which set that format, or a later release that supports it", e.Release)
	if e.Format < OldestFormat {
		advice = fmt.Sprintf(`run Tarn %s, which set that format, and then upgrade one release at a time, with "tarn upgrade finalize" after each`, e.Release)
	}
	return fmt.Sprintf("the store is in format %d, and this release supports only %s: %s", e.Format, supported, advice)
}

// ErrOlderNode reports a Finalize that would have shut out a live node.
var ErrOlderNode = errors.New("a live node does not support that format")

// Formats reads and raises a store's format.
//
// Invariant: every line's row holds the store's format, so the lock that a commit takes
// anyway orders it against Finalize. On a store whose format is not supported, opening
// fails with a *FormatError, and so do Append, CreateLine, Heads, Lines, PendingJobs,
// FinishJob, QueueLease and RenewLease. A node that slept through a Finalize can
// therefore neither write, nor read, nor lead.
type Formats interface {
	// Formats returns each format that the store has been in, oldest first. The last is the current one.
	Formats(ctx context.Context) ([]FormatStep, error)
	// Finalize raises every line to the format at once, unless they have reached it. It fails
	// with ErrOlderNode if that would shut out a node that has sent a Beat within the given time.
	// A Beat that it does not see, sees the new format.
	Finalize(ctx context.Context, to Format, within time.Duration) error
}
