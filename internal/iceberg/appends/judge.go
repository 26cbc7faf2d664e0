package appends

import (
	"context"
	"fmt"
	"maps"
	"strconv"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/iceberg/manifest"
)

// A change is how a snapshot's manifest list differs from its parent's.
type change struct {
	list           *manifest.List
	fresh, dropped []manifest.Manifest
}

// compare takes nil for a snapshot without a parent. Clients drop the manifests that hold no live file, so those do not count.
func compare(s *iceberg.Snapshot, list, parent *manifest.List, formatVersion int) (change, error) {
	c, old := change{list: list}, map[string]*manifest.Manifest{}
	if written := list.Header("format-version"); written != "" && written != strconv.Itoa(formatVersion) {
		return c, iceberg.Format.Because("snapshot %d was written for another format than the table has now", s.ID)
	} else if parent == nil {
		parent = &manifest.List{}
	}
	for i := range parent.Manifests {
		old[parent.Manifests[i].Path] = &parent.Manifests[i]
	}
	seen := make(map[string]bool, len(list.Manifests))
	for _, m := range list.Manifests {
		switch was := old[m.Path]; {
		case seen[m.Path], was != nil && (was.Sequence != m.Sequence || was.Deletes != m.Deletes), was == nil && !m.SnapshotID.Is(s.ID):
			return c, iceberg.NotAppend.Because("snapshot %d lists manifest %.300s, which is neither its own nor as its parent has it", s.ID, m.Path)
		case was == nil:
			c.fresh = append(c.fresh, m)
		}
		seen[m.Path] = true
	}
	for _, m := range parent.Manifests {
		if !seen[m.Path] && m.Live() {
			c.dropped = append(c.dropped, m)
		}
	}
	return c, nil
}

// An addition is the data files that one snapshot adds.
type addition struct {
	growth iceberg.Growth
	paths  map[fileID]string
}

// add takes in the files that one of s's own manifests adds. Those that it only carries over go to kept.
func (a *addition) add(s *iceberg.Snapshot, m manifest.Manifest, file *manifest.File, kept map[fileID]int) error {
	if a.paths == nil {
		a.paths = map[fileID]string{}
	}
	var files, rows int64
	for _, e := range file.Entries {
		switch {
		case e.Status == manifest.Existing:
			kept[idOf(e.Path)]++
			continue
		case e.Status == manifest.Deleted || e.Deletes || m.Deletes:
			return iceberg.NotAppend.Because("snapshot %d removes files or deletes rows", s.ID)
		case e.SnapshotID.Set && e.SnapshotID.Value != s.ID:
			return iceberg.NotAppend.Because("snapshot %d adds a file in the name of another", s.ID)
		case m.Sequence != s.Sequence || e.Sequence.Set && e.Sequence.Value != s.Sequence:
			return iceberg.FixedNumbers.Because("snapshot %d adds a file under another sequence number than its own", s.ID)
		}
		files, rows, a.paths[idOf(e.Path)] = files+1, rows+e.Rows, e.Path
		a.growth.Files, a.growth.Rows, a.growth.Bytes = a.growth.Files+1, a.growth.Rows+e.Rows, a.growth.Bytes+e.Bytes
		if a.growth.Rows < 0 || a.growth.Bytes < 0 {
			return iceberg.Unreadable.Because("the sizes of the files of snapshot %d do not fit in a long", s.ID)
		}
	}
	// Row ids are handed out by these counts.
	if !m.AddedFiles.Is(files) || !m.AddedRows.Is(rows) {
		return iceberg.Unreadable.Because("manifest %.300s does not hold what its list says", m.Path)
	}
	return nil
}

// checkKept requires that the manifests which a snapshot has merged into its own lost and gained nothing.
func (f *Files) checkKept(ctx context.Context, s *iceberg.Snapshot, dropped []manifest.Manifest, kept map[fileID]int) error {
	had, err := f.live(ctx, dropped)
	if err == nil && !maps.Equal(had, kept) {
		return iceberg.NotAppend.Because("snapshot %d does not keep exactly the files of its parent", s.ID)
	}
	return err
}

// rivalFiles returns every file that the rivals, oldest first, have added, and perhaps older ones. An append
// keeps its parent's files, so it is enough to look at the last snapshot before each that is none, and at the newest.
func (f *Files) rivalFiles(ctx context.Context, rivals []*iceberg.Snapshot) (map[fileID]int, error) {
	appended := map[int64]bool{}
	for _, s := range rivals {
		appended[s.ID] = s.Appends()
	}
	var manifests []manifest.Manifest
	seen := map[string]bool{}
	for i, s := range rivals {
		if i+1 < len(rivals) && rivals[i+1].Appends() {
			continue
		}
		list, err := f.list(ctx, s)
		if err != nil {
			return nil, err
		}
		for _, m := range list.Manifests {
			if m.Sequence < rivals[0].Sequence || seen[m.Path] {
				continue
			} else if appended[m.SnapshotID.Value] && (m.Deletes && m.AddedFiles.Value > 0 || !m.Deletes && m.DeletedFiles.Value > 0) {
				return nil, iceberg.RowsChanged.Because("snapshot %d came in between, and deletes rows although it is called an append", m.SnapshotID.Value)
			}
			if seen[m.Path] = true; !m.Deletes && m.Live() {
				manifests = append(manifests, m)
			}
		}
	}
	return f.live(ctx, manifests)
}

func (a *addition) checkApart(rivals map[fileID]int) error {
	for id, path := range a.paths {
		if rivals[id] > 0 {
			return iceberg.SameFile.Because("file %.300s was also added in between", path)
		}
	}
	return nil
}

// stack writes the manifest list of the snapshot that comes next on a branch, which adds some manifests of from.
func (f *Files) stack(ctx context.Context, onto *iceberg.Stack, id int64, from *manifest.List, added []manifest.Manifest, g iceberg.Growth) (iceberg.Growth, error) {
	head, err := f.list(ctx, onto.Head())
	if err != nil {
		return g, err
	}
	sequence, firstRowID := onto.Next()
	place := manifest.Place{SnapshotID: id, Sequence: sequence, FirstRowID: manifest.Optional{Value: firstRowID, Set: onto.FormatVersion() > 2}}
	if g.NewManifests = len(added); head != nil {
		place.Parent, g.KeptManifests = manifest.Optional{Value: onto.Head().ID, Set: true}, len(head.Manifests)
	}
	name := fmt.Sprintf("snap-%d-0-%s.avro", id, uuid.NewString())
	content, rowIDs, err := from.Stack(added, head, place)
	if err != nil {
		return g, explain(name, err)
	}
	list, err := manifest.ReadList(content) // The next commit will want it.
	if err != nil {
		return g, explain(name, err)
	}
	g.RowIDs = rowIDs
	if g.ManifestList, err = f.storage.Create(ctx, name, content); err == nil {
		f.cache.files.Set(cacheKey{g.ManifestList, id, true}, cached{list: list})
	}
	return g, err
}
