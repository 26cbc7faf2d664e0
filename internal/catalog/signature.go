package catalog

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/ledger"
)

// MaxSignatureBytes bounds what a client says of one commit.
const MaxSignatureBytes = 1 << 20

// anonymous is the author of a change that nobody has put a name to.
const anonymous = "anonymous"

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

func (c Catalog) author() string { return cmp.Or(c.signature.Author, anonymous) }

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
