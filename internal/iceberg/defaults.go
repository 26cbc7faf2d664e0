package iceberg

import (
	"encoding/hex"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	uuidPattern          = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
	decimalValuePattern  = regexp.MustCompile(`^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,9}))?$`)
	timeOfDayPattern     = regexp.MustCompile(`^\d\d:\d\d(:\d\d(\.\d{1,9})?)?$`)
	earliestNanosInstant = time.Unix(math.MinInt64/int64(time.Second), 0)
	latestNanosInstant   = time.Unix(0, math.MaxInt64)
)

// readDefault checks a column default against its type. The result serves only
// to compare schemas: it is the same for two spellings of one value.
func readDefault(n node, t dataType) string {
	value, ok := "", false
	if n.first() == '"' {
		value, ok = textDefault(n.text(), t)
	} else {
		value, ok = bareDefault(string(n.raw()), t)
	}
	switch {
	case !ok:
		n.fail("Cannot parse default as a %s value: %.200s", t.canonical, n.raw())
	case (t.family == "date" || strings.HasPrefix(t.family, "timestamp")) && strings.HasPrefix(n.text(), "0000"):
		n.fail("Invalid default %.200s: years start at 0001", n.raw())
	case strings.HasPrefix(t.family, "time"):
		n.replace(quoted(usualClock(n.text(), t)))
	}
	return value
}

// usualClock respells a valid time or timestamp that only Java would read: one
// without seconds, with another way to say UTC, or with digits that Java ignores.
func usualClock(text string, t dataType) string {
	zone := ""
	if strings.HasPrefix(t.family, "timestamptz") {
		text, _ = cutUTC(text)
		zone = "+00:00"
	}
	if strings.Count(text, ":") == 1 {
		text += ":00"
	}
	if dot := strings.IndexByte(text, '.'); dot >= 0 && !strings.HasSuffix(t.family, "_ns") {
		text = text[:min(len(text), dot+len(".000000"))]
	}
	return text + zone
}

func cutUTC(text string) (local string, found bool) {
	for _, utc := range []string{"+00:00", "-00:00", "Z"} {
		if local, found = strings.CutSuffix(text, utc); found {
			break
		}
	}
	return local, found
}

func bareDefault(raw string, t dataType) (string, bool) {
	bits := 64
	if t.family == "int" || t.family == "float" {
		bits = 32
	}
	switch t.family {
	case "boolean":
		return raw, raw == "true" || raw == "false"
	case "int", "long":
		value, err := strconv.ParseInt(raw, 10, bits)
		return strconv.FormatInt(value, 10), err == nil
	case "float", "double":
		// Java does not read 1 as a floating-point number, only 1.0.
		value, err := strconv.ParseFloat(raw, bits)
		return strconv.FormatFloat(value, 'g', -1, bits), err == nil && strings.ContainsAny(raw, ".eE")
	}
	return "", false
}

func textDefault(text string, t dataType) (string, bool) {
	switch t.family {
	case "string":
		return text, true
	case "uuid":
		return strings.ToLower(text), uuidPattern.MatchString(text)
	case "binary", "fixed":
		value, err := hex.DecodeString(text)
		return string(value), err == nil && (t.family == "binary" || len(value) == t.size)
	case "decimal":
		return decimalDefault(text, t)
	case "date":
		return instantDefault(text+"T00:00", false)
	case "time":
		return instantDefault("1970-01-01T"+text, false)
	case "timestamp", "timestamp_ns":
		return instantDefault(text, t.family == "timestamp_ns")
	case "timestamptz", "timestamptz_ns":
		if local, ok := cutUTC(text); ok {
			return instantDefault(local, t.family == "timestamptz_ns")
		}
	}
	return "", false
}

func decimalDefault(text string, t dataType) (string, bool) {
	match := decimalValuePattern.FindStringSubmatch(text)
	if match == nil || match[2]+match[3] == "" {
		return "", false
	}
	exponent, _ := parseInt(match[4]) // Zero if there is none.
	digits := strings.TrimLeft(match[2]+match[3], "0")
	if match[1] == "-" && digits != "" {
		digits = "-" + digits
	}
	return digits, len(match[3])-exponent == t.scale
}

func instantDefault(text string, nanos bool) (string, bool) {
	_, clock, _ := strings.Cut(text, "T")
	if !timeOfDayPattern.MatchString(clock) {
		return "", false
	}
	if len(clock) == len("15:04") {
		text += ":00"
	}
	instant, err := time.Parse("2006-01-02T15:04:05", text)
	if !nanos {
		return instant.Truncate(time.Microsecond).String(), err == nil
	}
	return instant.String(), err == nil && !instant.Before(earliestNanosInstant) && !instant.After(latestNanosInstant)
}
