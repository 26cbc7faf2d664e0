package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/store"
)

// HolderNamed returns the one holder, among the given kinds, that has a name. It never guesses between two.
//
// An admin may ask, and so may whoever manages an object, if one is given: they could grant to any holder.
// Anyone else finds only what they are or hold themselves.
func (s *Service) HolderNamed(ctx context.Context, name string, managed *Securable, kinds ...auth.Kind) (none auth.Holder, err error) {
	id := s.Caller(ctx)
	if managed != nil {
		if _, err := s.findTarget(ctx, *managed, auth.Manage); err != nil {
			return none, err
		}
	}
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return none, err
	}
	anyone := managed != nil || id.Admin
	var found []string
	for _, kind := range kinds {
		if l, err := lifeOf(ctx, root.Get, auth.Holder{Kind: kind, Name: name}); err != nil {
			return none, err
		} else if anyone && l.alive || slices.Contains(id.Grantees, l.Grantee) {
			found = append(found, string(kind))
		}
	}
	switch {
	case len(found) == 1:
		return auth.Holder{Kind: auth.Kind(found[0]), Name: name}, nil
	case len(found) > 1:
		return none, refuse(ErrAmbiguous, "%s is the name of a %s: say which kind is meant", Path{name}, strings.Join(found, " and of a "))
	case !anyone:
		return none, s.needAdmin(ctx)
	}
	words := make([]string, len(kinds))
	for i, kind := range kinds {
		words[i] = string(kind)
	}
	return none, refuse(ErrNoHolder, "No %s is named %s", strings.Join(words, " or "), Path{name})
}
