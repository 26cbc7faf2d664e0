package icebergrest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

type configReply struct {
	Defaults    map[string]string `json:"defaults"`
	Overrides   map[string]string `json:"overrides"`
	Endpoints   []string          `json:"endpoints"`
	KeyLifetime string            `json:"idempotency-key-lifetime"`
}

// IsTokenRoute reports whether a request is for OAuth's token route, which is under every root.
func IsTokenRoute(r *http.Request) bool {
	if !strings.HasSuffix(r.URL.Path, "/oauth/tokens") {
		return false
	}
	a, ours := parseAddress(r)
	return ours && a.rest == "oauth/tokens"
}

// CatalogOf returns the catalog that a request's path names.
func CatalogOf(r *http.Request) (name catalog.Name, ok bool) {
	a, ours := parseAddress(r)
	prefix, _ := a.cutPrefix()
	w, err := a.warehouse(prefix)
	return w.name, ours && err == nil
}

func (h *Handler) config(q *request, a address) error {
	w, err := q.configured(a)
	if err != nil {
		return err
	}
	branch, err := h.catalogs.At(q.Context(), w.name, w.rev)
	if err != nil {
		return err
	}
	reply := configReply{
		Defaults:    nessieProperties(h.opts.BaseURL(q.Request), w.name, branch.DefaultBranch()),
		KeyLifetime: fmt.Sprintf("PT%.0fM", catalog.KeyLifetime.Minutes()),
	}
	if a.nessie {
		// Only a default: to read at a commit, the extensions set a prefix of their own.
		reply.Defaults["prefix"] = url.QueryEscape(branch.Revision().String())
	} else {
		reply.Overrides = map[string]string{"prefix": w.prefix()}
	}
	reply.Endpoints = Routes()
	return q.sendJSON(reply)
}

// configured returns what the client asks to connect to. A ref in the root wins over
// one in the parameter, which the client goes on sending after USE REFERENCE.
func (q *request) configured(a address) (warehouse, error) {
	parameter := q.query.Get("warehouse")
	asked, err := parseWarehouse(parameter)
	if err != nil || !a.nessie {
		return asked, err
	}
	w, err := a.warehouse(a.ref)
	if err == nil && parameter != "" && asked.name != w.name {
		err = wire.BadRequest("This URI is for catalog %.200q, but the warehouse is %.200q. For another catalog use /nessie/CATALOG/iceberg/REF", w.name, asked.name)
	}
	return w, err
}

// nessieProperties tell Nessie's Spark SQL extensions and its command line where its API is.
// They are defaults, so a client behind a proxy that moves paths can set its own.
func nessieProperties(origin string, name catalog.Name, defaultBranch string) map[string]string {
	own := origin + "/nessie/" + name.String()
	core := own + "/api/"
	if name == catalog.ParseName("") {
		core = origin + "/api/"
	}
	return map[string]string{
		"nessie.is-nessie-catalog":   "true",
		"nessie.core-base-uri":       core,
		"nessie.iceberg-base-uri":    own + "/iceberg/",
		"nessie.default-branch.name": defaultBranch,
	}
}
