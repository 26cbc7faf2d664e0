// Package warehouse reads and writes the files of tables, on this machine or on S3.
//
// Invariant: all I/O goes through a Path, and only an Area makes one, from a
// location that lies under an allowed prefix once its symbolic links are followed.
package warehouse

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxLocationBytes is the longest location accepted.
const MaxLocationBytes = 2048

// ErrRefused is the kind of every *LocationError.
var ErrRefused = errors.New("location refused")

// LocationError reports a location that Tarn will not or cannot use.
type LocationError struct {
	Location string
	Reason   string
}

func (e *LocationError) Unwrap() error { return ErrRefused }
func (e *LocationError) Error() string {
	return fmt.Sprintf("Cannot use location %.300q: %s", e.Location, e.Reason)
}

var dotsAndSlashes = strings.NewReplacer("%2e", ".", "%2E", ".", "%2f", "/", "%2F", "/")

const cutShort = `clients would cut it short at "?" or "#"`

// place is a clean absolute path in a bucket or, without one, on this machine.
type place struct{ bucket, name string }

func (p place) String() string {
	if p.bucket == "" {
		return "file://" + p.name
	}
	return "s3://" + p.bucket + p.name
}

// parse returns the place that a location spells. It does no I/O.
// As in every Iceberg client, percent signs are part of the name.
func parse(location string) (place, error) {
	refuse := func(reason string) (place, error) { return place{}, &LocationError{withoutKeys(location), reason} }
	if len(location) > MaxLocationBytes {
		return refuse(fmt.Sprintf("it is longer than %d bytes", MaxLocationBytes))
	}
	if !utf8.ValidString(location) || strings.ContainsFunc(location, unicode.IsControl) {
		return refuse("it holds a control character, or is not UTF-8")
	}
	if OnS3(location) {
		object, reason := parseS3(location)
		if reason != "" {
			return refuse(reason)
		}
		return object, nil
	}
	name, found := strings.CutPrefix(location, "file://")
	if !found {
		name = strings.TrimPrefix(location, "file:")
	}
	if !strings.HasPrefix(name, "/") || strings.HasPrefix(name, "//") {
		return refuse("only absolute local locations, such as file:///data/lake, and s3:// ones are supported")
	}
	if strings.ContainsAny(name, "?#") {
		return refuse(cutShort)
	}
	// Some clients decode a location before they use it, so encoded dots count too.
	if strings.Contains(dotsAndSlashes.Replace(name)+"/", "/../") {
		return refuse(`it holds a ".." segment`)
	}
	return place{name: path.Clean(name)}, nil
}

// Prefix turns an operator's setting, a URL or a path that may be relative, into a location
// without a trailing slash. One on S3 keeps its scheme, by which engines choose their client.
func Prefix(setting string) (string, error) {
	if scheme, rest, ok := cutS3(setting); ok {
		location := scheme + "://" + strings.TrimRight(rest, "/")
		_, err := parse(location)
		return location, err
	}
	location := setting
	// With a slash too few, s3:/bucket would be a directory named "s3:".
	if scheme, _, found := strings.Cut(setting, ":"); !strings.Contains(setting, "://") && (!found || scheme != "file" && !OnS3(scheme+"://")) {
		abs, err := filepath.Abs(setting)
		if err != nil {
			return "", err
		}
		location = abs
	}
	local, err := parse(location)
	if err != nil {
		return "", err
	}
	return local.String(), nil
}

// Join appends names to a location, keeping its spelling.
func Join(location string, names ...string) string {
	if location != "file:///" {
		location = strings.TrimRight(location, "/") + "/"
	}
	return location + strings.Join(names, "/")
}

// Segment turns any text into a short directory name that is safe in every client.
// Different texts may give one segment.
func Segment(text string) string {
	const limit = 48
	var safe []byte
	for _, r := range text {
		if len(safe) == limit {
			break
		}
		switch {
		case r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' && len(safe) > 0):
			safe = append(safe, byte(r))
		case len(safe) == 0: // Hadoop hides names that start with "_" or ".".
			safe = append(safe, 'x')
		default:
			safe = append(safe, '-')
		}
	}
	return string(safe)
}

// within reports whether name is dir or lies below it. Both are clean.
func within(name, dir string) bool {
	rest, found := strings.CutPrefix(name, dir)
	return found && (rest == "" || rest[0] == '/' || dir == "/")
}
