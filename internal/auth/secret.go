package auth

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// FirstAdmin is the principal that the first start makes. Only its secret can be an operator's choice.
const FirstAdmin = "admin"

// Limits on a secret that an operator chooses.
const (
	MinSecretBytes = 32
	MaxSecretBytes = 1024
)

// Secret is what is stored of one of a principal's secrets.
//
// The hash is a fast one. A slow one would let strangers burn CPU, and would not hinder
// whoever has read the store, since the key that signs tokens lies beside it.
type Secret struct {
	ID   string `json:"id"`
	Hash string `json:"hash"` // HMAC-SHA256 of the text, with ID for a salt
	// Key signs the tokens that the secret earns, so they end when it does.
	Key string `json:"key"`
	// Chosen says that the text is a person's work, and so might be guessed.
	Chosen    bool           `json:"chosen,omitzero"`
	CreatedMS int64          `json:"created-ms"`
	ExpiresMS int64          `json:"expires-ms,omitzero"`
	Unknown   jsontext.Value `json:",embed"`
}

// A generated secret is the prefix, its principal's name, "_" and 256 random bits. It has
// the name because a client may send no id, and no character that any client escapes.
const secretPrefix = "tarn_"

var plain = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

const randomBytes = 32

func random(n int) string {
	bits := make([]byte, n)
	_, _ = rand.Read(bits) // It never fails.
	return plain.EncodeToString(bits)
}

// GenerateSecret returns the text of a new secret.
func GenerateSecret(principal string) string {
	return secretPrefix + plain.EncodeToString([]byte(principal)) + "_" + random(randomBytes)
}

// SecretOwner returns whose secret a text would be, and whether it has a generated one's form.
func SecretOwner(text string) (principal string, generated bool) {
	rest, ours := strings.CutPrefix(text, secretPrefix)
	encoded, bits, _ := strings.Cut(rest, "_")
	name, err := plain.DecodeString(encoded)
	if !ours || err != nil || len(bits) != plain.EncodedLen(randomBytes) {
		return FirstAdmin, false
	}
	return string(name), true
}

// CheckAdminSecret refuses a text that will not do as the first admin's secret. It never quotes it.
func CheckAdminSecret(text string) error {
	distinct := map[rune]bool{}
	for _, c := range text {
		if distinct[c] = true; c <= ' ' || c > '~' || c == ':' { // Clients cut a credential at a colon.
			return errors.New("a secret must be one line of printable ASCII, without spaces or colons")
		}
	}
	switch owner, _ := SecretOwner(text); {
	case len(text) < MinSecretBytes || len(text) > MaxSecretBytes:
		return fmt.Errorf(`a secret must have %d to %d characters, not %d; "openssl rand -hex 32" makes one`, MinSecretBytes, MaxSecretBytes, len(text))
	case len(distinct) < 8:
		return errors.New(`the secret is too easy to guess; "openssl rand -hex 32" makes one`)
	case owner != FirstAdmin:
		return errors.New("that is another principal's secret")
	}
	return nil
}

// NewSecret returns what to store for a text.
func NewSecret(text string) Secret {
	_, generated := SecretOwner(text)
	s := Secret{ID: random(10), Key: random(randomBytes), Chosen: !generated, CreatedMS: time.Now().UnixMilli()}
	s.Hash = s.hash(text)
	return s
}

func (s *Secret) hash(text string) string {
	mac := hmac.New(sha256.New, []byte(s.ID))
	mac.Write([]byte(text))
	return "hmac-sha256:" + hex.EncodeToString(mac.Sum(nil))
}

// Matches reports whether s was made from text.
func (s *Secret) Matches(text string) bool { return hmac.Equal([]byte(s.hash(text)), []byte(s.Hash)) }

// Live reports that s has not expired.
func (s *Secret) Live(now time.Time) bool { return s.ExpiresMS == 0 || now.UnixMilli() < s.ExpiresMS }
