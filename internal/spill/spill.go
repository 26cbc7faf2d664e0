// Package spill sorts more records than fit in memory.
package spill

import (
	"bufio"
	"container/heap"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// MemoryBytes is how much a Sorter holds in memory. Only tests change it.
var MemoryBytes = 12 << 20

// Sorter orders records by their fields, bytewise, and drops repeats. What does not
// fit in memory goes to a temporary file, in sorted runs. It keeps its first error for Each.
type Sorter struct {
	held []string
	size int
	file *os.File
	ends []int64 // of the runs
	err  error
}

// Number is a field that sorts as n does, unless n is negative.
func Number[T ~int | ~int64](n T) string {
	digits := strconv.FormatInt(int64(n), 36)
	return string(rune('a'+len(digits))) + digits
}

// Parse undoes Number.
func Parse[T ~int | ~int64](field string) T {
	n, _ := strconv.ParseInt(field[1:], 36, 64)
	return T(n)
}

// Add adds a record.
func (s *Sorter) Add(fields ...string) {
	for i, field := range fields { // Only damage puts a NUL in a field.
		fields[i] = strings.ReplaceAll(field, "\x00", "\x02")
	}
	record := strings.Join(fields, "\x00")
	s.held = append(s.held, record)
	if s.size += len(record) + 32; s.size > MemoryBytes {
		s.spill()
	}
}

func (s *Sorter) spill() {
	defer func() { clear(s.held); s.held, s.size = s.held[:0], 0 }()
	if s.file == nil && s.err == nil {
		if s.file, s.err = os.CreateTemp("", "tarn-sort-"); s.err == nil {
			_ = os.Remove(s.file.Name()) // Where that works, not even a kill leaves it behind.
		}
	}
	if s.err != nil {
		return
	}
	slices.Sort(s.held)
	out := bufio.NewWriterSize(s.file, 1<<16)
	for _, record := range s.held { // Flush reports any error.
		_, _ = out.Write(binary.AppendUvarint(out.AvailableBuffer(), uint64(len(record))))
		_, _ = out.WriteString(record)
	}
	end, err := int64(0), out.Flush()
	if err == nil {
		end, err = s.file.Seek(0, io.SeekCurrent)
	}
	s.ends, s.err = append(s.ends, end), err
}

// Each visits the records in order, and empties the Sorter.
func (s *Sorter) Each(ctx context.Context, visit func(fields []string) error) error {
	defer s.Close()
	last := ""
	emit := func(record string) error {
		if record == last || ctx.Err() != nil {
			return ctx.Err()
		}
		last = record
		return visit(strings.Split(record, "\x00"))
	}
	if s.file != nil || s.err != nil {
		if s.spill(); s.err != nil {
			return fmt.Errorf("a large job sorts in a temporary file, which TMPDIR places: %w", s.err)
		}
		return s.merge(emit)
	}
	slices.Sort(s.held)
	for _, record := range s.held {
		if err := emit(record); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sorter) merge(emit func(string) error) error {
	var open runs
	start := int64(0)
	for _, end := range s.ends { // Each starts with an empty record, which emit passes over.
		open, start = append(open, &run{in: bufio.NewReaderSize(io.NewSectionReader(s.file, start, end-start), 16<<10)}), end
	}
	for len(open) > 0 {
		if err := emit(open[0].record); err != nil {
			return err
		}
		if err := open[0].next(); errors.Is(err, io.EOF) {
			heap.Pop(&open)
		} else if err != nil {
			return err
		} else {
			heap.Fix(&open, 0)
		}
	}
	return nil
}

// Close empties the Sorter.
func (s *Sorter) Close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
	*s = Sorter{}
}

type run struct {
	in     *bufio.Reader
	record string
}

func (r *run) next() error {
	size, err := binary.ReadUvarint(r.in)
	if err != nil {
		return err
	}
	record := make([]byte, size)
	_, err = io.ReadFull(r.in, record)
	r.record = string(record)
	return err
}

// runs is a heap.
type runs []*run

func (h runs) Len() int           { return len(h) }
func (h runs) Less(i, j int) bool { return h[i].record < h[j].record }
func (h runs) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runs) Push(r any)        { *h = append(*h, r.(*run)) }
func (h *runs) Pop() any          { *h = (*h)[:len(*h)-1]; return nil }
