package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// A grant hangs on an object's id: a metalake's on the root line, and any other on its catalog's
// control line. Neither line has branches, so no merge, reset or old tag brings back a revoked one.
//
// Invariant: each change to a grantee's grants gives its row under granteesParent a new id.
// What is cached under that id therefore never goes stale.

const (
	kindGrantee store.Kind = "grantee"
	kindGrant   store.Kind = "grant"

	granteesParent = "grants"
)

func granteeKey(g auth.Grantee) store.Key {
	return store.Key{Parent: granteesParent, Name: string(g.Kind) + ":" + string(g.Handle)}
}

func granteeOf(key store.Key) auth.Grantee {
	kind, handle, _ := strings.Cut(key.Name, ":")
	return auth.Grantee{Kind: auth.Kind(kind), Handle: auth.Handle(handle)}
}

func grantKey(g auth.Grantee, id string) store.Key {
	return store.Key{Parent: granteesParent + "/" + granteeKey(g).Name, Name: id}
}

var everyone = auth.Grantee{Kind: auth.Role, Handle: auth.EveryoneRole}

type grantBody struct {
	Privileges []auth.Privilege `json:"privileges"`
	// Owns says that the grantee was made the owner. It only leads to the object, whose marks decide.
	Owns bool `json:"owns,omitzero"`
	// Kind and Name are the object's as of the grant, to show once it has gone.
	Kind    store.Kind     `json:"kind"`
	Name    Path           `json:"name"`
	Unknown jsontext.Value `json:",embed"`
}

// openBranch is everyone's grant on a default branch, until that is changed. So a grant on a table is enough to commit to it.
var openBranch = grantBody{Privileges: []auth.Privilege{auth.Write}, Kind: BranchRef}

// holding is all of one grantee's grants on one line. It is shared, so nobody may change it.
type holding struct {
	grantee auth.Grantee
	grants  map[string]*grantBody // by the object's id
	// admits says that one of them is on something other than a ref, and so lets the grantee into the catalog.
	admits bool
}

// holdingOf returns nil for a grantee that has never had a grant on the line.
func (s *Service) holdingOf(ctx context.Context, line ledger.Snapshot, g auth.Grantee) (*holding, error) {
	entry, err := line.Get(ctx, granteeKey(g))
	if entry == nil {
		return nil, err
	}
	if known, ok := s.holdings.GetIfPresent(entry.ID); ok {
		return known, nil
	}
	h := &holding{grantee: g, grants: map[string]*grantBody{}}
	for row, err := range children(ctx, line, grantKey(g, "").Parent, kindGrant) {
		if err != nil {
			return nil, err
		}
		body, err := decodeRow[grantBody](row)
		if err != nil {
			return nil, err
		}
		h.grants[row.Name], h.admits = body, h.admits || !knownRef(body.Kind)
	}
	s.holdings.Set(entry.ID, h)
	return h, nil
}

func (s *Service) holdingsOf(ctx context.Context, line ledger.Snapshot, grantees []auth.Grantee) (all []*holding, err error) {
	for _, g := range grantees {
		if h, err := s.holdingOf(ctx, line, g); err != nil {
			return nil, err
		} else if h != nil {
			all = append(all, h)
		}
	}
	return all, nil
}

// editGrant changes what a grantee has on an object, and reports the result and whether that is new.
func editGrant(ctx context.Context, tx *ledger.Tx, g auth.Grantee, on target, edit func(*grantBody)) (after grantBody, changed bool, err error) {
	key, before := grantKey(g, on.id), &grantBody{}
	open := g == everyone && on.defaultBranch
	entry, err := tx.Get(ctx, key)
	if entry != nil {
		before, err = ledger.Decode[grantBody](entry)
	} else if open {
		before = &openBranch
	}
	if err != nil {
		return after, false, err
	}
	after = *before
	after.Privileges, after.Kind, after.Name = slices.Clone(before.Privileges), on.kind, on.name
	if edit(&after); slices.Equal(before.Privileges, after.Privileges) && before.Owns == after.Owns {
		return after, false, nil
	}
	if len(after.Privileges) == 0 && !after.Owns && !open {
		tx.Delete(key)
	} else {
		err = tx.Put(newRow(ctx, key, kindGrant), after, nil)
	}
	return after, true, firstError(err, tx.Put(newRow(ctx, granteeKey(g), kindGrantee), struct{}{}, nil))
}
