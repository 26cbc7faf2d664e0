package warehouse

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

var errStrayListing = errors.New("a listing holds a key that was not asked for, or does not advance")

// pages streams the objects of p's bucket whose keys start with prefix, each named by its whole key. With a
// delimiter, those further down are folded into directories. No page is empty, and an error ends the stream.
func (s *S3) pages(ctx context.Context, p Path, prefix, delimiter string, size int32) iter.Seq2[[]File, error] {
	return func(yield func([]File, error) bool) {
		in := &s3.ListObjectsV2Input{Bucket: &p.bucket, Prefix: &prefix, MaxKeys: &size, EncodingType: types.EncodingTypeUrl}
		if delimiter != "" {
			in.Delimiter = &delimiter
		}
		for more := true; more; {
			var page []File
			err := s.do(ctx, listing, p, 0, func(ctx context.Context) error {
				out, err := s.bulk.ListObjectsV2(ctx, in)
				if err != nil {
					return err
				}
				if more = aws.ToBool(out.IsTruncated); more && aws.ToString(out.NextContinuationToken) == aws.ToString(in.ContinuationToken) {
					return errStrayListing
				}
				in.ContinuationToken = out.NextContinuationToken
				page, err = decodePage(out, prefix)
				return err
			})
			if err != nil {
				yield(nil, err)
				return
			} else if len(page) > 0 && !yield(page, nil) {
				return
			}
		}
	}
}

func decodePage(out *s3.ListObjectsV2Output, prefix string) (page []File, err error) {
	for _, object := range out.Contents {
		page = append(page, File{Name: aws.ToString(object.Key), Size: aws.ToInt64(object.Size), Modified: aws.ToTime(object.LastModified)})
	}
	for _, dir := range out.CommonPrefixes {
		page = append(page, File{Name: aws.ToString(dir.Prefix), IsDir: true, Modified: time.Unix(0, 0)})
	}
	for i := range page {
		if out.EncodingType == types.EncodingTypeUrl {
			page[i].Name, err = url.QueryUnescape(page[i].Name)
		}
		if err != nil || !strings.HasPrefix(page[i].Name, prefix) { // What is listed may get deleted.
			return nil, errStrayListing
		}
	}
	return page, nil
}

func (s *S3) list(ctx context.Context, p Path, limit int) (files []File, _ error) {
	prefix, found := p.keyPrefix(), false
	for page, err := range s.pages(ctx, p, prefix, "/", RemovalBatch) {
		if found = true; err != nil {
			return nil, err
		}
		for _, file := range page {
			// Some clients mark a directory with an empty object of its name.
			if file.Name = strings.TrimSuffix(file.Name[len(prefix):], "/"); file.Name != "" {
				files = append(files, file)
			}
		}
		if len(files) > limit {
			return nil, p.tooMany(limit)
		}
	}
	if found || prefix == "" {
		return files, nil
	}
	// Of the keys that start with an object's, its own comes first.
	for page, err := range s.pages(ctx, p, p.real[1:], "", 1) {
		if err != nil {
			return nil, err
		} else if page[0].Name != p.real[1:] {
			break
		}
		page[0].Name = path.Base(p.real)
		return page[:1], nil
	}
	return nil, fs.ErrNotExist
}

func (s *S3) removeTree(ctx context.Context, p Path, approve func() error) error {
	// Keys that sort before a marker's would be gone by the time that it was met, so a first pass only looks.
	for _, deleting := range []bool{false, true} {
		for page, err := range s.pages(ctx, p, p.keyPrefix(), "", RemovalBatch) {
			if err != nil {
				return err
			}
			keys := make([]string, len(page))
			for i, file := range page {
				if keys[i] = file.Name; strings.HasPrefix(path.Base(file.Name), MarkerPrefix) {
					return p.holdsWarehouse()
				}
			}
			if err = approve(); err == nil && deleting {
				err = s.remove(ctx, p, keys)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// remove deletes keys from p's bucket, a batch at a time. p serves for messages too.
func (s *S3) remove(ctx context.Context, p Path, keys []string) error {
	for batch := range slices.Chunk(keys, RemovalBatch) {
		if len(batch) > 1 && !slices.ContainsFunc(batch, func(key string) bool { return !fitsXML(key) }) {
			if done, err := s.removeBatch(ctx, p, batch); err != nil {
				return err
			} else if done {
				continue
			}
		}
		for _, key := range batch {
			err := s.do(ctx, deleting, p, 0, func(ctx context.Context) error {
				_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &p.bucket, Key: &key})
				if code, _, _ := Answer(err); code == "NoSuchKey" {
					return nil
				}
				return err
			})
			if err != nil && !errors.Is(err, ErrRefused) { // No object has a name that the store refuses.
				return err
			}
		}
	}
	return nil
}

// removeBatch is not done if the store deletes only one key at a time, or has balked at a key's name.
func (s *S3) removeBatch(ctx context.Context, p Path, keys []string) (done bool, err error) {
	batch := &types.Delete{Quiet: aws.Bool(true), Objects: make([]types.ObjectIdentifier, len(keys))}
	for i := range keys {
		batch.Objects[i].Key = &keys[i]
	}
	err = s.do(ctx, deleting, p, 0, func(ctx context.Context) error {
		out, err := s.bulk.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &p.bucket, Delete: batch}, s3.WithAPIOptions(withContentMD5))
		if statusOf(err) == http.StatusNotImplemented {
			return nil
		} else if err != nil {
			return err
		}
		for _, failure := range out.Errors { // The status is 200 even so.
			if code := aws.ToString(failure.Code); code != "NoSuchKey" {
				return &smithy.GenericAPIError{Code: code, Message: aws.ToString(failure.Key) + ": " + aws.ToString(failure.Message)}
			}
		}
		done = true
		return nil
	})
	if errors.Is(err, ErrRefused) {
		return false, nil
	}
	return done, err
}

// withContentMD5 swaps the checksum that a batch must have for the one kind that every store knows.
func withContentMD5(stack *middleware.Stack) error {
	_, _ = stack.Finalize.Remove("AWSChecksum:ComputeInputPayloadChecksum")
	_, _ = stack.Finalize.Remove("addInputChecksumTrailer")
	return smithyhttp.AddContentChecksumMiddleware(stack)
}
