package appends

import (
	"context"
	"slices"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/iceberg/manifest"
)

// Rebase lands a stale append on r.Onto. Its manifests are used as they are, and the client's own list is
// left alone: a Java transaction reads it again.
func (f *Files) Rebase(ctx context.Context, r *iceberg.Rebase) error {
	list, err := load(ctx, f, r.Sent.ManifestList, manifest.ReadList)
	if err != nil {
		return err
	}
	parent, err := f.list(ctx, r.Parent)
	if err != nil {
		return err
	}
	c, err := compare(r.Sent, list, parent, r.Onto.FormatVersion())
	if err != nil {
		return err
	}
	added, err := f.judgeSent(ctx, r, c)
	if err != nil {
		return err
	}
	rivals, err := f.rivalFiles(ctx, r.Rivals)
	if err != nil {
		return err
	} else if err := added.checkApart(rivals); err != nil {
		return err
	}
	growth, err := f.stack(ctx, r.Onto, r.Sent.ID, list, c.fresh, added.growth)
	if err != nil {
		return err
	}
	return r.Land(growth)
}

// judgeSent requires new manifests that hold only new files, which take their numbers from the list.
func (f *Files) judgeSent(ctx context.Context, r *iceberg.Rebase, c change) (a addition, _ error) {
	// Taking just the new files would be right too, but then no merge of manifests would ever land on a busy table.
	merged := iceberg.MergedManifests.Because("the client has merged older manifests into its own")
	if slices.ContainsFunc(c.fresh, func(m manifest.Manifest) bool { return !m.ExistingFiles.Is(0) || !m.ExistingRows.Is(0) }) {
		return a, merged
	} else if len(c.dropped) > 0 {
		return a, iceberg.NotAppend.Because("the snapshot leaves out manifest %.300s of its parent", c.dropped[0].Path)
	}
	for _, m := range c.fresh {
		if m.SpecID != r.SpecID {
			return a, iceberg.Layout.Because("the snapshot was not written with the table's current partition spec")
		}
		file, err := f.entries(ctx, m)
		if err != nil {
			return a, err
		}
		kept := map[fileID]int{}
		if err := a.add(r.Sent, m, file, kept); err != nil {
			return a, err
		} else if len(kept) > 0 {
			return a, merged
		}
		if slices.ContainsFunc(file.Entries, func(e manifest.Entry) bool { return e.Sequence.Set || e.FileSequence.Set || e.FirstRowID.Set }) {
			return a, iceberg.FixedNumbers.Because("the snapshot's files have their own sequence numbers or row ids")
		}
	}
	return a, nil
}
