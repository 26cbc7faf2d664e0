// Package admin serves Tarn's own API, for what no catalog protocol covers.
package admin

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

const listNodes = "list_nodes"

// Handler serves the routes under /tarn/v1.
type Handler struct {
	catalogs *catalog.Service
	explain  wire.Explainer
}

// New returns a handler over a service.
func New(catalogs *catalog.Service, explain wire.Explainer) *Handler {
	return &Handler{catalogs, explain}
}

// route is the path after /tarn/v1/. A client's base URL may end in /iceberg, as the catalog's may.
func route(r *http.Request) (path string, ours bool) {
	return strings.CutPrefix(strings.TrimPrefix(r.URL.Path, "/iceberg"), "/tarn/v1/")
}

// Owns reports whether a request is for this API.
func Owns(r *http.Request) bool {
	_, ours := route(r)
	return ours
}

// Operation names what a request asks for, without doing it.
func (*Handler) Operation(r *http.Request) string {
	if path, _ := route(r); path == "nodes" && r.Method == http.MethodGet {
		return listNodes
	}
	return wire.UnknownOperation
}

// Serve answers any request. It returns the operation's name, and for the log the error that it sent.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request) (operation string, err error) {
	if operation = h.Operation(r); operation == listNodes {
		if err = h.nodes(w, r); err != nil {
			wire.Failure(err, h.explain).Send(w)
		}
		return operation, err
	}
	refusal := wire.Errorf(http.StatusNotFound, "NotFoundException", "No such route: %s %.200s", r.Method, r.URL.EscapedPath())
	if path, _ := route(r); path == "nodes" {
		refusal = wire.WrongMethod(w, r, http.MethodGet)
	}
	refusal.Send(w)
	return operation, errors.New(refusal.Type)
}

// node is the public form of a heartbeat, whose stored form is free to change.
type node struct {
	Name               string    `json:"name"`
	URL                string    `json:"url"`
	State              string    `json:"state"`
	Leader             bool      `json:"leader"`
	Version            string    `json:"version"`
	Reads              string    `json:"reads"`
	Locks              string    `json:"locks"`
	Started            time.Time `json:"started"`
	LagCommits         int64     `json:"lag-commits"`
	LagMillis          int64     `json:"lag-ms"`
	HeartbeatAgeMillis int64     `json:"heartbeat-age-ms"`
}

func (h *Handler) nodes(w http.ResponseWriter, r *http.Request) error {
	members, err := h.catalogs.Nodes(r.Context())
	if err != nil {
		return err
	}
	var reply struct {
		Nodes []node `json:"nodes"`
	}
	for _, m := range members {
		reply.Nodes = append(reply.Nodes, node{
			Name: m.Name, URL: m.URL, State: string(m.State), Leader: m.Leader, Version: m.Version, Reads: m.Reads, Locks: m.Locks,
			Started: m.Started, LagCommits: m.LagCommits, LagMillis: m.LagMillis, HeartbeatAgeMillis: max(0, m.Silence.Milliseconds()),
		})
	}
	return wire.SendJSON(w, reply)
}
