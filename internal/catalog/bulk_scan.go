package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/predicate"
	"github.com/tarncatalog/tarn/internal/store"
)

var bulkScope = predicate.OverEntries(predicate.Words{"kind": kindWords})

// Moment pins all that a condition can see. A scan of it takes no lock and gives the same
// matches whenever it is made, so no list of them is ever kept.
type Moment struct {
	Commit  string    `json:"commit"`
	Control store.Seq `json:"control"`
	Root    store.Seq `json:"root"`
	NowMS   int64     `json:"now-ms"`
}

// moment returns the present.
func (b *Branch) moment(ctx context.Context) (Moment, error) {
	entries, err := b.snapshot(ctx)
	if err != nil {
		return Moment{}, err
	}
	control, err := b.svc.ledger.Snapshot(ctx, b.control)
	if err != nil {
		return Moment{}, err
	}
	root, err := b.svc.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return Moment{}, err
	}
	return Moment{commitID(entries.Point()), control.Seq(), root.Seq(), time.Now().UnixMilli()}, nil
}

// Match is an entry that a scan has found.
type Match struct {
	Kind Kind
	Path Path
	// Problem, if set, says why the condition has no answer for it. A run refuses it, unless it has gone or no longer matches.
	Problem string

	id string
}

// scanner finds a condition's matches at one moment.
type scanner struct {
	Catalog
	where   *predicate.Expression
	filter  store.Filter
	now     time.Time
	entries ledger.Snapshot
	judge   *judge
	lines   map[store.LineID]ledger.Snapshot
}

func compileWhere(text string) (*predicate.Expression, error) {
	where, err := bulkScope.Condition(text)
	return where, explainCEL(err, "Invalid condition")
}

func (c Catalog) newScanner(ctx context.Context, text string, at Moment) (*scanner, error) {
	where, err := compileWhere(text)
	if err != nil {
		return nil, err
	}
	s := &scanner{Catalog: c, where: where, filter: filterFor(where.Needs()), now: time.UnixMilli(at.NowMS), lines: map[store.LineID]ledger.Snapshot{}}
	p, err := c.findCommit(ctx, at.Commit)
	if err != nil {
		return nil, err
	}
	for line, seq := range map[store.LineID]store.Seq{c.control: at.Control, store.Root: at.Root} {
		if s.lines[line], err = c.lineAt(ctx, line, seq); err != nil {
			return nil, err
		}
	}
	s.entries, err = c.svc.ledger.At(ctx, p)
	s.judge = c.judge(s.entries)
	return s, err
}

func (c Catalog) lineAt(ctx context.Context, line store.LineID, seq store.Seq) (ledger.Snapshot, error) {
	head, err := c.svc.ledger.Latest(ctx, line)
	if err != nil || head.Seq() == seq {
		return head, err
	} else if seq < 1 || seq > head.Seq() {
		return head, refuse(ErrInvalid, "Invalid scan: it is not one of this catalog")
	}
	p, err := c.svc.ledger.PointOf(ctx, line, seq)
	if err != nil {
		return head, err
	}
	return c.svc.ledger.At(ctx, p)
}

// page returns the matches at one end of a range, and the rest of it.
func (s *scanner) page(ctx context.Context, r store.Range, fromEnd bool) (matches []Match, rest store.Range, err error) {
	rows, rest, err := s.entries.Select(ctx, r, fromEnd, s.filter)
	if err != nil {
		return nil, r, err
	}
	rows = slices.DeleteFunc(rows, func(row store.Row) bool { return isHidden(row.Key) || !knownOnBranch(row.Kind) })
	if rows, err = s.judge.keep(ctx, rows, toShow); err != nil {
		return nil, r, err
	}
	readers := map[store.LineID]*ledger.Reader{s.control: s.lines[s.control].Reader(), store.Root: s.lines[store.Root].Reader()}
	l := &lens{Catalog: s.Catalog, entries: s.entries.Reader().Get, now: s.now}
	l.line = func(_ context.Context, id store.LineID) (*ledger.Reader, error) { return readers[id], nil }
	if err := l.prefetchMarks(ctx, rows, s.where); err != nil {
		return nil, r, err
	}
	for _, row := range rows {
		holds, err := s.where.Holds(ctx, l.show(row))
		problem, err := entryProblem(explainCEL(err, "The condition failed"))
		if err != nil {
			return nil, r, err
		} else if holds || problem != "" {
			matches = append(matches, Match{row.Kind, pathOf(row.Key), problem, row.ID})
		}
	}
	return matches, rest, nil
}

