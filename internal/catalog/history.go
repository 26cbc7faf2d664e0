package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// commitDetails is the details of a commit on a branch.
type commitDetails struct {
	Client jsontext.Value `json:"client,omitzero"`
	// Purged lists the ids of the tables that it dropped with purge. Their files may have had to stay for other refs.
	Purged    []string    `json:"purged,omitzero"`
	Principal auth.Handle `json:"principal,omitzero"`
}

// editDetails changes the details of the commit that tx is making.
func editDetails(tx *ledger.Tx, edit func(*commitDetails)) (err error) {
	var details commitDetails
	if h := tx.Header(); h.Details != nil {
		err = json.Unmarshal(h.Details, &details)
	}
	if edit(&details); err == nil {
		tx.Header().Details, err = json.Marshal(details)
	}
	return err
}

// Commit is one step of a catalog's history.
type Commit struct {
	ID        string
	Parent    string
	Merged    string // the second parent, if any
	Author    string // as the client says
	Principal string // who signed in
	Time      time.Time
	Message   string
	Client    jsontext.Value // the Signature's

	principal     auth.Handle
	point, parent store.Point
}

// Log returns up to limit commits, from b's back along first parents. To go on, ask
// at the last one's Parent, until that is EmptyCommit.
func (b *Branch) Log(ctx context.Context, limit int) ([]Commit, error) {
	from, err := b.point(ctx)
	if err != nil {
		return nil, err
	}
	return b.log(ctx, from, limit)
}

func (c Catalog) log(ctx context.Context, from store.Point, limit int) ([]Commit, error) {
	log, err := c.svc.ledger.Log(ctx, from, limit)
	if err != nil {
		return nil, err
	}
	return c.commitsOf(ctx, log)
}

// commitsOf returns commits of branches, as the caller may see them.
func (c Catalog) commitsOf(ctx context.Context, log []ledger.Commit) ([]Commit, error) {
	commits := make([]Commit, len(log))
	for i, h := range log {
		var details commitDetails
		if h.Details != nil {
			if err := json.Unmarshal(h.Details, &details); err != nil {
				return nil, fmt.Errorf("commit %s is damaged: %w", h.ID, err)
			}
		}
		commits[i] = Commit{h.ID, commitID(h.Parent), h.Merged.ID, h.Author, principalName(details.Principal), h.Time, h.Message, details.Client, details.Principal, h.Point, h.Parent}
	}
	return commits, c.withhold(ctx, commits)
}

// Entry is a namespace, a table or a view as some commit left it.
type Entry struct {
	Path Path           `json:"path"`
	Kind Kind           `json:"kind"`
	ID   string         `json:"id"`
	Body jsontext.Value `json:"body"` // as stored; only this package looks inside
}

func pathOf(key store.Key) Path {
	if key.Parent == "" {
		return Path{key.Name}
	}
	return append(strings.Split(key.Parent, store.Separator), key.Name)
}

// entryOf returns nil for no row.
func entryOf(row *store.Row) *Entry {
	if row == nil {
		return nil
	}
	return &Entry{pathOf(row.Key), row.Kind, row.ID, row.Body}
}

// Difference is what became of one entry. Before is nil if it was added, and After if
// it was dropped. If their paths differ, it was renamed.
type Difference struct {
	Before *Entry `json:"before"`
	After  *Entry `json:"after"`
}

// Path is the entry's last path.
func (d Difference) Path() Path { return cmp.Or(d.After, d.Before).Path }

// Changes returns what a commit from Log changed, or ErrBelowHorizon if that has been pruned.
func (c Catalog) Changes(ctx context.Context, commit Commit) ([]Difference, error) {
	return c.diff(ctx, commit.parent, commit.point)
}

// Diff returns what differs between b and to, in order of path. It costs what has
// been written on either side since they parted, however large the catalog.
func (b *Branch) Diff(ctx context.Context, to *Branch) ([]Difference, error) {
	before, err := b.point(ctx)
	if err != nil {
		return nil, err
	}
	after, err := to.point(ctx)
	if err != nil {
		return nil, err
	}
	return b.diff(ctx, before, after)
}

func (c Catalog) diff(ctx context.Context, from, to store.Point) ([]Difference, error) {
	keys, err := c.svc.ledger.Written(ctx, from, to)
	if err != nil {
		return nil, err
	}
	var sides [2]tree
	for i, p := range []store.Point{from, to} {
		snapshot, err := c.svc.ledger.At(ctx, p)
		if err != nil {
			return nil, err
		}
		rows, err := c.shownAt(ctx, snapshot, keys)
		if err != nil {
			return nil, err
		}
		sides[i] = treeOf(rows)
	}
	return differences(sides[0], sides[1]), nil
}

func (c Catalog) treeAt(ctx context.Context, p store.Point, keys []store.Key) (tree, error) {
	snapshot, err := c.svc.ledger.At(ctx, p)
	if err != nil {
		return nil, err
	}
	rows, err := snapshot.GetMany(ctx, keys)
	return treeOf(rows), err
}

func differences(before, after tree) (list []Difference) {
	for _, id := range identities(before, after) {
		if was, is := before[id], after[id]; !same(was, is) {
			list = append(list, Difference{entryOf(was), entryOf(is)})
		}
	}
	// Where one entry takes another's name, the one that goes comes first.
	slices.SortStableFunc(list, func(a, b Difference) int {
		if order := slices.Compare(a.Path(), b.Path()); order != 0 || (a.After == nil) == (b.After == nil) {
			return order
		} else if a.After == nil {
			return -1
		}
		return 1
	})
	return list
}
