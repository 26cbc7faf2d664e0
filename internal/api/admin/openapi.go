package admin

import (
	_ "embed" // for the description
	"net/http"

	"github.com/tarncatalog/tarn/internal/api/wire"
)

//go:embed openapi.yaml
var description []byte

// DescriptionOperation names a request for the OpenAPI file, in metrics and traces.
const DescriptionOperation = "get_openapi"

// AsksDescription reports whether a request is for the OpenAPI file, which holds no data and so needs no sign-in.
func AsksDescription(r *http.Request) bool {
	path, ours := cutRoot(r)
	return ours && path == "openapi.yaml" && r.Method == http.MethodGet
}

// SendDescription answers such a request.
func SendDescription(w http.ResponseWriter) { wire.SendFile(w, "application/yaml", description) }
