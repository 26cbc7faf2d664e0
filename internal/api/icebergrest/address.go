package icebergrest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// warehouse is the catalog and the revision that a client has connected to.
type warehouse struct {
	name catalog.Name
	rev  catalog.Revision
}

// parseWarehouse reads [metalake.]catalog[@REVISION].
func parseWarehouse(text string) (w warehouse, err error) {
	name, rev, found := strings.Cut(text, "@")
	if w.name = catalog.ParseName(name); found {
		w.rev, err = parseRevision(rev)
	}
	return w, err
}

// parseRevision does not take nothing for the default branch: an unset variable must not send a job there.
func parseRevision(text string) (catalog.Revision, error) {
	rev, err := catalog.ParseRevision(text)
	if err == nil && rev.String() == "" {
		err = &catalog.Error{Kind: catalog.ErrInvalid, Message: "A branch, a tag or a commit must follow the @"}
	}
	return rev, err
}

// prefix spells w in characters that no client escapes or splits at: a "~" stands
// for the "@", and after it for the "%" of an escape.
func (w warehouse) prefix() string {
	rev := w.rev.String()
	if rev == "" {
		return w.name.String()
	}
	text := []byte(w.name.String() + "~")
	for _, c := range []byte(rev) {
		if strings.IndexByte("/@~^*:+", c) >= 0 {
			text = fmt.Appendf(text, "~%02X", c)
		} else {
			text = append(text, c)
		}
	}
	return string(text)
}

// parsePrefix reads what prefix writes, and also a warehouse as the user spells it.
func parsePrefix(text string) (warehouse, error) {
	name, escaped, found := strings.Cut(text, "~")
	if !found || strings.Contains(name, "@") {
		return parseWarehouse(text)
	}
	rev, err := url.PathUnescape(strings.ReplaceAll(escaped, "~", "%"))
	if err != nil {
		return warehouse{}, wire.BadRequest("Malformed prefix %.300q: use the one that GET /v1/config gives", text)
	}
	return parseWarehouse(name + "@" + rev)
}

// address is a request's path, cut at its "/v1/".
type address struct {
	// nessie says that the root is /iceberg/REF or /nessie/CATALOG/iceberg/REF. Under
	// those the prefix is a ref alone, because Nessie's Spark extensions read and set it.
	nessie       bool
	catalog, ref string // as the root spells them
	rest         string
}

func parseAddress(r *http.Request) (a address, ours bool) {
	path := wire.RawPath(r)
	if a.rest, ours = strings.CutPrefix(strings.TrimPrefix(path, "/iceberg"), "/v1/"); ours {
		return a, true
	}
	if named, found := strings.CutPrefix(path, "/nessie/"); found {
		a.catalog, path, _ = strings.Cut(named, "/")
		path = "/" + path
	}
	if path, a.nessie = strings.CutPrefix(path, "/iceberg/"); !a.nessie {
		return address{}, false
	}
	a.ref, path, _ = strings.Cut(path, "/")
	a.catalog, a.ref = unescape(a.catalog), unescape(a.ref)
	a.rest, ours = strings.CutPrefix(path, "v1/")
	return a, ours
}

// unescape cannot fail: net/http has refused a path that cannot be unescaped.
func unescape(segment string) string {
	text, _ := url.PathUnescape(segment)
	return text
}

// cutPrefix splits off the prefix, if there is one. The one that config hands
// out under /v1 holds a dot, so it is never taken for a route.
func (a address) cutPrefix() (prefix string, rest []string) {
	segments := strings.Split(a.rest, "/")
	switch segments[0] {
	case "namespaces", "tables", "views", "transactions", "":
		if !a.nessie {
			return "", segments
		}
	}
	return unescape(segments[0]), segments[1:]
}

// warehouse returns what a prefix names under a's root.
func (a address) warehouse(prefix string) (w warehouse, err error) {
	if !a.nessie {
		return parsePrefix(prefix)
	}
	// Nessie's form is REF[@COMMIT][|CATALOG], with "-" for the default branch and 0x1F for a slash.
	ref, inPrefix, _ := strings.Cut(prefix, "|")
	_, inRoot, _ := strings.Cut(a.ref, "|")
	named := ""
	for _, name := range []string{a.catalog, inRoot, inPrefix} {
		if named != "" && name != "" && catalog.ParseName(name) != catalog.ParseName(named) {
			return w, wire.BadRequest("The URL names two catalogs: %.200q and %.200q", named, name)
		} else if name != "" {
			named = name
		}
	}
	if ref == "-" || strings.HasPrefix(ref, "-@") {
		ref = ref[1:]
	}
	w.name = catalog.ParseName(named)
	w.rev, err = catalog.ParseRevision(strings.ReplaceAll(ref, levelSeparator, "/"))
	return w, err
}
