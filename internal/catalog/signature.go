package catalog

import (
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
)

// MaxSignatureBytes bounds what a client says of one commit.
const MaxSignatureBytes = 1 << 20

// Signature is what a client says of its commit. An empty field gets a default.
type Signature struct {
	Author  string
	Message string
	// Client is JSON that a protocol wants kept with the commit.
	Client jsontext.Value
}

// Signed returns a view of the catalog whose writes carry the signature.
func (c Catalog) Signed(s Signature) Catalog {
	c.signature = s
	return c
}

// Signed returns a view of b whose writes carry the signature.
func (b *Branch) Signed(s Signature) *Branch {
	signed := *b
	signed.signature = s
	return &signed
}

func (c Catalog) author(ctx context.Context) string {
	return cmp.Or(c.signature.Author, actor(ctx).Name)
}

// signedIn returns the handle to record beside a change's author, which no client can choose. It is empty for auth.Anonymous.
func signedIn(ctx context.Context) auth.Handle {
	if id := actor(ctx); id.Name != auth.Anonymous {
		return id.Handle
	}
	return ""
}

func principalName(recorded auth.Handle) string { return cmp.Or(recorded.Name(), auth.Anonymous) }

// notePrincipal records who is making the branch's commit that tx is at.
func notePrincipal(ctx context.Context, tx *ledger.Tx) error {
	if who := signedIn(ctx); who != "" {
		return editDetails(tx, func(d *commitDetails) { d.Principal = who })
	}
	return nil
}

func (s Signature) check() error {
	text := s.Author + s.Message
	if len(text)+len(s.Client) > MaxSignatureBytes {
		return refuse(ErrInvalid, "A commit's author, message and properties may hold at most %d bytes", MaxSignatureBytes)
	}
	if !utf8.ValidString(s.Author) || !utf8.ValidString(s.Message) || strings.ContainsRune(text, 0) {
		return refuse(ErrInvalid, "A commit's author and message must be UTF-8, without NUL")
	}
	return nil
}

// sign puts the signature on the commit that tx is making.
func (s Signature) sign(tx *ledger.Tx) error {
	h := tx.Header()
	h.Author, h.Message = cmp.Or(s.Author, h.Author), cmp.Or(s.Message, h.Message)
	if s.Client == nil {
		return nil
	}
	return editDetails(tx, func(d *commitDetails) { d.Client = s.Client })
}
