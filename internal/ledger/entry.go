package ledger

import (
	"fmt"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/store"
)

// Entry is one version of an entry. Readers share it, so nobody may change it.
type Entry struct {
	store.Row
	// absentFrom is where a key was found to have no row on its line. Earlier rows may have been pruned.
	absentFrom store.Seq
	decoded    atomic.Value
}

// Decode returns e's body as a T. It parses once for each cached entry, so
// callers share the result and must not change it, and must agree on T.
func Decode[T any](e *Entry) (*T, error) {
	if body, ok := e.decoded.Load().(*T); ok {
		return body, nil
	}
	body := new(T)
	if err := json.Unmarshal(e.Body, body); err != nil {
		return nil, fmt.Errorf("the stored body of %s %q is damaged: %w", e.Kind, e.Name, err)
	}
	e.decoded.Store(body)
	return body, nil
}

func (e *Entry) orNil() *Entry {
	if e.Dead {
		return nil
	}
	return e
}
