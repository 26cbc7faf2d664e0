package catalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// KeyLifetime is how long a client may go on repeating a request under one key.
const KeyLifetime = 30 * time.Minute

// Once makes a write safe to repeat: of all requests with one key, the first to
// succeed or be refused decides the answer for the rest.
type Once struct {
	Key         string
	Fingerprint string // of the request's target and body; a key is bound to it
}

// Once returns a view of b whose next write is made under the given key.
func (b *Branch) Once(once Once) *Branch {
	keyed := *b
	keyed.once = &once
	return &keyed
}

// answer is what a receipt stores: a write's value, or its refusal.
type answer[T any] struct {
	Value   T      `json:"value,omitzero"`
	Refusal *Error `json:"refusal,omitzero"`
}

// write runs decide as one transaction on the branch, and returns its value and
// commit. For a repeated request they are the first one's, so T must survive JSON.
func write[T any](ctx context.Context, b *Branch, message string, paths []Path, decide func(*ledger.Tx) (T, error)) (value T, seq store.Seq, err error) {
	req := ledger.Request{Line: b.line, Author: anonymous, Message: message, Keys: keys(paths)}
	result, err := b.svc.ledger.Update(ctx, req, func(tx *ledger.Tx) (err error) {
		if value, err = decide(tx); err != nil {
			return err
		}
		receipt, err := b.receipt(answer[T]{Value: value})
		tx.SetReceipt(receipt)
		if b.svc.beforeCommit != nil {
			b.svc.beforeCommit()
		}
		return err
	})
	if err == nil {
		b.svc.janitor.run(ctx, result.Jobs)
		return value, result.Seq, nil
	}

	err = classify(err)
	var refusal *Error
	if b.once != nil && errors.As(err, &refusal) {
		// A client deletes its files on a refusal, so the refusal must own the key
		// before it is sent: a repeat that is still in flight then cannot land.
		if failure := b.keepRefusal(ctx, refusal); failure != nil {
			err = failure
		}
	}
	var duplicate *ledger.DuplicateError
	if errors.As(err, &duplicate) {
		return replay[T](b.once, duplicate.Receipt)
	}
	if b.once != nil && !errors.As(err, &refusal) {
		// This attempt's failure says nothing of an earlier one's.
		if first, failure := b.svc.ledger.Receipt(ctx, b.receiptScope(), b.once.Key); failure != nil {
			err = fmt.Errorf("%w: %w; look for an earlier request with this key: %w", ErrUnknownOutcome, err, failure)
		} else if first != nil {
			return replay[T](b.once, first)
		}
	}
	return *new(T), 0, err
}

// change is write for an operation that has no value.
func change(ctx context.Context, b *Branch, message string, paths []Path, decide func(*ledger.Tx) error) error {
	_, _, err := write(ctx, b, message, paths, func(tx *ledger.Tx) (struct{}, error) { return struct{}{}, decide(tx) })
	return err
}

func (b *Branch) keepRefusal(ctx context.Context, refusal *Error) error {
	receipt, err := b.receipt(answer[struct{}]{Refusal: refusal})
	if err != nil {
		return err
	}
	return b.svc.ledger.Refuse(ctx, b.line, receipt)
}

func (b *Branch) receiptScope() string { return b.catalogID + "/" + anonymous }

// receipt returns nil if the request has no key.
func (b *Branch) receipt(answer any) (*store.Receipt, error) {
	if b.once == nil {
		return nil, nil
	}
	result, err := json.Marshal(answer)
	return &store.Receipt{
		Scope: b.receiptScope(), Key: b.once.Key, Fingerprint: b.once.Fingerprint,
		Result: result, Time: time.Now(),
	}, err
}

func replay[T any](once *Once, first *store.Receipt) (T, store.Seq, error) {
	var a answer[T]
	if first.Fingerprint != once.Fingerprint {
		return a.Value, 0, refuse(ErrKeyReused, "Idempotency key %s was already used for a different request", once.Key)
	}
	if err := json.Unmarshal(first.Result, &a); err != nil {
		return a.Value, 0, fmt.Errorf("%w: the earlier request's receipt is damaged: %w", ErrUnknownOutcome, err)
	}
	if a.Refusal != nil {
		return a.Value, 0, a.Refusal
	}
	return a.Value, first.Seq, nil
}
