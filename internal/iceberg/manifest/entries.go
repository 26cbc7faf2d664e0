package manifest

import "cmp"

// The ids of the fields of a manifest's rows.
const (
	entryStatus       = 0
	entrySnapshot     = 1
	entryFile         = 2
	entrySequence     = 3
	entryFileSequence = 4
	filePath          = 100
	fileRows          = 103
	fileBytes         = 104
	fileContent       = 134
	fileFirstRowID    = 142
)

// Status says what the snapshot that wrote a manifest did with a file.
type Status int64

// The statuses.
const (
	Existing Status = iota
	Added
	Deleted
)

// A File is the content of a manifest.
type File struct {
	file
	Entries []Entry
}

// An Entry names a data file or a delete file. What is null in it is inherited from the manifest list.
type Entry struct {
	Status                             Status
	Path                               string
	Deletes                            bool
	Rows, Bytes                        int64
	SnapshotID, Sequence, FileSequence Optional
	FirstRowID                         Optional
	row                                value
}

// Read parses a manifest. The caller must not modify content afterwards.
func Read(content []byte) (*File, error) {
	f := &File{}
	err := f.read(content, func(row value) error {
		r := split(row)
		named := split(r.get(entryFile))
		e := Entry{
			Status: Status(r.count(entryStatus)), SnapshotID: r.optional(entrySnapshot),
			Sequence: r.optional(entrySequence), FileSequence: r.optional(entryFileSequence),
			Path: named.text(filePath), Deletes: named.optional(fileContent).Value != 0,
			Rows: named.count(fileRows), Bytes: named.count(fileBytes), FirstRowID: named.optional(fileFirstRowID), row: row,
		}
		if f.Entries = append(f.Entries, e); e.Status > Deleted {
			r.fail("an entry has status %d", e.Status)
		}
		return cmp.Or(r.err, named.err)
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// AddedBy returns a new manifest, in which another snapshot adds the files that f adds. Their sequence
// numbers and row ids are left to be inherited.
func (f *File) AddedBy(snapshotID int64) ([]byte, error) {
	var rows [][]byte
	for _, e := range f.Entries {
		if e.Status != Added {
			continue
		}
		r := split(e.row)
		named := split(r.get(entryFile))
		named.set(fileFirstRowID, null)
		r.set(entryFile, named.join())
		r.set(entrySnapshot, long(snapshotID))
		r.set(entrySequence, null)
		r.set(entryFileSequence, null)
		if err := cmp.Or(r.err, named.err); err != nil {
			return nil, err
		}
		rows = append(rows, r.join().raw)
	}
	return write(f.layout, f.header, rows)
}
