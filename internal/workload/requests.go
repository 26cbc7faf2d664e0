package workload

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
)

// maxTries bounds how often one append is sent again after a 409.
const maxTries = 10_000

// worker makes one request at a time, and keeps its own counts.
type worker struct {
	*Job
	conn   conn
	number int
	random *rand.Rand
	skew   *rand.Zipf
	out    []byte

	conflicts, replies, bytes int64
}

// step makes the work's next request.
func (w *worker) step(ctx context.Context) error {
	switch w.work.kind {
	case loading:
		return w.load(ctx, w.tables[0], false)
	case revalidating:
		return w.load(ctx, w.tables[0], true)
	case listing:
		return w.list(ctx)
	case creating:
		_, err := w.create(ctx)
		return err
	case appending:
		return w.commit(ctx, w.next(1))
	case transacting:
		return w.commit(ctx, w.next(tablesPerTransaction))
	}
	t := w.tables[w.skew.Uint64()]
	switch percent := w.random.IntN(100); {
	case percent < 88:
		return w.load(ctx, t, percent%2 == 0)
	case percent < 98:
		return w.commit(ctx, []*table{t})
	}
	return w.list(ctx)
}

// next goes round the worker's own share of the tables, n at a time. Where there are too few, workers race.
func (w *worker) next(n int) []*table {
	groups := len(w.tables) / n
	i := w.number % groups
	if shares := (groups - i + w.target.Connections - 1) / w.target.Connections; shares > 1 {
		i += w.target.Connections * w.random.IntN(shares)
	}
	return w.tables[i*n : (i+1)*n]
}

func (w *worker) send(ctx context.Context, method, path, headers string, body []byte) (reply, error) {
	r, err := w.conn.do(ctx, method, path, w.headers+headers, body)
	if err == nil && r.status/100 != 2 && r.status != http.StatusNotModified {
		return r, r.refusal()
	}
	w.replies, w.bytes = w.replies+1, w.bytes+int64(len(r.body))
	return r, err
}

func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

// load requires an answer that is at least as new as every commit acknowledged before it was sent.
func (w *worker) load(ctx context.Context, t *table, conditional bool) error {
	t.mu.Lock()
	floor, before := t.last(), t.seen
	t.mu.Unlock()
	condition := ""
	if conditional && before.tag != "" {
		condition = "If-None-Match: " + before.tag + "\r\n"
	}
	r, err := w.send(ctx, http.MethodGet, t.path, condition, nil)
	if err != nil {
		return err
	}
	now := seen{head: headIn(r.body), tag: r.tag}
	if r.status == http.StatusNotModified {
		if now = before; condition == "" {
			return wrong("a 304 for a load of table %s that named no ETag", t.name)
		}
	}
	if sequenceOf(now.head) < sequenceOf(floor) {
		return wrong("a load of table %s gave commit %d, after commit %d was acknowledged", t.name, sequenceOf(now.head), sequenceOf(floor))
	}
	switch {
	case r.status == http.StatusNotModified, before.body != nil && bytes.Equal(r.body, before.body):
		return nil
	case !w.work.Writes() && before.body == nil:
		now.body = bytes.Clone(r.body)
		_, err = t.check(r.body)
	case !w.work.Writes() && len(r.body) != len(before.body): // At the same length, only the order of members or a token has changed.
		_, err = t.check(r.body)
		return err
	case !w.work.Writes():
		return t.landed(now.head)
	default:
		err = t.landed(now.head)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seen = now
	return err
}

// commit appends one snapshot to each table. After a 409 it reloads and tries again, as engines do.
func (w *worker) commit(ctx context.Context, tables []*table) (err error) {
	for range maxTries {
		if err = w.try(ctx, tables, 1); err == nil || errors.Is(err, ErrWrong) {
			return err
		}
		for _, t := range tables { // It may have landed all the same, or a rival's has.
			if stale := w.load(ctx, t, false); errors.Is(stale, ErrWrong) {
				return stale
			}
		}
		if statusOf(err) != http.StatusConflict || ctx.Err() != nil {
			break
		}
		w.conflicts++
	}
	return err
}

func (w *worker) try(ctx context.Context, tables []*table, snapshots int) error {
	path, added := tables[0].path, make([][]int64, len(tables))
	if len(tables) == 1 {
		w.out, added[0] = tables[0].change(w.out[:0], w.namespace, snapshots)
	} else {
		path, w.out = w.root+"/transactions/commit", append(w.out[:0], `{"table-changes":[`...)
		for i, t := range tables {
			w.out, added[i] = t.change(w.out, w.namespace, snapshots)
			w.out = append(w.out, ',')
		}
		w.out = append(w.out[:len(w.out)-1], "]}"...)
	}
	r, err := w.send(ctx, http.MethodPost, path, "", w.out)
	if err != nil {
		return err
	}
	for i, t := range tables {
		for _, id := range added[i] {
			if err := t.landed(id); err != nil {
				return err
			}
		}
	}
	// The reply may show a rival's later commit.
	if mine := added[0][snapshots-1]; len(tables) == 1 && sequenceOf(headIn(r.body)) < sequenceOf(mine) {
		return wrong("the reply to a commit to table %s lacks that commit", tables[0].name)
	}
	return nil
}

var schema = func() string {
	fields := make([]string, 10)
	for i := range fields {
		fields[i] = fmt.Sprintf(`{"id":%d,"name":"column_%[1]d","type":"long","required":false}`, i+1)
	}
	return `{"type":"struct","schema-id":0,"fields":[` + strings.Join(fields, ",") + `]}`
}()

func tableName(number int64) string { return fmt.Sprintf("table_%07d", number) }

func (w *worker) create(ctx context.Context) (*table, error) {
	t := &table{name: tableName(w.named.Add(1))}
	t.path = w.tablesPath + "/" + t.name
	w.out = fmt.Appendf(w.out[:0], `{"name":"%s","schema":%s,"stage-create":false,"properties":%s}`, t.name, schema, w.properties)
	r, err := w.send(ctx, http.MethodPost, w.tablesPath, "", w.out)
	if err != nil {
		return nil, err
	}
	m, err := parseMetadata(r.body)
	if t.uuid, t.location = m.UUID, m.Location; err == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.created = append(w.created, t)
	}
	return t, err
}

// list asks for the first page. A catalog that does not page sends every name.
func (w *worker) list(ctx context.Context) error {
	r, err := w.send(ctx, http.MethodGet, fmt.Sprintf("%s?pageToken=&pageSize=%d", w.tablesPath, pageSize), "", nil)
	if known := w.page.Load(); err != nil || known != nil && bytes.Equal(r.body, *known) {
		return err
	}
	var page struct {
		Identifiers []struct{ Name string }
		Next        string `json:"next-page-token"`
	}
	if err := json.Unmarshal(r.body, &page); err != nil {
		return wrong("a reply is not a listing: %.100q", r.body)
	}
	names := map[string]bool{}
	for _, id := range page.Identifiers {
		if names[id.Name] || id.Name < tableName(1) || id.Name > tableName(w.named.Load()) {
			return wrong("a listing has table %.100q twice, or though it was never made", id.Name)
		}
		names[id.Name] = true
	}
	if len(names) == 0 || page.Next == "" && len(names) < len(w.tables) {
		return wrong("a listing ends after %d of %d tables", len(names), len(w.tables))
	}
	w.page.Store(new(bytes.Clone(r.body)))
	return nil
}
