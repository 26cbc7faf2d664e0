package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// MaxOperations bounds the operations in one commit of contents.
const MaxOperations = 10_000

// Operation puts a content, deletes one, or, with neither, only asks that a path be unchanged.
type Operation struct {
	Path   Path
	Put    *Content // its ID is empty for a new entry
	Delete bool
}

// Added is the id that a new entry got.
type Added struct {
	Path Path
	ID   string
}

// Committed is the result of CommitContents.
type Committed struct {
	Commit string
	Added  []Added
}

// CommitContents applies all of the operations as one commit, or none.
//
// The client decided on them at expected, which must be in the branch's history; nil stands for the head.
// Each path must have the same value now as it had there, or the error is a *ClashError. To rename, delete
// the old path and put the content, with its id, at the new. To replace, delete a path and then put a
// content without an id there. An id therefore comes only from a key that the commit watches, and stays unique.
func (b *Branch) CommitContents(ctx context.Context, expected *Branch, ops []Operation) (Committed, error) {
	paths, err := checkOperations(ops)
	if err = firstError(b.admits(Table), err); err != nil {
		return Committed{}, err
	}
	locks := keys(paths)
	writes := slices.ContainsFunc(ops, func(op Operation) bool { return op.Put != nil || op.Delete })
	if !writes {
		locks = append(locks, historyKey)
	}
	done, landed, err := writeKeys(ctx, b, ledger.Request{Keys: locks}, needsOf(ops, writes), func(tx *ledger.Tx) (Committed, error) {
		c := &committer{Branch: b, tx: tx, ops: ops, paths: paths}
		if err := c.read(ctx, expected); err != nil {
			return Committed{}, err
		}
		if err := c.compare(); err != nil {
			return Committed{}, err
		}
		if !writes && len(c.clashes) == 0 { // A commit needs a row.
			return Committed{}, (&combiner{tx: tx}).mark()
		}
		done, err := c.apply(ctx)
		if len(c.clashes) > 0 {
			tx.Discard()
			if first, found, err := c.resent(ctx); found || err != nil {
				return first, err
			}
		}
		return done, err
	})
	done.Commit = cmp.Or(landed.Commit, done.Commit)
	return done, err
}

func needsOf(ops []Operation, writes bool) []need {
	wanted, deleted := make([]need, len(ops)), map[store.Key]bool{}
	for i, op := range ops {
		switch wanted[i].path = op.Path; {
		case op.Delete:
			wanted[i].p, deleted[op.Path.key()] = auth.Drop, true
		case op.Put == nil && writes: // Alone, it would still move the branch.
			wanted[i].p = auth.Use
		case deleted[op.Path.key()]:
			wanted[i].p = auth.Create
		default:
			wanted[i].p, wanted[i].orCreate = auth.Write, true
		}
	}
	return wanted
}

func checkOperations(ops []Operation) ([]Path, error) {
	if len(ops) == 0 || len(ops) > MaxOperations {
		return nil, refuse(ErrInvalid, "A commit takes from 1 to %d operations, and this one has %d", MaxOperations, len(ops))
	}
	paths, last := make([]Path, len(ops)), map[store.Key]Operation{}
	for i, op := range ops {
		kind := Table
		if op.Put != nil {
			if err := op.Put.check(op.Path); err != nil {
				return nil, err
			}
			kind = op.Put.Kind
		}
		if err := op.Path.checkContent(kind); err != nil {
			return nil, refuse(ErrInvalid, "Invalid key %.200q: %v", op.Path, err)
		}
		if before, again := last[op.Path.key()]; again && (!before.Delete || op.Put == nil || op.Put.ID != "") {
			return nil, refuse(ErrInvalid, "Duplicate key in commit operations: %s. Only a delete, followed by a put without an id, may share one", op.Path)
		}
		paths[i], last[op.Path.key()] = op.Path, op
	}
	return paths, nil
}

