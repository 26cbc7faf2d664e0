package cli

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestParseName(t *testing.T) {
	for name, want := range map[string][]string{
		"sales.eu.orders": {"sales", "eu", "orders"},
		"a b.c+d/%":       {"a b", "c+d/%"},
		"`a.b`.`c`":       {"a.b", "c"},
		"`a``b`.````":     {"a`b", "`"},
		"`..`":            {".."},
		`"a.\u202e".b"c`:  {"a.\u202e", `b"c`},
	} {
		if got, err := parseName(name); err != nil || !slices.Equal(got, want) {
			t.Errorf("parseName(%q) = %q, %v; want %q", name, got, err, want)
		}
	}
	for _, name := range []string{"", ".", "a.", ".a", "a..b", "``", "`a", "`a``", "`a`b", "a`b`", `"a`, `""`, `"\q"`, `"\xff"`, "\xff"} {
		if got, err := parseName(name); !errors.Is(err, errUsage) {
			t.Errorf("parseName(%q) = %q, %v; want a usage error", name, got, err)
		}
	}
}

func awkwardNames() [][]string {
	alphabet := []rune("ab.`\"'\\ -$*~#=!{,}()\n\t\x1b\x7f\u0085\u202e\u200d\U000e0041é表")
	random := rand.New(rand.NewPCG(1, 2))
	names := make([][]string, 500)
	for i := range names {
		for range 1 + random.IntN(3) {
			part := make([]rune, 1+random.IntN(4))
			for j := range part {
				part[j] = alphabet[random.IntN(len(alphabet))]
			}
			names[i] = append(names[i], string(part))
		}
	}
	return names
}

func TestPrintedNamesSurviveAShell(t *testing.T) {
	names := awkwardNames()
	script := `printf '%s\n'`
	for _, parts := range names {
		script += " " + display(parts)
	}
	if printable(script) != script {
		t.Fatal("a printed name holds an unprintable character")
	}
	shell := exec.CommandContext(t.Context(), "sh", "-c", script)
	shell.Dir = t.TempDir()
	out, err := shell.Output()
	if err != nil {
		t.Fatal(err)
	}
	words := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if len(words) != len(names) {
		t.Fatalf("the shell saw %d words, want %d", len(words), len(names))
	}
	for i, word := range words {
		if got, err := parseName(word); err != nil || !slices.Equal(got, names[i]) || word[0] == '-' {
			t.Errorf("%q came back as %s, which parses to %q, %v", names[i], word, got, err)
		}
	}
}

func TestJSONEscapesWithoutChangingText(t *testing.T) {
	want := slices.Concat(awkwardNames()...)
	var p printer
	if err := p.json(want); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsAny(p.out.String(), "\t\x1b\x7f\u0085\u202e\U000e0041") {
		t.Error("the output holds a raw control character")
	}
	var got []string
	if err := json.Unmarshal(p.out.Bytes(), &got); err != nil || !slices.Equal(got, want) {
		t.Errorf("the text changed (error: %v)", err)
	}
}

func TestColumnsAlignByWidthOnScreen(t *testing.T) {
	var p printer
	p.table("", [][]string{{"注文", "1"}, {"e\u0301", "2"}, {"\x1b", "3"}})
	if got, want := p.out.String(), "注文  1\ne\u0301     2\n\\x1b  3\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestServerAddress(t *testing.T) {
	for _, tc := range []struct{ flag, env, want string }{
		{"", "", "http://127.0.0.1:8181"},
		{"", "[::1]:9", "http://[::1]:9"},
		{"https://ana:secret@localhost/iceberg", "localhost:9", "https://ana:xxxxx@localhost/iceberg"},
	} {
		t.Setenv("TARN_SERVER", tc.env)
		// Connecting sends nothing.
		s, err := (&globals{server: tc.flag}).connect()
		if err != nil {
			t.Fatal(err)
		}
		if s.server != tc.want || strings.Contains(s.command("version"), "secret") {
			t.Errorf("%+v gave %s, and the hint %s", tc, s.server, s.command("version"))
		}
	}
}
