package main

import (
	"fmt"
	"path/filepath"

	"github.com/tarncatalog/tarn/test/harness"
	"github.com/tarncatalog/tarn/test/s3test"
)

// countedCalls is how many loads, and how many commits, each count is the mean of.
const countedCalls = 200

// s3 counts the requests that a server sends to a real store, at a proxy between the two.
func (b *bench) s3() ([]row, error) {
	store, err := s3test.Start()
	if err != nil {
		return nil, err
	}
	const bucket = "bench"
	if err := store.MakeBucket(bucket); err != nil {
		return nil, err
	}
	proxy := store.NewProxy()
	defer proxy.Close()
	b.tarn, err = harness.Start(harness.Options{
		Data: filepath.Join(b.dir, "s3"), Log: filepath.Join(b.dir, "s3.log"),
		Args: []string{"--warehouse", "s3://" + bucket, "--s3-endpoint", proxy.URL}, Wrapper: append([]string{"env"}, store.Env()...),
	})
	if err != nil {
		return nil, err
	}
	defer b.tarn.Kill()
	if _, err := b.tarn.Do(harness.CreateNamespace()); err != nil {
		return nil, err
	}
	t, err := b.newTable(1)
	if err != nil {
		return nil, err
	}
	proxy.Requests()
	var ofLoads, ofCommits int
	for range countedCalls {
		if _, err := b.commit(&t); err != nil {
			return nil, err
		}
		ofCommits += len(proxy.Requests())
		if _, err := b.tarn.Do(harness.LoadTable(t.name)); err != nil {
			return nil, err
		}
		ofLoads += len(proxy.Requests())
	}
	return []row{countRow("S3 requests for a warm load", ofLoads, 0), countRow("S3 requests for a commit", ofCommits, 1)}, nil
}

func countRow(what string, requests, each int) row {
	return row{
		what: what, tarn: fmt.Sprintf("%d in %d", requests, countedCalls),
		target: fmt.Sprintf("%d each", each), missed: requests != each*countedCalls,
	}
}
