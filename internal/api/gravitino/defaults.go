package gravitino

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// expression is a literal, a field or a function's call.
type expression struct {
	Type      string       `json:"type"`
	DataType  *dataType    `json:"dataType,omitzero"`
	Value     *string      `json:"value,omitzero"`
	FieldName []string     `json:"fieldName,omitzero"`
	Function  string       `json:"funcName,omitzero"`
	Args      []expression `json:"funcArgs,omitzero"`
}

func (e expression) is(typ string) bool { return strings.EqualFold(e.Type, typ) }

func literal(typ *dataType, value string) expression {
	return expression{Type: "literal", DataType: typ, Value: &value}
}

func showDefault(value jsontext.Value, typ *dataType) *expression {
	text := string(value)
	if text == "" || text == "null" {
		return nil
	}
	if value.Kind() == '"' {
		_ = json.Unmarshal(value, &text) // It has been read once.
	}
	return new(literal(typ, text))
}

// defaultFor reads a literal as a value of the column's own type. Null is no default at all.
func defaultFor(f *field, e *expression) (jsontext.Value, error) {
	switch {
	case e == nil:
		return nil, nil
	case !e.is("literal"):
		return nil, unsupported("Iceberg takes only a literal as the default of column %.200q", f.Name)
	case e.Value == nil, e.DataType != nil && strings.EqualFold(e.DataType.Name, "null"):
		if f.Required {
			return nil, invalid("Column %.200q is not nullable, so its default cannot be null", f.Name)
		}
		return nil, nil
	}
	var value any
	var ok bool
	switch text, family := *e.Value, typeFamily.FindString(f.Type.name); family {
	case "boolean":
		value, ok = strings.EqualFold(text, "true"), strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	case "int", "long":
		n, err := strconv.ParseInt(text, 10, 64)
		value, ok = n, err == nil
	case "float", "double":
		n, err := strconv.ParseFloat(text, 64)
		value, ok = floatJSON(n), err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
	case "decimal":
		value, ok = decimalText(text, f.Type.name)
	case "time", "timestamp", "timestamp_ns", "timestamptz", "timestamptz_ns":
		value, ok = timeText(text, family)
	case "string", "uuid", "date", "binary", "fixed": // The catalog judges these.
		value, ok = text, true
	default:
		return nil, unsupported("Iceberg has no default for column %.200q, of type %s", f.Name, family)
	}
	if !ok {
		return nil, invalid("Invalid default %.100q: column %.200q is a %.50s, which cannot hold it exactly", *e.Value, f.Name, primitiveFromIceberg(f.Type.name))
	}
	return json.Marshal(value)
}

// floatJSON always has a point or an exponent, which Java needs.
func floatJSON(n float64) jsontext.Value {
	text := strconv.FormatFloat(n, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return jsontext.Value(text)
}

var (
	decimalType  = regexp.MustCompile(`^decimal\(\s*(\d\d?)\s*,\s*(\d\d?)\s*\)$`)
	decimalValue = regexp.MustCompile(`^[+-]?\d{0,100}(\.\d{0,100})?([eE][+-]?\d{1,3})?$`)
)

func parseDecimalType(name string) (precision, scale int, ok bool) {
	match := decimalType.FindStringSubmatch(name)
	if match != nil {
		precision, _ = strconv.Atoi(match[1])
		scale, _ = strconv.Atoi(match[2])
	}
	return precision, scale, match != nil
}

// decimalText writes a number with exactly the type's scale, which Iceberg needs.
func decimalText(text, typ string) (string, bool) {
	precision, scale, ok := parseDecimalType(typ)
	if !ok || !decimalValue.MatchString(text) {
		return "", false
	}
	n, ok := new(big.Rat).SetString(text)
	if !ok {
		return "", false
	}
	text = n.FloatString(scale)
	places, _ := n.FloatPrec()
	return text, places <= scale && len(strings.TrimLeft(strings.Replace(text, ".", "", 1), "-0")) <= precision
}

// timeText takes what Java and Python print. A timestamp with a zone needs its offset, and is stored in UTC.
func timeText(text, family string) (string, bool) {
	date, zone, utc := "2006-01-02T", "", ""
	if family == "time" {
		date = ""
	} else if strings.HasPrefix(family, "timestamptz") {
		zone, utc = "Z07:00", "+00:00"
	}
	for _, clock := range []string{"15:04:05", "15:04"} {
		if t, err := time.Parse(date+clock+zone, strings.Replace(text, " ", "T", 1)); err == nil {
			return t.UTC().Format(date+"15:04:05.999999999") + utc, strings.HasSuffix(family, "_ns") || t.Nanosecond()%1000 == 0
		}
	}
	return "", false
}
