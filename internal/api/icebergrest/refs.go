package icebergrest

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// named is the name of a table or a view in a request. It may end in @REVISION.
type named struct {
	path  *catalog.Path
	isNew bool // the request would give an entry this name
}

func existing(path *catalog.Path) named { return named{path, false} }
func created(path *catalog.Path) named  { return named{path, true} }

func (q *request) writes() bool {
	return q.Method == http.MethodPost && !q.readOnly || q.Method == http.MethodDelete
}

// locate moves the request to the one ref that its names are on, and takes the ref out of each.
func (q *request) locate(names ...named) error {
	if q.refused {
		return nil
	}
	var first *catalog.Branch
	for _, name := range names {
		branch, path, err := q.resolveName(*name.path, name.isNew)
		if err != nil {
			return q.refuse(q.branch.Catalog, err)
		}
		if first == nil {
			first = branch
		} else if branch != first && branch.Revision().String() != first.Revision().String() {
			return q.refuse(q.branch.Catalog, &catalog.Error{Kind: catalog.ErrInvalid, Message: fmt.Sprintf(
				"One request can touch only one ref, but %s is on %s and %s is on %s", *names[0].path, first.Revision(), path, branch.Revision())})
		}
		*name.path = path
	}
	if first != nil {
		q.branch = first
	}
	return nil
}

// refuse returns err, unless it is a refusal of a write with a key. That may repeat one which
// landed when the refs were otherwise, so it goes on, and the catalog gives the answer.
func (q *request) refuse(c catalog.Catalog, err error) error {
	refusal, ok := errors.AsType[*catalog.Error](err)
	if !ok || !q.writes() || q.Header.Get("Idempotency-Key") == "" {
		return err
	}
	q.branch, q.refused = c.Refusing(refusal), true
	return nil
}

// resolveName returns the ref that a name is on, and the name there. An entry that has the whole name wins.
func (q *request) resolveName(path catalog.Path, isNew bool) (*catalog.Branch, catalog.Path, error) {
	name := path.Name()
	last := strings.LastIndexByte(name, '@')
	if last < 0 {
		return q.branch, path, nil
	}
	for _, kind := range []catalog.Kind{catalog.Table, catalog.View} {
		if err := q.branch.Exists(q.Context(), kind, path); !isRefusal(err) {
			return q.branch, path, err
		}
	}
	// A revision may hold one "@" itself, as REF@COMMIT.
	at := last
	if before := strings.LastIndexByte(name[:last], '@'); before >= 0 {
		if rev, err := catalog.ParseRevision(name[before+1:]); err == nil && rev.Ref != "" && rev.Commit != "" {
			at = before
		}
	}
	branch, err := q.at(name[at+1:])
	switch {
	case !isRefusal(err):
		return branch, path.Parent().Child(name[:at]), err
	case isNew:
		return nil, nil, &catalog.Error{Kind: catalog.ErrInvalid, Message: fmt.Sprintf("Cannot name a %s %s, since what follows @ is a ref. %v", q.kind, path, err)}
	case q.kind == catalog.View:
		return nil, nil, &catalog.Error{Kind: catalog.ErrNoView, Message: fmt.Sprintf("View does not exist: %s. %v", path, err)}
	}
	return nil, nil, &catalog.Error{Kind: catalog.ErrNoTable, Message: fmt.Sprintf("Table does not exist: %s. %v", path, err)}
}

// at resolves the revision in a name. Steps alone start from the client's own ref.
func (q *request) at(text string) (*catalog.Branch, error) {
	rev, err := parseRevision(text)
	if err != nil {
		return nil, err
	}
	if own := q.branch.Revision(); rev.Ref == "" && rev.Commit == "" {
		rev = catalog.Revision{Ref: own.Ref, Commit: own.Commit, Steps: slices.Concat(own.Steps, rev.Steps)}
	}
	return q.branch.At(q.Context(), rev)
}

func isRefusal(err error) bool {
	var refusal *catalog.Error
	return errors.As(err, &refusal)
}
