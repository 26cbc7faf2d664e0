package catalog

import (
	"cmp"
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

// Once returns a view of the catalog whose next write is made under the given key.
func (c Catalog) Once(once Once) Catalog {
	c.once = &once
	return c
}

// answer is what a receipt stores: a write's value, or its refusal.
type answer[T any] struct {
	Value   T       `json:"value,omitzero"`
	Landing landing `json:"landing,omitzero"`
	Refusal *Error  `json:"refusal,omitzero"`
}

// transact gives update an attempt that runs decide, and settles the request's key. A refusal's receipt goes to line.
func transact[T any](ctx context.Context, c Catalog, line store.LineID, decide func(*ledger.Tx) (T, error),
	update func(attempt func(*ledger.Tx) error) (ledger.Result, error),
) (value T, landed landing, err error) {
	if err := c.signature.check(); err != nil {
		return value, landed, err
	}
	result, err := update(func(tx *ledger.Tx) (err error) {
		if value, err = decide(tx); err != nil {
			return err
		}
		if landed = (landing{Commit: tx.LastID()}); landed.Commit != "" {
			landed.Parent = commitID(tx.Snapshot().Point())
		}
		receipt, err := c.receipt(ctx, answer[T]{Value: value, Landing: landed})
		tx.SetReceipt(receipt)
		if c.svc.beforeCommit != nil {
			c.svc.beforeCommit()
		}
		return err
	})
	if err == nil {
		c.svc.janitor.run(ctx, result.Jobs)
		if landed.Seq = result.Seq; landed.Seq > 0 {
			landed.Parent = cmp.Or(result.Follows, EmptyCommit)
		}
		return value, landed, nil
	}

	err = classify(err)
	var refusal *Error
	if c.once != nil && errors.As(err, &refusal) {
		// A client deletes its files on a refusal, so the refusal must own the key
		// before it is sent: a repeat that is still in flight then cannot land.
		if failure := c.keepRefusal(ctx, line, refusal); failure != nil {
			err = failure
		}
	}
	var duplicate *ledger.DuplicateError
	if errors.As(err, &duplicate) {
		return replay[T](c.once, duplicate.Receipt)
	}
	if c.once != nil && !errors.As(err, &refusal) {
		// This attempt's failure says nothing of an earlier one's.
		if first, failure := c.svc.ledger.Receipt(ctx, c.receiptScope(ctx), c.once.Key); failure != nil {
			err = fmt.Errorf("%w: %w; look for an earlier request with this key: %w", ErrUnknownOutcome, err, failure)
		} else if first != nil {
			return replay[T](c.once, first)
		}
	}
	return *new(T), landing{}, err
}

func (c Catalog) keepRefusal(ctx context.Context, line store.LineID, refusal *Error) error {
	receipt, err := c.receipt(ctx, answer[struct{}]{Refusal: refusal})
	if err != nil {
		return err
	}
	return c.svc.ledger.Refuse(ctx, line, receipt)
}

func (c Catalog) receiptScope(ctx context.Context) string {
	return c.catalogID + "/" + string(actor(ctx).Handle)
}

// receipt returns nil if the request has no key.
func (c Catalog) receipt(ctx context.Context, answer any) (*store.Receipt, error) {
	if c.once == nil {
		return nil, nil
	}
	result, err := json.Marshal(answer)
	return &store.Receipt{
		Scope: c.receiptScope(ctx), Key: c.once.Key, Fingerprint: c.once.Fingerprint,
		Result: result, Time: time.Now(),
	}, err
}

func replay[T any](once *Once, first *store.Receipt) (T, landing, error) {
	var a answer[T]
	if first.Fingerprint != once.Fingerprint {
		return a.Value, landing{}, refuse(ErrKeyReused, "Idempotency key %s was already used for a different request", once.Key)
	}
	if err := json.Unmarshal(first.Result, &a); err != nil {
		return a.Value, landing{}, fmt.Errorf("%w: the earlier request's receipt is damaged: %w", ErrUnknownOutcome, err)
	}
	if a.Refusal != nil {
		return a.Value, landing{}, a.Refusal
	}
	a.Landing.Seq = first.Seq
	return a.Value, a.Landing, nil
}
