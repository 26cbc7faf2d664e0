package warehouse

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site makes base/lake, which is allowed except for lake/db, and base/secret, which is not.
func site(t testing.TB) (area *Area, base string) {
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, dir := range []string{"lake/t", "lake/db", "secret"} {
		must(t, os.MkdirAll(filepath.Join(base, dir), 0o755))
	}
	must(t, os.WriteFile(base+"/lake/file", nil, 0o644))
	for link, target := range map[string]string{
		"alias": base + "/lake", "lake/in": base + "/lake/t", "lake/out": "../secret",
		"lake/dangling": base + "/secret/new", "lake/loop": "loop", "lake/to-db": "db",
	} {
		must(t, os.Symlink(target, filepath.Join(base, link)))
	}
	area, err = NewArea(nil, []string{"file://" + base + "/alias/"}, base+"/lake/db")
	must(t, err)
	return area, base
}

func TestSpellingsOfOneFile(t *testing.T) {
	area, base := site(t)
	for _, spelling := range []string{"file://B/lake/t/a", "file:B/lake/t/a", "B/lake/t/a", "file://B/alias/t/a", "file://B/lake/in/a", "file://B/lake//t/./a/"} {
		location := strings.Replace(spelling, "B", base, 1)
		p, err := area.Resolve(location)
		name, _ := Identify(location)
		if want := "file://" + base + "/lake/t/a"; err != nil || p.String() != want || name != want {
			t.Errorf("%s resolves to %s and is identified as %s, %v; want %s", spelling, p, name, err, want)
		}
	}
}

func TestRefusedLocations(t *testing.T) {
	area, base := site(t)
	for spelling, reason := range map[string]string{
		"file://B/secret":                            "outside the allowed prefixes",
		"file://B/lake2/t":                           "outside the allowed prefixes",
		"file://B/lake/../secret":                    `".."`,
		"file://B/lake/t/..":                         `".."`,
		"file://B/lake/%2e%2E/secret":                `".."`,
		"file://B/lake/..%2Fsecret":                  `".."`,
		"file://B/lake/%2e%2e/secret/100%":           `".."`,
		"file://B/lake/out/new/deeper":               "symbolic link leads outside",
		"file://B/lake/dangling":                     "broken or circular",
		"file://B/lake/loop/a":                       "broken or circular",
		"file://B/lake/db/tarn.db":                   "its own database",
		"file://B/lake/to-db":                        "its own database",
		"file://B/lake/file":                         "is a file",
		"file://B/lake/file/a":                       "is a file",
		"file://B/lake/a?b":                          "cut it short",
		"file://B/lake/a\x00":                        "control character",
		"file://B/lake/\xff":                         "not UTF-8",
		"file://hostB/lake":                          "only absolute local",
		"file:///B/lake":                             "only absolute local",
		"gs://bucketB/lake":                          "only absolute local",
		"lake/t":                                     "only absolute local",
		"":                                           "only absolute local",
		"B/lake/new/" + strings.Repeat("x", 256):     "too long",
		"B/lake/" + strings.Repeat("xxxxxxx/", 1024): "longer than",
	} {
		_, err := area.ResolveDir(strings.Replace(spelling, "B", base, 1))
		if !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), reason) {
			t.Errorf("%.60q: %v; want a refusal that says %q", spelling, err, reason)
		}
	}
}

func TestLinkCannotMakeALocationTooLong(t *testing.T) {
	area, base := site(t)
	deep := strings.Repeat("/"+strings.Repeat("x", 99), 12)
	must(t, os.MkdirAll(base+"/lake"+deep, 0o755))
	must(t, os.Symlink(base+"/lake"+deep, base+"/lake/short"))
	if _, err := area.Resolve(base + "/lake/short" + deep); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "longer than") {
		t.Errorf("error = %v, want a refusal of its length", err)
	}
}

