package appends

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/iceberg/manifest"
)

// MaxReplayed bounds the snapshots that one merge replays on one table. Each needs a whole manifest list.
const MaxReplayed = 2000

// A Replay has been judged in full, and has yet to be written.
type Replay struct {
	files *Files
	plan  *iceberg.Replay
	steps []step
}

type step struct {
	iceberg.Step
	adding []manifest.Manifest // those of its own that add files
	growth iceberg.Growth
}

// Snapshots returns how many the target would gain.
func (r *Replay) Snapshots() int { return len(r.steps) }

// Judge reads the manifests behind a plan, and writes nothing.
//
// Every step is shown to keep all of its parent's files, so the source's head has each file that is replayed.
func (f *Files) Judge(ctx context.Context, plan *iceberg.Replay) (*Replay, error) {
	r, pending := &Replay{files: f, plan: plan}, 0
	for _, s := range plan.Steps {
		if !s.Held {
			pending++
		}
	}
	if pending > MaxReplayed {
		return nil, iceberg.TooLarge.Because("the source has %d snapshots to replay, and the limit is %d: merge an earlier commit first", pending, MaxReplayed)
	} else if len(plan.Steps) == 0 {
		return r, nil
	}
	rivals, err := f.rivalFiles(ctx, plan.Rivals)
	if err != nil {
		return nil, err
	}
	for _, s := range plan.Steps {
		added, adding, err := f.judgeStep(ctx, plan, s)
		if err != nil {
			return nil, err
		}
		if s.Held { // Anyone can write an origin into a summary, and a wrong one would lose rows.
			for id, path := range added.paths {
				if rivals[id] == 0 {
					return nil, iceberg.History.Because("the target seems to have snapshot %d, but lacks its file %.300s", s.ID, path)
				}
			}
		} else if err := added.checkApart(rivals); err != nil {
			return nil, err
		} else {
			r.steps = append(r.steps, step{s, adding, added.growth})
		}
	}
	return r, nil
}

func (f *Files) judgeStep(ctx context.Context, plan *iceberg.Replay, s iceberg.Step) (a addition, adding []manifest.Manifest, _ error) {
	parent, err := f.list(ctx, s.Parent)
	if err != nil {
		return a, nil, err
	}
	list, err := f.list(ctx, s.Snapshot)
	if err != nil {
		return a, nil, err
	}
	c, err := compare(s.Snapshot, list, parent, plan.Onto.FormatVersion())
	if err != nil {
		return a, nil, err
	}
	kept := map[fileID]int{}
	for _, m := range c.fresh {
		file, err := f.entries(ctx, m)
		if err == nil {
			err = a.add(s.Snapshot, m, file, kept)
		}
		if err == nil && m.AddedFiles.Value > 0 && !s.Held {
			m, err = m.CopiedTo(m.Path, int(m.Length)) // Otherwise it would keep the whole list in memory.
			if adding = append(adding, m); err == nil {
				err = plan.CheckSpec(m.SpecID)
			}
		}
		if err != nil {
			return a, nil, explain(s.ManifestList, err)
		}
	}
	return a, adding, f.checkKept(ctx, s.Snapshot, c.dropped, kept)
}

// Write replays each snapshot under a new id, and returns the target's table. baseFile is its file until now.
//
// The source's manifests are never listed again: they name its snapshots, may hold older files, and
// PyIceberg remembers a manifest's sequence number by its path, across branches.
func (r *Replay) Write(ctx context.Context, baseFile string) (*iceberg.Table, error) {
	for _, s := range r.steps {
		id := 1 + rand.Int64N(math.MaxInt64)
		copies := make([]manifest.Manifest, len(s.adding))
		list, err := r.files.list(ctx, s.Snapshot)
		for i := 0; i < len(copies) && err == nil; i++ {
			copies[i], err = r.files.copy(ctx, s.adding[i], id)
		}
		if err == nil {
			s.growth, err = r.files.stack(ctx, r.plan.Onto, id, list, copies, s.growth)
		}
		if err == nil {
			err = r.plan.Land(s.Step, id, s.growth)
		}
		if err != nil {
			return nil, err
		}
	}
	return r.plan.Onto.Table(baseFile)
}

// copy reads the manifest again, since a merge of many tables could not hold them all.
func (f *Files) copy(ctx context.Context, m manifest.Manifest, snapshotID int64) (manifest.Manifest, error) {
	f.read.Store(0) // Judge has counted it.
	file, err := f.entries(ctx, m)
	if err != nil {
		return m, err
	}
	content, err := file.AddedBy(snapshotID)
	if err != nil {
		return m, explain(m.Path, err)
	}
	location, err := f.storage.Create(ctx, fmt.Sprintf("%s-m0.avro", uuid.NewString()), content)
	if err != nil {
		return m, err
	}
	copied, err := m.CopiedTo(location, len(content))
	return copied, explain(m.Path, err)
}
