package manifest

// The ids of the fields of a manifest list's rows.
const (
	listPath          = 500
	listLength        = 501
	listSpec          = 502
	listSnapshot      = 503
	listAddedFiles    = 504
	listExistingFiles = 505
	listDeletedFiles  = 506
	listAddedRows     = 512
	listExistingRows  = 513
	listDeletedRows   = 514
	listSequence      = 515
	listMinSequence   = 516
	listContent       = 517
	listKey           = 519
	listFirstRowID    = 520
)

// A List is the content of a manifest list. It is immutable.
type List struct {
	file
	Manifests []Manifest
}

// A Manifest is what a list says of one. Only a list of format v1 may leave out the counts.
type Manifest struct {
	Path                                    string
	Length                                  int64
	SpecID                                  int
	Deletes, Encrypted                      bool
	Sequence                                int64
	SnapshotID                              Optional // of the snapshot that wrote it
	AddedFiles, ExistingFiles, DeletedFiles Optional
	AddedRows, ExistingRows                 Optional
	FirstRowID                              Optional
	row                                     value
}

// Live reports whether the manifest may hold a file that is in the table.
func (m Manifest) Live() bool { return !m.AddedFiles.Is(0) || !m.ExistingFiles.Is(0) }

// ReadList parses a manifest list. The caller must not modify content afterwards.
func ReadList(content []byte) (*List, error) {
	l := &List{}
	err := l.read(content, func(row value) error {
		m, err := describe(split(row), row)
		l.Manifests = append(l.Manifests, m)
		return err
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

func describe(r *record, row value) (Manifest, error) {
	m := Manifest{
		Path: r.text(listPath), Length: r.count(listLength), SpecID: int(r.count(listSpec)),
		Deletes: r.optional(listContent).Value != 0, Encrypted: r.get(listKey).shape.kind != "null",
		Sequence: r.optional(listSequence).Value, SnapshotID: r.optional(listSnapshot),
		AddedFiles: r.optional(listAddedFiles), ExistingFiles: r.optional(listExistingFiles), DeletedFiles: r.optional(listDeletedFiles),
		AddedRows: r.optional(listAddedRows), ExistingRows: r.optional(listExistingRows), FirstRowID: r.optional(listFirstRowID), row: row,
	}
	return m, r.err
}

// CopiedTo describes what File.AddedBy has made of m's manifest. The bounds on its partitions stay: they
// may now be wider than they need be, which readers allow.
func (m Manifest) CopiedTo(path string, length int) (Manifest, error) {
	r := split(m.row)
	r.set(listPath, text(path))
	r.set(listLength, long(int64(length)))
	for _, id := range []int64{listExistingFiles, listExistingRows, listDeletedFiles, listDeletedRows} {
		r.set(id, long(0))
	}
	if r.err != nil {
		return Manifest{}, r.err
	}
	return describe(r, r.join())
}
