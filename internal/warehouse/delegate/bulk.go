package delegate

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
)

// maxBulkKeys is S3's own limit.
const maxBulkKeys = 1000

// checkBulkDelete checks each key in a DeleteObjects body, and adds the headers that bind a signature to that body.
func (s Scope) checkBulkDelete(bucket, body string, header http.Header) error {
	if body == "" {
		return invalid("Cannot sign a bulk delete without its body, which names the keys")
	}
	keys, err := keysToDelete(body)
	if err != nil {
		return invalid("Cannot sign this bulk delete: %.200s", err.Error())
	}
	for _, key := range keys {
		if err := s.holds(bucket, key); err != nil {
			return err
		}
	}
	strong, weak := sha256.Sum256([]byte(body)), md5.Sum([]byte(body))
	header.Set(contentHash, hex.EncodeToString(strong[:]))
	// S3 demands one checksum besides, and takes no more than one.
	if header.Get("X-Amz-Sdk-Checksum-Algorithm") == "" {
		header.Set("Content-Md5", base64.StdEncoding.EncodeToString(weak[:]))
	}
	return nil
}

var deleteElements = []string{"/Delete", "/Delete/Quiet", "/Delete/Object", keyElement}

const keyElement = "/Delete/Object/Key"

// keysToDelete reads only the plainest XML, on whose meaning all parsers agree.
func keysToDelete(body string) (keys []string, _ error) {
	if strings.Contains(body, "<!") {
		return nil, errors.New("its body holds a comment, a CDATA section or a DTD")
	}
	decoder, at := xml.NewDecoder(strings.NewReader(body)), ""
	for first := true; ; first = false {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if at += "/" + token.Name.Local; !slices.Contains(deleteElements, at) {
				return nil, errors.New("its body may name keys only, and holds " + at)
			}
			if slices.ContainsFunc(token.Attr, func(a xml.Attr) bool { return a.Name != xml.Name{Local: "xmlns"} }) {
				return nil, errors.New("its body holds an attribute")
			}
			if at == keyElement {
				keys = append(keys, "")
			}
		case xml.EndElement:
			at = at[:strings.LastIndexByte(at, '/')]
		case xml.CharData:
			if at == keyElement {
				keys[len(keys)-1] += string(token)
			}
		default:
			if !first {
				return nil, errors.New("its body holds a processing instruction")
			}
		}
	}
	if len(keys) == 0 || len(keys) > maxBulkKeys {
		return nil, errors.New("it must name from 1 to 1,000 keys")
	}
	return keys, nil
}