func TestLinkMadeAfterTheCheckLeadsNowhere(t *testing.T) {
	area, base := site(t)
	must(t, os.WriteFile(base+"/secret/old", []byte("{}"), 0o644))
	fresh, err := area.Resolve(base + "/lake/later/new")
	must(t, err)
	old, err := area.Resolve(base + "/lake/later/old")
	must(t, err)
	must(t, os.Symlink("../secret", base+"/lake/later"))

	_, _, readErr := old.ReadMetadata(t.Context(), "")
	if createErr, removeErr := fresh.Create(t.Context(), nil), old.Remove(t.Context()); readErr == nil || createErr == nil || removeErr == nil {
		t.Errorf("read: %v; create: %v; remove: %v; want three errors", readErr, createErr, removeErr)
	}
	if left, _ := filepath.Glob(base + "/secret/*"); len(left) != 1 {
		t.Errorf("outside the prefix: %v", left)
	}
}

func TestMetadataRoundTrip(t *testing.T) {
	area, base := site(t)
	content := []byte(`{"format-version":2}`)
	for name, zipped := range map[string]bool{"v.metadata.json": false, "v.gz.metadata.json": true} {
		p, err := area.Resolve(base + "/lake/new/dirs/" + name)
		must(t, err)
		sum, err := p.WriteMetadata(t.Context(), content)
		must(t, err)
		if _, err := p.WriteMetadata(t.Context(), []byte("{}")); !errors.Is(err, fs.ErrExist) {
			t.Errorf("a second write of %s = %v, want ErrExist", name, err)
		}
		stored, err := os.ReadFile(p.real)
		if err != nil || bytes.HasPrefix(stored, []byte("\x1f\x8b")) != zipped {
			t.Errorf("%s holds %q, %v", name, stored, err)
		}
		if got, _, err := p.ReadMetadata(t.Context(), sum); err != nil || !bytes.Equal(got, content) {
			t.Errorf("%s reads as %q, %v", name, got, err)
		}
		must(t, os.WriteFile(p.real, stored[:len(stored)-1], 0o644))
		if _, _, err := p.ReadMetadata(t.Context(), sum); !errors.Is(err, ErrChanged) {
			t.Errorf("%s, cut short: %v, want ErrChanged", name, err)
		}
	}
}

func TestOnlyRegularFilesAreRead(t *testing.T) {
	area, base := site(t)
	must(t, syscall.Mkfifo(base+"/lake/pipe", 0o644))
	for _, name := range []string{"/lake/pipe", "/lake/t", "/lake"} {
		p, err := area.Resolve(base + name)
		must(t, err)
		if _, _, err := p.ReadMetadata(t.Context(), ""); !errors.Is(err, ErrRefused) {
			t.Errorf("%s: %v, want ErrRefused", name, err)
		}
	}
}

func TestSegment(t *testing.T) {
	for text, want := range map[string]string{
		"Orders_2": "Orders_2", "a b/c?d#%": "a-b-c-d--", "..": "x-", "_hidden": "xhidden", "日本": "x-",
		strings.Repeat("a", 100): strings.Repeat("a", 48),
	} {
		if got := Segment(text); got != want {
			t.Errorf("Segment(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzResolve(f *testing.F) {
	area, base := site(f)
	for _, seed := range []string{"/t/a", "/../secret", "/out/a", "/in/../out", "2", "/%2e%2e/", "/db", "/loop"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		p, err := area.Resolve("file://" + base + "/lake" + rest)
		if err != nil {
			if !errors.Is(err, ErrRefused) {
				t.Fatalf("%q: %v is not a refusal", rest, err)
			}
			return
		}
		inside, err := filepath.Rel(base+"/lake", p.real)
		if first, _, _ := strings.Cut(inside, "/"); err != nil || first == ".." || first == "db" || first == "out" || first == "dangling" {
			t.Fatalf("%q resolves to %s", rest, p)
		}
	})
}
