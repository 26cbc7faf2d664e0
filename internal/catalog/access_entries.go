package catalog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// judge works out the caller's rights on the entries of one snapshot. It records no check in any
// transaction, so grants never make writes conflict. It is for one goroutine.
//
// An entry that is on the default branch inherits along its path there, whatever the snapshot calls it.
// Any other inherits only what every namespace that has ever held it gives. Otherwise a table that was
// moved out of reach, and then dropped, would be within reach again through an old tag.
type judge struct {
	c    Catalog
	at   ledger.Snapshot
	main *ledger.Reader // of the default branch; nil until it is needed
	ways map[store.Key]bool
}

func (c Catalog) judge(at ledger.Snapshot) *judge { return &judge{c: c, at: at} }

// mayAll reports that the caller has p on every entry of the catalog.
func (c Catalog) mayAll(p auth.Privilege) bool {
	return c.access == nil || c.access.whole.Inherited().Has(p)
}

func (j *judge) defaultBranch(ctx context.Context) (*ledger.Reader, error) {
	if j.main == nil {
		head, err := j.c.defaultHead(ctx, j.c.access.control)
		if err != nil {
			return nil, err
		}
		j.main = head.Reader()
	}
	return j.main, nil
}

func (c Catalog) defaultHead(ctx context.Context, control ledger.Snapshot) (ledger.Snapshot, error) {
	_, ref, err := findRef(ctx, control.Get, c.defaultBranch)
	if err != nil {
		return ledger.Snapshot{}, err
	}
	return c.svc.ledger.Snapshot(ctx, ref.Line)
}

// above returns the namespaces above a key, from the top down, as far as they exist.
func above(ctx context.Context, get getter, key store.Key) (rows []store.Row, err error) {
	for _, ancestor := range key.Ancestors() {
		entry, err := get(ctx, ancestor)
		if entry == nil || entry.Kind != Namespace {
			return rows, err
		}
		rows = append(rows, entry.Row)
	}
	return rows, nil
}

// lineages returns the chains of namespaces that a row inherits from. It has what all of them give.
func (j *judge) lineages(ctx context.Context, row store.Row) ([][]store.Row, error) {
	main, err := j.defaultBranch(ctx)
	if err != nil {
		return nil, err
	}
	onMain := func(key store.Key) ([][]store.Row, error) {
		entry, err := main.Get(ctx, key)
		if entry == nil || entry.ID != row.ID {
			return nil, err
		}
		chain, err := above(ctx, main.Get, key)
		return [][]store.Row{chain}, err
	}
	if chains, err := onMain(row.Key); err != nil || chains != nil {
		return chains, err
	}
	homes, err := j.c.svc.ledger.TermHolders(ctx, j.c.control, []string{idTerm(row.ID)})
	if err != nil {
		return nil, err
	}
	here, err := above(ctx, j.at.Get, row.Key)
	if err != nil {
		return nil, err
	}
	chains := [][]store.Row{here}
	if r, err := findRecord(ctx, main.Get, row.ID); err != nil {
		return nil, err
	} else if r != nil { // Its last namespaces count by id too, since their names may have been taken.
		chains = append(chains, r.namespaces())
	}
	for _, home := range append(homes, row.Key) {
		if chains, err := onMain(home); err != nil || chains != nil {
			return chains, err
		}
		chain, err := above(ctx, main.Get, home)
		if err != nil {
			return nil, err
		}
		// Its own namespace counts as the default branch has it too, which may be a twin with other grants.
		if home.Parent != row.Parent || len(chain) == len(home.Ancestors()) {
			chains = append(chains, chain)
		}
	}
	return chains, nil
}

// rights returns the caller's rights on a row of the snapshot. It may stop looking once they include enough.
func (j *judge) rights(ctx context.Context, row store.Row, enough auth.Privilege) (auth.Rights, error) {
	a := j.c.access
	if a == nil {
		return auth.All, nil
	}
	rights := a.whole.Inherited()
	if rights.Has(enough) {
		return rights, nil
	}
	if id, isVersion := modelOf(row.Key); isVersion {
		models, err := j.c.locate(ctx, j.at, []string{id})
		if row = models[id]; err != nil || row.ID == "" {
			return rights, err
		}
	}
	own, err := a.own(ctx, row)
	if rights |= own; err != nil || rights.Has(enough) {
		return rights, err
	}
	chains, err := j.lineages(ctx, row)
	if err != nil {
		return 0, err
	}
	inherited := auth.All
	for _, chain := range chains {
		var some auth.Rights
		for _, namespace := range chain {
			own, err := a.own(ctx, namespace)
			if err != nil {
				return 0, err
			}
			some |= own.Inherited()
		}
		inherited &= some
	}
	return rights | inherited, nil
}

// may gives auth.Use on a namespace to whoever has a grant on something inside it.
func (j *judge) may(ctx context.Context, row store.Row, p auth.Privilege) (bool, error) {
	rights, err := j.rights(ctx, row, p)
	if err != nil || rights.Has(p) || p != auth.Use || row.Kind != Namespace {
		return err == nil && rights.Has(p), err
	}
	if j.ways == nil {
		var ids []string
		for _, h := range j.c.access.held {
			ids = slices.AppendSeq(ids, maps.Keys(h.grants))
		}
		rows, err := j.c.locate(ctx, j.at, ids)
		if err != nil {
			return false, err
		}
		j.ways = map[store.Key]bool{}
		for _, row := range rows {
			for _, key := range row.Ancestors() {
				j.ways[key] = true
			}
		}
	}
	return j.ways[row.Key], nil
}

