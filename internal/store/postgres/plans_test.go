package postgres

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/test/pgtest"
)

const manyKeys = 20_000

// fill gives line 2 three versions of $1 keys, one to a commit. Half are live, in "ns",
// and half have been dropped from "emptied". Each live one has a claim, a receipt and a job.
// One commit in 10,000 is a merge. The owner has $1 more lines, and others have a tenth as many, with horizons.
const fill = `WITH k AS (
		SELECT i, CASE WHEN i % 2 = 0 THEN 'ns' ELSE 'emptied' END parent, 't' || lpad(i::text, 6, '0') AS name, i % 2 = 1 dead
		FROM generate_series(1, $1::int) i
	), entries AS (
		INSERT INTO tarn.entries SELECT 2, parent, name, v * $1 + i, 'table', name, '', CASE WHEN NOT dead OR v < 2 THEN '{}'::json END
		FROM generate_series(0, 2) v, k
	), commits AS (INSERT INTO tarn.commits SELECT 2, i, i, '', now(), '', (i % 10000 = 0)::int, 0, '', NULL, 1 FROM generate_series(1, 3 * $1) i
	), lines AS (INSERT INTO tarn.lines (owner, token, commit_id, horizon)
		SELECT CASE WHEN i > $1 THEN i ELSE 1 END, '', '', (i > $1)::int FROM generate_series(1, $1 + $1 / 10) i
	), keys AS (INSERT INTO tarn.keys SELECT 2, parent, name, 2 * $1 + i, dead, 'table', name FROM k
	), claims AS (INSERT INTO tarn.claims SELECT 1, parent, name, dir, i FROM k, unnest(ARRAY['s3://b/' || name || '/', 's3://shared/']) dir WHERE NOT dead
	), terms AS (INSERT INTO tarn.terms SELECT 1, parent, name, term FROM k, unnest(ARRAY[name, 'common']) term
	), receipts AS (INSERT INTO tarn.receipts SELECT 'scope', name, '', '{}', 0, now() FROM k WHERE NOT dead
	), jobs AS (INSERT INTO tarn.jobs (subject, body, done) SELECT name, '{}', true FROM k WHERE NOT dead
	), leases AS (INSERT INTO tarn.leases SELECT md5(name), 2, parent, name, true, 0, '', now() FROM k WHERE NOT dead
	) UPDATE tarn.lines SET head = 3 * $1, commit_id = 3 * $1, horizon = 1 WHERE id = 2`

// work counts the pages and rows of Tarn's tables that s has read.
func (d *database) work(s *Store) (n int) {
	for _, pool := range []*pgxpool.Pool{s.reads, s.writes} {
		for _, conn := range pool.AcquireAllIdle(d.t.Context()) {
			_, err := conn.Exec(d.t.Context(), `SELECT pg_stat_force_next_flush()`)
			conn.Release()
			must(d.t, err)
		}
	}
	must(d.t, d.admin.QueryRow(d.t.Context(), `SELECT (SELECT sum(heap_blks_read + heap_blks_hit + idx_blks_read + idx_blks_hit) FROM pg_statio_user_tables)
		+ (SELECT sum(seq_tup_read) FROM pg_stat_user_tables) + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)`).Scan(&n))
	return n
}

