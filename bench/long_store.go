package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
)

const (
	versionsPerTable = 10
	controlLine      = store.Root + 1
	mainLine         = store.Root + 2
)

// longStore is a real lake's history, and then commits that go round its copies of one real table.
type longStore struct {
	model           store.Row
	file, sum, uuid []byte // in the model's body
	start           store.Seq
	commits, tables int
}

// newLongStore makes a data directory whose default branch has gained that many commits. Its new tables have no files.
func newLongStore(ctx context.Context, data string, commits int) (err error) {
	seed, err := newLake(ctx, filepath.Join(data, "seed"), changedTables)
	if err != nil {
		return err
	}
	defer seed.close()
	g := &longStore{start: 1 + changedTables, commits: commits, tables: max(1, commits/versionsPerTable)}
	if g.model, err = seed.store.Get(ctx, mainLine, g.start, store.Key{Parent: namespace[0], Name: realTable(0).Name()}); err != nil {
		return err
	}
	var body struct {
		File string `json:"metadata-location"`
		Sum  string `json:"checksum"`
		UUID string `json:"uuid"`
	}
	if err := json.Unmarshal(g.model.Body, &body); err != nil {
		return err
	}
	g.file, g.sum, g.uuid = []byte(filepath.Base(body.File)), []byte(body.Sum), []byte(body.UUID)

	dir := filepath.Join(data, "store")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	s, err := sqlite.Open(ctx, dir)
	if err != nil {
		return err
	}
	return errors.Join(seed.store.Scan(ctx, func(scan store.Scan) error { return s.Load(ctx, g.after(scan)) }), s.Close())
}

func digest(what string, n int) [sha256.Size]byte { return sha256.Sum256(fmt.Append(nil, what, n)) }

// rising is an id that looks random and sorts as n does, which keeps the load short.
func rising(what string, n int) uuid.UUID {
	sum := digest(what, n)
	sum[0], sum[1], sum[2] = byte(n>>16), byte(n>>8), byte(n)
	return uuid.UUID(sum[:16])
}

func commitID(n int) string {
	id := rising("commit", n)
	return fmt.Sprintf("%x", id[:])
}

// row is what the nth new commit writes.
func (g *longStore) row(n int) store.LineRow {
	row, table := g.model, n%g.tables
	row.Name, row.ID, row.Seq = fmt.Sprintf("copy_%07d", table), rising("table", table).String(), g.start+1+store.Seq(n)
	row.Body = bytes.Replace(row.Body, g.file, fmt.Appendf(nil, "%05d-%s.metadata.json", n/g.tables, rising("file", n)), 1)
	row.Body = bytes.Replace(row.Body, g.sum, fmt.Appendf(nil, "sha256:%x", digest("sum", n)), 1)
	row.Body = bytes.ReplaceAll(row.Body, []byte(g.model.ID), []byte(row.ID))
	row.Body = bytes.ReplaceAll(row.Body, g.uuid, []byte(rising("uuid", table).String()))
	return store.LineRow{Line: mainLine, Row: row}
}

// then follows a stream with what more gives for each number below count.
func then[T any](first iter.Seq2[T, error], count int, more func(n int) []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for value, err := range first {
			if !yield(value, err) {
				return
			}
		}
		for n := range count {
			for _, value := range more(n) {
				if !yield(value, nil) {
					return
				}
			}
		}
	}
}

func (g *longStore) after(seed store.Scan) store.Contents {
	c, now := store.ContentsOf(seed), time.Now()
	c.Lines = func(yield func(store.Line, error) bool) {
		for line, err := range seed.Lines() {
			if line.ID == mainLine {
				line.Head = store.Head{Seq: g.start + store.Seq(g.commits), ID: commitID(g.commits - 1)}
			}
			if !yield(line, err) {
				return
			}
		}
	}
	c.Commits = then(c.Commits, g.commits, func(n int) []store.LineCommit {
		row := g.row(n)
		header := store.Header{ID: commitID(n), Author: "bench", Time: now.Add(time.Duration(n) * time.Millisecond), Message: "Update table bench." + row.Name}
		return []store.LineCommit{{Line: mainLine, Commit: store.Commit{Header: header, Seq: row.Seq}, Size: row.Size()}}
	})
	c.Entries = then(c.Entries, g.commits, func(n int) []store.LineRow { return []store.LineRow{g.row(n)} })
	c.Keys = then(c.Keys, g.tables, func(n int) []store.LineRow { return []store.LineRow{g.row(g.commits - g.tables + n)} })
	c.Index = func(index store.Index) iter.Seq2[store.IndexRow, error] {
		return then(seed.Index(index), g.tables, func(n int) (rows []store.IndexRow) {
			row := g.row(n).Row
			for _, value := range catalog.IndexValues(index, row) {
				rows = append(rows, store.IndexRow{Owner: controlLine, Key: row.Key, Value: value})
			}
			return rows
		})
	}
	return c
}
