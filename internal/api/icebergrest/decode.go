package icebergrest

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/api/wire"
)

func (q *request) decode(into any) error { return wire.Decode(q.body, into) }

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
			return wire.BadRequest("Malformed request: %q is missing", m.name)
		}
	}
	return nil
}

func given(value jsontext.Value) bool { return len(value) > 0 && value.Kind() != 'n' }
