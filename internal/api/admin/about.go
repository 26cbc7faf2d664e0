package admin

import (
	"maps"
	"time"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// about is what users say of anything that they define.
type about struct {
	Comment    string            `json:"comment,omitzero"`
	Properties map[string]string `json:"properties"`
}

func (a about) parsed() catalog.About { return catalog.About(a) }

// described is the part that the replies for all such things share.
type described struct {
	about
	Created time.Time `json:"created,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
}

func describe(a catalog.About, audit catalog.Audit) described {
	return described{about(a), audit.Created, audit.Updated}
}

// edit changes an about. What it does not name stays.
type edit struct {
	Comment *string           `json:"comment"`
	Set     map[string]string `json:"set"`
	Remove  []string          `json:"remove"`
}

func (e edit) change(a *catalog.About) error {
	if e.Comment != nil {
		a.Comment = *e.Comment
	}
	return update(a.Properties, e.Set, e.Remove)
}

func (e edit) apply(to *catalog.Editable) error { return e.change(&to.About) }

func update(values, set map[string]string, remove []string) error {
	for _, key := range remove {
		if _, both := set[key]; both {
			return setAndRemoved(key)
		}
		delete(values, key)
	}
	maps.Copy(values, set)
	return nil
}

// setAndRemoved is the catalog's kind of refusal, so that an idempotency key keeps it.
func setAndRemoved(key string) error {
	return &catalog.Error{Kind: catalog.ErrInvalid, Message: wire.Clip("Cannot both set and remove " + key)}
}

// renaming gives something on the root line another name.
type renaming struct {
	To string `json:"to"`
}

func (r renaming) apply(e *catalog.Editable) error {
	e.Name = r.To
	return nil
}

// sendAll answers with a whole list, as the reply's one member.
func sendAll[T, R any](q *request, member string, items []T, convert func(T) R) error {
	replies := make([]R, len(items))
	for i, item := range items {
		replies[i] = convert(item)
	}
	return q.send(map[string][]R{member: replies})
}

// sendOne answers with the result of a call.
func sendOne[T, R any](q *request, convert func(T) R) func(T, error) error {
	return func(value T, err error) error {
		if err != nil {
			return err
		}
		return q.send(convert(value))
	}
}
