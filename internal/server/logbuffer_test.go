package server

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type writes []string

func (w *writes) Write(p []byte) (int, error) {
	*w = append(*w, string(p))
	return len(p), nil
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
			if len(got) != wantWrites {
				t.Fatalf("%d writes, want %d", len(got), wantWrites)
			}
		}
		burst(1, 1)
		burst(100, linesAtOnce)
		synctest.Wait()       // This orders what has been read before the timer's write.
		time.Sleep(logWindow) // The bubble's clock is fake.
		synctest.Wait()
		burst(100, 2*linesAtOnce+1)
		if flush(); strings.Join(got, "") != want.String() {
			t.Errorf("the log holds %q", got)
		}
	})
}
