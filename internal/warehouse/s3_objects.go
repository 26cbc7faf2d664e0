package warehouse

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tarncatalog/tarn/internal/telemetry"
)

func (p Path) notAnObject() error { return &LocationError{p.location, "it is not a regular file"} }

func (s *S3) exists(ctx context.Context, p Path) error {
	if p.objectKey() == "" {
		for _, err := range s.pages(ctx, p, p.keyPrefix(), "", 1) {
			return err
		}
		return fs.ErrNotExist
	}
	// The answer to a HEAD would not tell a missing key from a missing bucket.
	return s.do(ctx, reading, p, 0, func(ctx context.Context) error {
		out, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &p.bucket, Key: aws.String(p.objectKey()), Range: aws.String("bytes=0-0")})
		if err == nil {
			_, _ = io.CopyN(io.Discard, out.Body, 2) // That frees the connection for another request.
			_ = out.Body.Close()
		} else if statusOf(err) == http.StatusRequestedRangeNotSatisfiable { // It is empty.
			return nil
		}
		return err
	})
}

// create makes one request, unless that fails. After an error the object may be there all the same.
func (s *S3) create(ctx context.Context, p Path, data []byte) error {
	if p.objectKey() == "" {
		return p.notAnObject()
	}
	sum := md5.Sum(data)
	var taken bool
	err := s.do(ctx, writing, p, len(data), func(ctx context.Context) error {
		put := func(ifNoneMatch *string) error {
			_, err := s.client.PutObject(ctx, &s3.PutObjectInput{
				Bucket: &p.bucket, Key: aws.String(p.objectKey()), IfNoneMatch: ifNoneMatch,
				Body: bytes.NewReader(data), ContentMD5: aws.String(base64.StdEncoding.EncodeToString(sum[:])),
			})
			return err
		}
		if !s.unconditional.Load() {
			err := put(aws.String("*"))
			if taken = statusOf(err) == http.StatusPreconditionFailed; statusOf(err) != http.StatusNotImplemented {
				return err
			}
		}
		// Every name that Tarn writes has a random part, so the condition is only a second guard.
		err := put(nil)
		if err == nil {
			s.unconditional.Store(true)
		}
		return err
	})
	if taken {
		return s.confirm(ctx, p, data)
	}
	return err
}

// confirm tells an attempt that landed, and whose answer was lost, from someone else's object.
func (s *S3) confirm(ctx context.Context, p Path, data []byte) error {
	file, err := s.open(ctx, p)
	if errors.Is(err, fs.ErrNotExist) {
		return &StoreError{writing, p.location, "the store says both that it exists and that it does not", ""}
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	stored, err := io.ReadAll(io.LimitReader(file, int64(len(data))+1))
	if err == nil && !bytes.Equal(stored, data) {
		return &fs.PathError{Op: "write", Path: p.location, Err: fs.ErrExist}
	}
	return err
}

// download reads an object within a time limit that suits its size, and takes up a broken connection where it broke.
type download struct {
	store  *S3
	path   Path
	ctx    context.Context
	end    func()
	body   io.ReadCloser
	etag   *string
	offset int64
	breaks int
	err    error // once set, every read returns it
}

func (s *S3) open(ctx context.Context, p Path) (io.ReadCloser, error) {
	if s == nil {
		return nil, notSetUp(reading, p)
	} else if p.objectKey() == "" {
		return nil, p.notAnObject()
	}
	defer telemetry.Span(ctx, string(reading))()
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(s.timeFor(0), func() { cancel(errTooSlow) })
	d := &download{store: s, path: p, ctx: ctx, end: func() { timer.Stop(); cancel(nil) }}
	out, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &p.bucket, Key: aws.String(p.objectKey())})
	if err != nil {
		defer d.end()
		return nil, s.judge(ctx, reading, p, err)
	}
	timer.Reset(s.timeFor(aws.ToInt64(out.ContentLength)))
	d.body, d.etag = out.Body, out.ETag
	return d, nil
}

func (d *download) Read(into []byte) (n int, _ error) {
	for n == 0 && d.err == nil && len(into) > 0 {
		var err error
		n, err = d.body.Read(into)
		d.offset += int64(n)
		if err == io.EOF {
			d.err = io.EOF
		} else if err != nil && !d.resume() {
			d.err = d.store.judge(d.ctx, reading, d.path, err)
		}
	}
	return n, d.err
}

func (d *download) resume() bool {
	if d.breaks++; d.breaks >= attempts || d.etag == nil {
		return false
	}
	out, err := d.store.client.GetObject(d.ctx, &s3.GetObjectInput{
		Bucket: &d.path.bucket, Key: aws.String(d.path.objectKey()), IfMatch: d.etag, Range: aws.String(fmt.Sprintf("bytes=%d-", d.offset)),
	})
	if err != nil {
		return false
	}
	_ = d.body.Close()
	d.body = out.Body
	return out.ContentRange != nil // Otherwise it has started again from the top.
}

func (d *download) Close() error {
	defer d.end()
	return d.body.Close()
}
