package catalog

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// landing is where a write's commits went. It is zero if the write changed nothing.
type landing struct {
	Seq    store.Seq `json:"-"`
	Commit string    `json:"commit"` // the id of its last
	// Parent is the id of the commit before its first. For a repeated request, of the commit that it was decided on.
	Parent string `json:"parent"`
}

// write runs decide as one transaction on the branch, and returns its value and
// commit. For a repeated request they are the first one's, so T must survive JSON.
func write[T any](ctx context.Context, b *Branch, message string, wanted []need, decide func(*ledger.Tx) (T, error)) (T, landing, error) {
	return writeKeys(ctx, b, ledger.Request{Message: message, Keys: keysOf(wanted)}, wanted, decide)
}

// CheckWritable refuses a tag or a commit, as any write to it would.
func (b *Branch) CheckWritable() error {
	if b.pinned == nil {
		return nil
	}
	what := "A commit"
	if b.kind == TagRef {
		what = "A tag"
	}
	return refuse(ErrReadOnly, "%s is read-only: %s. Make a branch from it to write", what, b.rev)
}

// maxLineChanges bounds how often one write follows its branch to another line.
const maxLineChanges = 16

// writeKeys may move b: if the branch is reset, or the clean-up mode changes, before the
// write lands, it finds the branch again and decides afresh.
func writeKeys[T any](ctx context.Context, b *Branch, req ledger.Request, wanted []need, decide func(*ledger.Tx) (T, error)) (T, landing, error) {
	if b.pinned != nil {
		refusal := b.CheckWritable()
		if b.refusal != nil {
			refusal = b.refusal
		}
		// The name may have been a branch's when an earlier request with this key landed.
		return transact(ctx, b.Catalog, b.control, decide, func(func(*ledger.Tx) error) (ledger.Result, error) { return ledger.Result{}, refusal })
	}
	signed := func(tx *ledger.Tx) (T, error) {
		if err := firstError(b.checkNeeds(ctx, tx, wanted), b.signature.sign(tx)); err != nil {
			return *new(T), err
		}
		value, err := decide(tx)
		if err == nil {
			err = b.checkStaged(ctx, tx)
		}
		if err == nil {
			err = firstError(b.enforceRules(ctx, tx, &value), notePrincipal(ctx, tx))
		}
		if err == nil {
			err = b.recordStaged(ctx, tx)
		}
		return value, err
	}
	return transact(ctx, b.Catalog, b.line, signed, func(attempt func(*ledger.Tx) error) (ledger.Result, error) {
		// A bounded read may have found a line that was sealed a moment ago.
		stale := b.svc.opts.Ledger.MaxStaleness > 0
		for range maxLineChanges {
			if stale {
				if err := b.follow(ctx); err != nil {
					return ledger.Result{}, err
				}
			}
			req.Line, req.Unprotected, req.Author = b.line, !b.protected, actor(ctx).Name
			result, err := b.svc.ledger.Update(ctx, req, attempt)
			if stale = errors.Is(err, ledger.ErrLineChanged); !stale {
				return result, err
			}
			if err := b.stillThere(ctx); err != nil {
				return ledger.Result{}, err
			}
		}
		return ledger.Result{}, refuse(ErrConflict, "Branch %s was reset again and again during the write; try again", b.rev)
	})
}

// follow points b at the line that its branch has now.
func (b *Branch) follow(ctx context.Context) error {
	now, err := b.at(ctx, b.svc.ledger.Current, b.rev)
	switch {
	case err != nil:
		return err
	case now.pinned != nil:
		return refuse(ErrNoRef, "Branch does not exist: %s", b.rev)
	case now.line != b.line || now.protected != b.protected:
		b.line, b.protected, b.ref = now.line, now.protected, now.ref
	}
	return nil
}

// change is write for an operation that has no value.
func change(ctx context.Context, b *Branch, message string, wanted []need, decide func(*ledger.Tx) error) error {
	_, _, err := write(ctx, b, message, wanted, func(tx *ledger.Tx) (struct{}, error) { return struct{}{}, decide(tx) })
	return err
}

// writeRefs is writeControl for a change to the named ref.
func writeRefs[T any](ctx context.Context, c Catalog, name string, decide func(*ledger.Tx) (T, error)) (T, error) {
	var keys []store.Key
	if checkName(name) == nil {
		keys = []store.Key{refKey(name)}
	}
	return writeControl(ctx, c, fmt.Sprintf("Change ref %s", Path{name}), keys, decide)
}

// writeControl is write for the control line.
func writeControl[T any](ctx context.Context, c Catalog, message string, keys []store.Key, decide func(*ledger.Tx) (T, error)) (T, error) {
	req := ledger.Request{Line: c.control, Author: c.author(ctx), Message: message, Keys: keys}
	signed := func(tx *ledger.Tx) (T, error) {
		value, err := decide(tx)
		if err == nil {
			err = noteEventPrincipal(ctx, tx)
		}
		return value, err
	}
	value, _, err := transact(ctx, c, c.control, signed, func(attempt func(*ledger.Tx) error) (ledger.Result, error) {
		result, err := c.svc.ledger.Update(ctx, req, attempt)
		if errors.Is(err, ledger.ErrLineChanged) {
			err = firstError(c.stillThere(ctx), err)
		}
		return result, err
	})
	return value, err
}