// everyQuery calls each query that a request can cause, on a line whose head is at.
func everyQuery(t *testing.T, s *Store, line store.LineID, at store.Seq, each func(name string, run func() error)) {
	ctx, key := t.Context(), store.Key{Parent: "ns", Name: "t005000"}
	only := func(_ any, err error) error { return err }
	each("Get", func() error { return only(s.Get(ctx, line, at, key)) })
	each("Get of the past", func() error { return only(s.Get(ctx, line, at/2, key)) })
	each("Get of nothing", func() error { return only(s.Get(ctx, line, at, store.Key{Parent: "ns", Name: "u"})) })
	for _, q := range []store.Query{
		{Parent: "ns", Kind: "table", After: key.Name}, {Parent: "ns", After: key.Name}, {Parent: "ns", Kind: "view"},
		{Parent: "emptied", Kind: "table"}, {Parent: "emptied"},
		{Parent: "ns", Kind: "table", After: key.Name, NamesOnly: true}, {Parent: "emptied", Kind: "table", NamesOnly: true},
	} {
		q.Limit = 5
		each(fmt.Sprint("List ", q), func() error { return only(s.List(ctx, line, at, q)) })
	}
	each("Log", func() error { return only(s.Log(ctx, line, at/2, at/2+5, 1<<20)) })
	each("Log of too much", func() error { return only(s.Log(ctx, line, at/2, at/2+50, 1)) })
	each("GetMany", func() error { return only(s.GetMany(ctx, line, at/2, []store.Key{key, {Parent: "ns", Name: "u"}})) })
	each("Lines", func() error { return only(s.Lines(ctx, []store.LineID{line, 500})) })
	each("Horizon", func() error { return only(s.Horizon(ctx, store.Root)) })
	each("Horizon of none", func() error { return only(s.Horizon(ctx, 5)) })
	each("FindCommits", func() error { return only(s.FindCommits(ctx, store.Root, "2")) })
	each("Headers", func() error { return only(s.Headers(ctx, line, at/2, 5)) })
	each("CommitAsOf", func() error { return only(s.CommitAsOf(ctx, line, at/2, time.Now().Add(time.Hour))) })
	each("Merged", func() error { return only(s.Merged(ctx, line, 0, at)) })
	each("Written", func() error { return only(s.Written(ctx, line, at/2, at/2+5)) })
	each("Claimants", func() error { return only(s.Claimants(ctx, "s3://b/t005000/data/")) })
	each("ListTerms", func() error {
		return only(s.ListTerms(ctx, store.TermQuery{After: store.IndexRow{Owner: 1, Value: "common", Key: key}, Below: "d", Limit: 5}))
	})
	each("TermHolders", func() error { return only(s.TermHolders(ctx, 1, []string{key.Name, "none"})) })
	each("Receipt", func() error { return only(s.Receipt(ctx, "scope", key.Name)) })
	each("JobsOn", func() error { return only(s.JobsOn(ctx, key.Name)) })
	each("PendingJobs", func() error { return only(s.PendingJobs(ctx)) })

	lease := store.Lease{ID: store.LeaseID(uuid.NewString()), Line: line, Locks: []store.Lock{{Key: key, Exclusive: true}}}
	each("QueueLease", func() error { return only(s.QueueLease(ctx, lease, time.Minute)) })
	each("LeaseState", func() error { return only(s.LeaseState(ctx, lease.ID)) })
	each("RenewLease", func() error { return s.RenewLease(ctx, lease.ID, time.Minute) })
	w := write(put(key.Parent, uuid.NewString()))
	w.Base, w.Lease, w.Receipt = store.Head{Seq: at / 2, ID: fmt.Sprint(at / 2)}, lease.ID, receipt(w.Header.ID)
	w.Changes[0].Claims, w.Jobs = []string{"s3://shared/"}, []store.Job{{Subject: w.Header.ID, Body: []byte(`{}`)}}
	w.Changes[0].Terms = []string{"common", "rare"}
	if at == 0 {
		w.Base = store.Head{}
	}
	w.Fences = []store.Fence{{Line: 3 - line, Head: store.AnySeq, Horizon: store.AnySeq, Protect: true}} // The other of lines 1 and 2.
	w.Checks = []store.Check{
		{Kind: store.Unchanged, Key: w.Changes[0].Key}, {Kind: store.Alive, Key: key, ID: key.Name},
		{Kind: store.Empty, Key: store.Key{Parent: "emptied"}}, {Kind: store.NoNewJob, ID: "nothing"},
	}
	var outcome store.Outcome
	each("Append", func() error {
		outcome = begin(t, s, line, w).succeeds()[0]
		equal(t, "failed check", outcome.Failed, (*store.Check)(nil))
		return nil
	})
	each("FinishJob", func() error { return s.FinishJob(ctx, outcome.Jobs[0], "") })
	each("ReleaseLease", func() error { return s.ReleaseLease(ctx, lease.ID) })
}