// prepare fetches in one query what judging many rows will read.
func (j *judge) prepare(ctx context.Context, rows []store.Row) error {
	main, err := j.defaultBranch(ctx)
	if err != nil {
		return err
	}
	keys := make([]store.Key, len(rows))
	for i, row := range rows {
		keys[i] = row.Key
	}
	return main.Prefetch(ctx, keys)
}

// keep filters rows of the snapshot in place.
func (j *judge) keep(ctx context.Context, rows []store.Row, privilege func(Kind) auth.Privilege) ([]store.Row, error) {
	if j.c.mayAll(privilege(Table)) {
		return rows, nil
	} else if err := j.prepare(ctx, rows); err != nil {
		return nil, err
	}
	kept := rows[:0]
	for _, row := range rows {
		if may, err := j.may(ctx, row, privilege(row.Kind)); err != nil {
			return nil, err
		} else if may {
			kept = append(kept, row)
		}
	}
	return kept, nil
}

// nearest returns the last entry that exists along a path, or nil, and whether that is the path's end.
func nearest(ctx context.Context, get getter, path Path) (last *ledger.Entry, whole bool, err error) {
	for i, name := range path {
		if checkName(name) != nil {
			return last, false, nil //nolint:nilerr // Nothing can have such a name.
		}
		entry, err := get(ctx, path[:i+1].key())
		if entry == nil {
			return last, false, err
		}
		last = entry
	}
	return last, true, nil
}

// mayAt judges p on the entry of the given kind, or of any, at path. If there is none, it
// reports whether the caller may learn that, and the operation must go on to find so itself.
func (j *judge) mayAt(ctx context.Context, kind Kind, path Path, p auth.Privilege) (bool, error) {
	if j.c.mayAll(p) {
		return true, nil
	}
	entry, whole, err := nearest(ctx, j.at.Get, path)
	switch {
	case err != nil:
		return false, err
	case entry == nil:
		return j.c.mayAll(auth.Browse), nil
	case whole && (kind == "" || entry.Kind == kind):
		return j.may(ctx, entry.Row, p)
	case whole || entry.Kind != Namespace:
		return j.may(ctx, entry.Row, auth.Use)
	}
	return j.may(ctx, entry.Row, auth.Browse)
}

// needAt is mayAt that refuses.
func (j *judge) needAt(ctx context.Context, kind Kind, path Path, p auth.Privilege) error {
	if may, err := j.mayAt(ctx, kind, path, p); err != nil || may {
		return err
	}
	return j.c.lacksAt(ctx, p, kind, path)
}

func (c Catalog) lacksAt(ctx context.Context, p auth.Privilege, kind Kind, path Path) error {
	if len(path) == 0 {
		return c.svc.lacks(ctx, p, "catalog "+c.name.String())
	}
	return c.svc.lacks(ctx, p, fmt.Sprintf("%s %s in catalog %s", cmp.Or(string(kind), "entry"), path, c.name))
}

// mayInside judges p on what is yet to be made in a namespace, which may itself be missing.
func (j *judge) mayInside(ctx context.Context, namespace Path, p auth.Privilege) (bool, error) {
	if j.c.mayAll(p) {
		return true, nil
	}
	entry, _, err := nearest(ctx, j.at.Get, namespace)
	if entry == nil {
		return false, err
	}
	return j.may(ctx, entry.Row, p)
}

// needToCreate checks that the caller may put something new at path.
func (j *judge) needToCreate(ctx context.Context, path Path) error {
	namespace := path[:max(0, len(path)-1)]
	if may, err := j.mayInside(ctx, namespace, auth.Create); err != nil || may {
		return err
	}
	return j.c.lacksAt(ctx, auth.Create, Namespace, namespace)
}

// allowed returns b's snapshot, if the caller has p on the entry at path there.
func (b *Branch) allowed(ctx context.Context, kind Kind, path Path, p auth.Privilege) (ledger.Snapshot, error) {
	snapshot, err := b.snapshot(ctx)
	if err != nil {
		return snapshot, err
	}
	return snapshot, b.needIn(ctx, snapshot, kind, path, p)
}

// needIn is needAt for one of b's own snapshots. It is quick to pass the usual load: on the default
// branch an entry inherits along its own path, so a grant on the way down settles the matter.
func (b *Branch) needIn(ctx context.Context, snapshot ledger.Snapshot, kind Kind, path Path, p auth.Privilege) error {
	if b.mayAll(p) {
		return nil
	}
	for i := 0; i < len(path) && b.pinned == nil && b.rev.Ref == b.defaultBranch && checkName(path[i]) == nil; i++ {
		entry, err := snapshot.Get(ctx, path[:i+1].key())
		if err != nil {
			return err
		} else if entry == nil {
			break
		} else if rights, _ := granted(b.access.held, entry.ID); rights.Inherited().Has(p) {
			return nil
		}
	}
	return b.judge(snapshot).needAt(ctx, kind, path, p)
}
