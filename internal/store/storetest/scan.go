package storetest

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/store"
)

func all[T any](f *fixture, stream iter.Seq2[T, error]) (rows []T) {
	f.Helper()
	for row, err := range stream {
		f.must(err)
		rows = append(rows, row)
	}
	return rows
}

func (f *fixture) scan(read func(store.Scan)) {
	f.Helper()
	f.must(f.Scan(f.Context(), func(s store.Scan) error {
		read(s)
		return nil
	}))
}

func (f *fixture) indexed(s store.Scan, index store.Index) []store.IndexRow {
	return slices.SortedFunc(slices.Values(all(f, s.Index(index))), func(a, b store.IndexRow) int { return cmp.Compare(a.Value, b.Value) })
}

func scans(f *fixture) {
	a, b, large := put(key("", "a"), "1", 1), put(key("", "B"), "2", 2), strings.Repeat("é", 50_000)
	a.Claims, b.Body = []string{"/a/", "/b/"}, fmt.Appendf(nil, `{"v": %q}`, large)
	first, second := write(start, nil, a, b), write(start, nil, del(b.Key))
	first.Header.Message, first.Header.Details = large, b.Body
	first.Receipt = &store.Receipt{Scope: "s", Key: "k", Fingerprint: "f", Result: b.Body, Time: noon, Seq: 1}
	second.Header.Merged, second.Jobs = store.Point{Line: 7, Seq: 8, ID: "9"}, []store.Job{{Subject: "t", Body: []byte(`{}`)}}
	job := f.append(first, second)[1].Jobs[0]
	f.must(f.FinishJob(f.Context(), job, ""))
	lines := []store.Line{f.state(store.Root), f.state(f.line)}
	on := func(seq store.Seq, c store.Change) store.LineRow { return store.LineRow{Line: f.line, Row: at(seq, c)} }

	f.scan(func(s store.Scan) {
		// These land while the scan is open, and it sees none of them.
		late := put(key("", "late"), "3", 3)
		late.Claims = []string{"/late/"}
		f.commit(late, del(a.Key))
		f.newLine()

		f.equal("formats", all(f, s.Formats())[0].Format, store.NewestFormat)
		f.equal("lines", all(f, s.Lines()), lines)
		f.equal("commits", all(f, s.Commits()), []store.LineCommit{
			{Line: f.line, Commit: store.Commit{Header: first.Header, Seq: 1}, Size: first.Size()},
			{Line: f.line, Commit: store.Commit{Header: second.Header, Seq: 2}, Size: second.Size()},
		})
		f.equal("by commit", all(f, s.Entries(store.AllLines, store.ByCommit)), []store.LineRow{on(1, b), on(1, a), on(2, del(b.Key))})
		f.equal("by key", all(f, s.Entries(f.line, store.ByKey)), []store.LineRow{on(1, b), on(2, del(b.Key)), on(1, a)})
		f.equal("another line's", len(all(f, s.Entries(store.Root, store.ByKey))), 0)
		derived := on(1, a)
		derived.Creator, derived.Body = "", nil
		f.equal("keys", all(f, s.Keys()), []store.LineRow{on(2, del(b.Key)), derived})
		f.equal("claims", f.indexed(s, store.Claims), []store.IndexRow{{Key: a.Key, Value: "/a/"}, {Key: a.Key, Value: "/b/"}})
		f.equal("receipts", all(f, s.Receipts()), []store.Receipt{*first.Receipt})
		f.equal("jobs", all(f, s.Jobs()), []store.Job{{ID: job, Subject: "t", Body: []byte(`{}`), Done: true}})
	})
}

func interleavedScans(f *fixture) {
	const rows = 4500 // More than two pages.
	changes := make([]store.Change, rows)
	for i := range changes {
		changes[i] = put(key("", fmt.Sprintf("%05d", i)), "id", i)
	}
	f.commit(changes...)
	f.scan(func(s store.Scan) {
		for _, err := range s.Keys() {
			f.must(err)
			break
		}
		next, stop := iter.Pull2(s.Keys())
		defer stop()
		seen := 0
		for entry, err := range s.Entries(store.AllLines, store.ByKey) {
			f.must(err)
			if derived, err, _ := next(); err != nil || entry.Key != changes[seen].Key || derived.Key != entry.Key {
				f.Fatalf("row %d is %v beside %v, %v", seen, entry.Key, derived.Key, err)
			}
			seen++
		}
		f.equal("rows", seen, rows)
	})
}

// Only plain SQL can spoil a derived row, so the tests of repair show that one is mended.
func mending(f *fixture) {
	a, b := put(key("", "a"), "1", 1), put(key("", "b"), "2", 2)
	a.Claims = []string{"/a/"}
	f.commit(a, b)
	f.commit(del(b.Key))
	before := f.state(f.line)
	var keys []store.LineRow
	f.scan(func(s store.Scan) { keys = all(f, s.Keys()) })

	claims := []store.IndexRow{{Key: a.Key, Value: "/a/"}, {Key: b.Key, Value: "/b/"}}
	for range 2 {
		f.must(f.Rederive(f.Context(), f.line, []store.Key{a.Key, b.Key, a.Key, key("", "never")}))
		f.must(f.AddToIndex(f.Context(), store.Claims, claims))
	}
	f.equal("line", f.state(f.line), before)
	f.scan(func(s store.Scan) {
		f.equal("keys", all(f, s.Keys()), keys)
		f.equal("claims", f.indexed(s, store.Claims), claims)
	})
	// A commit must recognise the claim as one that it has no need to add.
	b.Claims = []string{"/b/"}
	f.commit(b)
	f.scan(func(s store.Scan) { f.equal("claims", f.indexed(s, store.Claims), claims) })
}
