// Package span reads and writes lengths of time, as in 7d, 36h or 1d12h.
package span

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var leadingDays = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?)d(.*)$`)

// Parse reads a length of time as Go does, and days too, in any letter case. It refuses a negative one.
func Parse(text string) (time.Duration, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	var days float64
	if m := leadingDays.FindStringSubmatch(text); m != nil {
		days, _ = strconv.ParseFloat(m[1], 64)
		if text = m[2]; text == "" {
			text = "0"
		}
	}
	rest, err := time.ParseDuration(text)
	if err != nil || rest < 0 || days*float64(day)+float64(rest) >= math.MaxInt64 {
		return 0, errors.New("write a time such as 7d, 36h or 90m")
	}
	return time.Duration(days*float64(day)) + rest, nil
}

// Format writes what Parse reads, without the parts that are zero.
func Format(d time.Duration) string {
	var text string
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d >= unit.size {
			text, d = text+strconv.FormatInt(int64(d/unit.size), 10)+unit.name, d%unit.size
		}
	}
	if d > 0 || text == "" {
		text += d.String()
	}
	return text
}
