package nessie

import (
	"errors"
	"net/http"
	"slices"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// Only version 1 has routes for namespaces. Version 2's clients commit them as contents.

func listNamespaces(q *request, spec refSpec) (any, error) {
	under, err := q.keyParam("name")
	if err != nil {
		return nil, err
	}
	at, err := q.resolve(spec, "Hash", false)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Namespaces []*content `json:"namespaces"`
	}
	for e, err := range q.entriesIn(at, keyRange{min: under, prefix: under}) {
		if err != nil {
			return nil, err
		}
		if e.Kind == catalog.Namespace {
			namespace, _, err := q.contentOf(e)
			if err != nil {
				return nil, err
			}
			reply.Namespaces = append(reply.Namespaces, namespace)
		}
	}
	return reply, nil
}

func getNamespace(q *request, spec refSpec) (any, error) {
	path, err := parseKey(q.args[1])
	if err != nil {
		return nil, err
	}
	at, err := q.resolve(spec, "Hash", false)
	if err != nil {
		return nil, err
	}
	entries, err := q.entriesAt(at, []catalog.Path{path})
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 || entries[0].Kind != catalog.Namespace {
		return nil, refuse(http.StatusNotFound, codeNoNamespace, "Namespace '%s' does not exist", path).about(path)
	}
	namespace, _, err := q.contentOf(entries[0])
	return namespace, err
}

// changeNamespace runs a write on the namespace that the URL names, and puts its key in a refusal.
func (q *request) changeNamespace(spec refSpec, change func(*catalog.Branch, catalog.Path) error) error {
	path, err := parseKey(q.args[1])
	if err != nil {
		return err
	}
	to, err := q.findNamedRef(spec, "to change a namespace")
	if err != nil {
		return err
	}
	err = change(to.live, path)
	if refusal, ok := errors.AsType[*catalog.Error](err); ok && !errors.Is(err, catalog.ErrUnknownOutcome) &&
		slices.Contains([]catalog.Refusal{catalog.ErrNoNamespace, catalog.ErrExists, catalog.ErrNotEmpty}, refusal.Kind) {
		return refuse(refusals[refusal.Kind].Status, refusals[refusal.Kind].Code, "%s", refusal.Message).about(path)
	}
	return err
}

func createNamespace(q *request, spec refSpec) (any, error) {
	var body namespaceFields
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	made := &content{contentHead{Type: contentTypes[catalog.Namespace]}, &body}
	return made, q.changeNamespace(spec, func(b *catalog.Branch, path catalog.Path) (err error) {
		body.Elements = path
		made.ID, body.Properties, err = b.AddNamespace(q.ctx, path, body.Properties)
		return err
	})
}

func updateNamespace(q *request, spec refSpec) (any, error) {
	var body struct {
		Set    map[string]string `json:"propertyUpdates"`
		Remove []string          `json:"propertyRemovals"`
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	return nil, q.changeNamespace(spec, func(b *catalog.Branch, path catalog.Path) error {
		_, err := b.UpdateNamespace(q.ctx, path, body.Set, body.Remove)
		return err
	})
}

func deleteNamespace(q *request, spec refSpec) (any, error) {
	return nil, q.changeNamespace(spec, func(b *catalog.Branch, path catalog.Path) error { return b.DropNamespace(q.ctx, path) })
}
