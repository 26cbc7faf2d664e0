package telemetry_test

import (
	"testing"
	"time"

	"github.com/tarncatalog/tarn/internal/telemetry"
)

func TestTimingARequestAllocatesNothing(t *testing.T) {
	requests := telemetry.NewMetrics().Requests
	if allocations := testing.AllocsPerRun(100, func() { requests.Observe("load_table", 200, time.Millisecond) }); allocations != 0 {
		t.Errorf("%v allocations for each request", allocations)
	}
}
