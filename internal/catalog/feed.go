package catalog

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// The change feed is the ledger, read forward. Writers do nothing for it, so no reader can slow them.
//
// Invariant: a cursor passes each line's commits in order, and passes the reset or the deletion of a
// branch only after the last commit of the line that this sealed. So a name's events have one order, and no gap.

const (
	// FeedInterval separates a reader's looks at a feed that has nothing new.
	FeedInterval = 200 * time.Millisecond
	// feedSteps bounds the commits that one read passes, and feedLines the branches whose commits it fetches.
	feedSteps, feedLines = 100, 32
)

// Event is a commit on a branch, or a change to a ref.
type Event struct {
	// ID is the same each time that the event is read, and no other event has it.
	ID  string
	Ref string
	// Commit has who made either kind of event, when and why. Its ids are of use only if Moved is nil.
	Commit  Commit
	Changes []Difference // those that the caller may be shown
	Moved   *RefMove
	// Next is where to go on from, once the event has been dealt with.
	Next Cursor
}

// RefMove is what became of a ref.
type RefMove struct {
	Action   string // create, reset, delete or restore
	Kind     RefKind
	Old, New string // commits' ids, where there are any
}

// Events returns some of the events that follow a cursor, as the caller may see them, and the cursor after
// those. It has moved unless the feed is at its end. ctx should come from Begin, for a write: a feed is never stale.
func (c Catalog) Events(ctx context.Context, from Cursor) ([]Event, Cursor, error) {
	if from.Control.Line != c.control { // Another catalog has taken the name.
		return nil, from, noCatalog(c.name)
	}
	r := &feedReader{Catalog: c, cursor: from, queues: map[store.LineID][]ledger.Commit{}}
	if err := r.read(ctx); err != nil {
		return nil, from, lapsed(err)
	}
	return r.events, r.cursor, nil
}

// feedReader is one call of Events.
type feedReader struct {
	Catalog
	cursor Cursor
	queues map[store.LineID][]ledger.Commit // the next commits of each line, oldest first
	events []Event
}

func (r *feedReader) read(ctx context.Context) error {
	l := r.svc.ledger
	if err := l.Prefetch(ctx, r.cursor.lines()...); err != nil {
		return err
	}
	all := append([]waypoint{r.cursor.Control}, r.cursor.Branches...)
	rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] }) // So that busy lines keep no other waiting for ever.
	for _, at := range all {
		head, err := l.Snapshot(ctx, at.Line)
		if err == nil && !at.is(head.Point()) && len(r.queues) < feedLines {
			err = r.fetch(ctx, at)
		}
		if err != nil {
			return err
		}
	}
	for range feedSteps {
		var next []ledger.Commit
		for _, queue := range r.queues {
			if len(queue) > 0 && (next == nil || queue[0].Time.Before(next[0].Time)) {
				next = queue
			}
		}
		if next == nil {
			break
		}
		pass := r.passCommit
		if next[0].Point.Line == r.control {
			pass = r.passControl
		}
		if err := pass(ctx, next[0]); err != nil {
			return err
		}
	}
	return nil
}

// fetch queues the commits that follow a waypoint. It asks the store, whose heads no cache lags behind.
func (r *feedReader) fetch(ctx context.Context, at waypoint) error {
	l := r.svc.ledger
	line, err := l.Line(ctx, at.Line)
	if err != nil || at.is(line.Tip()) {
		return err
	} else if line.Head.Seq <= at.Seq {
		return errRewound
	}
	count := min(line.Head.Seq-at.Seq, feedSteps)
	last, err := l.PointOf(ctx, at.Line, at.Seq+count)
	if err != nil {
		return err
	}
	log, err := l.Log(ctx, last, int(count))
	if err != nil {
		return err
	}
	if slices.Reverse(log); !at.is(log[0].Parent) {
		return errRewound
	}
	r.queues[at.Line] = log
	return nil
}

func (r *feedReader) passCommit(ctx context.Context, commit ledger.Commit) error {
	line := commit.Point.Line
	i, _ := r.cursor.find(line)
	at := r.cursor.Branches[i]
	r.cursor, r.queues[line] = r.cursor.with(at.to(commit.Point)), r.queues[line][1:]

	shown, err := r.commitsOf(ctx, []ledger.Commit{commit})
	if err != nil {
		return err
	}
	changes, err := r.Changes(ctx, shown[0])
	if len(changes) > 0 || r.mayAll(auth.Read) {
		r.events = append(r.events, Event{ID: commit.ID, Ref: at.Ref, Commit: shown[0], Changes: changes, Next: r.cursor})
	}
	return err
}