// committer is one attempt at CommitContents. Its slices run parallel to ops.
type committer struct {
	*Branch
	tx    *ledger.Tx
	ops   []Operation
	paths []Path

	expected  store.Point
	then, now []*Entry // at expected, and at the head
	clashes   []Clash
}

func (c *committer) read(ctx context.Context, expected *Branch) (err error) {
	head := c.tx.Snapshot()
	c.tx.Watch(keys(c.paths)...)
	if c.now, err = entriesAt(ctx, head, c.paths); err != nil {
		return err
	}
	if c.expected, c.then = head.Point(), c.now; expected == nil {
		return nil
	}
	if c.expected, err = expected.point(ctx); err != nil || c.expected == head.Point() {
		return err
	}
	if err := c.checkInHistory(ctx, c.expected, head.Point()); err != nil {
		return err
	}
	c.then, err = expected.trusted().Entries(ctx, c.paths)
	return err
}

func (b *Branch) checkInHistory(ctx context.Context, p, head store.Point) error {
	within, err := b.svc.ledger.Precedes(ctx, p, head)
	if err == nil && !within {
		return refuse(ErrNoRef, "Could not find commit '%s' in reference '%s'", commitID(p), b.rev.Ref)
	}
	return err
}

// sources returns, for each put, the path of the entry that it carries on, or nil for a new one.
func (c *committer) sources() ([]Path, error) {
	deleted := map[string]*Entry{}
	for i, op := range c.ops {
		if op.Delete && c.then[i] != nil {
			deleted[c.then[i].ID] = c.then[i]
		}
	}
	freed := map[store.Key]bool{}
	sources := make([]Path, len(c.ops))
	for i, op := range c.ops {
		old := c.then[i]
		switch {
		case op.Put == nil:
			freed[op.Path.key()] = op.Delete
			continue
		case op.Put.ID == "" && (old == nil || freed[op.Path.key()]):
			continue
		case op.Put.ID == "":
			return nil, refuse(ErrInvalid, "New value to update existing key '%s' has no content ID", op.Path)
		case old == nil:
			if old = deleted[op.Put.ID]; old == nil {
				return nil, refuse(ErrInvalid, "New value for key '%s' must not have a content ID, unless the commit deletes that content's old key", op.Path)
			}
			delete(deleted, old.ID) // It can go to one place only.
		case old.ID != op.Put.ID:
			return nil, refuse(ErrInvalid, "Key '%s' already exists with content ID %s, not %.100s", op.Path, old.ID, op.Put.ID)
		}
		if old.Kind != op.Put.Kind {
			return nil, refuse(ErrInvalid, "Content %s is a %s, and cannot become a %s", old.ID, old.Kind, op.Put.Kind)
		}
		sources[i] = old.Path
	}
	return sources, nil
}

// apply finds every clash before it reads any file.
func (c *committer) apply(ctx context.Context) (done Committed, err error) {
	sources, err := c.sources()
	if err != nil {
		return done, err
	}
	if len(c.clashes) == 0 {
		for i, op := range c.ops {
			if op.Delete {
				if e := c.now[i]; e != nil && !knownOnBranch(e.Kind) {
					return done, unknownKind(store.Row{Key: op.Path.key(), Kind: e.Kind})
				}
				c.tx.Delete(op.Path.key())
			}
		}
		if err := c.checkShape(ctx); err != nil {
			return done, err
		}
	}
	if len(c.clashes) > 0 {
		return done, &ClashError{c.clashes}
	}
	for i, op := range c.ops {
		if op.Put == nil {
			continue
		}
		var old *ledger.Entry
		if sources[i] != nil {
			if old, err = c.tx.Snapshot().Get(ctx, sources[i].key()); err != nil {
				return done, err
			}
		}
		id, err := c.putContent(ctx, c.tx, op.Path, old, op.Put)
		if err != nil {
			return done, err
		}
		if old == nil {
			done.Added = append(done.Added, Added{op.Path, id})
		}
	}
	return done, nil
}
