package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/tarncatalog/tarn/test/harness"
)

// page is a reply to a load.
type page struct {
	Tag  string
	Body []byte
}

// table is a table in Tarn, with its last reply to a load.
type table struct {
	page
	name, path string
	head       harness.Head
}

// newTable builds a history one commit at a time, so the table's logs are as long as a real one's.
func (b *bench) newTable(snapshots int) (table, error) {
	t := table{name: fmt.Sprintf("table_%016x", rand.Uint64())}
	reply, err := b.tarn.Do(harness.CreateTable(t.name, map[string]string{}))
	if err != nil {
		return t, err
	}
	if t.head, err = harness.HeadOf(reply); err != nil {
		return t, err
	}
	for range snapshots {
		if _, err := b.commit(&t); err != nil {
			return t, err
		}
	}
	load := harness.LoadTable(t.name)
	reply, err = b.tarn.Do(load)
	t.path, t.page = load.Path, page{reply.Header.Get("ETag"), reply.Body}
	return t, err
}

func (t *table) nextAppend() harness.Append {
	return harness.Append{Table: t.name, Base: t.head, Snapshot: 1 + rand.Int64N(1<<62)}
}

// commit appends a snapshot, and returns the size of the reply. Each commit
// requires the one before it, so none can be lost unnoticed.
func (b *bench) commit(t *table) (int, error) {
	next := t.nextAppend()
	reply, err := b.tarn.Do(next.Request())
	t.head = next.Result()
	return len(reply.Body), err
}
