package catalog

import (
	"context"
	"strings"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Branch is a catalog at one revision, as one request sees it. At the head of a
// branch it can be written. At a tag or a commit it is read-only.
type Branch struct {
	Catalog
	rev    Revision // with its Ref filled in, unless it names only a commit
	kind   RefKind  // of that ref
	ref    *store.Row
	line   store.LineID
	pinned *store.Point // nil at the head of a branch
	// past says that pinned is no ref's head, and so may have been pruned.
	past bool
	// protected says that other refs may need the tables' files, so engines must not clean up.
	protected bool
	refusal   *Error // answers every write, if set
}

// Refusing returns an empty view, for a write whose ref could not be found. It answers
// with the refusal, unless the request repeats one under the same key that had another answer.
func (c Catalog) Refusing(refusal *Error) *Branch {
	return &Branch{Catalog: c, pinned: &store.Point{}, protected: true, refusal: refusal}
}

// Revision returns what b was asked for by, with the default branch named.
func (b *Branch) Revision() Revision { return b.rev }

// Branch returns the head of a catalog's default branch.
func (s *Service) Branch(ctx context.Context, name Name) (*Branch, error) {
	return s.At(ctx, name, Revision{})
}

// lineHint keys the lines that the last request to a ref, or of a principal, read. The next
// is likely to read the same, so it asks for their heads in one query and not in three.
type lineHint struct {
	catalog   Name
	ref       string
	principal string
}

func (s *Service) prefetch(ctx context.Context, hint lineHint) error {
	if s.exclusive {
		return nil
	}
	if lines, ok := s.hints.GetIfPresent(hint); ok {
		return s.ledger.Prefetch(ctx, lines[:]...)
	}
	return nil
}

func (s *Service) remember(hint lineHint, lines [3]store.LineID) {
	if known, _ := s.hints.GetIfPresent(hint); known != lines {
		s.hints.Set(hint, lines)
	}
}

// At returns a catalog at a revision.
func (s *Service) At(ctx context.Context, name Name, rev Revision) (*Branch, error) {
	hint := lineHint{catalog: name, ref: rev.Ref}
	if err := s.prefetch(ctx, hint); err != nil {
		return nil, err
	}
	c, err := s.Catalog(ctx, name)
	if err != nil {
		return nil, err
	}
	b, err := c.At(ctx, rev)
	if err == nil && !s.exclusive {
		lines := [...]store.LineID{store.Root, c.control, max(b.line, store.Root)}
		s.remember(hint, lines)
		if id := auth.From(ctx); id != nil {
			s.remember(lineHint{principal: id.Name}, lines)
		}
	}
	return b, err
}

// At returns the catalog at a revision.
func (c Catalog) At(ctx context.Context, rev Revision) (*Branch, error) {
	return c.at(ctx, c.svc.ledger.Snapshot, rev)
}

// snapshotter is how fresh a read must be: Ledger.Snapshot or Ledger.Latest.
type snapshotter func(context.Context, store.LineID) (ledger.Snapshot, error)

func (c Catalog) at(ctx context.Context, take snapshotter, rev Revision) (*Branch, error) {
	b := &Branch{Catalog: c, rev: rev}
	if rev.Ref == "" && rev.Commit == "" {
		b.rev.Ref = c.defaultBranch
	}
	var p store.Point
	if b.rev.Ref != "" {
		control, err := take(ctx, c.control)
		if err != nil {
			return nil, err
		}
		entry, ref, err := findRef(ctx, control.Get, b.rev.Ref)
		if err != nil {
			return nil, err
		}
		b.kind, b.ref, b.line, b.protected, p = entry.Kind, &entry.Row, ref.Line, ref.Protected, ref.Commit.point()
		if b.kind == BranchRef && rev.Commit == "" && len(rev.Steps) == 0 {
			return b, nil
		}
		if b.kind == BranchRef {
			head, err := take(ctx, b.line)
			if err != nil {
				return nil, err
			}
			p = head.Point()
		}
	}
	head := p
	p, err := c.walk(ctx, b.rev, head)
	b.past = p != head
	// Whatever the mode, nobody should clean up by what an old commit holds.
	b.pinned, b.line, b.protected = &p, p.Line, true
	return b, err
}

// walk goes from the head of rev's ref, if it has one, to the commit that rev names.
func (c Catalog) walk(ctx context.Context, rev Revision, p store.Point) (store.Point, error) {
	l := c.svc.ledger
	if rev.Commit != "" && rev.Commit != commitID(p) {
		head := p
		var err error
		if p, err = c.findCommit(ctx, rev.Commit); err != nil {
			return p, err
		}
		if rev.Ref != "" {
			if within, err := l.Precedes(ctx, p, head); err != nil {
				return p, err
			} else if !within {
				return p, refuse(ErrNoRef, "Commit %s is not in the history of %s", rev.Commit, rev.Ref)
			}
		}
	}
	for _, step := range rev.Steps {
		var err error
		found := true
		switch {
		case step.Merged:
			var log []ledger.Commit
			log, err = l.Log(ctx, p, 1)
			if found = len(log) > 0 && log[0].Merged.Line != 0; found {
				p = log[0].Merged
			}
		case !step.AsOf.IsZero():
			p, err = l.AsOf(ctx, p, step.AsOf)
		default:
			p, found, err = l.Back(ctx, p, step.Back)
		}
		if err != nil {
			return p, err
		}
		if !found {
			return p, refuse(ErrNoRef, "Commit does not exist: %s leads out of the history", rev)
		}
	}
	return p, nil
}

func (c Catalog) findCommit(ctx context.Context, prefix string) (store.Point, error) {
	if isHash(prefix) && strings.HasPrefix(EmptyCommit, prefix) {
		return store.Point{}, nil
	}
	var found []store.Point
	if isHash(prefix) {
		var err error
		if found, err = c.svc.ledger.Find(ctx, c.control, prefix); err != nil {
			return store.Point{}, err
		}
	}
	switch len(found) {
	case 0:
		return store.Point{}, refuse(ErrNoRef, "Commit does not exist: %.64s", prefix)
	case 1:
		return found[0], nil
	}
	return store.Point{}, refuse(ErrInvalid, "Several commits start with %s: give more digits", prefix)
}

func commitID(p store.Point) string {
	if p.Line == 0 {
		return EmptyCommit
	}
	return p.ID
}

// isCommit reports whether a commit has the given id, which may be cut short.
func isCommit(p store.Point, id string) bool {
	return isHash(id) && strings.HasPrefix(commitID(p), strings.ToLower(id))
}

func (b *Branch) take(ctx context.Context, take snapshotter) (ledger.Snapshot, error) {
	if b.past { // Otherwise the answer would depend on what is cached.
		if err := b.svc.ledger.CheckKept(ctx, *b.pinned); err != nil {
			return ledger.Snapshot{}, err
		}
	}
	if b.pinned != nil {
		return b.svc.ledger.At(ctx, *b.pinned)
	}
	return take(ctx, b.line)
}

func (b *Branch) snapshot(ctx context.Context) (ledger.Snapshot, error) {
	return b.take(ctx, b.svc.ledger.Snapshot)
}

// Pin returns a read-only view of the commit that b is at now, for several reads that must agree.
func (b *Branch) Pin(ctx context.Context) (*Branch, error) {
	p, err := b.point(ctx)
	if err != nil {
		return nil, err
	}
	pinned := *b
	pinned.pinned = &p
	pinned.line, pinned.protected = pinned.pinned.Line, true
	return &pinned, nil
}

// Ref describes where b is: its ref, if it has one, and the commit that it reads.
func (b *Branch) Ref(ctx context.Context) (Ref, error) {
	p, err := b.point(ctx)
	return Ref{Name: b.rev.Ref, Kind: b.kind, Head: commitID(p), Default: b.rev.Ref == b.defaultBranch}, err
}

func (b *Branch) point(ctx context.Context) (store.Point, error) {
	if b.pinned != nil {
		return *b.pinned, nil
	}
	snapshot, err := b.snapshot(ctx)
	if err != nil {
		return store.Point{}, err
	}
	return snapshot.Point(), nil
}

// latest returns the commit that rev names now, whatever the node's read mode.
func (c Catalog) latest(ctx context.Context, rev Revision) (store.Point, error) {
	b, err := c.at(ctx, c.svc.ledger.Latest, rev)
	if err != nil {
		return store.Point{}, err
	}
	if b.pinned != nil {
		return *b.pinned, nil
	}
	snapshot, err := c.svc.ledger.Latest(ctx, b.line)
	if err != nil {
		return store.Point{}, err
	}
	return snapshot.Point(), nil
}
