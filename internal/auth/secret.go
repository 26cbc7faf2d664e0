package auth

import "github.com/go-json-experiment/json/jsontext"

// Secret is what is stored of one of a principal's secrets.
type Secret struct {
	ID        string         `json:"id"`
	Hash      string         `json:"hash"`
	CreatedMS int64          `json:"created-ms"`
	ExpiresMS int64          `json:"expires-ms,omitzero"`
	Unknown   jsontext.Value `json:",embed"`
}
