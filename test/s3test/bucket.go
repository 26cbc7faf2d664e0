package s3test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Config returns the SDK's settings for acting on the server with keys. It reads nothing from the environment.
func (s *Server) Config(keys aws.Credentials) aws.Config {
	return aws.Config{
		Region:                     Region,
		BaseEndpoint:               aws.String(s.Endpoint),
		Credentials:                credentials.StaticCredentialsProvider{Value: keys},
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	}
}

// Client returns an S3 client that holds keys.
func (s *Server) Client(keys aws.Credentials) *s3.Client {
	return s3.NewFromConfig(s.Config(keys), func(o *s3.Options) { o.UsePathStyle = true })
}

// Setenv applies Env to this process until t ends.
func (s *Server) Setenv(t testing.TB) {
	for _, setting := range s.Env() {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

// Bucket is one test's own bucket. Its methods act with the server's Keys, and fail the test on any error.
type Bucket struct {
	*Server
	Name string

	t      testing.TB
	client *s3.Client
}

var buckets atomic.Int64

// NewBucket makes an empty bucket on the Shared server.
func NewBucket(t testing.TB) *Bucket {
	t.Helper()
	s := Shared(t)
	b := &Bucket{Server: s, Name: fmt.Sprintf("bucket-%d", buckets.Add(1)), t: t, client: s.Client(s.Keys)}
	must(t, s.MakeBucket(b.Name))
	return b
}

// MakeBucket is for programs that are not tests.
func (s *Server) MakeBucket(name string) error {
	_, err := s.Client(s.Keys).CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &name})
	return err
}

// URL returns the s3:// location of key.
func (b *Bucket) URL(key string) string { return "s3://" + b.Name + "/" + key }

// Put stores an object.
func (b *Bucket) Put(key string, data []byte) {
	b.t.Helper()
	_, err := b.client.PutObject(context.Background(), &s3.PutObjectInput{Bucket: &b.Name, Key: &key, Body: bytes.NewReader(data)})
	must(b.t, err)
}

// Get reads an object.
func (b *Bucket) Get(key string) []byte {
	b.t.Helper()
	object, err := b.client.GetObject(context.Background(), &s3.GetObjectInput{Bucket: &b.Name, Key: &key})
	must(b.t, err)
	defer object.Body.Close()
	data, err := io.ReadAll(object.Body)
	must(b.t, err)
	return data
}

// Delete removes an object.
func (b *Bucket) Delete(key string) {
	b.t.Helper()
	_, err := b.client.DeleteObject(context.Background(), &s3.DeleteObjectInput{Bucket: &b.Name, Key: &key})
	must(b.t, err)
}

// List returns the keys that begin with prefix, in order.
func (b *Bucket) List(prefix string) []string {
	b.t.Helper()
	var keys []string
	for pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(context.Background())
		must(b.t, err)
		for _, object := range page.Contents {
			keys = append(keys, *object.Key)
		}
	}
	return keys
}
