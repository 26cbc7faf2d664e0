// Command serve runs package s3test's MinIO for tests in other languages, until its input closes.
//
// It makes the buckets that its arguments name, and prints one line of JSON: the endpoint, and the
// environment that gives a process the server's keys. Without MinIO it prints null.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tarncatalog/tarn/test/s3test"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(buckets []string) error {
	s, err := s3test.Start()
	if errors.Is(err, s3test.ErrMissing) && os.Getenv("CI") == "" {
		_, err = fmt.Println("null")
		return err
	} else if err != nil {
		return err
	}
	for _, name := range buckets {
		if _, err := s.Client(s.Keys).CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &name}); err != nil {
			return err
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(map[string]any{"endpoint": s.Endpoint, "env": s.Env()}); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
