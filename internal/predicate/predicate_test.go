package predicate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var (
	entries = OverEntries(Words{"kind": {"table", "view"}})
	changes = OverChanges(Words{"operation": {"drop"}, "via": {"merge"}})
	noon    = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)
	orders  = Fields{
		"kind": "table", "name": "namespace", "now": noon, "updated": noon.AddDate(0, 0, -31),
		"properties": map[string]string{"tier": "cold", "n": "41", "kind": "odd", "namespace": "x"}, "labels": map[string][]string{"pii": nil},
		"summary":   Fields{"rows": int64(7)},
		"namespace": Fields{"name": "sales", "namespace": Fields{"name": "top", "properties": map[string]string(nil)}},
	}
)

func TestConditions(t *testing.T) {
	for text, want := range map[string]bool{
		`kind == "table" && properties["tier"] == "cold"`:                        true,
		`properties["absent"] == "x"`:                                            false,
		`properties["absent"] != "x"`:                                            false,
		`!(properties.absent == "x")`:                                            false,
		`properties["absent"] == "x" || summary.rows > 5`:                        true,
		`!("absent" in properties) && !has(properties.absent)`:                   true,
		`"pii" in labels && labels.pii == []`:                                    true,
		`updated < now - duration("720h")`:                                       true,
		`created < now`:                                                          false,
		`namespace.name == "sales" && namespace . namespace.name != "sales"`:     true,
		`namespace.namespace.namespace.name != ""`:                               false,
		`!has(namespace.namespace.namespace)`:                                    true,
		`size(namespace.namespace.properties) == 0`:                              true,
		`properties.kind == "odd" && properties.namespace == "x"`:                true,
		`name == "namespace" && name == r'namespace' && name == '''namespace'''`: true,
		"'\\'namespace' != '' // it's the namespace\n && namespace.name != ''":   true,
	} {
		e, err := entries.Condition(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got, err := e.Holds(t.Context(), orders); got != want || err != nil {
			t.Errorf("%s = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestMistakesAreMarked(t *testing.T) {
	for text, want := range map[string]string{
		`kind == "table" &&`:                    "at line 1, column 19: Syntax error",
		`kind == table`:                         "column 9: undeclared reference to 'table'. Text goes in quotes, and the variables are catalog, comment",
		"name != 'é' &&\n\tnamespace.nam == ''": "at line 2, column 11: undefined field 'nam'\n   namespace.nam == ''\n            ^",
		`summary.rows > "5"`:                    "column 14: found no matching overload",
		`kind in ["table", "tabel"]`:            `column 19: kind is one of table, view, and never "tabel"`,
		`name`:                                  "it must be true or false, and has the type string",
		`name.matches("(")`:                     "invalid matches argument",
		`now - duration("30d") > updated`:       "invalid duration argument",
		`[[1]] == [[1]]`:                        "cannot hold other lists",
		" ":                                     "it is empty",
		strings.Repeat("(", 100) + "true":       "recursion",
		strings.Repeat(" ", MaxBytes) + "true":  "at most 8192 bytes",
	} {
		if _, err := entries.Condition(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v, want %q", text, err, want)
		}
	}
	if _, err := changes.Condition(`operation != "merge"`); err == nil || !strings.Contains(err.Error(), "which is a value of via") {
		t.Errorf("got %v", err)
	}
}

func TestFailuresAreNotTakenForFalse(t *testing.T) {
	hundred := "[" + strings.Repeat("0,", 100) + "]"
	for text, want := range map[string]string{
		`int(properties.tier) > 0`: "type conversion error",
		fmt.Sprintf("%[1]s.all(a, %[1]s.all(b, %[1]s.all(c, a == c)))", hundred): "more than 100000 steps",
		`namespace == namespace.namespace || dyn(namespace).name == ""`:          "",
	} {
		e, err := entries.Condition(text)
		if err != nil {
			t.Fatal(err)
		}
		_, err = e.Holds(t.Context(), orders)
		if failure, ok := errors.AsType[*Error](err); !ok || failure.Missing || !strings.Contains(failure.Message, want) {
			t.Errorf("%.50s: got %v, want %q", text, err, want)
		}
	}
}

type unreadable struct{ asked *[]string }

var errAway = errors.New("the store is away")

func (u unreadable) Field(_ context.Context, name string) (any, error) {
	if *u.asked = append(*u.asked, name); name == "owner" {
		return nil, errAway
	}
	return "table", nil
}

func TestASubjectIsReadOnlyAsNeededAndItsFailureIsNeverHidden(t *testing.T) {
	var asked []string
	e, err := entries.Condition(`name == "x" && comment == "" || owner == "ana" || kind == "table"`)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := e.Holds(t.Context(), unreadable{&asked}); !errors.Is(err, errAway) || fmt.Sprint(asked) != "[name owner kind]" {
		t.Errorf("got %v, after reading %v", err, asked)
	}
}

func TestNeeds(t *testing.T) {
	for text, want := range map[string]Needs{
		`"view" == kind && (name.startsWith("a") && namespace.path == "b")`: {Kinds: []string{"view"}, NamePrefix: "a", PathPrefix: "b."},
		`properties.a == "1" && "a" in properties && "b" in properties`:     {Properties: map[string]*string{"a": new("1"), "b": nil}},
		`kind == "view" || name == "a"`:                                     {},
		`!(kind == "view") && namespace.name == "a" && name != "a"`:         {},
		`namespace.properties.a == "1" && kind in ["view", name]`:           {},
		`["a"].exists(name, name == "a") && "a".startsWith(name)`:           {},
	} {
		e, err := entries.Condition(text)
		if err != nil {
			t.Fatal(err)
		}
		if want.Properties == nil {
			want.Properties = map[string]*string{}
		}
		if diff := cmp.Diff(want, e.Needs()); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

func FuzzCondition(f *testing.F) {
	for _, seed := range []string{`namespace.name == "a"`, `dyn(summary)["rows"] > 1`, `type(namespace) == type(1)`, `[name].map(n, n + n)[0] == ""`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := entries.Condition(text)
		if err == nil {
			e.Needs()
			_, err = e.Holds(t.Context(), orders)
		}
		if _, ours := errors.AsType[*Error](err); err != nil && !ours {
			t.Fatalf("%q: %v", text, err)
		}
	})
}
