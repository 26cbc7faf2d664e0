// Package web serves the web page: fixed files, which hold no data and so need no sign-in.
//
// Invariant: the page learns all that it shows from the same HTTP APIs as any other client,
// with the caller's token. It therefore obeys the same grants.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/api/wire"
)

//go:embed static
var static embed.FS

// filesRoot starts the path of every file but the page itself.
const filesRoot = "/web/"

// policy lets the page load only its own files, and has the browser refuse any string as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// mediaTypes does not depend on the machine's own table, as package mime does.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Handler serves the page at / and its files under /web/.
type Handler struct{}

// Owns reports whether a request is for the page or one of its files.
func Owns(r *http.Request) bool {
	return r.URL.Path == "/" || strings.HasPrefix(r.URL.Path, filesRoot)
}

// IsVisit reports whether a browser is opening the page in a window, as it does for a link.
// Another site may cause that: it cannot read the window, and no address of the page writes.
func IsVisit(r *http.Request) bool {
	return r.URL.Path == "/" && r.Method == http.MethodGet &&
		r.Header.Get("Sec-Fetch-Mode") == "navigate" && r.Header.Get("Sec-Fetch-Dest") == "document"
}

// Operation names what a request asks for, in metrics and traces.
func (Handler) Operation(*http.Request) string { return "get_web_page" }

// Serve answers a request that Owns accepts. For the log, it returns the type of the error that it sent.
func (h Handler) Serve(w http.ResponseWriter, r *http.Request) (operation string, err error) {
	if refusal := send(w, r); refusal != nil {
		refusal.Send(w)
		err = errors.New(refusal.Type)
	}
	return h.Operation(r), err
}

func send(w http.ResponseWriter, r *http.Request) *wire.Error {
	name := "index.html"
	if r.URL.Path != "/" {
		name = strings.TrimPrefix(r.URL.Path, filesRoot)
	}
	content, err := fs.ReadFile(static, "static/"+name)
	if err != nil || r.URL.Path == filesRoot+"index.html" { // Its links are relative to the root.
		return wire.Errorf(http.StatusNotFound, "NotFoundException", "No such file: %.200s", r.URL.EscapedPath())
	} else if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return wire.WrongMethod(w, r, http.MethodGet, http.MethodHead)
	}
	header := w.Header()
	header.Set("Content-Type", mediaTypes[path.Ext(name)])
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cache-Control", "no-cache") // An upgrade shows on the next load.
	header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return nil
}
