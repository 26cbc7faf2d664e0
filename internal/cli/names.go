package cli

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarncatalog/tarn/client"
)

// parseName splits a dotted name. A part is bare; or in backticks, with any
// backtick in it doubled, as in Spark SQL; or in double quotes with Go's
// backslash escapes, which can spell characters that are unsafe to print.
//
// Invariant: parseName(formatName(parts)) returns parts.
func parseName(name string) ([]string, error) {
	var parts []string
	for rest := name; ; rest = rest[1:] {
		part, after, fault := cutPart(rest)
		switch {
		case fault != "":
		case after != "" && after[0] != '.':
			fault = "a dot must follow a closing quote"
		case part == "":
			fault = "it has an empty part"
		case !utf8.ValidString(part):
			fault = "it is not valid UTF-8"
		}
		if fault != "" {
			return nil, withHint(usagef("bad name %q: %s", name, fault),
				"Join the parts with dots, and put backticks round a part that holds one: 'sales.`v1.2`'")
		}
		parts = append(parts, part)
		if rest = after; rest == "" {
			return parts, nil
		}
	}
}

// cutPart reads the part at the start of s.
func cutPart(s string) (part, rest, fault string) {
	switch {
	case strings.HasPrefix(s, "`"):
		for i := 1; i < len(s); i++ {
			if s[i] != '`' {
				continue
			}
			if !strings.HasPrefix(s[i:], "``") {
				return strings.ReplaceAll(s[1:i], "``", "`"), s[i+1:], ""
			}
			i++
		}
		return "", "", "a backtick is not closed"
	case strings.HasPrefix(s, `"`):
		quoted, err := strconv.QuotedPrefix(s)
		if err == nil {
			part, err = strconv.Unquote(quoted)
		}
		if err != nil {
			return "", "", "a double quote is not closed, or holds a bad escape"
		}
		return part, s[len(quoted):], ""
	}
	part, _, _ = strings.Cut(s, ".")
	if strings.Contains(part, "`") {
		return "", "", "backticks must enclose a whole part"
	}
	return part, s[len(part):], ""
}

// formatName writes parts as parseName reads them, in printable characters only.
func formatName(parts []string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		switch {
		case strings.ContainsFunc(part, unprintable):
			quoted[i] = strconv.Quote(part)
		case strings.ContainsAny(part, ".`"), strings.HasPrefix(part, `"`),
			i == 0 && strings.HasPrefix(part, "-"): // It would be taken for a flag.
			quoted[i] = "`" + strings.ReplaceAll(part, "`", "``") + "`"
		default:
			quoted[i] = part
		}
	}
	return strings.Join(quoted, ".")
}

// display writes a name for people, ready to paste into a shell. Unquoted, a
// shell would run whatever stands between a name's backticks.
func display(parts []string) string { return shellWord(formatName(parts)) }

// shellWord quotes s for a POSIX shell, if it needs quoting.
func shellWord(s string) string {
	special := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("_-.+%@:,/", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// parseIdentifier parses the name of a table or a view.
func parseIdentifier(k kind, name string) (client.Identifier, error) {
	parts, err := parseName(name)
	if err != nil {
		return client.Identifier{}, err
	}
	if len(parts) < 2 {
		return client.Identifier{}, withHint(usagef("%s has no namespace", display(parts)),
			"Name a %s as NAMESPACE.NAME. To see the full names, run: tarn %[1]s list", k.noun)
	}
	return identifierOf(parts), nil
}

func identifierOf(parts []string) client.Identifier {
	last := len(parts) - 1
	return client.Identifier{Namespace: parts[:last], Name: parts[last]}
}

func partsOf(id client.Identifier) []string {
	return slices.Concat([]string(id.Namespace), []string{id.Name})
}

// nameJSON is how JSON output names a namespace, a table or a view.
type nameJSON struct {
	// Identifier is the whole name, as commands take it.
	Identifier string   `json:"identifier"`
	Namespace  []string `json:"namespace"`
	Name       string   `json:"name,omitempty"`
}

func namespaceJSON(ns client.Namespace) nameJSON {
	return nameJSON{Identifier: formatName(ns), Namespace: ns}
}

func identifierJSON(id client.Identifier) nameJSON {
	return nameJSON{Identifier: formatName(partsOf(id)), Namespace: id.Namespace, Name: id.Name}
}
