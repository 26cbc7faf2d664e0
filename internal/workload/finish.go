package workload

import (
	"context"
	"net/http"
	"sync/atomic"

	"github.com/tarncatalog/tarn/client"
)

// Verify loads every table, and requires it to hold just what was acknowledged.
func (j *Job) Verify(ctx context.Context) error {
	return j.each(ctx, len(j.created), func(ctx context.Context, w *worker, i int) error {
		t := j.created[i]
		r, err := w.send(ctx, http.MethodGet, t.path, "", nil)
		if statusOf(err) == http.StatusNotFound {
			return wrong("table %s has gone", t.name)
		} else if err != nil {
			return err
		}
		if head := headIn(r.body); sequenceOf(head) > sequenceOf(t.head()) { // The reply to its last commit was lost.
			if err := t.landed(head); err != nil {
				return err
			}
		}
		headOnly, err := t.check(r.body)
		if headOnly {
			j.headOnly.Store(true)
		}
		return err
	})
}

// Drop removes the tables and the namespace. It reports whether the catalog has declined to purge any table.
func (j *Job) Drop(ctx context.Context) (filesLeft bool, _ error) {
	var left atomic.Bool
	err := j.each(ctx, int(j.named.Load()), func(ctx context.Context, w *worker, i int) error {
		path := j.tablesPath + "/" + tableName(int64(i)+1)
		_, err := w.send(ctx, http.MethodDelete, path+"?purgeRequested=true", "", nil)
		if err != nil { // Java's catalogs drop the table, and then fail on its first manifest list.
			left.Store(true)
			_, err = w.send(ctx, http.MethodDelete, path, "", nil)
		}
		if statusOf(err) == http.StatusNotFound {
			return nil
		}
		return err
	})
	if err == nil {
		err = j.client.DropNamespace(ctx, client.Namespace{j.namespace})
	}
	return left.Load(), err
}
