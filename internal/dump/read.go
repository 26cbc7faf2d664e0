package dump

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzip"

	"github.com/tarncatalog/tarn/internal/store"
)

var (
	// ErrNotDump reports a file that does not start as a dump does.
	ErrNotDump = errors.New(`it is not a dump from "tarn export"`)
	// ErrDamaged reports a dump that has been cut or altered.
	ErrDamaged = errors.New("the dump is damaged")
	// ErrLater reports a whole dump that holds something unknown to this release.
	ErrLater = errors.New("this release cannot read the dump")
)

// reader gives a dump's records in order, and none after its first error.
type reader struct {
	ctx      context.Context
	in       *bufio.Reader
	line     []byte
	number   int64 // of line
	sum      hash.Hash
	next     *record // nil at the end
	summary  Summary
	progress func(rows int64)
	err      error
}

// unpack returns a dump's text, whether or not it is still gzipped.
func unpack(file io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReaderSize(file, 1<<16)
	if start, err := in.Peek(2); string(start) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return nil, damaged(err)
		}
		in = bufio.NewReaderSize(unpacked, 1<<16)
	} else if len(start) == 0 && errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w: it is empty", ErrNotDump)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if start, err := in.Peek(len(magic)); err != nil && !errors.Is(err, io.EOF) {
		return nil, damaged(err)
	} else if string(start) != magic {
		return nil, ErrNotDump
	}
	return in, nil
}

// damaged explains a failure to read, unless it was the file system's.
func damaged(err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: it is cut short", ErrDamaged)
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}

func newReader(ctx context.Context, file io.Reader, progress func(int64)) (*reader, error) {
	in, err := unpack(file)
	if err != nil {
		return nil, err
	}
	r := &reader{ctx: ctx, in: in, sum: sha256.New(), progress: progress}
	if _, err := r.readLine(); err != nil {
		return nil, err
	}
	var h header
	err = json.Unmarshal(r.line, &h)
	r.summary = h.summary()
	switch {
	case err != nil:
		return nil, r.unknown(err)
	case h.Layout != layout: // Its checksum may be of another kind.
		return nil, fmt.Errorf("%w, whose layout is %d: import it with Tarn %s, which wrote it", ErrLater, h.Layout, h.Release)
	case !h.Format.Supported():
		return nil, r.unlessDamaged(&store.FormatError{Format: h.Format, Release: h.FormatBy})
	}
	r.advance()
	return r, r.err
}

// readLine reads the next line. At the trailer it checks the whole dump, and returns false.
func (r *reader) readLine() (more bool, err error) {
	r.line, r.number = r.line[:0], r.number+1
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = r.in.ReadSlice('\n')
		if r.line = append(r.line, part...); len(r.line) > maxRecordBytes {
			return false, fmt.Errorf("%w: line %d is longer than %d MiB", ErrDamaged, r.number, maxRecordBytes>>20)
		}
	}
	switch {
	case err != nil:
		return false, damaged(err)
	case !bytes.HasPrefix(r.line, []byte(trailerStart)):
		r.sum.Write(r.line)
		return true, r.ctx.Err()
	case string(r.line) != fmt.Sprintf(trailer, r.sum.Sum(nil)):
		return false, fmt.Errorf("%w: it does not match its checksum", ErrDamaged)
	}
	if _, err := r.in.ReadByte(); err == nil {
		return false, fmt.Errorf("%w: something follows its checksum", ErrDamaged)
	} else if !errors.Is(err, io.EOF) {
		return false, damaged(err)
	}
	return false, nil
}

func (r *reader) advance() {
	var more bool
	if more, r.err = r.readLine(); !more || r.err != nil {
		r.next = nil
		return
	}
	r.next = &record{}
	if err := json.Unmarshal(r.line, r.next, json.RejectUnknownMembers(true)); err != nil {
		r.next, r.err = nil, r.unknown(err)
		return
	}
	r.summary.count(r.next)
	r.progress(r.summary.Rows)
}

// unknown reports the current line. Passing over it would lose what a later release stored.
func (r *reader) unknown(cause error) error {
	return r.unlessDamaged(fmt.Errorf("%w: import it with Tarn %s, which wrote it. Line %d: %w", ErrLater, r.summary.Release, r.number, cause))
}

// unlessDamaged reads to the end, because damage can look like anything else.
func (r *reader) unlessDamaged(refusal error) error {
	for {
		if more, err := r.readLine(); err != nil {
			return err
		} else if !more {
			return refusal
		}
	}
}

// stream gives the next records, for as long as pick finds its kind in them.
func stream[T, R any](r *reader, pick func(*record) *R, convert func(*R) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for ; r.next != nil && pick(r.next) != nil; r.advance() {
			if !yield(convert(pick(r.next)), nil) {
				return
			}
		}
		if r.err != nil {
			yield(*new(T), r.err)
		}
	}
}

func (r *reader) contents() store.Contents {
	return store.Contents{
		Formats: stream(r, func(r *record) *formatRecord { return r.Format }, (*formatRecord).row),
		Lines:   stream(r, func(r *record) *lineRecord { return r.Line }, (*lineRecord).row),
		Commits: stream(r, func(r *record) *commitRecord { return r.Commit }, (*commitRecord).row),
		Entries: stream(r, func(r *record) *entryRecord { return r.Entry }, (*entryRecord).row),
		Keys:    stream(r, func(r *record) *keyRecord { return r.Key }, (*keyRecord).row),
		Kept:    stream(r, func(r *record) *keptRecord { return r.Kept }, (*keptRecord).row),
		Index: func(index store.Index) iter.Seq2[store.IndexRow, error] {
			return stream(r, func(r *record) *indexRecord {
				if r.Index == nil || r.Index.Index != index {
					return nil
				}
				return r.Index
			}, (*indexRecord).row)
		},
		Receipts: stream(r, func(r *record) *receiptRecord { return r.Receipt }, (*receiptRecord).row),
		Jobs:     stream(r, func(r *record) *jobRecord { return r.Job }, (*jobRecord).row),
		End: func() error {
			if r.next != nil {
				return r.unknown(fmt.Errorf("nothing of this kind belongs here: %.100s", r.line))
			}
			return r.err
		},
	}
}
