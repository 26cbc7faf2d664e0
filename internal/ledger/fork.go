package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarncatalog/tarn/internal/store"
)

// Fork describes a new line.
type Fork struct {
	Owner     store.LineID // the control line of its catalog
	Parent    store.Point
	Protected bool
	// Shallow leaves it room for forks of its own, and for theirs, that copy nothing.
	Shallow bool
}

// CreateLine makes a line that starts from parent, for the catalog whose control line is owner.
func (l *Ledger) CreateLine(ctx context.Context, owner store.LineID, parent store.Point, protected bool) (store.LineID, error) {
	return l.createLine(ctx, Fork{Owner: owner, Parent: parent, Protected: protected}, newID())
}

// Fork makes a line at once, in a transaction of its own, which a failover may lose.
// So this write lands only if the line is still there. If it does not land, nothing refers to the line.
func (tx *Tx) Fork(ctx context.Context, f Fork) (store.LineID, error) {
	token := newID()
	id, err := tx.snapshot.line.createLine(ctx, f, token)
	if err == nil {
		tx.Fence(store.Fence{Line: id, Token: token, Head: store.AnySeq, Horizon: store.AnySeq})
	}
	return id, err
}

func (l *Ledger) createLine(ctx context.Context, f Fork, token string) (store.LineID, error) {
	chain, err := l.chain(ctx, f.Parent)
	if err != nil {
		return 0, err
	}
	if err := l.CheckKept(ctx, f.Parent); err != nil {
		return 0, err
	}
	origin := store.Origin{Owner: f.Owner, Parent: f.Parent, Base: f.Parent, Token: token}
	if len(chain) <= maxBases && (!f.Shallow || len(chain) <= maxBases/2) {
		return l.startLine(ctx, origin, f.Protected)
	}
	id, err := l.startOnCopy(ctx, origin, f.Protected, chain)
	if errors.Is(err, errCopyClosed) || errors.Is(err, store.ErrPruned) { // A pruning has closed the copy. The next is a new one.
		return l.startOnCopy(ctx, origin, f.Protected, chain)
	}
	return id, err
}

func (l *Ledger) startLine(ctx context.Context, origin store.Origin, protected bool) (store.LineID, error) {
	id, err := l.store.CreateLine(ctx, origin, protected)
	if err == nil && id <= max(origin.Parent.Line, origin.Base.Line) { // Walks end because numbers fall.
		return 0, fmt.Errorf("commit %s is no longer in the store", origin.Parent.ID)
	}
	return id, err
}

// startOnCopy makes a line whose base is a copy of chain. A pruning that
// sealed the copy before the line was there may not have seen the line.
func (l *Ledger) startOnCopy(ctx context.Context, origin store.Origin, protected bool, chain []store.Point) (id store.LineID, err error) {
	if origin.Base, err = l.line(origin.Parent.Line).flatten(ctx, chain); err != nil {
		return 0, err
	}
	if id, err = l.startLine(ctx, origin, protected); err != nil {
		return 0, err
	}
	base, err := l.Line(ctx, origin.Base.Line)
	if err == nil && base.Sealed {
		err = errCopyClosed
	}
	return id, err
}
