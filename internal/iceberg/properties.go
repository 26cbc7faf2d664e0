package iceberg

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	previousVersionsKey = "write.metadata.previous-versions-max"
	viewHistoryKey      = "version.history.num-entries"
	dropDialectKey      = "replace.drop-dialect.allowed"

	defaultPreviousVersions = 100
	defaultViewHistory      = 10
)

// properties is an immutable map beside its JSON, which is sorted by key.
type properties struct {
	part
	values map[string]string
}

func newProperties(values map[string]string) properties {
	raw := []byte{'{'}
	for i, key := range slices.Sorted(maps.Keys(values)) {
		if i > 0 {
			raw = append(raw, ',')
		}
		raw = appendQuoted(append(appendQuoted(raw, key), ':'), values[key])
	}
	return properties{part{append(raw, '}')}, values}
}

func readProperties(file node) properties {
	if member, ok := file.omittable("properties"); ok {
		return newProperties(member.textMap())
	}
	return newProperties(nil)
}

// integer falls back on a value that is no number. Commits cannot set one, but
// a registered file may hold one, and its table must stay writable.
func (p properties) integer(key string, fallback int) int {
	if value, ok := parseInt(p.values[key]); ok {
		return value
	}
	return fallback
}

// A propertyDraft collects a commit's changes to properties.
type propertyDraft struct {
	base    properties
	updated map[string]string
	removed []string
}

// set reports whether the update counts as a change. As in Java, any that is not empty does.
func (d *propertyDraft) set(values map[string]string) bool {
	if d.updated == nil {
		d.updated = map[string]string{}
	}
	maps.Copy(d.updated, values)
	return len(values) > 0
}

func (d *propertyDraft) remove(keys []string) bool {
	for _, key := range keys {
		delete(d.updated, key)
	}
	d.removed = append(d.removed, keys...)
	return len(keys) > 0
}

// result passes each new value through check.
func (d *propertyDraft) result(check func(key, value string) error) (properties, error) {
	if len(d.updated)+len(d.removed) == 0 {
		return d.base, nil
	}
	values := make(map[string]string, len(d.base.values)+len(d.updated))
	maps.Copy(values, d.base.values)
	for _, key := range d.removed {
		delete(values, key)
	}
	for _, key := range slices.Sorted(maps.Keys(d.updated)) {
		value := d.updated[key]
		if len(key) > maxNameBytes || len(value) > maxStringBytes || !utf8.ValidString(key) || !utf8.ValidString(value) {
			return properties{}, invalid("Invalid property %.200q: keys and values must be UTF-8, of at most %d and %d bytes",
				key, maxNameBytes, maxStringBytes)
		}
		if old, ok := d.base.values[key]; !ok || old != value {
			if err := check(key, value); err != nil {
				return properties{}, err
			}
		}
		values[key] = value
	}
	return newProperties(values), nil
}

// checkTableProperty refuses a value with which clients could not commit again.
func checkTableProperty(formatVersion int, key, value string) error {
	switch key {
	case previousVersionsKey:
		if _, ok := parseInt(value); !ok {
			return invalid("Table property %s must have integer value", key)
		}
	case "commit.retry.num-retries", "commit.retry.min-wait-ms", "commit.retry.max-wait-ms", "commit.retry.total-timeout-ms":
		if parsed, ok := parseInt(value); !ok || parsed < 0 {
			return invalid("Table property %s must have non negative integer value", key)
		}
	case RebaseAppends:
		if !strings.EqualFold(value, "true") && !IsFalse(value) {
			return invalid("Table property %s must be true or false, not %.50q", key, value)
		}
	case "encryption.key-id", "encryption.data-key-length":
		if formatVersion < 3 {
			return invalid("Invalid properties for v%d: [%s]", formatVersion, key)
		}
	}
	return nil
}

func checkViewProperty(key, value string) error {
	if key == viewHistoryKey {
		if size, ok := parseInt(value); !ok || size <= 0 {
			return invalid("%s must be positive but was %s", key, value)
		}
	}
	return nil
}

// trimLocation strips trailing slashes, but not those of a bare scheme.
func trimLocation(location string) string {
	for strings.HasSuffix(location, "/") && !strings.HasSuffix(location, "://") {
		location = location[:len(location)-1]
	}
	return location
}

func checkLocation(location string) error {
	if location == "" || len(location) > maxStringBytes || !utf8.ValidString(location) {
		return invalid("Invalid location: %.200q", location)
	}
	return nil
}

func checkUUID(id string) error {
	if !uuidPattern.MatchString(id) {
		return invalid("Invalid UUID: %.200q", id)
	}
	return nil
}
