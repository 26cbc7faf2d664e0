package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/rivo/uniseg"
)

// printer collects a command's output. Its methods escape all that they are given.
type printer struct {
	out bytes.Buffer
	// note is for a person, and goes to stderr so that a pipe never sees it.
	note   string
	more   []string // The further lines of a note.
	asJSON bool
	// reported says that out is a whole report of the failure, to be printed in spite of it.
	reported bool
}

// names prints a listing, one name a line, or leaves a note if it is empty.
func (p *printer) names(names []nameJSON, ifEmpty string) error {
	if p.asJSON {
		return p.json(orEmpty(names))
	}
	if len(names) == 0 {
		p.note = ifEmpty
	}
	for _, name := range names {
		p.line("%s", shellWord(name.Identifier))
	}
	return nil
}

// result prints value with --json, and else the sentence.
func (p *printer) result(value any, format string, args ...any) error {
	if p.asJSON {
		return p.json(value)
	}
	p.line(format, args...)
	return nil
}

func (p *printer) line(format string, args ...any) {
	p.out.WriteString(printable(fmt.Sprintf(format, args...)) + "\n")
}

func (p *printer) json(value any) error { return p.indentedJSON(value, "  ") }

// jsonLine prints one item of a stream.
func (p *printer) jsonLine(value any) error { return p.indentedJSON(value, "") }

func (p *printer) indentedJSON(value any, indent string) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// JSON requires escapes only below U+0020. The other unprintable characters
	// can occur only within strings, where an escape means the same.
	for _, r := range text.String() {
		if r == '\n' || !unprintable(r) {
			p.out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&p.out, `\u%04x`, unit)
		}
	}
	return nil
}

// table prints rows in columns, aligned by their width on a terminal.
func (p *printer) table(indent string, rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], uniseg.StringWidth(printable(cell)))
		}
	}
	for _, row := range rows {
		line := indent
		for i, cell := range row {
			cell = printable(cell)
			line += cell + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)+2)
		}
		p.out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

// section prints a titled table, or nothing if it has no rows.
func (p *printer) section(title string, rows [][]string) {
	if len(rows) > 0 {
		p.line("")
		p.line("%s:", title)
		p.table("  ", rows)
	}
}

func (p *printer) properties(properties map[string]string) {
	var rows [][]string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		rows = append(rows, []string{key, properties[key]})
	}
	p.section("Properties", rows)
}

// unprintable reports whether r could steer a terminal, or hide or reorder
// text. The two joiners are part of ordinary spelling in several scripts.
func unprintable(r rune) bool {
	return !unicode.IsGraphic(r) && r != '\u200c' && r != '\u200d'
}

// printable writes each unprintable character of s as a backslash escape.
func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unprintable(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// positionMarker ends the message about a faulty expression: a line of it, and a caret under the fault.
var positionMarker = regexp.MustCompile(`\n(  .*)\n( +)\^$`)

// printableMessage is printable, except that it keeps the lines of a position marker.
func printableMessage(message string) string {
	marker := positionMarker.FindStringSubmatch(message)
	if marker == nil {
		return printable(message)
	}
	// The server counts characters, and some of those are wide, or are printed as escapes.
	line := []rune(marker[1])
	indent := uniseg.StringWidth(printable(string(line[:min(len(marker[2]), len(line))])))
	return printable(strings.TrimSuffix(message, marker[0])) + "\n" + printable(marker[1]) + "\n" + strings.Repeat(" ", indent) + "^"
}

func formatTime(millis int64) string {
	return time.UnixMilli(millis).UTC().Format(time.RFC3339)
}

// orEmpty keeps null out of JSON where a list belongs.
func orEmpty[T any](s []T) []T {
	if s == nil {
		return []T{}
	}
	return s
}

// orNone keeps null out of JSON where an object belongs.
func orNone(m map[string]string) map[string]string {
	if m == nil {
		return map[string]string{}
	}
	return m
}

func formatBytes(n int64) string {
	size, unit := float64(n), "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB", "PiB"} {
		if size >= 1024 {
			size, unit = size/1024, larger
		}
	}
	if unit == "B" {
		return fmt.Sprintf("%d B", n)
	}
	return fmt.Sprintf("%.1f %s", size, unit)
}

func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func entryCount(n int64) string {
	if n == 1 {
		return "1 entry"
	}
	return fmt.Sprintf("%d entries", n)
}

// words joins names so that each can be told apart, and pasted.
func words(names []string) string { return strings.Join(namesOf(names, shellWord), " ") }

// remark adds a line to the note.
func (p *printer) remark(format string, args ...any) {
	p.more = append(p.more, fmt.Sprintf(format, args...))
}

// listing prints items as JSON, or as a table under a header, or leaves a note if there are none.
func listing[T any](s *session, items []T, ifEmpty string, header []string, row func(T) []string) error {
	if s.asJSON {
		return s.json(orEmpty(items))
	}
	if len(items) == 0 {
		s.note = ifEmpty
		return nil
	}
	rows := [][]string{header}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	s.table("", rows)
	return nil
}

// factRows gives each value a row, and the first of them the title.
func factRows(title string, values []string) (rows [][]string) {
	for _, value := range values {
		rows, title = append(rows, []string{title, value}), ""
	}
	return rows
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}
