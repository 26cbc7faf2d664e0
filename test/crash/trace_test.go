//go:build linux

package crash

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A call is a system call that succeeded.
type call struct {
	name string
	path string // of the file that it works on, or the directory that it makes
	text string
	// The trace's lines on which it began and returned. Threads overlap, so one
	// call is before another only if it returned before the other began.
	began, returned int
}

func (c call) flushes(path string) bool {
	return (c.name == "fsync" || c.name == "fdatasync") && c.path == path
}

func (c call) writes(path string) bool { return strings.Contains(c.name, "write") && c.path == path }

func (c call) isReply() bool {
	return strings.HasPrefix(c.path, "socket:") && strings.Contains(c.text, `"HTTP/1.1 `)
}

// strace returns a wrapper that traces a command into a file.
func strace(t *testing.T, file string) []string {
	// With -D the traced command is our child, and strace its grandchild.
	wrapper := []string{"strace", "-D", "-f", "-y", "-o", file, "-e", "signal=none", "-e", "trace=fsync,fdatasync,write,writev,pwrite64,pwritev,mkdirat"}
	if output, err := exec.Command("strace", "-o", os.DevNull, "true").CombinedOutput(); err != nil {
		unavailable(t, "the order of flushes needs strace, and leave to use ptrace: %v %s", err, output)
	}
	return wrapper
}

var (
	// 71 fsync(9</data/store/tarn.db-wal>) = 0, or 71 mkdirat(9</data>, "name", 0777) = 0
	callBegins = regexp.MustCompile(`^(\d+) +(\w+)\(\w+<([^>]*)>(?:, "([^"]*)")?`)
	// 71 <... fsync resumed>) = 0
	callResumes  = regexp.MustCompile(`^(\d+) +<\.\.\. \w+ resumed>`)
	callSucceeds = regexp.MustCompile(`\) += \d+$`)
)

// readTrace returns the calls in the order in which they returned.
func readTrace(t *testing.T, file string) (calls []call) {
	content, err := os.ReadFile(file)
	must(t, err)
	running := map[string]call{} // by thread
	for n, line := range strings.Split(string(content), "\n") {
		m := callBegins.FindStringSubmatch(line)
		if m != nil {
			c := call{name: m[2], path: m[3], text: line, began: n}
			if c.name == "mkdirat" {
				if c.path = m[4]; !filepath.IsAbs(c.path) {
					c.path = filepath.Join(m[3], m[4])
				}
			}
			running[m[1]] = c
		} else if m = callResumes.FindStringSubmatch(line); m == nil {
			continue
		}
		if c := running[m[1]]; callSucceeds.MatchString(line) {
			c.returned = n
			calls = append(calls, c)
		}
	}
	return calls
}
