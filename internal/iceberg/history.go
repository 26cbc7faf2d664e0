package iceberg

import (
	"slices"
	"strconv"
)

// clockTolerance is how far, in milliseconds, a table's logs may run backwards
// before Java refuses to load it.
const clockTolerance = 60_000

// A logEntry belongs to a snapshot log, a metadata log or a view's version log.
type logEntry struct {
	part
	timestamp int64 // never negative, so differences cannot overflow
	id        int64 // of a snapshot or a version
	file      string
}

func newLogEntry(timestamp int64, name string, value []byte) *logEntry {
	raw := append(make([]byte, 0, 40+len(name)+len(value)), `{"timestamp-ms":`...)
	raw = append(strconv.AppendInt(raw, timestamp, 10), ',')
	raw = append(append(appendQuoted(raw, name), ':'), value...)
	return &logEntry{part: part{append(raw, '}')}, timestamp: timestamp}
}

func newIDEntry(timestamp int64, name string, id int64) *logEntry {
	entry := newLogEntry(timestamp, name, number(id))
	entry.id = id
	return entry
}

func newFileEntry(timestamp int64, file string) *logEntry {
	entry := newLogEntry(timestamp, "metadata-file", quoted(file))
	entry.file = file
	return entry
}

func readLogEntry(n node) *logEntry {
	return &logEntry{part: part{n.keep()}, timestamp: n.get("timestamp-ms").nonNegative()}
}

func readSnapshotEntry(n node) *logEntry {
	entry := readLogEntry(n)
	entry.id = n.get("snapshot-id").long()
	return entry
}

func readFileEntry(n node) *logEntry {
	entry := readLogEntry(n)
	entry.file = n.get("metadata-file").text()
	return entry
}

func readVersionEntry(n node) *logEntry {
	entry := readLogEntry(n)
	entry.id = int64(n.get("version-id").integer())
	return entry
}

// checkChronology refuses a log that runs backwards, or past the table's last update.
func checkChronology(name string, log []*logEntry, updated int64) error {
	var previous int64
	for _, entry := range log {
		if previous-entry.timestamp > clockTolerance {
			return invalid("Invalid %s: the entry at %d follows one at %d", name, entry.timestamp, previous)
		}
		previous = entry.timestamp
	}
	if previous-updated > clockTolerance {
		return invalid("Invalid update timestamp %d: before the last %s entry at %d", updated, name, previous)
	}
	return nil
}

// straighten moves each entry that is too far behind its predecessor up to it.
// The caller must own the slice, though not the entries.
func straighten(log []*logEntry) {
	for i := 1; i < len(log); i++ {
		if previous := log[i-1].timestamp; previous-log[i].timestamp > clockTolerance {
			moved := *log[i]
			moved.timestamp = previous
			moved.raw = rewrite(moved.raw, func(n node) { n.set("timestamp-ms", number(previous)) })
			log[i] = &moved
		}
	}
}

// sinceLastGap returns the entries after the last one whose subject is gone. A
// log with a hole would claim that the entry before it stayed current too long.
func sinceLastGap(log []*logEntry, exists func(id int64) bool) []*logEntry {
	for i, entry := range slices.Backward(log) {
		if !exists(entry.id) {
			return slices.Clone(log[i+1:])
		}
	}
	return log
}
