package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/tarncatalog/tarn/internal/catalog"
)

const (
	filesPerManifest = 500
	sharingBranches  = 10
)

var (
	manifestSchema = avro.MustParse(`{"type":"record","name":"manifest_entry","fields":[{"name":"status","type":"int"},
		{"name":"data_file","type":{"type":"record","name":"r2","fields":[{"name":"file_path","type":"string"}]}}]}`)
	listSchema = avro.MustParse(`{"type":"record","name":"manifest_file","fields":[{"name":"manifest_path","type":"string"}]}`)
)

// sweep is what one clean-up took.
type sweep struct {
	took              time.Duration
	heap              float64
	read, links, kept int // manifests: how many it read, how often lists name one, and how many there are
}

// gc cleans tables of three sizes. In each, half of the data files are orphans.
func (b *bench) gc() ([]row, error) {
	const small, large, huge = 10_000, 100_000, 400_000
	var took [2][]float64
	var last sweep
	for range min(b.rounds, 3) {
		for i, files := range []int{small, large} {
			s, err := b.sweepTable(files, false)
			if err != nil {
				return nil, err
			}
			took[i], last = append(took[i], float64(s.took)*1000/float64(files)), s
		}
	}
	var heaps [2]float64
	for i, files := range []int{large, huge} {
		s, err := b.sweepTable(files, true)
		if err != nil {
			return nil, err
		}
		heaps[i] = s.heap
	}
	growth := heaps[1] / heaps[0]
	return []row{
		growthRow("`gc` of 100,000 files, for each 1000", time.Duration(median(took[1])), time.Duration(median(took[0])), "of 10,000", linearTarget),
		{
			what: "Live heap in a `gc` of 400,000 files", tarn: fmt.Sprintf("%.1f MB", heaps[1]/1e6), yardstick: fmt.Sprintf("%.1f MB, for 100,000", heaps[0]/1e6),
			ratio: fmt.Sprintf("%.2f×", math.Ceil(100*growth)/100), target: fmt.Sprintf("%g× or less", linearTarget), missed: growth > linearTarget,
		},
		{
			what: "Manifests that `gc` reads", tarn: fmt.Sprint(last.read), target: "each once", missed: last.read != last.kept,
			yardstick: fmt.Sprintf("%d, named %d times on each of %d branches", last.kept, last.links, 1+sharingBranches),
		},
	}, nil
}

func (b *bench) sweepTable(files int, weigh bool) (s sweep, err error) {
	fmt.Fprintf(os.Stderr, "Measuring: gc of %d files\n", files)
	ctx := context.Background()
	dir, err := os.MkdirTemp(b.dir, "gc-")
	if err != nil {
		return s, err
	}
	defer os.RemoveAll(dir)
	l, err := newLake(ctx, dir, changedTables)
	if err != nil {
		return s, err
	}
	defer l.close()
	main, err := l.service.Branch(ctx, lakeName)
	if err == nil {
		err = s.fill(ctx, main, files)
	}
	if err == nil {
		err = l.shareOnBranches(ctx, main)
	}
	if err != nil {
		return s, err
	}
	if weigh {
		stop := watchHeap()
		defer func() { s.heap = stop() }()
	}
	job, err := main.StartGC(ctx, nil, catalog.GCOptions{Rate: math.MaxInt32}, false)
	for err == nil && job.Finished.IsZero() {
		time.Sleep(20 * time.Millisecond)
		job, err = main.Job(ctx, job.ID)
	}
	if err != nil {
		return s, err
	} else if job.State != catalog.JobDone || job.Report.Files != int64(files/2) {
		return s, fmt.Errorf("a clean-up of %d orphans ended in %+v", files/2, job)
	}
	s.took, s.read = job.Finished.Sub(job.Started), int(job.Report.Manifests)
	return s, nil
}

// shareOnBranches gives each of several branches a version of its own of the table, with the same snapshots.
func (l *lake) shareOnBranches(ctx context.Context, main *catalog.Branch) error {
	for i := range sharingBranches {
		name := fmt.Sprint("b", i)
		if _, err := main.CreateRef(ctx, catalog.BranchRef, name, catalog.Revision{}); err != nil {
			return err
		}
		branch, err := l.service.At(ctx, lakeName, catalog.Revision{Ref: name})
		if err != nil {
			return err
		}
		update := jsontext.Value(fmt.Sprintf(`{"action":"set-properties","updates":{"branch":%q}}`, name))
		if _, err := branch.CommitTable(ctx, catalog.Change{Path: realTable(0), Updates: []jsontext.Value{update}}); err != nil {
			return err
		}
	}
	return nil
}

// fill appends to a table until it has that many data files, all a month old. Each snapshot lists every manifest so far.
func (s *sweep) fill(ctx context.Context, main *catalog.Branch, files int) error {
	loaded, err := main.Load(ctx, catalog.Table, realTable(0), catalog.AllSnapshots)
	var table struct {
		Location string `json:"location"`
	}
	if err = errors.Join(err, json.Unmarshal(loaded.JSON, &table)); err != nil {
		return err
	}
	var manifests []map[string]any
	for n := 1; n <= files/2/filesPerManifest; n++ {
		var entries []map[string]any
		for i := range 2 * filesPerManifest {
			file := fmt.Sprintf("%s/data/day=%d/00000-0-%s.parquet", table.Location, n, uuid.NewString())
			if err := writeOld(file, nil); err != nil {
				return err
			} else if i%2 == 0 {
				entries = append(entries, map[string]any{"status": 1, "data_file": map[string]any{"file_path": file}})
			}
		}
		manifest, list := fmt.Sprintf("%s/metadata/m-%d.avro", table.Location, n), fmt.Sprintf("%s/metadata/snap-%d.avro", table.Location, n)
		manifests = append(manifests, map[string]any{"manifest_path": manifest})
		s.kept, s.links = n, s.links+n
		if err := errors.Join(writeRows(manifest, manifestSchema, entries), writeRows(list, listSchema, manifests)); err != nil {
			return err
		}
		if _, err := main.CommitTable(ctx, catalog.Change{Path: realTable(0), Updates: []jsontext.Value{
			jsontext.Value(fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"snapshot-id":%d,"sequence-number":%[1]d,"timestamp-ms":%d,
				"manifest-list":%q,"summary":{"operation":"append"}}}`, n, time.Now().UnixMilli(), list)),
			jsontext.Value(fmt.Sprintf(`{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":%d}`, n)),
		}}); err != nil {
			return err
		}
	}
	return nil
}

func writeRows(location string, schema *avro.Schema, rows []map[string]any) error {
	var content bytes.Buffer
	w, err := ocf.NewWriter(&content, schema)
	if err != nil {
		return err
	}
	for _, row := range rows {
		err = errors.Join(err, w.Encode(row))
	}
	if err = errors.Join(err, w.Close()); err != nil {
		return err
	}
	return writeOld(location, content.Bytes())
}

func writeOld(location string, content []byte) error {
	name := strings.TrimPrefix(location, "file://")
	return errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, content, 0o600), os.Chtimes(name, time.Time{}, time.Now().AddDate(0, -1, 0)))
}
