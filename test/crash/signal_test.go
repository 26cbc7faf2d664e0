//go:build linux

package crash

import (
	"syscall"
	"testing"
)

func TestKillAmongWriters(t *testing.T) {
	w := newWorkload(t, options(t, tempDir(t)), "")
	for range 8 {
		w.interrupt(w.server.Kill)
		w.start()
		w.recover()
	}
	w.proveHealthy()
}

func TestTerminateAmongWriters(t *testing.T) {
	w := newWorkload(t, options(t, tempDir(t)), "")
	for range 3 {
		w.interrupt(func() {
			if err := w.server.Signal(syscall.SIGTERM); err != nil {
				t.Error(err)
			}
		})
		if err := w.server.Wait(); err != nil {
			t.Fatalf("after SIGTERM: %v, want exit status 0", err)
		}
		// A request that the server has begun is finished and answered; the rest never start.
		for _, o := range w.unsettled() {
			if o.reply.Status != 0 {
				t.Errorf("the stop failed a request in flight: %v", o)
			}
		}
		w.start()
		if landed := w.recover(); landed > 0 {
			t.Fatalf("%d writes landed and were never answered", landed)
		}
	}
}
