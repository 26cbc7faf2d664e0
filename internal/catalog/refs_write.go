package catalog

import (
	"cmp"
	"context"
	"errors"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// RefChange is the result of changing a ref.
type RefChange struct {
	Ref Ref `json:"ref"` // as it is now; after a delete, as it was
	// Previous is the head that a reset left.
	Previous string `json:"previous,omitzero"`
	// Protected says that this switched the catalog to CleanupByTarn.
	Protected bool `json:"protected,omitzero"`
}

// errHotHorizon reports that a first branch or tag has lost to a commit that raised the horizon.
var errHotHorizon = errors.New("the horizon keeps moving")

// CreateRef makes a branch or a tag. A catalog's first extra ref switches it to CleanupByTarn.
func (c Catalog) CreateRef(ctx context.Context, kind RefKind, name string, from Revision) (RefChange, error) {
	moving := c.followsHead(from, c.defaultBranch)
	return c.addRef(ctx, "create", name, moving, func(*ledger.Tx) (store.Row, store.Point, error) {
		p, err := c.latest(ctx, from)
		return store.Row{Kind: kind}, p, err
	})
}

// followsHead reports that rev is the head of the named ref itself.
func (c Catalog) followsHead(rev Revision, name string) bool {
	return cmp.Or(rev.Ref, c.defaultBranch) == name && rev.Commit == "" && len(rev.Steps) == 0
}

// RestoreRef brings back the ref that last had the name, at the commit where it was deleted.
func (c Catalog) RestoreRef(ctx context.Context, name string) (RefChange, error) {
	return c.addRef(ctx, "restore", name, false, func(tx *ledger.Tx) (store.Row, store.Point, error) {
		entry, err := tx.Snapshot().Last(ctx, refKey(name))
		switch {
		case err != nil:
			return store.Row{}, store.Point{}, err
		case entry == nil:
			return store.Row{}, store.Point{}, refuse(ErrNoRef, "No ref named %s has been deleted, or not since the catalog's horizon", name)
		case !knownRef(entry.Kind):
			return store.Row{}, store.Point{}, unknownKind(entry.Row)
		}
		body, err := ledger.Decode[refBody](entry)
		if err != nil {
			return store.Row{}, store.Point{}, err
		}
		heads, err := c.heads(ctx, body)
		if err != nil {
			return store.Row{}, store.Point{}, err
		}
		return entry.Row, heads[0], nil
	})
}

// addRef makes a ref that has the kind of start's row, and whatever this release does not know of its body.
func (c Catalog) addRef(ctx context.Context, action, name string, moving bool, start func(*ledger.Tx) (store.Row, store.Point, error)) (RefChange, error) {
	if err := c.need(ctx, auth.Branch); err != nil {
		return RefChange{}, err
	}
	if err := checkRefName(name); err != nil {
		return RefChange{}, refuse(ErrInvalid, "Invalid ref name %.300q: %v", name, err)
	}
	switches := 0
	decide := func(tx *ledger.Tx) (done RefChange, err error) {
		if taken, err := tx.Get(ctx, refKey(name)); err != nil {
			return done, err
		} else if taken != nil {
			return done, refuse(ErrRefExists, "%s already exists: %s", title(taken.Kind), name)
		}
		main, body, err := findRef(ctx, tx.Get, c.defaultBranch)
		if err != nil {
			return done, err
		}
		if done.Protected = !body.Protected; done.Protected {
			if switches++; switches == 2 && moving {
				return done, errHotHorizon
			}
			// The line is read before the horizon is, so a rise in between fails the fence.
			line, err := c.svc.ledger.Line(ctx, body.Line)
			if err != nil {
				return done, err
			}
			if err := protect(tx, main, body, line.Horizon); err != nil {
				return done, err
			}
		}
		like, p, err := start(tx)
		if err != nil {
			return done, err
		}
		kind, row := like.Kind, newRow(ctx, refKey(name), like.Kind)
		row.Body = like.Body
		done.Ref = c.describe(name, kind, p)
		event := refEvent{Action: action, Ref: name, Kind: kind, New: commitID(p)}
		if done.Protected {
			event.Cleanup = CleanupByTarn
		}
		return done, errors.Join(c.setRef(ctx, tx, row, p, true), event.record(tx))
	}
	done, err := writeRefs(ctx, c, name, decide)
	if errors.Is(err, errHotHorizon) {
		// A busy table can raise the horizon at every commit. Switching first stops that,
		// and the head, unlike a fixed commit, cannot then be refused.
		plain := c
		plain.once, plain.access = nil, nil
		if err = plain.SetCleanup(ctx, CleanupByTarn); err == nil {
			done, err = writeRefs(ctx, c, name, decide)
			done.Protected = true
		}
	} else if err == nil && done.Protected {
		c.logCleanup(CleanupByTarn)
	}
	return done, err
}

// setRef points a ref at a commit. For a branch that is a new line.
func (c Catalog) setRef(ctx context.Context, tx *ledger.Tx, row store.Row, p store.Point, protected bool) (err error) {
	if err := c.checkHeldHorizon(ctx, tx, p); err != nil {
		return err
	}
	body := refBody{Commit: storedPoint(p)}
	if row.Kind == BranchRef {
		// A branch that is moved again and again must not make each branch of it a copy.
		fork := ledger.Fork{Owner: c.control, Parent: p, Protected: protected, Shallow: row.Seq > 0}
		body = refBody{Protected: protected}
		if body.Line, err = tx.Fork(ctx, fork); err != nil {
			return err
		}
	}
	if row.Body != nil {
		old, err := decodeRow[refBody](row)
		if err != nil {
			return err
		}
		body.Unknown = old.Unknown
	}
	return tx.Put(row, body, nil)
}

// Expected guards a change to a ref. An empty field matches anything.
type Expected struct {
	Kind RefKind
	Head string // a commit's id, or at least its first eight digits
}

// ResetRef moves a branch or a tag to any commit. The ref-log keeps where it was.
func (c Catalog) ResetRef(ctx context.Context, name string, expected Expected, to Revision) (RefChange, error) {
	var retired *refBody
	done, err := writeRefs(ctx, c, name, func(tx *ledger.Tx) (RefChange, error) {
		entry, body, head, err := c.retire(ctx, tx, name, expected, true)
		if err != nil {
			return RefChange{}, err
		}
		if entry.Kind == BranchRef && c.followsHead(Revision{Ref: to.Ref, Commit: to.Commit}, name) {
			// "One back from the head" must not also cut off a commit that comes meanwhile.
			fence := store.Fence{Line: body.Line, Horizon: store.AnySeq}
			if head.Line == body.Line {
				fence.Head = head.Seq
			}
			tx.Fence(fence)
		}
		p, err := c.latest(ctx, to)
		if err != nil {
			return RefChange{}, err
		}
		if err := c.enforceOnReset(ctx, tx, name, body, head, p); err != nil {
			return RefChange{}, err
		}
		event := refEvent{Action: "reset", Ref: name, Kind: entry.Kind, Old: body, New: commitID(p)}
		tx.OnCommit(func() { retired = body })
		done := RefChange{Ref: c.describe(name, entry.Kind, p), Previous: commitID(head)}
		return done, errors.Join(c.setRef(ctx, tx, entry.Row, p, body.Protected), event.record(tx))
	})
	if retired != nil { // As in DeleteRef.
		if heads, err := c.heads(ctx, retired); err == nil {
			done.Previous = commitID(heads[0])
		}
	}
	return done, err
}

// DeleteRef removes a ref other than the default branch. Its commits stay, and RestoreRef brings it back.
func (c Catalog) DeleteRef(ctx context.Context, name string, expected Expected) (RefChange, error) {
	if name == c.defaultBranch {
		return RefChange{}, refuse(ErrInvalid, "The default branch, %s, cannot be deleted", name)
	}
	var retired *refBody
	done, err := writeRefs(ctx, c, name, func(tx *ledger.Tx) (RefChange, error) {
		entry, body, head, err := c.retire(ctx, tx, name, expected, false)
		if err == nil {
			err = c.enforceOnRefDeletion(ctx, tx, name)
		}
		if err != nil {
			return RefChange{}, err
		}
		tx.Delete(entry.Key)
		tx.OnCommit(func() { retired = body })
		return RefChange{Ref: c.describe(name, entry.Kind, head)}, refEvent{Action: "delete", Ref: name, Kind: entry.Kind, Old: body}.record(tx)
	})
	if retired != nil { // With no head expected, a commit may have come just before the seal.
		if heads, err := c.heads(ctx, retired); err == nil {
			done.Ref.Head = commitID(heads[0])
		}
	}
	return done, err
}

// retire checks a ref, and seals a branch's line, so that no commit can follow the ref's change and be lost.
func (c Catalog) retire(ctx context.Context, tx *ledger.Tx, name string, expected Expected, reset bool) (*ledger.Entry, *refBody, store.Point, error) {
	entry, body, err := findRef(ctx, tx.Get, name)
	if err != nil {
		return nil, nil, store.Point{}, err
	}
	wanted := []auth.Privilege{auth.Drop}
	if reset && name == c.defaultBranch { // It says where each entry is, and so what each inherits.
		err = c.need(ctx, auth.Manage)
	} else if reset {
		wanted = append(wanted, auth.Write)
	}
	if err == nil {
		err = c.needOnRef(ctx, entry.Row, wanted...)
	}
	if err != nil {
		return nil, nil, store.Point{}, err
	}
	if expected.Kind != "" && expected.Kind != entry.Kind {
		return nil, nil, store.Point{}, refuse(ErrInvalid, "%s is a %s, not a %s", name, entry.Kind, expected.Kind)
	}
	head := body.Commit.point()
	if entry.Kind == BranchRef {
		line, err := c.svc.ledger.Line(ctx, body.Line)
		if err != nil {
			return nil, nil, head, err
		}
		fence := store.Fence{Line: line.ID, Head: store.AnySeq, Horizon: store.AnySeq, Seal: true}
		if head = line.Tip(); expected.Head != "" {
			fence.Head = line.Head.Seq
		}
		if reset {
			fence.Horizon = line.Horizon
		}
		tx.Fence(fence)
	}
	return entry, body, head, checkHead(entry.Kind, name, head, expected.Head)
}

func checkHead(kind RefKind, name string, head store.Point, expected string) error {
	switch {
	case expected == "" || isCommit(head, expected):
		return nil
	case !isHash(expected):
		return refuse(ErrInvalid, "Invalid expected head %.100q: a commit is %d to 64 hexadecimal digits", expected, minHashDigits)
	}
	return refuse(ErrStaleHead, "%s %s is at %s, not at the expected %s", title(kind), name, commitID(head), expected)
}