// refStep is what a commit of the control line did to one ref. A side is nil where there was none.
type refStep struct {
	name          string
	kind          RefKind
	before, after *refBody
}

// passControl passes a commit of the control line, unless one of a branch has to go first.
func (r *feedReader) passControl(ctx context.Context, commit ledger.Commit) error {
	steps, err := r.refSteps(ctx, commit)
	if err != nil {
		return err
	}
	next := r.cursor
	for _, s := range steps {
		if s.before != nil && s.before.Line != 0 {
			i, found := r.cursor.find(s.before.Line)
			if !found {
				return errRewound
			}
			if len(r.queues[s.before.Line]) == 0 {
				if err := r.fetch(ctx, r.cursor.Branches[i]); err != nil {
					return err
				}
			}
			if rest := r.queues[s.before.Line]; len(rest) > 0 {
				return r.passCommit(ctx, rest[0])
			}
			next = next.without(s.before.Line)
		}
		if s.after != nil && s.after.Line != 0 {
			start := waypoint{Ref: s.name, Line: s.after.Line}
			if err := r.fetch(ctx, start); err != nil {
				return err
			}
			next = next.with(start)
		}
	}
	events, err := r.refEvents(ctx, commit, steps)
	if next.Control = next.Control.to(commit.Point); len(events) > 0 {
		events[len(events)-1].Next = next
	}
	r.cursor, r.queues[r.control], r.events = next, r.queues[r.control][1:], append(r.events, events...)
	return err
}

// refSteps goes by the rows, and not by what the commit says of itself: a repair or a change of mode moves refs too.
func (r *feedReader) refSteps(ctx context.Context, commit ledger.Commit) (steps []refStep, _ error) {
	rows, err := r.svc.ledger.Rows(ctx, commit.Point)
	if err != nil {
		return nil, err
	}
	parent, err := r.svc.ledger.At(ctx, commit.Parent)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		if row.Parent != refsParent || !r.cursor.follows(row.Name) {
			continue
		}
		s := refStep{name: row.Name}
		if old, body, err := findRef(ctx, parent.Get, row.Name); err == nil {
			s.kind, s.before = old.Kind, body
		} else if !errors.Is(err, ErrNoRef) {
			return nil, err
		}
		if !row.Dead {
			if s.after, err = decodeRow[refBody](row); err != nil {
				return nil, err
			}
			s.kind = row.Kind
		}
		if (s.before == nil) != (s.after == nil) || s.before != nil && (s.before.Line != s.after.Line || s.before.Commit != s.after.Commit) {
			steps = append(steps, s)
		}
	}
	return steps, nil
}

// refEvents leaves each event's Next before the commit, so that resuming in the middle of one misses nothing.
func (r *feedReader) refEvents(ctx context.Context, commit ledger.Commit, steps []refStep) (events []Event, _ error) {
	if len(steps) == 0 {
		return nil, nil
	}
	recorded, logged, err := r.refEventOf(commit)
	if err != nil {
		return nil, err
	}
	for i, s := range steps {
		move := &RefMove{Action: "reset", Kind: s.kind}
		if move.Old, err = r.endOf(ctx, s.before, store.Line.Tip); err != nil {
			return nil, err
		}
		if move.New, err = r.endOf(ctx, s.after, func(l store.Line) store.Point { return l.Parent }); err != nil {
			return nil, err
		}
		switch {
		case s.after == nil:
			move.Action = "delete"
		case s.before == nil && recorded.Action == "restore":
			move.Action = "restore"
		case s.before == nil:
			move.Action = "create"
		case move.Old == move.New && recorded.Action != "reset":
			continue // It has only changed lines.
		}
		by := Commit{Author: logged.Author, Principal: logged.Principal, Time: logged.Time, Message: logged.Message}
		events = append(events, Event{ID: fmt.Sprintf("%s-%d", commit.ID, i), Ref: s.name, Commit: by, Moved: move, Next: r.cursor})
	}
	return events, nil
}

// endOf returns the id of a tag's commit, or of one end of a branch's line.
func (r *feedReader) endOf(ctx context.Context, ref *refBody, end func(store.Line) store.Point) (string, error) {
	if ref == nil {
		return "", nil
	} else if ref.Line == 0 {
		return commitID(ref.Commit.point()), nil
	}
	line, err := r.svc.ledger.Line(ctx, ref.Line)
	return commitID(end(line)), err
}
