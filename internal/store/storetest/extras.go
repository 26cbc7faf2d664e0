package storetest

import (
	"strconv"
	"time"

	"github.com/tarncatalog/tarn/internal/store"
)

// These tests cover what a write stores beside its rows: receipts, claims and jobs.

func receipt(key string) *store.Receipt {
	return &store.Receipt{Scope: "scope", Key: key, Fingerprint: "request", Result: []byte(`{"ok":true}`), Time: noon}
}

func (f *fixture) receipt(scope, key string) *store.Receipt {
	f.Helper()
	r, err := f.Receipt(f.Context(), scope, key)
	f.must(err)
	return r
}

func keyed(r *store.Receipt, w *store.Write) *store.Write {
	w.Receipt = r
	return w
}

func receipts(f *fixture) {
	f.equal("an unknown key", f.receipt("scope", "a"), (*store.Receipt)(nil))
	elsewhere := receipt("a")
	elsewhere.Scope = "other"
	f.equal("outcomes", f.append(
		keyed(receipt("a"), write(start, nil, put(parent, "ns", 1))),
		keyed(receipt("a"), write(start, []store.Check{unchanged}, put(parent, "ns", 2))),
		keyed(receipt("b"), write(start, nil)),
		keyed(receipt("b"), write(start, nil, put(parent, "ns", 3))),
		keyed(elsewhere, write(start, nil)),
	), []store.Outcome{{Seq: 1}, {Duplicate: true}, {}, {Duplicate: true}, {}})
	f.equal("the entry", f.get(f.head(), parent), at(1, put(parent, "ns", 1)))

	committed := receipt("a")
	committed.Seq = 1
	f.equal("a commit's receipt", f.receipt("scope", "a"), committed)
	f.equal("a refusal's receipt", f.receipt("scope", "b"), receipt("b"))

	f.line = f.newLine()
	f.equal("the key on another line", f.append(keyed(receipt("a"), write(start, nil))), []store.Outcome{{Duplicate: true}})
}

func pruning(f *fixture) {
	const count = 1500
	var writes []*store.Write
	for i := range count {
		r := receipt(strconv.Itoa(i))
		if i%10 != 0 {
			r.Time = noon.Add(-time.Microsecond)
		}
		writes = append(writes, keyed(r, write(start, nil)))
	}
	f.append(writes...)
	f.must(f.PruneReceipts(f.Context(), noon))
	for i := range count {
		f.equal("kept "+strconv.Itoa(i), f.receipt("scope", strconv.Itoa(i)) != nil, i%10 == 0)
	}
}

func claiming(c store.Change, dirs ...string) store.Change {
	c.Claims = dirs
	return c
}

func (f *fixture) claimants(dir string) (names []string) {
	f.Helper()
	found, err := f.Claimants(f.Context(), dir)
	f.must(err)
	for _, c := range found {
		names = append(names, c.Key.Name)
	}
	return names
}

func claims(f *fixture) {
	claim := func(name string, dirs ...string) store.Change { return claiming(put(key("p", name), name, 1), dirs...) }
	f.commit(claim("above", "/w/"), claim("below", "/w/t/x/", "/w/t/y/"), claim("same", "/w/t/"),
		claim("alike", "/w/t2/", "/w/t-/", "/w/t0/", "/w/T/"), claim("pattern", "/w/_/", "/w/%/"))
	f.equal("overlapping", f.claimants("/w/t/"), []string{"above", "below", "same"})
	f.equal("apart", f.claimants("/v/"), []string(nil))

	f.commit(del(key("p", "above")), claim("below", "/v/"), claim("same", "/w/t/", "/w/t/"), claiming(del(key("p", "brief")), "/w/t/"))
	f.equal("a new directory", f.claimants("/v/"), []string{"below"})
	for range 2 {
		f.line = f.ownedLine(7)
		f.commit(claim("same", "/w/t/"))
	}
	found, err := f.Claimants(f.Context(), "/w/t/")
	f.must(err)
	f.equal("after a drop, a move, and claims on two lines of another owner", found, []store.Claimant{
		{Key: key("p", "above")}, {Key: key("p", "below")}, {Key: key("p", "brief")}, {Key: key("p", "same")}, {Owner: 7, Key: key("p", "same")},
	})
}

func (f *fixture) pending() []store.Job {
	f.Helper()
	jobs, err := f.PendingJobs(f.Context())
	f.must(err)
	return jobs
}

func jobs(f *fixture) {
	add := func(subject string) store.Job {
		job, w := store.Job{Subject: subject, Body: []byte(`{"n":1}`)}, write(start, nil, put(parent, "ns", 1))
		w.Jobs = []store.Job{job}
		job.ID = f.append(w)[0].Jobs[0]
		return job
	}
	on := func(subject string) []store.Job {
		jobs, err := f.JobsOn(f.Context(), subject)
		f.must(err)
		return jobs
	}
	holds := func(subject string, seen store.JobID) bool {
		check := store.Check{Kind: store.NoNewJob, ID: subject, Job: seen}
		return f.append(write(start, []store.Check{check}, put(child, "t", 1)))[0].Failed == nil
	}
	a, b, other := add("t"), add("t"), add("u")
	f.equal("pending", f.pending(), []store.Job{a, b, other})
	f.equal("on one subject", on("t"), []store.Job{a, b})

	f.must(f.FinishJob(f.Context(), b.ID, ""))
	b.Done = true
	f.equal("with the newest finished", on("t"), []store.Job{a, b})
	f.must(f.FinishJob(f.Context(), a.ID, ""))
	f.must(f.FinishJob(f.Context(), a.ID, ""))
	f.equal("with all finished", on("t"), []store.Job{b})
	f.equal("pending", f.pending(), []store.Job{other})

	f.equal("a check that saw the newest", holds("t", b.ID), true)
	f.equal("a check that missed a job, since finished", holds("t", a.ID), false)
	f.equal("a check on a subject with none", holds("v", 0), true)
}
