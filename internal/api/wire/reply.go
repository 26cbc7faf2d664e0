package wire

import (
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// UnknownOperation names, in metrics and traces, a request that matches no route.
const UnknownOperation = "unknown"

var contentType = []string{"application/json"}

// StartBody sends the headers of a JSON reply.
func StartBody(w http.ResponseWriter, status, length int) {
	startBody(w, status, contentType, length)
}

func startBody(w http.ResponseWriter, status int, media []string, length int) {
	header := w.Header()
	header["Content-Type"] = media
	header["Content-Length"] = []string{strconv.Itoa(length)}
	w.WriteHeader(status)
}

// PartsWriter is a ResponseWriter that can send a whole body at once, without joining its parts.
type PartsWriter interface {
	WriteParts(parts ...[]byte)
}

// SendParts sends JSON that is already rendered.
func SendParts(w http.ResponseWriter, parts ...[]byte) {
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	StartBody(w, http.StatusOK, length)
	if whole, ok := w.(PartsWriter); ok {
		whole.WriteParts(parts...)
		return
	}
	for _, part := range parts {
		_, _ = w.Write(part)
	}
}

// SendJSON answers 200. It writes nil maps and slices as {} and [], which clients need. It
// ignores a failure to write: the client has gone, and there is nobody to tell.
func SendJSON(w http.ResponseWriter, value any) error { return SendStatus(w, http.StatusOK, value) }

// SendStatus is SendJSON with any status.
func SendStatus(w http.ResponseWriter, status int, value any) error {
	return send(w, status, contentType, value)
}

// SendAs is SendStatus for an API that has its own media types.
func SendAs(w http.ResponseWriter, status int, media string, value any) error {
	return send(w, status, []string{media}, value)
}

func send(w http.ResponseWriter, status int, media []string, value any) error {
	body, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	startBody(w, status, media, len(body))
	_, _ = w.Write(body)
	return nil
}

// SendFile answers 200 with content that is not JSON.
func SendFile(w http.ResponseWriter, media string, content []byte) {
	startBody(w, http.StatusOK, []string{media}, len(content))
	_, _ = w.Write(content)
}