// entryProblem tells what is wrong with one entry from what must stop the whole attempt.
func entryProblem(err error) (string, error) {
	if refusal, ok := errors.AsType[*Error](classify(err)); ok && refusal.Kind != ErrConflict {
		return refusal.Message, nil //nolint:nilerr // The problem is the error.
	} else if errors.Is(err, ErrDamaged) {
		return err.Error(), nil
	}
	return "", err
}

// filterFor passes every entry that has what is needed, and few others. The condition is still run on each.
func filterFor(needs predicate.Needs) store.Filter {
	f := store.Filter{Excuse: `"many-properties":true`}
	for _, kind := range needs.Kinds {
		f.Kinds = append(f.Kinds, Kind(kind))
	}
	if storable(needs.NamePrefix + needs.PathPrefix) {
		f.NamePrefix, f.PathPrefix = needs.NamePrefix, needs.PathPrefix
	}
	// JSON spells only plain text in just one way.
	plain := func(text string) bool {
		return !strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' || strings.ContainsRune(`"\<>&`, c) })
	}
	for _, key := range slices.Sorted(maps.Keys(needs.Properties)) {
		if value := needs.Properties[key]; plain(key) && value != nil && plain(*value) {
			f.Holds = append(f.Holds, `"`+key+`":"`+*value+`"`)
		} else if plain(key) {
			f.Holds = append(f.Holds, `"`+key+`":`)
		}
	}
	return f
}

// MatchCursor is where a listing of matches has got to. The zero value is its start.
type MatchCursor struct {
	At     Moment `json:"at"`
	Parent string `json:"parent"`
	Name   string `json:"name"`
}

// MatchPage is part of a listing of matches. It may be short, or empty, and not the last.
type MatchPage struct {
	Matches []Match
	At      Moment // the same for every page, and what Bulk.At takes
	Next    *MatchCursor
}

// Matches lists the entries for which a condition holds, by namespace and then by name.
func (b *Branch) Matches(ctx context.Context, where string, from MatchCursor, limit int) (page MatchPage, err error) {
	if page.At = from.At; from == (MatchCursor{}) {
		if page.At, err = b.moment(ctx); err != nil {
			return page, err
		}
	} else if !storable(from.Parent + from.Name) {
		return page, refuse(ErrInvalid, "Invalid page token")
	}
	s, err := b.newScanner(ctx, where, page.At)
	if err != nil {
		return page, err
	}
	rest := store.Range{Low: store.Key{Parent: from.Parent, Name: from.Name}, High: store.AllKeys.High}
	// A cursor names a key, so for a caller who may not see them all it stops only at a match.
	for start, anywhere := time.Now(), b.mayAll(auth.Read); !rest.Empty() && (!anywhere || len(page.Matches) < limit && time.Since(start) < bulkStepTime); {
		var found []Match
		if found, rest, err = s.page(ctx, rest, false); err != nil {
			return page, err
		}
		if page.Matches = append(page.Matches, found...); len(page.Matches) > limit {
			page.Matches, rest.Low = page.Matches[:limit], page.Matches[limit].Path.key()
			break
		}
	}
	if !rest.Empty() {
		page.Next = &MatchCursor{page.At, rest.Low.Parent, rest.Low.Name}
	}
	return page, nil
}

// Plan says, for a person, how a condition is evaluated.
type Plan struct {
	// InSQL lists what the database filters by. The node then evaluates the whole condition on what is left.
	InSQL []string
	// Reads lists what it reads beside each entry, all of which a commit checks.
	Reads []string
}

// Explain returns a condition's plan.
func Explain(text string) (plan Plan, _ error) {
	where, err := compileWhere(text)
	if err != nil {
		return plan, err
	}
	add := func(list *[]string, applies bool, format string, args ...any) {
		if applies {
			*list = append(*list, fmt.Sprintf(format, args...))
		}
	}
	f := filterFor(where.Needs())
	add(&plan.InSQL, len(f.Kinds) > 0, "the kind is one of %q", f.Kinds)
	add(&plan.InSQL, f.NamePrefix != "", "the name starts with %q", f.NamePrefix)
	add(&plan.InSQL, f.PathPrefix != "", "the path starts with %q", f.PathPrefix)
	for _, piece := range f.Holds {
		add(&plan.InSQL, true, "the entry holds %s", piece)
	}
	add(&plan.Reads, where.Mentions("namespace"), "its namespace")
	add(&plan.Reads, where.Mentions("catalog"), "the catalog")
	add(&plan.Reads, where.Mentions("owner"), "owners")
	add(&plan.Reads, where.Mentions("labels"), "labels")
	return plan, nil
}
