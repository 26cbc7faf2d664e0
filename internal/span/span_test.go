package span

import (
	"testing"
	"time"
)

func TestParseAndFormat(t *testing.T) {
	for _, c := range []struct {
		typed, printed string
		want           time.Duration
	}{
		{"0s", "0s", 0},
		{"250ms", "250ms", 250 * time.Millisecond},
		{"90m", "1h30m", 90 * time.Minute},
		{"24h0m0s", "1d", day},
		{" 7D ", "7d", 7 * day},
		{"1.5d", "1d12h", 36 * time.Hour},
		{"1d1s", "1d1s", day + time.Second},
	} {
		if got, err := Parse(c.typed); err != nil || got != c.want || Format(got) != c.printed {
			t.Errorf("%q is %v (%v), printed as %s; want %v and %s", c.typed, got, err, Format(got), c.want, c.printed)
		}
	}
	for _, typed := range []string{"", "7", "d", "-1h", "1d-1h", "1h1d", "1w", "200000d"} {
		if got, err := Parse(typed); err == nil {
			t.Errorf("%q was taken for %v", typed, got)
		}
	}
}
