package server

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/mattn/go-isatty"
)

const (
	logWindow      = 10 * time.Millisecond
	linesAtOnce    = 8 // in each window
	logBufferBytes = 64 << 10
)

// logBuffer writes lines as they come, until they come so fast that a system call for
// each would slow the requests down. Then it holds the rest until the window ends.
type logBuffer struct {
	mu    sync.Mutex
	out   io.Writer
	lines int // in this window
	held  []byte
}

// BufferLog wraps the log's destination. Call flush before the process ends.
func BufferLog(out io.Writer) (_ io.Writer, flush func()) {
	if isTerminal(out) {
		return out, func() {}
	}
	b := &logBuffer{out: out}
	return b, b.endWindow
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.lines++; b.lines == 1 {
		time.AfterFunc(logWindow, b.endWindow)
	}
	if b.held = append(b.held, line...); b.lines <= linesAtOnce || len(b.held) >= logBufferBytes {
		b.flush()
	}
	return len(line), nil
}

func (b *logBuffer) endWindow() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.flush()
	b.lines = 0
}

func (b *logBuffer) flush() {
	if len(b.held) > 0 {
		_, _ = b.out.Write(b.held) // There is nowhere to report that the log has failed.
		b.held = b.held[:0]
	}
}
