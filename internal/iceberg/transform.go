package iceberg

import (
	"regexp"
	"strconv"
	"strings"
)

type transform struct {
	family    string // empty if the transform is unknown
	canonical string
}

var (
	widthPattern = regexp.MustCompile(`^(bucket|truncate)\[(\d+)\]$`)

	timestampTypes = []string{"timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns"}
	datedTypes     = setOf(append([]string{"date"}, timestampTypes...)...)
	// sourceTypes lists what each transform takes, apart from identity and void.
	sourceTypes = map[string]map[string]bool{
		"year": datedTypes, "month": datedTypes, "day": datedTypes,
		"hour":     setOf(timestampTypes...),
		"truncate": setOf("int", "long", "decimal", "string", "binary"),
		"bucket": setOf(append([]string{"int", "long", "decimal", "string", "binary", "fixed", "uuid", "date", "time"},
			timestampTypes...)...),
	}
)

func readTransform(n node) transform {
	name := n.text()
	t := transform{canonical: name}
	switch lower := strings.ToLower(name); lower {
	case "identity", "void", "year", "month", "day", "hour":
		t = transform{lower, lower}
	default:
		if match := widthPattern.FindStringSubmatch(lower); match != nil {
			width, ok := parseInt(match[2])
			if !ok || width == 0 {
				n.fail("Invalid transform %s: the parameter must be a positive integer", name)
			}
			t = transform{match[1], match[1] + "[" + strconv.Itoa(width) + "]"}
		} else if n.inRequest() {
			n.fail("Unknown transform: %s", name)
		}
	}
	if t.canonical != name {
		n.replace(quoted(t.canonical))
	}
	return t
}

func (t transform) check(source dataType) error {
	fits := true
	switch t.family {
	case "", "void":
	case "identity":
		fits = source.family != "variant" && source.family != "geometry" && source.family != "geography"
	default:
		fits = sourceTypes[t.family][source.family]
	}
	if !fits {
		return invalid("Invalid source type %s for transform: %s", source.canonical, t.canonical)
	}
	return nil
}
