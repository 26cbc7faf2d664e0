package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"
)

// progressBar redraws one line of a terminal. Anywhere else it prints nothing.
type progressBar struct {
	terminal io.Writer
	drawn    time.Time
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

func newProgressBar(stderr io.Writer) *progressBar {
	if isTerminal(stderr) && os.Getenv("TERM") != "dumb" {
		return &progressBar{terminal: stderr}
	}
	return &progressBar{}
}

// show draws a bar, or only the count if the total is 0.
func (p *progressBar) show(label string, done, total int64) {
	const width = 30
	if p.terminal == nil || time.Since(p.drawn) < 100*time.Millisecond {
		return
	}
	p.drawn = time.Now()
	if total <= 0 {
		fmt.Fprintf(p.terminal, "\r%s: %d\x1b[K", label, done)
		return
	}
	filled := int(width * min(done, total) / total)
	fmt.Fprintf(p.terminal, "\r%s [%s%s] %d/%d\x1b[K", label, strings.Repeat("#", filled), strings.Repeat("-", width-filled), done, total)
}

// clear leaves the line empty for what is printed next.
func (p *progressBar) clear() {
	if !p.drawn.IsZero() {
		fmt.Fprint(p.terminal, "\r\x1b[K")
	}
}
