package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// The tables that several parts share.
const (
	goalsTable    = "goals"
	featuresTable = "features"
)

// manual prints figures, and puts them between the marks of a page, if it has one.
type manual struct{ page string }

func markdownRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func markdownHeader(cells ...string) string {
	return markdownRow(cells...) + "|---" + strings.Repeat("|--:", len(cells)-1) + "|\n"
}

func (m manual) replace(mark, text string) error {
	return m.edit(mark, text, func(string) string { return text })
}

// merge is replace for a table. It keeps the rows that this run has not measured, if the columns are the same.
func (m manual) merge(mark, table string) error {
	return m.edit(mark, table, func(old string) string {
		lines, fresh := slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(table))
		if len(lines) == 0 || lines[0] != fresh[0] {
			return table
		}
		for _, line := range fresh[2:] {
			first, _, _ := strings.Cut(line, " | ")
			if i := slices.IndexFunc(lines, func(have string) bool { return strings.HasPrefix(have, first+" | ") }); i >= 0 {
				lines[i] = line
			} else {
				lines = append(lines, line)
			}
		}
		return strings.Join(lines, "")
	})
}

func (m manual) edit(mark, shown string, change func(old string) string) error {
	if fmt.Print("\n", shown); m.page == "" {
		return nil
	}
	content, err := os.ReadFile(m.page)
	if err != nil {
		return err
	}
	opening, closing := "<!-- "+mark+" -->\n", "<!-- end -->\n"
	before, rest, opened := strings.Cut(string(content), opening)
	old, after, closed := strings.Cut(rest, closing)
	if !opened || !closed {
		return fmt.Errorf("%s lacks the lines %q and %q", m.page, opening, closing)
	}
	// A table must end at an empty line.
	return os.WriteFile(m.page, []byte(before+opening+change(strings.TrimSuffix(old, "\n"))+"\n"+closing+after), 0o666)
}

func (m manual) draw(panels []panel) error {
	if m.page == "" || len(panels) == 0 {
		return nil
	}
	return os.WriteFile(strings.TrimSuffix(m.page, ".md")+".svg", []byte(drawChart(panels)), 0o666)
}
