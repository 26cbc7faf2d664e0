package admin

import (
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// sendSecret answers with the one sight of a secret that anyone gets.
func (q *request) sendSecret(h catalog.Holder, secret catalog.IssuedSecret, err error) error {
	if err != nil {
		return err
	}
	q.w.Header().Set("Cache-Control", "no-store")
	reply := holderOf(h)
	reply.Secret = secret.Text
	return q.send(reply)
}

func createPrincipal(q *request, body createHolderRequest) error {
	if strings.Contains(body.Name, ":") { // An OIDC issuer vouches for them.
		return sendOne(q, holderOf)(q.service.CreateHolder(q.Context(), auth.Holder{Kind: auth.Principal, Name: body.Name}, body.definition()))
	}
	return q.sendSecret(q.service.CreateServicePrincipal(q.Context(), body.Name, body.definition()))
}

type rotateRequest struct {
	named
	GraceMS int64 `json:"grace-ms"`
}

func rotateSecret(q *request, body rotateRequest) error {
	// What is out of range stays so, for the catalog to refuse, and cannot wrap round into range.
	grace := time.Duration(min(max(body.GraceMS, -1), catalog.MaxGrace.Milliseconds()+1)) * time.Millisecond
	return q.sendSecret(q.service.RotateSecret(q.Context(), body.Name, grace))
}

type revokeSecretRequest struct {
	named
	ID  string `json:"id"`
	All bool   `json:"all"`
}

func revokeSecret(q *request, body revokeSecretRequest) error {
	if body.All == (body.ID != "") {
		return wire.BadRequest(`Give either "id" or "all"`)
	}
	return sendOne(q, holderOf)(q.service.RevokeSecret(q.Context(), body.Name, body.ID))
}
