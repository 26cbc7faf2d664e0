package warehouse

import "io"

// Reader is an open file. It remembers a failure to read, which a decoder would report as damage.
type Reader struct {
	source  io.ReadCloser
	failure error
	read    int64
}

func (r *Reader) Read(into []byte) (int, error) {
	n, err := r.source.Read(into)
	if r.read += int64(n); err != nil && err != io.EOF {
		r.failure = err
	}
	return n, err
}

// Failure returns the error of the disk or the store, if a read has met one.
func (r *Reader) Failure() error { return r.failure }

// BytesRead counts what Read has returned.
func (r *Reader) BytesRead() int64 { return r.read }

// Close releases the file.
func (r *Reader) Close() error { return r.source.Close() }
