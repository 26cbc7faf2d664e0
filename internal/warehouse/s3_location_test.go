package warehouse

import (
	"errors"
	"net/url"
	"path"
	"strings"
	"testing"
)

// lakes has no client, so any request would fail.
func lakes(t testing.TB) *Area {
	area, err := NewArea(nil, []string{"s3a://lake/a/", "s3://whole", "file:///a"})
	must(t, err)
	return area
}

func TestSpellingsOfOneObject(t *testing.T) {
	for location, key := range map[string]string{
		"s3://lake/a/t": "a/t", "s3a://lake/a/t": "a/t", "s3n://lake/a/t/": "a/t", "s3://lake/a": "a",
		"s3://whole": "", "s3://whole/": "", "s3://whole/x@y:z": "x@y:z",
		`s3://lake/a/*/${x}/'"/a b+é`:       `a/*/${x}/'"/a b+é`,
		"s3://lake/a/u=http%3A%2F%2Fx/..a.": "a/u=http%3A%2F%2Fx/..a.",
	} {
		p, err := lakes(t).ResolveDir(location)
		must(t, err)
		bucket, got, ok := p.bucket, p.real[1:], p.onS3()
		name, _ := Identify(location)
		if want := "s3://" + bucket + "/" + key; !ok || got != key || p.String() != want || name != want || p.Location() != location {
			t.Errorf("%s has key %q, resolves to %s and is identified as %s; want %s", location, got, p, name, want)
		}
	}
	p, err := lakes(t).Resolve("s3n://whole/x")
	if err != nil || p.Parent() != "s3://whole/" || p.AsDir() != "s3://whole/x/" || p.HoldsPrefix() {
		t.Errorf("parent %s, directory %s, holds a prefix: %v, %v", p.Parent(), p.AsDir(), p.HoldsPrefix(), err)
	}
}

func TestRefusedObjects(t *testing.T) {
	for reason, locations := range map[string][]string{
		"outside the allowed": {"s3://lake/ab", "s3://lake/ab/t", "s3://lake", "s3://lake/A/t", "s3://lakes/a/t", "s3://other/a/t", "s3://lake/a%2Ft", "file:///whole/t", "/lake/a/t"},
		`".." segment`:        {"s3://lake/a/../b", "s3://lake/a/..", "s3://lake/a/%2e%2E/b", "s3://lake/a/..%2fb", "s3://lake/a/ .. /b"},
		`"." segment`:         {"s3://lake/a/./t", "s3://lake/a/%2E/t", "s3://whole/."},
		"empty segment":       {"s3://lake/a//t", "s3://lake/a/t//", "s3://whole//t"},
		"no keys, host or":    {"s3://key:SECRET@lake/a/t", "s3a://key:SECRET/x@lake/a/t", "s3://lake@other/a", "s3://lake:9000/a/t"},
		"a bucket's name":     {"s3://", "s3:///lake/a", "s3://Lake/a", "s3://la_ke/a", "s3://ab/a", "s3://-ab/a", "s3://a..b/a", "s3://127.0.0.1/a", "s3://whole?x", "s3://" + strings.Repeat("b", 64)},
		"cut it short":        {"s3://lake/a/t?versionId=1", "s3://lake/a/t#x"},
		"backslash":           {`s3://lake/a/..\b`},
		"control character":   {"s3://lake/a/t\n", "s3://lake/a/\xff"},
		"XML":                 {"s3://lake/a/\uFFFE"},
		"ends with a space":   {"s3://lake/a/t "},
		"lower case":          {"S3://lake/a/t"},
		"longer than 1024":    {"s3://lake/a/" + strings.Repeat("é", 511) + "x"},
		"only absolute local": {"s3:/lake/a/t", "s3:lake/a", "https://lake.s3.example/a", " s3://lake/a", "gs://key:SECRET@lake/a"},
	} {
		for _, location := range locations {
			_, err := lakes(t).Resolve(location)
			if !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), "SECRET") {
				t.Errorf("%.60q: %v; want a refusal that says %q", location, err, reason)
			}
		}
	}
	_, err := lakes(t).Resolve("s3://lake/a/" + strings.Repeat("é", 511))
	must(t, err)
}

func TestAnOddlySpelledObjectIsStillProtected(t *testing.T) {
	for _, location := range []string{"S3A://Lake/a/t", "s3://lake//a/./t", "s3://lake/a/x/../t", "s3n://k:s/s@lake/a/t", "s3://lake:443/a/t?x#y"} {
		if name, err := Identify(location); err != nil || name != "s3://lake/a/t" {
			t.Errorf("%s is identified as %s, %v", location, name, err)
		}
	}
}

func TestAnOperatorsPrefixOnS3(t *testing.T) {
	for setting, want := range map[string]string{"s3://lake/": "s3://lake", "S3://lake/A//": "s3://lake/A", "s3a://lake/a": "s3a://lake/a"} {
		if got, err := Prefix(setting); err != nil || got != want {
			t.Errorf("Prefix(%q) = %q, %v; want %q", setting, got, err, want)
		}
	}
	for _, setting := range []string{"s3://", "s3:/lake/a", "s3:lake", "s3://lake/a/../b"} {
		if got, err := Prefix(setting); !errors.Is(err, ErrRefused) {
			t.Errorf("Prefix(%q) = %q, %v; want a refusal", setting, got, err)
		}
	}
}

// Whether a client takes a key as it is, decodes it or cleans it, it stays under the prefix.
func FuzzResolveOnS3(f *testing.F) {
	for _, seed := range []string{"/t", "b", "/../b", "/%2e%2e%2fb", "//", "/t/", "/*"} {
		f.Add(seed)
	}
	area := lakes(f)
	f.Fuzz(func(t *testing.T, rest string) {
		p, err := area.Resolve("s3://lake/a" + rest)
		if err != nil {
			return
		}
		bucket, key := p.bucket, p.real[1:]
		decoded, err := url.PathUnescape(key)
		name, _ := Identify(p.Location())
		if bucket != "lake" || key != path.Clean(key) || !within(key, "a") || err == nil && !within(path.Clean(decoded), "a") || name != p.String() {
			t.Fatalf("%q resolves to %s, and is identified as %s", rest, p, name)
		}
	})
}
