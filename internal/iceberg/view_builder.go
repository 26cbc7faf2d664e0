package iceberg

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A viewBuilder applies one commit's updates to a view.
type viewBuilder struct {
	next    viewState
	now     int64
	changed bool

	schemas    registry[*schema]
	versions   registry[*viewVersion]
	properties propertyDraft

	previous *viewVersion // nil for a new view
	added    map[int]bool
	lastMove *logEntry
}

func newViewBuilder(base viewState, now time.Time) *viewBuilder {
	b := &viewBuilder{next: base, now: max(now.UnixMilli(), 0), previous: find(base.versions, base.versionID), added: map[int]bool{}}
	b.schemas.items, b.versions.items, b.properties.base = base.schemas, base.versions, base.properties
	return b
}

func (b *viewBuilder) assignUUID(id string) error {
	if !strings.EqualFold(id, b.next.uuid) {
		return invalid("Cannot reassign uuid")
	}
	return nil
}

func (*viewBuilder) upgrade(version int) error {
	if version != viewFormatVersion {
		return invalid("Unsupported format version: %d", version)
	}
	return nil
}

func (b *viewBuilder) setLocation(location string) error {
	location = trimLocation(location)
	b.changed = b.changed || location != b.next.location
	b.next.location = location
	return checkLocation(location)
}

func (b *viewBuilder) setProperties(values map[string]string) error {
	b.changed = b.properties.set(values) || b.changed
	return nil
}

func (b *viewBuilder) removeProperties(keys []string) error {
	b.changed = b.properties.remove(keys) || b.changed
	return nil
}

func (b *viewBuilder) addSchema(s *schema) error {
	isNew, err := b.schemas.add(s.fingerprint, 0, func(id int) (*schema, error) { return s.withID(id), s.checkIDs() })
	b.changed = b.changed || isNew
	return err
}

// addVersion keeps the id that the client chose unless it is stale, so that two
// racing replacements both land.
func (b *viewBuilder) addVersion(v *viewVersion) error {
	schemaID, err := b.schemas.resolve(v.schemaID, "schema")
	if err != nil {
		return err
	}
	if b.schemas.get(schemaID) == nil {
		return invalid("Cannot add version with unknown schema: %d", schemaID)
	}
	_, err = b.versions.add(v.fingerprintWith(schemaID), v.id, func(id int) (*viewVersion, error) {
		b.added[id], b.changed = true, true
		return v.with(id, schemaID), v.checkNew()
	})
	return err
}

func (b *viewBuilder) setCurrentVersion(id int) error {
	id, err := b.versions.resolve(id, "version")
	if err != nil || id == b.next.versionID {
		return err
	}
	version := b.versions.get(id)
	if version == nil {
		return invalid("Cannot set current version to unknown version: %d", id)
	}
	at := b.now
	if b.added[id] {
		at = version.timestamp
	}
	b.next.versionID, b.lastMove, b.changed = id, newIDEntry(at, "version-id", int64(id)), true
	return nil
}

func (b *viewBuilder) build() (*View, error) {
	v := &b.next
	var err error
	if v.properties, err = b.properties.result(checkViewProperty); err != nil {
		return nil, err
	}
	current := b.versions.get(v.versionID)
	if b.previous != nil && !strings.EqualFold(v.properties.values[dropDialectKey], "true") {
		if err := current.checkReplaces(b.previous); err != nil {
			return nil, err
		}
	}
	v.schemas, v.versions = b.schemas.result(), b.versions.result()
	if b.lastMove != nil {
		v.log = slices.Concat(v.log, []*logEntry{b.lastMove})
	}
	b.expire(current)
	return v.finish()
}

// expire keeps the current version and the newest others, and all that this commit added.
func (b *viewBuilder) expire(current *viewVersion) {
	v := &b.next
	history := v.properties.integer(viewHistoryKey, defaultViewHistory)
	if history <= 0 {
		history = defaultViewHistory
	}
	b.added[current.id] = true
	keep := max(history, len(b.added))
	if len(v.versions) <= keep {
		return
	}
	others := slices.DeleteFunc(slices.Clone(v.versions), func(version *viewVersion) bool { return version == current })
	slices.SortFunc(others, func(x, y *viewVersion) int { return cmp.Compare(y.id, x.id) })
	v.versions = append([]*viewVersion{current}, others[:keep-1]...)
	kept := draft[int, *viewVersion]{items: v.versions}
	v.log = sinceLastGap(v.log, func(id int64) bool { return kept.get(int(id)) != nil })
}
