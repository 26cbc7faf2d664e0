package catalog

import (
	"strings"

	"github.com/tarncatalog/tarn/internal/auth"
)

func principal(name string) auth.Holder { return auth.Holder{Kind: auth.Principal, Name: name} }
func role(name string) auth.Holder      { return auth.Holder{Kind: auth.Role, Name: name} }

func pathFrom(text string) Path { return strings.Split(text, ".") }

// securable reads "metalake", "catalog", "@ref", "a.b" or "a.b@ref".
func (n *node) securable(text string) Securable {
	on := Securable{Metalake: n.name.Metalake, Catalog: n.name.Catalog}
	switch path, ref, _ := strings.Cut(text, "@"); {
	case text == "metalake":
		on.Catalog = ""
	case text == "catalog":
	case path == "":
		on.Ref = ref
	default:
		on.Path, on.At = pathFrom(path), Revision{Ref: ref}
	}
	return on
}

// eachGrant reads a list such as "read,drop ns.t; write @dev".
func (n *node) eachGrant(list string, do func(Securable, []auth.Privilege) error) (err error) {
	for item := range strings.SplitSeq(list, "; ") {
		words, object, found := strings.Cut(item, " ")
		var privileges []auth.Privilege
		for word := range strings.SplitSeq(words, ",") {
			privileges = append(privileges, auth.Privilege(word))
		}
		if found {
			err = firstError(err, do(n.securable(object), privileges))
		}
	}
	return err
}

func (n *node) tryGrant(to auth.Holder, list string) error {
	return n.eachGrant(list, func(on Securable, ps []auth.Privilege) error { return errOf(n.svc.Grant(n.ctx, on, to, ps)) })
}

// grant makes the principal if need be.
func (n *node) grant(name, list string) {
	n.t.Helper()
	if _, err := n.svc.Holder(n.ctx, principal(name)); err != nil {
		must(n.t, errOf(n.svc.CreateHolder(n.ctx, principal(name), HolderDefinition{})))
	}
	must(n.t, n.tryGrant(principal(name), list))
}

func (n *node) revoke(from auth.Holder, list string) {
	n.t.Helper()
	must(n.t, n.eachGrant(list, func(on Securable, ps []auth.Privilege) error { return errOf(n.svc.Revoke(n.ctx, on, from, ps)) }))
}

// signIn begins a request of a principal's. Its Branch is nil if the catalog does not admit them.
func (n *node) signIn(name string, groups ...string) (*node, error) {
	n.t.Helper()
	account, err := n.svc.Account(n.ctx, name, groups)
	must(n.t, err)
	ctx := auth.With(n.ctx, account.Identity)
	branch, err := n.svc.At(ctx, n.name, n.rev)
	return &node{branch, n.site, n.tap, ctx}, err
}

func (n *node) as(name string, groups ...string) *node {
	n.t.Helper()
	caller, err := n.signIn(name, groups...)
	must(n.t, err)
	return caller
}

// reads is a whole request to load a table.
func (n *node) reads(name, path string, groups ...string) error {
	n.t.Helper()
	caller, err := n.signIn(name, groups...)
	if err != nil {
		return err
	}
	return errOf(caller.Load(caller.ctx, Table, pathFrom(path), AllSnapshots))
}
