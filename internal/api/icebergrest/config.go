package icebergrest

import (
	"fmt"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

type configReply struct {
	Defaults    map[string]string `json:"defaults"`
	Overrides   map[string]string `json:"overrides"`
	Endpoints   []string          `json:"endpoints"`
	KeyLifetime string            `json:"idempotency-key-lifetime"`
}

func (h *Handler) config(q *request) error {
	name := catalog.ParseName(q.query.Get("warehouse"))
	if _, err := h.catalogs.Branch(q.Context(), name); err != nil {
		return err
	}
	reply := configReply{
		Overrides:   map[string]string{"prefix": name.String()},
		KeyLifetime: fmt.Sprintf("PT%.0fM", catalog.KeyLifetime.Minutes()),
	}
	for _, rt := range routes {
		reply.Endpoints = append(reply.Endpoints, rt.method+" /v1/{prefix}/"+strings.Join(rt.pattern, "/"))
	}
	return q.sendJSON(reply)
}
