package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tarncatalog/tarn/internal/maintain"
	"github.com/tarncatalog/tarn/internal/store"
)

// errBranchedNeighbour reports a table that may share files with the swept one, in a catalog
// with several refs. Any of its commits may need them.
var errBranchedNeighbour = errors.New("a catalog with branches or tags has had a table that may share them")

// errNewerNeighbour reports an entry whose files this release cannot list.
var errNewerNeighbour = errors.New("an entry of a kind that only a newer release knows may share them")

// claimants returns the keys that have claimed anything that overlaps claims, by catalog.
func (s *Service) claimants(ctx context.Context, claims []string) (keys map[store.LineID][]store.Key, err error) {
	keys = map[store.LineID][]store.Key{}
	for _, claim := range claims {
		found, err := s.ledger.Claimants(ctx, claim)
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			keys[c.Owner] = append(keys[c.Owner], c.Key)
		}
	}
	return keys, nil
}

// claimingRows returns what is live, by catalog, at each key that has claimed anything that overlaps claims.
func (s *Service) claimingRows(ctx context.Context, claims []string) (map[store.LineID]map[store.Key]store.Row, error) {
	keys, err := s.claimants(ctx, claims)
	for err == nil {
		found := map[store.LineID]map[store.Key]store.Row{}
		for control, keys := range keys {
			if found[control], err = s.liveRows(ctx, control, keys); err != nil {
				return nil, err
			}
		}
		// An entry that was renamed meanwhile was not at its old key, and has claimed a new one.
		before := keys
		if keys, err = s.claimants(ctx, claims); err == nil && maps.EqualFunc(keys, before, slices.Equal) {
			return found, nil
		}
	}
	return nil, err
}

// neighbours returns the live tables and views, in any catalog, whose claims overlap the given ones.
// Those of a dropped catalog count, since nobody has purged them.
func (s *Service) neighbours(ctx context.Context, claims []string) (found []maintain.Neighbour, err error) {
	live, err := s.claimingRows(ctx, claims)
	if err != nil {
		return nil, err
	}
	for _, rows := range live {
		for _, row := range rows {
			if !knownOnBranch(row.Kind) {
				return nil, errNewerNeighbour
			} else if row.Kind != Table && row.Kind != View {
				continue
			}
			body, err := decodeRow[pointer](row)
			if err != nil {
				return nil, err
			}
			// A claim outlives its entry, so the key may now hold a table that is somewhere else.
			n := maintain.Neighbour{File: body.File.Location, Checksum: body.File.Checksum, IsTable: row.Kind == Table}
			if overlap(body.claims(), claims) && !slices.Contains(found, n) {
				found = append(found, n)
			}
		}
	}
	return found, nil
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(claim string) bool { return covers(b, claim) }) ||
		slices.ContainsFunc(b, func(claim string) bool { return covers(a, claim) })
}

// liveRows reads keys on the one branch of the catalog that has the given control line.
// A dropped entry that can be restored counts as live.
func (s *Service) liveRows(ctx context.Context, control store.LineID, keys []store.Key) (map[store.Key]store.Row, error) {
	snapshot, err := s.ledger.Current(ctx, control)
	if err != nil {
		return nil, err
	}
	refs, err := snapshot.List(ctx, store.Query{Parent: refsParent, Limit: 1})
	if len(refs) == 0 {
		return nil, err
	}
	// Only the default branch of a catalog that has no other ref is unprotected.
	ref, err := decodeRow[refBody](refs[0])
	if err != nil {
		return nil, err
	}
	if refs[0].Kind != BranchRef || ref.Protected {
		return nil, errBranchedNeighbour
	}
	if snapshot, err = s.ledger.Current(ctx, ref.Line); err != nil {
		return nil, err
	}
	rows, err := snapshot.GetMany(ctx, keys)
	if err != nil {
		return nil, err
	}
	return rows, s.asEntries(ctx, rows)
}
