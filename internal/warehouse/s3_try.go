package warehouse

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/google/uuid"
)

// Use is what Tarn needs of a place.
type Use bool

// The uses.
const (
	ToList  Use = false
	ToWrite Use = true // and to read, list and delete
)

// Try finds out whether a directory on S3 can be used, by using it. A local one passes.
func (a *Area) Try(ctx context.Context, location string, use Use) error {
	if !OnS3(location) {
		return nil
	}
	p, err := a.Resolve(location)
	if err != nil {
		return err
	}
	s := a.s3
	err = s.try(ctx, p, use)
	failure, ok := errors.AsType[*StoreError](err)
	if ok && failure.cause != errTooSlow.Error() && s != nil && s.Endpoint() != "" && !s.PathStyle() {
		// A store that wants the other style fails in many ways, so the way to tell is to try that.
		client := s3.New(s.client.Options(), func(o *s3.Options) { o.UsePathStyle = true })
		switch other := (&S3{settings: s.settings, client: client, bulk: client}).try(ctx, p, use); {
		case other == nil:
			failure.cause = "the store wants the bucket's name in the path; add --s3-path-style"
		case failure.cause == unreachable: // Perhaps only under the bucket's name, and then the other cause says more.
			return other
		}
	}
	return err
}

func (s *S3) try(ctx context.Context, dir Path, use Use) error {
	if use == ToList {
		for _, err := range s.pages(ctx, dir, dir.keyPrefix(), "", 1) {
			return err
		}
		return nil
	}
	probe, err := dir.Within(".probe-" + uuid.NewString())
	if err != nil {
		return err
	}
	content := []byte("Tarn wrote this to check that it can. It may be deleted.\n")
	if err := s.create(ctx, probe, content); err != nil {
		return err
	}
	if err = s.confirm(ctx, probe, content); errors.Is(err, fs.ErrExist) {
		err = &StoreError{reading, probe.location, "the store does not return what was written", ""}
	} else if err == nil {
		err = s.findListed(ctx, probe)
	}
	if undeleted := s.remove(ctx, probe, []string{probe.objectKey()}); err == nil {
		return undeleted
	}
	return err
}

func (s *S3) findListed(ctx context.Context, p Path) error {
	for page, err := range s.pages(ctx, p, p.objectKey(), "", 1) {
		if err != nil || slices.ContainsFunc(page, func(f File) bool { return f.Name == p.objectKey() }) {
			return err
		}
	}
	return &StoreError{listing, p.location, "the store does not list what was written", ""}
}
