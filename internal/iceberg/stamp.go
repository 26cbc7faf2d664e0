package iceberg

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// The properties by which a table lets engines delete its files, and the marker of Tarn's stamp on them.
const (
	GCEnabled         = "gc.enabled"
	DeleteAfterCommit = "write.metadata.delete-after-commit.enabled"
	// StampMarker holds the user's own values of the other two, as a JSON object. It travels
	// with them through any copy of the properties, so the stamp is never taken for the user's wish.
	StampMarker = "tarn.cleanup.user-values"
)

var stampedKeys = []string{GCEnabled, DeleteAfterCommit}

// IsFalse reports whether every engine reads a property's value as false. They disagree on what is true.
func IsFalse(value string) bool { return strings.EqualFold(value, "false") }

// MayDeleteAfterCommit reports whether some engine would delete the files that leave t's metadata log.
func (t *Table) MayDeleteAfterCommit() bool {
	value := t.Property(DeleteAfterCommit)
	return value != "" && !IsFalse(value)
}

// Stamped returns t as it tells engines to delete nothing. Only the first call does any work.
func (t *Table) Stamped() *Table {
	t.stampOnce.Do(func() { t.stamped = t.with(stamp(t.Properties())) })
	return t.stamped
}

// Unstamped returns t with its user's own values, and no marker. Only the first call does any work.
func (t *Table) Unstamped() *Table {
	if _, marked := t.properties.values[StampMarker]; !marked {
		return t
	}
	t.unstampOnce.Do(func() { t.unstamped = t.with(t.Properties()) })
	return t.unstamped
}

// Restamped returns t, which commits made from the stamped table base, with a false that they set
// as the user's own value. If they did anything else to the stamp, it returns the property's key.
func (t *Table) Restamped(base *Table, commits ...*TableCommit) (_ *Table, broken string) {
	sets := func(key string) bool {
		return slices.ContainsFunc(commits, func(c *TableCommit) bool { return c.setKeys[key] })
	}
	if t.Property(StampMarker) != base.Property(StampMarker) {
		return nil, StampMarker
	}
	values := t.Properties()
	for _, key := range stampedKeys {
		if !IsFalse(t.Property(key)) {
			return nil, key
		}
		// A commit that sets the marker too is sending back what it was served.
		if sets(key) && !sets(StampMarker) {
			values[key] = t.Property(key)
		}
	}
	return t.with(stamp(values)), ""
}

// Properties returns a copy of the properties without the stamp. A value that a client has
// written over the stamp is the user's. So is any beside a damaged marker: false deletes nothing.
func (t *Table) Properties() map[string]string {
	values := make(map[string]string, len(t.properties.values)+3)
	maps.Copy(values, t.properties.values)
	delete(values, StampMarker)
	var own map[string]string
	if marker := t.Property(StampMarker); marker == "" || json.Unmarshal([]byte(marker), &own) != nil || own == nil {
		return values
	}
	for _, key := range stampedKeys {
		if !IsFalse(values[key]) {
			continue
		}
		delete(values, key)
		if value, set := own[key]; set {
			values[key] = value
		}
	}
	return values
}

func stamp(values map[string]string) map[string]string {
	own := map[string]string{}
	for _, key := range stampedKeys {
		if value, set := values[key]; set {
			own[key] = value
		}
		values[key] = "false"
	}
	values[StampMarker] = string(newProperties(own).raw)
	return values
}

// with returns t with other properties, or t itself if it has those.
func (t *Table) with(values map[string]string) *Table {
	if maps.Equal(values, t.properties.values) {
		return t
	}
	changed := &Table{tableState: t.tableState}
	changed.properties = newProperties(values)
	return changed
}

// LostSnapshots counts the snapshots of before that t does not have.
func (t *Table) LostSnapshots(before *Table) (lost int) {
	held := draft[int64, *snapshot]{items: t.snapshots}
	for i, s := range before.snapshots {
		// Most commits keep the order, and then nothing is searched.
		if (i >= len(t.snapshots) || !s.same(t.snapshots[i])) && !s.same(held.get(s.id)) {
			lost++
		}
	}
	return lost
}

// ForbidsGC reports a value of gc.enabled by which a table says that its files are not its own to delete.
func ForbidsGC(value string) bool { return value != "" && !strings.EqualFold(value, "true") }

// AllowingGC returns the table that follows t, without its user's own gc.enabled. file is the location of t's own.
func (t *Table) AllowingGC(file string, now time.Time) (*Table, error) {
	values := t.Properties()
	delete(values, GCEnabled)
	return newBuilder(t.with(values).tableState, now).build(file)
}
