// Package dump writes a whole store to a file, and makes a store from one.
//
// A dump is gzipped JSON Lines: a header, a record for each row in the order of store.Contents,
// and the SHA-256 of all that. Leases and heartbeats are about running nodes, and are left out.
//
// Invariant: only a whole scan gets a checksum, and only a dump with its checksum is committed.
package dump

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/version"
)

const (
	// layout numbers the file's own shape. What its rows mean is the store's format.
	layout = 1
	// magic starts every dump, of any layout.
	magic = `{"tarn-dump":`
	// trailer is the last line, and trailerStart is how it is known.
	trailer      = trailerStart + `"%x"}` + "\n"
	trailerStart = `{"sha256":`
	// maxRecordBytes is far above what a request can store.
	maxRecordBytes = 128 << 20
)

type header struct {
	Layout  int       `json:"tarn-dump"`
	Release string    `json:"release"`
	Time    time.Time `json:"time"`
	// Format is the store's, and FormatBy the release that set it.
	Format   store.Format `json:"format"`
	FormatBy string       `json:"format-set-by"`
}

// Summary describes a dump.
type Summary struct {
	Release     string    // that wrote it
	Time        time.Time // when its scan began
	Format      store.Format
	Rows        int64
	Commits     int64
	PendingJobs int64
}

func (h header) summary() Summary { return Summary{Release: h.Release, Time: h.Time, Format: h.Format} }

func (s *Summary) count(r *record) {
	s.Rows++
	if r.Commit != nil {
		s.Commits++
	} else if r.Job != nil && !r.Job.Done && r.Job.Subject != store.Hold && !r.Job.row().IsWebhook() {
		s.PendingJobs++
	}
}

// ErrOutgrown reports a store that may hold more than this release would export.
var ErrOutgrown = errors.New("a later release has added to the store, and this one's dump would leave that out: export with the later release")

// Export writes the store as of one moment, and reports the rows written so far.
// After an error, what it has written is no dump.
func Export(ctx context.Context, from store.Store, to io.Writer, progress func(rows int64)) (summary Summary, _ error) {
	h := header{Layout: layout, Release: version.String(), Time: time.Now().UTC().Truncate(time.Second), Format: store.NewestFormat}
	err := from.Scan(ctx, func(scan store.Scan) (err error) {
		// Asked now, this covers every migration that the scan can see.
		if outgrown, err := from.Outgrown(ctx); err != nil {
			return err
		} else if outgrown {
			return ErrOutgrown
		}
		for step, err := range scan.Formats() {
			if err != nil {
				return err
			}
			h.Format, h.FormatBy = step.Format, step.Release
		}
		summary, err = write(to, h, store.ContentsOf(scan), progress)
		return err
	})
	return summary, err
}

// writer writes nothing after its first error.
type writer struct {
	out      *bufio.Writer
	summary  Summary
	progress func(int64)
	err      error
}

func write(to io.Writer, h header, c store.Contents, progress func(int64)) (Summary, error) {
	file, sum := bufio.NewWriterSize(to, 1<<16), sha256.New()
	packed := gzip.NewWriter(file)
	w := &writer{out: bufio.NewWriterSize(io.MultiWriter(packed, sum), 1<<16), summary: h.summary(), progress: progress}
	w.err = w.line(h)
	section(w, c.Formats, fromFormat)
	section(w, c.Lines, fromLine)
	section(w, c.Commits, fromCommit)
	section(w, c.Entries, fromEntry)
	section(w, c.Keys, fromKey)
	section(w, c.Kept, fromKept)
	for _, index := range store.Indexes {
		section(w, c.Index(index), func(r store.IndexRow) record {
			return record{Index: &indexRecord{index, r.Owner, r.Parent, r.Name, r.Value}}
		})
	}
	section(w, c.Receipts, fromReceipt)
	section(w, c.Jobs, fromJob)
	seal := func() error {
		_, err := fmt.Fprintf(packed, trailer, sum.Sum(nil))
		return err
	}
	for _, step := range []func() error{c.End, w.out.Flush, seal, packed.Close, file.Flush} {
		if w.err == nil {
			w.err = step()
		}
	}
	return w.summary, w.err
}

func section[T any](w *writer, rows iter.Seq2[T, error], convert func(T) record) {
	if w.err != nil {
		return
	}
	for row, err := range rows {
		r := convert(row)
		if err == nil {
			err = w.line(&r)
		}
		if w.err = err; err != nil {
			return
		}
		w.summary.count(&r)
		w.progress(w.summary.Rows)
	}
}

func (w *writer) line(value any) error {
	line, err := json.Marshal(value)
	if err == nil && len(line) >= maxRecordBytes {
		err = fmt.Errorf("it is larger than %d MiB", maxRecordBytes>>20)
	}
	if err != nil {
		row, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
		return fmt.Errorf("the row %.200s cannot be dumped: %w", row, err)
	}
	_, err = w.out.Write(append(line, '\n'))
	return err
}
