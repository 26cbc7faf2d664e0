package iceberg

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A dataType is what the rules need to know of a column's type.
type dataType struct {
	family    string // the name without parameters, such as "decimal" or "struct"
	canonical string // equal for equal types; the family alone for nested ones
	size      int    // a decimal's precision, or a fixed's length
	scale     int
}

var (
	plainTypes = setOf("boolean", "int", "long", "float", "double", "date", "time", "timestamp", "timestamptz",
		"timestamp_ns", "timestamptz_ns", "string", "uuid", "binary", "unknown", "variant")
	v3Types        = setOf("timestamp_ns", "timestamptz_ns", "unknown", "variant", "geometry", "geography")
	edgeAlgorithms = setOf("spherical", "vincenty", "thomas", "andoyer", "karney")

	fixedPattern     = regexp.MustCompile(`^fixed\[\s*(\d+)\s*\]$`)
	decimalPattern   = regexp.MustCompile(`^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$`)
	geometryPattern  = regexp.MustCompile(`^(?i:geometry)\s*(\(\s*([^)]*?)\s*\))?$`)
	geographyPattern = regexp.MustCompile(`^(?i:geography)\s*(\(\s*([^,]*?)\s*(,\s*(\w*)\s*)?\))?$`)
)

const (
	maxPrecision = 38
	defaultCRS   = "OGC:CRS84"
)

func (t dataType) nested() bool {
	return t.family == "struct" || t.family == "list" || t.family == "map"
}

func (t dataType) primitive() bool { return !t.nested() && t.family != "variant" }

// readTypeName reads a type that is written as a string. A spelling that only
// Java reads, such as "STRING", is replaced by the usual one.
func readTypeName(n node) dataType {
	name := n.text()
	lower := strings.ToLower(name)
	var t dataType
	switch {
	case plainTypes[lower]:
		t = dataType{family: lower, canonical: lower}
	case strings.HasPrefix(lower, "geo"):
		return readSpatialType(n, name)
	case strings.HasPrefix(lower, "fixed"):
		t = fixedType(lower)
	default:
		t = decimalType(lower)
	}
	if t.family == "" {
		n.fail("Cannot parse type string to primitive: %s", name)
	} else if n.inRequest() && !plainTypes[lower] && (t.size == 0 || t.scale > t.size) {
		n.fail("Invalid type %s: the size must be positive, and no less than the scale", name)
	}
	if name != t.canonical && name != strings.ReplaceAll(t.canonical, " ", "") {
		n.replace(quoted(t.canonical))
	}
	return t
}

func fixedType(name string) dataType {
	if match := fixedPattern.FindStringSubmatch(name); match != nil {
		if length, ok := parseInt(match[1]); ok {
			return dataType{family: "fixed", canonical: fmt.Sprintf("fixed[%d]", length), size: length}
		}
	}
	return dataType{}
}

func decimalType(name string) dataType {
	if match := decimalPattern.FindStringSubmatch(name); match != nil {
		precision, okPrecision := parseInt(match[1])
		scale, okScale := parseInt(match[2])
		if okPrecision && okScale && precision <= maxPrecision {
			return dataType{"decimal", fmt.Sprintf("decimal(%d, %d)", precision, scale), precision, scale}
		}
	}
	return dataType{}
}

// readSpatialType leaves the parameters as they are: clients spell them differently.
func readSpatialType(n node, name string) dataType {
	family, algorithm := "geometry", "spherical"
	match := geometryPattern.FindStringSubmatch(name)
	if match == nil {
		family = "geography"
		if match = geographyPattern.FindStringSubmatch(name); match != nil && match[3] != "" {
			algorithm = strings.ToLower(match[4])
		}
	}
	if match == nil || (match[1] != "" && match[2] == "") || !edgeAlgorithms[algorithm] {
		n.fail("Cannot parse type string to primitive: %s", name)
		return dataType{}
	}
	if usual := family + match[1]; name != usual {
		n.replace(quoted(usual))
	}
	t := dataType{family: family, canonical: family}
	if crs := match[2]; algorithm != "spherical" {
		t.canonical += "(" + crs + ", " + algorithm + ")"
	} else if crs != "" && !strings.EqualFold(crs, defaultCRS) {
		t.canonical += "(" + crs + ")"
	}
	return t
}

// parseInt reads decimal text as Java's Integer.parseInt does.
func parseInt(text string) (int, bool) {
	value, err := strconv.ParseInt(text, 10, 32)
	return int(value), err == nil
}
