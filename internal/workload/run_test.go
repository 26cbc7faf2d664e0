package workload

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStallIsChargedToAllThatItHoldsUp(t *testing.T) {
	for name, test := range map[string]struct {
		stall    time.Duration
		done     int64
		p50, p99 time.Duration
	}{
		"none":     {0, 100, time.Millisecond, time.Millisecond},
		"half":     {500 * time.Millisecond, 100, 51 * time.Millisecond, 492 * time.Millisecond},
		"too long": {5 * time.Second, 1, 4501 * time.Millisecond, 4991 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &schedule{Pace: Pace{Duration: time.Second, Rate: 100}}
			r, err := s.follow(t.Context(), func(context.Context) error {
				<-time.After(test.stall + time.Millisecond)
				test.stall = 0
				return nil
			})
			slices.Sort(r.Latencies)
			p50, p99 := r.Percentile(50).Round(time.Millisecond), r.Percentile(99).Round(time.Millisecond)
			if err != nil || r.Done != test.done || r.Unsent != 100-test.done || len(r.Latencies) != 100 || p50 != test.p50 || p99 != test.p99 {
				t.Errorf("%s: %d done, %d latencies, p50 %v, p99 %v, error %v; want %+v", name, r.Done, len(r.Latencies), p50, p99, err, test)
			}
		})
	}
}
