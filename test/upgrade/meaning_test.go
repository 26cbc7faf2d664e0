//go:build unix

package upgrade

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// doomed is a test that is meant to fail.
type doomed struct {
	testing.TB
	failure string
}

func (d *doomed) Fatalf(format string, args ...any) {
	d.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestASecondMeaningIsCaught(t *testing.T) {
	t.Parallel()
	current.binary(t)
	t.Run("the build is correct alone", func(t *testing.T) { alone(t, secondMeaning, secondMeaning) })
	for _, turns := range []string{"on", "no"} {
		t.Run("the mixed suite fails in turns "+turns, func(t *testing.T) {
			d := &doomed{TB: t}
			var suite sync.WaitGroup
			suite.Go(func() { mixed(d, current, secondMeaning, turns) })
			suite.Wait()
			if t.Log(d.failure); !strings.Contains(d.failure, "v1") {
				t.Fatal("want a failure to read the tag v1")
			}
		})
	}
}
