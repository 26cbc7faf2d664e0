package predicate

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"cel.dev/cel-go/common"
)

// CEL reserves the word that users expect for an entry's namespace. So as a variable it goes
// by another of the same length, which keeps every position.
const (
	reserved = "namespace"
	standIn  = "n_mespace"
)

// tokens finds comments, each form of string, field selections, and names.
var tokens = regexp.MustCompile(`(?s)//[^\n]*` +
	`|[bB]?[rR](?:""".*?"""|'''.*?'''|"[^"\n]*"|'[^'\n]*')` +
	`|[bB]?(?:"""(?:\\.|.)*?"""|'''(?:\\.|.)*?'''|"(?:\\.|[^"\n])*"|'(?:\\.|[^'\n])*')` +
	`|\.\s*\w+|\w+`)

func unreserve(text string) string {
	return tokens.ReplaceAllStringFunc(text, func(token string) string {
		if token == reserved {
			return standIn
		}
		return token
	})
}

func rereserve(text string) string { return strings.ReplaceAll(text, standIn, reserved) }

// marked returns an error that quotes the line of text at a location, and points at the place.
func marked(text string, at common.Location, message string) error {
	const around = 60 // characters
	lines := strings.Split(text, "\n")
	if at.Line() < 1 || at.Line() > len(lines) {
		return &Error{Message: message}
	}
	line := []rune(strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, lines[at.Line()-1]))
	column := min(max(at.Column(), 0), len(line))
	start := max(0, column-around)
	return &Error{Message: fmt.Sprintf("at line %d, column %d: %.500s\n  %s\n  %s^",
		at.Line(), column+1, message, string(line[start:min(len(line), column+around)]), strings.Repeat(" ", column-start))}
}
