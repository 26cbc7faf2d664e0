package nessie

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// FuzzKey checks that any text is refused or is a legal key, and that a legal key survives both forms.
func FuzzKey(f *testing.F) {
	for _, seed := range []string{"a.b", "a\x1db.c\x00", ".a*.b.*{*}*[**", "*x", ".*", "a..b", "\x1d.国", "a\n/%.\\*"} {
		f.Add(seed)
	}
	escape := strings.NewReplacer(".", "*.", "*", "**", "/", "*{", `\`, "*}", "%", "*[")
	f.Fuzz(func(t *testing.T, text string) {
		paths := []catalog.Path{strings.Split(text, "\n")}
		if checkKey(paths[0]) != nil {
			paths = nil
		}
		if path, err := parseKey(text); err == nil {
			paths = append(paths, path)
		}
		for _, path := range paths {
			escaped := ""
			for _, element := range path {
				escaped += "." + escape.Replace(element)
			}
			for _, form := range []string{escaped, olderForm(path)} {
				if got, err := parseKey(form); err != nil || !slices.Equal(got, path) {
					t.Fatalf("parseKey(%q) = %q, %v, want %q", form, got, err, path)
				}
			}
		}
	})
}

// FuzzRefPath checks that a ref that is accepted means the same to the catalog, and is routed whole however its slashes are sent.
func FuzzRefPath(f *testing.F) {
	for _, seed := range []string{"main", "-", "a/b@", "a/diff/b@cafebabe~1", "@cafebabe^2", "a*2030-01-01T00:00:00Z", "a@b@c", "a/contents@", "%/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		findRoute("GET", "/api/v2/trees/"+text)
		spec := parseRefPath(text)
		name, err := spec.refName("main")
		rev, invalid := spec.revision("Hash", false)
		if err != nil || invalid != nil || text == "" {
			return
		}
		rev.Ref = name
		if again, err := catalog.ParseRevision(rev.String()); err != nil || again.Ref != name || again.Commit != rev.Commit {
			t.Fatalf("%q is %+v, which the catalog reads as %+v, %v", text, rev, again, err)
		}
		spellings := []string{url.PathEscape(text)}
		if strings.Contains(text, "@") && !strings.Contains(text, "//") {
			spellings = append(spellings, strings.ReplaceAll(spellings[0], "%2F", "/"))
		}
		for _, spelled := range spellings {
			found, _ := findRoute("POST", "/api/v2/trees/"+spelled+"/history/commit")
			if found.operation() != "nessie_commit" || found.args[0] != text {
				t.Fatalf("%q is routed to %s %q", spelled, found.operation(), found.args)
			}
		}
	})
}
