package wire

import (
	"bytes"
	"errors"
	"mime"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decode reads a body, which must be one JSON object, into a struct. Unknown
// members are ignored unless opts say otherwise; duplicate ones are refused, since readers disagree on them.
func Decode(body []byte, into any, opts ...json.Options) error {
	if body := bytes.TrimSpace(body); len(body) == 0 || body[0] != '{' {
		return BadRequest("Malformed request: the body must be a JSON object")
	}
	err := json.Unmarshal(body, into, opts...)
	var mismatch *json.SemanticError
	var syntax *jsontext.SyntacticError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &syntax) && strings.Count(string(syntax.JSONPointer), "/") >= MaxBodyDepth:
		return BadRequest("Malformed request: JSON may nest at most %d levels deep", MaxBodyDepth)
	case errors.As(err, &syntax):
		return BadRequest("Malformed JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)
	case errors.As(err, &mismatch) && errors.Is(err, json.ErrUnknownName):
		return BadRequest("Malformed request: %.200s is not a member that this server knows", mismatch.JSONPointer)
	case errors.As(err, &mismatch) && mismatch.GoType != nil:
		return BadRequest("Malformed request: %.200s must be %s", mismatch.JSONPointer, describe(mismatch.GoType))
	}
	return BadRequest("Malformed request: %v", err)
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Map, reflect.Struct:
		return "an object"
	default:
		return "a whole number"
	}
}

// CheckMedia refuses a body that says that it is neither JSON nor of one of the API's own types.
func CheckMedia(r *http.Request, own ...string) error {
	given := r.Header.Get("Content-Type")
	if media, _, _ := mime.ParseMediaType(given); given != "" && media != "application/json" && !slices.Contains(own, media) {
		return Errorf(http.StatusUnsupportedMediaType, "", "Send the body as application/json, not as %.60q", given)
	}
	return nil
}
