package server

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// writes is locked because the buffer's timer writes to it too.
type writes struct {
	mu   sync.Mutex
	made []string
}

func (w *writes) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.made = append(w.made, string(p))
	return len(p), nil
}

func (w *writes) all() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.made
}

func TestBusyLogIsWrittenInBatchesAndInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got writes
		var want strings.Builder
		log, flush := BufferLog(&got)
		burst := func(lines, wantWrites int) {
			t.Helper()
			for range lines {
				line := fmt.Sprintln(want.Len())
				want.WriteString(line)
				_, _ = log.Write([]byte(line))
			}
			if made := len(got.all()); made != wantWrites {
				t.Fatalf("%d writes, want %d", made, wantWrites)
			}
		}
		burst(1, 1)
		burst(100, linesAtOnce)
		time.Sleep(logWindow) // The bubble's clock is fake.
		synctest.Wait()
		burst(100, 2*linesAtOnce+1)
		if flush(); strings.Join(got.all(), "") != want.String() {
			t.Errorf("the log holds %q", got.all())
		}
	})
}
