package spectest

import "net/http"

// This file lists where Tarn differs from the OpenAPI file on purpose. Besides
// what is below, every error is wrapped in {"error": ...}. The file gives a bare
// ErrorModel for 406 and for most errors about views, which no client reads.

// extraStatus reports a status that Tarn sends and the operation does not list.
func extraStatus(operation string, status int) bool {
	switch status {
	case http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType: // a body that is too large, or compressed
		return true
	case http.StatusRequestHeaderFieldsTooLarge: // a URL and headers that are too large
		return true
	case http.StatusUnprocessableEntity: // an Idempotency-Key that is used again for another request
		return true
	case http.StatusNotFound: // a missing parent or catalog; an operation that is not served
		return operation == "createNamespace" || operation == "signRequest"
	case http.StatusNotModified: // views have tags too
		return operation == "loadView"
	case http.StatusNotAcceptable, http.StatusForbidden: // there is no sign-in
		return operation == "getToken"
	}
	return false
}

// mend changes the schemas that refuse what the file's own text, or Java's server, sends.
func mend(schemas map[string]any) {
	// The last page's token must be null, but "nullable" means nothing in OpenAPI 3.1.
	object(schemas, "PageToken")["type"] = []any{"string", "null"}
	// Java writes null for a v3 table without a current snapshot.
	object(schemas, "TableMetadata", "properties", "current-snapshot-id")["type"] = []any{"integer", "null"}
	// The choices overlap, so neither "variant" nor a default such as 1 is exactly one of them.
	for _, name := range []string{"Type", "PrimitiveTypeValue"} {
		schema := object(schemas, name)
		schema["anyOf"] = schema["oneOf"]
		delete(schema, "oneOf")
	}
}