// A session keeps its plans, so one made while the tables were small must still be good when they are not.
func TestQueriesReadLittleOfALargeLine(t *testing.T) {
	for _, early := range []string{"SELECT", "ANALYZE"} {
		t.Run("warmed after "+early, func(t *testing.T) {
			eachVersion(t, func(t *testing.T, d *database) {
				s := d.open(patient)
				line := newLine(t, s)
				d.exec(`DO $$ DECLARE t text; BEGIN FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = 'tarn' LOOP
					EXECUTE format('ALTER TABLE tarn.%I SET (autovacuum_enabled = off)', t); END LOOP; END $$`)
				for round := range 8 { // PostgreSQL settles on a plan at the sixth run.
					everyQuery(t, s, store.Root, 0, func(_ string, run func() error) { must(t, run()) })
					if round == 0 {
						d.exec(early)
					}
				}
				_, err := d.admin.Exec(t.Context(), fill, manyKeys)
				must(t, err)

				for _, state := range []string{"SELECT", "ANALYZE"} {
					d.exec(state + `; SELECT pg_stat_force_next_flush()`)
					for round := range 7 {
						at := store.Seq(d.count(`generate_series(1, (SELECT head FROM tarn.lines WHERE id = 2))`))
						everyQuery(t, s, line, at, func(name string, run func() error) {
							if round%6 != 0 {
								must(t, run())
								return
							}
							before := d.work(s)
							must(t, run())
							if n := d.work(s) - before; n == 0 || n > 200 {
								t.Errorf("after %s, run %d of %s read %d pages and rows", state, round+1, name, n)
							}
						})
					}
				}
			})
		})
	}
}

func TestWrittenIsReadInPages(t *testing.T) {
	d := sharedDatabase(t)
	s, proxy := d.proxied(patient)
	// Commits of 7 rows, so that pages do not end where commits do. Each also writes one key that all share.
	const commits = 2*rowsPerPage/7 + 10
	d.exec(fmt.Sprintf(`INSERT INTO tarn.entries SELECT 1, '', CASE i WHEN 1 THEN 'shared' ELSE seq || '.' || i END, seq, '', '', '', NULL
		FROM generate_series(1, %d) seq, generate_series(1, 7) i`, commits+1))
	keys, err := s.Written(t.Context(), store.Root, 0, commits)
	must(t, err)
	equal(t, "keys", len(keys), 6*commits+1)
	equal(t, "queries", proxy.Count("written AS"), 3)
}

// BenchmarkLargeWrite reports the time for each row, which should not grow with the write.
func BenchmarkLargeWrite(b *testing.B) {
	for _, size := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(size, " rows"), func(b *testing.B) {
			s := newDatabase(b, pgtest.Shared(b, 0)).open(0)
			for b.Loop() {
				w := write()
				for i := range size {
					c := put("ns", fmt.Sprint("t", i))
					c.Body, c.Claims = fmt.Appendf(nil, `"%0500d"`, i), []string{fmt.Sprint("s3://b/", w.Header.ID, i, "/")}
					w.Changes, w.Checks = append(w.Changes, c), append(w.Checks, store.Check{Kind: store.Unchanged, Key: c.Key})
				}
				equal(b, "commit", begin(b, s, newLine(b, s), w).succeeds()[0].Seq, store.Seq(1))
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/row")
		})
	}
}

func BenchmarkAppend(b *testing.B) {
	for _, size := range []int{1, 16} {
		b.Run(fmt.Sprint("batch of ", size), func(b *testing.B) {
			s := newDatabase(b, pgtest.Shared(b, 0)).open(patient)
			var base store.Head
			for writes := make([]*store.Write, size); b.Loop(); {
				for i := range writes {
					w := write(put("ns", fmt.Sprint("t", i)))
					w.Base, w.Checks = base, []store.Check{{Kind: store.Unchanged, Key: w.Changes[0].Key}, {Kind: store.Alive, Key: store.Key{Name: "ns"}}}
					writes[i] = w
				}
				outcomes, err := s.Append(b.Context(), store.Root, writes)
				must(b, err)
				base = store.Head{Seq: outcomes[size-1].Seq, ID: writes[size-1].Header.ID}
			}
			equal(b, "head", base.Seq, store.Seq(b.N*size))
			b.ReportMetric(float64(base.Seq)/b.Elapsed().Seconds(), "commits/s")
		})
	}
}
