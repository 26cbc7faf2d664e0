package fsck

import (
	"iter"

	"github.com/tarncatalog/tarn/internal/store"
)

// peeker holds the next row of a stream, for a join with another.
type peeker struct {
	at   store.LineRow
	ok   bool
	err  error
	next func() (store.LineRow, error, bool)
	stop func()
}

func peek(rows iter.Seq2[store.LineRow, error]) *peeker {
	p := &peeker{}
	p.next, p.stop = iter.Pull2(rows)
	p.advance()
	return p
}

func (p *peeker) advance() {
	p.at, p.err, p.ok = p.next()
	p.ok = p.ok && p.err == nil
}
