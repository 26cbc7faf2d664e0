package dump_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/dump"
	"github.com/tarncatalog/tarn/internal/store"
)

func TestEveryCutAndEveryChangeIsFound(t *testing.T) {
	packed := newDatabase(t, "sqlite").filled().export()
	text := unzip(t, packed)
	refused := func(file []byte) bool {
		_, err := dump.Verify(t.Context(), bytes.NewReader(file), quiet)
		return err != nil
	}
	for form, file := range map[string][]byte{"gzipped": packed, "unpacked": []byte(text)} {
		if refused(file) {
			t.Fatalf("the whole %s dump is refused", form)
		}
		for i := range file {
			if !refused(file[:i]) {
				t.Errorf("the %s dump passes with %d of its %d bytes", form, i, len(file))
			}
			changed := slices.Clone(file)
			changed[i] ^= 1 << (i % 8)
			// A few of gzip's own bits say nothing about the text.
			if !refused(changed) && (form == "unpacked" || unzip(t, changed) != text) {
				t.Errorf("the %s dump passes with byte %d changed", form, i)
			}
		}
	}
}

func TestARefusedDumpLeavesNothing(t *testing.T) {
	file := newDatabase(t, "sqlite").filled().export()
	text := unzip(t, file)
	unsealed, _, _ := strings.Cut(text, `{"sha256"`)
	replace := func(old, with string) []byte { return []byte(strings.Replace(text, old, with, 1)) }
	format := fmt.Sprintf(`"format":%d,`, store.NewestFormat)
	job := rows(t, file)[len(rows(t, file))-1] + "\n"
	cases := map[string]struct {
		file []byte
		want string
	}{
		"empty":              {nil, "it is empty"},
		"another file":       {[]byte("PGDMP"), "not a dump"},
		"cut":                {file[:len(file)-100], "cut short"},
		"cut in gzip's end":  {file[:len(file)-1], "cut short"},
		"without checksum":   {[]byte(unsealed), "cut short"},
		"edited":             {replace(`"ana"`, `"bob"`), "does not match its checksum"},
		"a row removed":      {replace(job, ""), "does not match its checksum"},
		"a name spoilt":      {replace(`"author"`, `"writer"`), "does not match its checksum"},
		"its format spoilt":  {replace(format, `"format":9,`), "does not match its checksum"},
		"twice over":         {slices.Concat(file, file), "something follows its checksum"},
		"with a tail":        {slices.Concat(file, []byte("and some more text")), "damaged"},
		"a later layout":     {replace(`"tarn-dump":1`, `"tarn-dump":2`), "whose layout is 2: import it with Tarn "},
		"a later format":     {reseal(t, file, format, `"format":1000,`), "the store is in format 1000"},
		"a format long gone": {reseal(t, file, format, `"format":0,`), "upgrade one release at a time"},
		"a later field":      {reseal(t, file, `"author"`, `"signed":true,"author"`), "which wrote it. Line 6"},
		"a later table":      {reseal(t, file, job, job+`{"grant":{}}`+"\n"), "which wrote it"},
		"a later index":      {reseal(t, file, `"of":"claims"`, `"of":"colours"`), "which wrote it"},
	}
	onBoth(t, func(t *testing.T, kind string) {
		d := newDatabase(t, kind)
		before := d.own()
		for name, c := range cases {
			_, verified := dump.Verify(t.Context(), bytes.NewReader(c.file), quiet)
			for _, err := range []error{verified, d.load(c.file)} {
				if err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("%s: got %v, want %q", name, err, c.want)
				}
			}
			equal(t, name, d.own(), before)
		}
		if err := d.load(reseal(t, file, job, job+job)); err == nil || errors.Is(err, dump.ErrNotEmpty) {
			t.Errorf("a row that the database refuses gave %v", err)
		}
		equal(t, "rows", d.own(), before)
		must(t, d.load(file))
	})
}
