package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Question asks whether a principal has a privilege on an object.
type Question struct {
	// Principal is the caller if it is empty. Groups are those that another's OIDC token would list.
	Principal string
	Groups    []string
	On        Securable
	Privilege auth.Privilege
}

// Verdict answers a Question.
type Verdict struct {
	Allowed       bool
	Principal     string
	Groups, Roles []string
	On            Securable
	Reasons       []string // sentences, for a person
}

// ExplainAccess says why access is or is not given, by the very checks that enforce it. Anyone may ask
// about themselves and what they can see. Asking about another takes auth.Manage on the object.
func (s *Service) ExplainAccess(ctx context.Context, q Question) (Verdict, error) {
	id, need := s.Caller(ctx), auth.Use
	other := q.Principal != "" && q.Principal != id.Name || len(q.Groups) > 0
	if other {
		need = auth.Manage
	}
	t, err := s.findTarget(ctx, q.On, need)
	if err == nil && q.Privilege != auth.Use {
		err = checkPrivileges(t.kind, []auth.Privilege{q.Privilege})
	}
	if err != nil {
		return Verdict{}, err
	}
	e := explainer{svc: s, id: id, p: q.Privilege}
	if e.root, err = s.ledger.Snapshot(ctx, store.Root); err != nil {
		return Verdict{}, err
	}
	if other {
		account, err := accountOf(ctx, e.root, q.Principal, q.Groups)
		if err != nil {
			return Verdict{}, err
		}
		e.id = account.Identity
	}
	allowed, err := e.explain(auth.With(ctx, e.id), t)
	if !allowed && !e.blocked {
		e.say("No grant to %s, or to a group or role of theirs, gives %s on %s or on what holds it.", e.id.Name, e.p, t.shown)
	}
	return Verdict{allowed, e.id.Name, e.id.Names(auth.Group), e.id.Names(auth.Role), t.shown, e.reasons}, err
}

type explainer struct {
	svc     *Service
	root    ledger.Snapshot
	id      *auth.Identity
	p       auth.Privilege
	reasons []string
	blocked bool // a reason has said why not
}

func (e *explainer) say(format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); !slices.Contains(e.reasons, reason) {
		e.reasons = append(e.reasons, reason)
	}
}

// level tells of the grants and the ownership on one object that bear on the question.
func (e *explainer) level(what string, held []*holding, id string, owner Owner, inherited bool) {
	if owner.includes(e.id) {
		e.say("%s owns %s.", owner.grantee().Holder(), what)
	}
	for _, h := range held {
		if g := h.grants[id]; g != nil {
			rights := auth.RightsOf(g.Privileges...)
			if inherited {
				rights = rights.Inherited()
			}
			if rights.Has(e.p) {
				e.say("%s has %s on %s.", h.grantee.Holder(), joinPrivileges(g.Privileges), what)
			}
		}
	}
}

func (e *explainer) explain(ctx context.Context, t target) (bool, error) {
	if e.id.Admin {
		e.say("%s holds role %s, which may do everything.", e.id.Name, auth.AdminRole)
		return true, nil
	}
	metalake, body, err := findMetalake(ctx, e.root.Get, t.shown.Metalake)
	if err != nil {
		return false, err
	}
	held, err := e.svc.holdingsOf(ctx, e.root, e.id.Grantees)
	if err != nil {
		return false, err
	}
	e.level("metalake "+metalake.Name, held, metalake.ID, body.Owner.orCreator(metalake.Row), t.catalog != nil)
	var allowed bool
	if t.catalog == nil {
		allowed, err = e.svc.mayOnMetalake(ctx, e.root, metalake, e.p)
	} else {
		allowed, err = e.inCatalog(ctx, metalake, t)
	}
	if allowed && len(e.reasons) == 0 {
		e.say("A grant on something else leads %s through %s.", e.id.Name, t.shown)
	}
	return allowed, err
}

func (e *explainer) inCatalog(ctx context.Context, metalake *ledger.Entry, t target) (allowed bool, err error) {
	c := *t.catalog
	if c.access, err = e.svc.accessTo(ctx, e.root, e.id, metalake.Name, &ledger.Entry{Row: *c.entry}); err != nil {
		return false, err
	}
	if e.blocked = !c.access.admitted(); e.blocked {
		e.say("%s has no grant in catalog %s, and without one cannot use even what they have made there.", e.id.Name, c.name)
		return false, nil
	}
	rows := []store.Row{*c.entry}
	switch {
	case t.kind == kindCatalog:
		allowed = e.p == auth.Use || c.access.whole.Has(e.p)
	case knownRef(t.kind):
		var rights auth.Rights
		rights, err = c.refRights(ctx, t.row)
		allowed, rows = e.p == auth.Use || rights.Has(e.p), append(rows, t.row)
		if c.isOpen(t.row) && auth.RightsOf(openBranch.Privileges...).Has(e.p) {
			e.say("role %s has write on %s, as it does on a default branch until that is revoked.", auth.EveryoneRole, t.shown)
		}
	default:
		j := c.judge(t.at)
		var chains [][]store.Row
		if allowed, err = j.may(ctx, t.row, e.p); err == nil {
			chains, err = j.lineages(ctx, t.row)
		}
		if rows = append(append(rows, slices.Concat(chains...)...), t.row); len(chains) > 1 && !allowed {
			e.say("%s is not on branch %s, so it inherits only what every namespace that has ever held it gives.", t.shown, c.defaultBranch)
		}
	}
	for _, row := range rows {
		what := fmt.Sprintf("%s %s", row.Kind, pathOf(row.Key))
		if row.Kind == kindCatalog {
			what = "catalog " + c.name.String()
		} else if knownRef(row.Kind) {
			what = t.shown.String()
		}
		owner, failure := ownerOf(ctx, c.access.control.Get, row)
		e.level(what, c.access.held, row.ID, owner, row.ID != t.id)
		err = firstError(err, failure)
	}
	return allowed, err
}
