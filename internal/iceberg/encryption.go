package iceberg

import (
	"encoding/base64"
	"strings"
)

type encryptionKey struct {
	part
	id string
}

func (k *encryptionKey) key() string { return k.id }

func readEncryptionKey(n node) *encryptionKey {
	k := &encryptionKey{id: n.get("key-id").text()}
	if !isBase64(n.get("encrypted-key-metadata").text()) {
		n.fail("Invalid encrypted-key-metadata of key %s: not base64", k.id)
	}
	if id, ok := n.optional("encrypted-by-id"); ok {
		id.text()
	}
	if properties, ok := n.omittable("properties"); ok {
		properties.textMap()
	}
	k.raw = n.keep()
	return k
}

// isBase64 follows Java's decoder: padding is optional, and line breaks are not allowed.
func isBase64(text string) bool {
	encoding := base64.RawStdEncoding
	if strings.HasSuffix(text, "=") {
		encoding = base64.StdEncoding
	}
	_, err := encoding.DecodeString(text)
	return err == nil && !strings.ContainsAny(text, "\r\n")
}
