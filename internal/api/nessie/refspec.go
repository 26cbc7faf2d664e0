package nessie

import (
	"errors"
	"net/http"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// detached stands, in a body or a reply, for the name of a commit that is reached by no ref.
const detached = "DETACHED"

// Clients and their tests look for the opening words of several messages in this file.
const refNameRule = "Reference name must start with a letter, followed by letters, digits, one of the ./_- characters, " +
	"not end with a slash or dot, not contain '..'"

// refSpec is a ref, a hash or both, as a client gave them. The hash may be relative.
type refSpec struct {
	name string // empty for the default branch, or detached
	hash string
}

// parseRefPath reads version 2's form: a name, "-" or nothing; then perhaps "@" and a hash; then any relative steps.
func parseRefPath(text string) refSpec {
	end := strings.IndexAny(text, "@~^*")
	if end < 0 {
		return refSpec{name: text}
	}
	spec := refSpec{text[:end], strings.TrimPrefix(text[end:], "@")}
	if spec.name == "" {
		spec.name = detached
	}
	return spec
}

// onRef serves a route of version 2 whose first placeholder is a ref.
func onRef(serve func(*request, refSpec) (any, error)) func(*request) (any, error) {
	return func(q *request) (any, error) { return serve(q, parseRefPath(q.args[0])) }
}

// onName serves a route of version 1 that has a ref's name in its path, and perhaps a hash in a parameter.
func onName(hashParam string, serve func(*request, refSpec) (any, error)) func(*request) (any, error) {
	return func(q *request) (any, error) {
		spec := refSpec{name: q.args[0]}
		if hashParam != "" {
			spec.hash = q.query.Get(hashParam)
		}
		return serve(q, spec)
	}
}

// onQuery serves a route of version 1 that has both in parameters.
func onQuery(serve func(*request, refSpec) (any, error)) func(*request) (any, error) {
	return func(q *request) (any, error) { return serve(q, refSpec{q.query.Get("ref"), q.query.Get("hashOnRef")}) }
}

// refName returns the name of the ref, which is empty if there is none.
func (s refSpec) refName(defaultBranch string) (string, error) {
	switch s.name {
	case "", "-":
		return defaultBranch, nil
	case detached:
		return "", nil
	}
	// The "@" keeps a name from being read as a commit, or as a name with more after it.
	if rev, err := catalog.ParseRevision(s.name + "@"); err != nil || rev.Ref != s.name {
		return "", badRequest("%s, and not be HEAD, DETACHED or like a hash - but was: %.300q", refNameRule, s.name)
	}
	return s.name, nil
}

// revision reads the hash. What is the hash's role in the request; with exact, it must start from a commit's id.
func (s refSpec) revision(what string, exact bool) (catalog.Revision, error) {
	rev, err := catalog.ParseRevision("@" + s.hash)
	switch exact = exact || s.name == detached; {
	case err != nil:
		return rev, err
	case exact && s.hash == "":
		return rev, badRequest("%s must be provided.", what)
	case exact && rev.Commit == "":
		return rev, badRequest("%s must contain a starting commit ID.", what)
	}
	return rev, nil
}

// resolved is the one commit that a refSpec named.
type resolved struct {
	*catalog.Branch                 // read-only
	live            *catalog.Branch // the ref itself, or nil
	ref             catalog.Ref     // with that commit as its Head
}

// findRef returns the head of the ref, or nothing if the spec is detached.
func (q *request) findRef(s refSpec) (r resolved, err error) {
	name, err := s.refName(q.catalog.DefaultBranch())
	if name == "" {
		return r, err
	}
	// The service, unlike the catalog, asks for the ref and its head in one query.
	if r.live, err = q.service.At(q.ctx, q.catalog.Name(), catalog.Revision{Ref: name}); errors.Is(err, catalog.ErrNoRef) {
		return r, refuse(http.StatusNotFound, codeNoRef, "Named reference '%s' not found", name)
	} else if err != nil {
		return r, err
	}
	if r.Branch, err = r.live.Pin(q.ctx); err == nil {
		r.ref, err = r.Ref(q.ctx)
	}
	return r, err
}

// seek moves from a ref's head to the spec's hash. As in Nessie, that need not be in the ref's history.
func (q *request) seek(r resolved, s refSpec, what string, exact bool) (resolved, error) {
	rev, err := s.revision(what, exact)
	if err != nil {
		return r, err
	}
	if rev.Commit == "" {
		rev.Commit = r.ref.Head
	}
	if rev.Commit == r.ref.Head && len(rev.Steps) == 0 {
		return r, nil
	}
	if r.Branch, err = q.catalog.At(q.ctx, rev); errors.Is(err, catalog.ErrNoRef) {
		return r, refuse(http.StatusNotFound, codeNoRef, "Commit '%s' not found. %v", rev.Commit, err)
	} else if err != nil {
		return r, err
	}
	at, err := r.Ref(q.ctx)
	r.ref.Head = at.Head
	return r, err
}

func (q *request) resolve(s refSpec, what string, exact bool) (resolved, error) {
	r, err := q.findRef(s)
	if err != nil {
		return r, err
	}
	return q.seek(r, s, what, exact)
}

// resolvePage is resolve for a listing, whose later pages read the commit that the first did.
func (q *request) resolvePage(s refSpec, what, commit string) (resolved, error) {
	if commit != "" {
		s.hash = commit
	}
	return q.resolve(s, what, false)
}

// resolveTarget finds the branch that a write goes to, at the commit that the client expects.
func (q *request) resolveTarget(s refSpec, verb string) (resolved, error) {
	r, err := q.findRef(s)
	if err != nil {
		return r, err
	}
	switch r.ref.Kind {
	case catalog.BranchRef:
		return q.seek(r, s, "Expected hash", true)
	case catalog.TagRef:
		return r, badRequest("Reference to %s into must be a branch. %s is a tag, and a tag is read-only", verb, r.ref.Name)
	}
	return r, badRequest("Reference to %s into must be a branch. A commit is read-only", verb)
}

// commit is the resolved commit as a revision.
func (r resolved) commit() catalog.Revision { return catalog.Revision{Commit: r.ref.Head} }
