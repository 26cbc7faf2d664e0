package icebergrest

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

const signRequest = "sign_request"

// Reads reports a POST that changes nothing.
func Reads(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/sign") && (*Handler).Operation(nil, r) == signRequest
}

// loadCredentials sends one entry at most, since Java refuses more.
func loadCredentials(q *request) error {
	var reply struct {
		Credentials []storageCredential `json:"storage-credentials"`
	}
	storage, err := q.branch.Delegate(q.Context(), catalog.Table, q.path, q.query[stagedParameter])
	if err != nil {
		return err
	}
	if storage != nil {
		keys, err := storage.Credentials(q.Context())
		if err != nil {
			return err
		}
		reply.Credentials = []storageCredential{{commonPrefix(storage.Dirs()), keysConfig(storage, keys)}}
	}
	q.forbidStoring()
	return q.sendJSON(reply)
}

// commonPrefix returns the deepest directory that holds all of dirs, which may be "s3://".
func commonPrefix(dirs []string) string {
	prefix := dirs[0]
	for _, dir := range dirs {
		for !strings.HasPrefix(dir, prefix) {
			prefix = prefix[:strings.LastIndexByte(prefix[:len(prefix)-1], '/')+1]
		}
	}
	return prefix
}

func sign(q *request) (err error) {
	var body struct {
		Method     string              `json:"method"`
		URI        string              `json:"uri"`
		Headers    map[string][]string `json:"headers"`
		Body       string              `json:"body"`
		Provider   string              `json:"provider"`
		Properties map[string]string   `json:"properties"`
	}
	if q.body, err = wire.ReadBody(q.Request); err != nil {
		return err
	}
	if err := q.decode(&body); err != nil {
		return err
	}
	if err := require(member{"method", body.Method != ""}, member{"uri", body.URI != ""}); err != nil {
		return err
	}
	if body.Provider != "" && !strings.EqualFold(body.Provider, "s3") {
		return wire.BadRequest("Tarn signs only for the provider s3, not %.30q", body.Provider)
	}
	query := q.query
	if carried, ok := body.Properties[stagedParameter]; ok {
		if query, err = url.ParseQuery(carried); err != nil {
			return wire.BadRequest("Malformed property %q: pass on the one that the table came with", stagedParameter)
		}
	}
	storage, err := q.branch.Delegate(q.Context(), catalog.Table, q.path, query[stagedParameter])
	if err != nil {
		return err
	} else if storage == nil {
		return &catalog.Error{Kind: catalog.ErrUnsupported, Message: "Nothing is signed for this table: it has no files on S3, or its catalog's storage access is off"}
	}
	signed, err := storage.Sign(q.Context(), catalog.SignRequest{Method: body.Method, URI: body.URI, Header: body.Headers, Body: body.Body})
	if err != nil {
		return err
	}
	// These two values are the protocol's. On the first, Java reuses the signature for half a minute.
	if q.w.Header().Set("Cache-Control", "no-cache"); signed.Reusable {
		q.w.Header().Set("Cache-Control", "private")
	}
	return q.sendJSON(struct {
		URI     string              `json:"uri"`
		Headers map[string][]string `json:"headers"`
	}{signed.URI, signed.Header})
}
