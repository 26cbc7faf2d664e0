package icebergrest

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// decode reads the body, which must be one JSON object, into a struct. Unknown
// members are ignored; duplicate ones are refused, since readers disagree on them.
func (q *request) decode(into any) error {
	if body := bytes.TrimSpace(q.body); len(body) == 0 || body[0] != '{' {
		return badRequest("Malformed request: the body must be a JSON object")
	}
	err := json.Unmarshal(q.body, into)
	var mismatch *json.SemanticError
	var syntax *jsontext.SyntacticError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &syntax) && strings.Count(string(syntax.JSONPointer), "/") >= MaxBodyDepth:
		return badRequest("Malformed request: JSON may nest at most %d levels deep", MaxBodyDepth)
	case errors.As(err, &syntax):
		return badRequest("Malformed JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)
	case errors.As(err, &mismatch) && mismatch.GoType != nil:
		return badRequest("Malformed request: %.200s must be %s", mismatch.JSONPointer, describe(mismatch.GoType))
	}
	return badRequest("Malformed request: %v", err)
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

// text is a string that cannot be null, which would otherwise be read as "".
type text string

func (t *text) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != '"' {
		return fmt.Errorf("got %v", token.Kind())
	}
	*t = text(token.String())
	return nil
}

type properties map[string]text

func (p properties) plain() map[string]string {
	plain := make(map[string]string, len(p))
	for key, value := range p {
		plain[key] = string(value)
	}
	return plain
}

type texts []text

func (t texts) plain() []string {
	plain := make([]string, len(t))
	for i, value := range t {
		plain[i] = string(value)
	}
	return plain
}

// member pairs a required member's name with whether the body has it.
type member struct {
	name    string
	present bool
}

func require(members ...member) error {
	for _, m := range members {
		if !m.present {
			return badRequest("Malformed request: %q is missing", m.name)
		}
	}
	return nil
}

func given(value jsontext.Value) bool { return len(value) > 0 && value.Kind() != 'n' }
