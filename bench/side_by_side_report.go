package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/workload"
)

// publish prints the comparison's own tables, and puts them and the chart in the manual.
func (c *comparison) publish(m manual, postgres int) error {
	for _, r := range c.results {
		for _, a := range r.attempts {
			if err := errors.Join(a.fault, a.failure); err != nil {
				fmt.Fprintf(os.Stderr, "%s, %s: %v\n", a.name, r.work.Name, err)
			}
		}
	}
	return errors.Join(m.replace("servers", c.servers(postgres)), m.merge("rates", c.rates()), m.merge("latencies", c.latencies()), m.draw(c.chart()))
}

func (c *comparison) servers(postgres int) string {
	text := fmt.Sprintf("%s, PostgreSQL %d.\n\n", machine(), postgres) +
		markdownHeader("Catalog", "Files", "Start", "Idle memory", "Memory at the end", "Warm-up", "Notes")
	for i, e := range c.entrants {
		var notes []string
		for _, r := range c.results {
			if a := r.attempts[i]; a.fault == nil {
				notes = append(notes, a.job.Notes()...)
			}
		}
		slices.Sort(notes)
		files := map[bool]string{true: ", flushed", false: ", **not flushed**"}[e.flushes]
		text += markdownRow(strings.TrimSpace(e.name+" "+e.version), e.storage+files, millis(e.ready), megabytes(e.idle), megabytes(e.busy),
			fmt.Sprintf("%.0f s", e.warmed.Seconds()), strings.Join(slices.Compact(notes), "; "))
	}
	for _, name := range c.absent {
		text += markdownRow(name, "", "", "", "", "", "not installed, and did not run")
	}
	return text
}

func (c *comparison) header(first ...string) string {
	for _, e := range c.entrants {
		first = append(first, e.name)
	}
	return markdownHeader(first...)
}

func (c *comparison) rates() string {
	text := c.header("Work", "Tarn's reply", "Limit")
	for _, r := range c.results {
		cells := []string{r.work.About, "", ""}
		if bytes := r.attempts[0].bytes; bytes > 0 {
			cells[1] = fmt.Sprintf("%.1f KB", float64(bytes)/1000)
		}
		if r.limit > 0 {
			cells[2] = perSecond(r.limit)
		}
		for _, a := range r.attempts {
			cell := a.cell(perSecond(a.rate))
			if a.fault == nil && a.failed > 0 {
				cell += fmt.Sprintf(", %d errors", a.failed)
			}
			cells = append(cells, cell)
		}
		text += markdownRow(cells...)
	}
	return text
}

func (c *comparison) latencies() string {
	text := c.header("Work", "At")
	for _, r := range c.results {
		cells := []string{r.work.About, perSecond(r.fixedRate)}
		for _, a := range r.attempts {
			cells = append(cells, a.cell(strings.TrimSuffix(millis(a.p50), " ms")+" / "+strings.TrimSuffix(millis(a.p99), " ms")))
		}
		text += markdownRow(cells...)
	}
	return text
}

func (a *attempt) cell(figures string) string {
	switch {
	case errors.Is(a.fault, workload.ErrUnsupported):
		return "unsupported"
	case errors.Is(a.fault, workload.ErrWrong):
		return "wrong answer"
	case a.fault != nil:
		return "failed"
	}
	return figures
}

// chart has a panel for each work that has a goal. It is empty unless they have all run.
func (c *comparison) chart() (panels []panel) {
	for _, r := range c.results {
		if peerTargets[r.work.Name] == 0 {
			continue
		}
		p := panel{title: r.work.About}
		for _, a := range r.attempts {
			if a.fault == nil {
				p.bars = append(p.bars, bar{a.name, a.rate, !a.peer})
			}
		}
		panels = append(panels, p)
	}
	if len(panels) < len(peerTargets) {
		return nil
	}
	return panels
}
