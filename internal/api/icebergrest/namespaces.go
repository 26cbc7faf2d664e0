package icebergrest

import (
	"net/http"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

type namespaceReply struct {
	Namespace  catalog.Path      `json:"namespace"`
	Properties map[string]string `json:"properties"`
}

func createNamespace(q *request) error {
	var body struct {
		Namespace  texts      `json:"namespace"`
		Properties properties `json:"properties"`
	}
	if err := q.decode(&body); err != nil {
		return err
	}
	if err := require(member{"namespace", body.Namespace != nil}); err != nil {
		return err
	}
	path := body.Namespace.plain()
	stored, err := q.branch.CreateNamespace(q.Context(), path, body.Properties.plain())
	if err != nil {
		return err
	}
	return q.sendJSON(namespaceReply{path, stored})
}

func loadNamespace(q *request) error {
	stored, err := q.branch.LoadNamespace(q.Context(), q.path)
	if err != nil {
		return err
	}
	return q.sendJSON(namespaceReply{q.path, stored})
}

func updateNamespace(q *request) error {
	var body struct {
		Removals texts      `json:"removals"`
		Updates  properties `json:"updates"`
	}
	if err := q.decode(&body); err != nil {
		return err
	}
	for _, key := range body.Removals {
		if _, both := body.Updates[string(key)]; both {
			return wire.Errorf(http.StatusUnprocessableEntity, "UnprocessableEntityException", "Property %.200q is in both removals and updates", key)
		}
	}
	done, err := q.branch.UpdateNamespace(q.Context(), q.path, body.Updates.plain(), body.Removals.plain())
	if err != nil {
		return err
	}
	return q.sendJSON(struct {
		Updated []string `json:"updated"`
		Removed []string `json:"removed"`
		Missing []string `json:"missing"`
	}(done))
}

func dropNamespace(q *request) error {
	return q.done(q.branch.DropNamespace(q.Context(), q.path))
}
