package client_test

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/tarncatalog/tarn/client"
)

func TestUpdateTableRefreshesAndReapplies(t *testing.T) {
	t.Parallel()
	rival, url := startOrders(t)
	u, ctx := connect(t, url, newCache()), t.Context()
	keys := map[string]bool{}
	u.base = roundTripper(func(r *http.Request) (*http.Response, error) {
		if r.Method == http.MethodPost {
			keys[r.Header.Get("Idempotency-Key")] = true
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	race := func(losses int) (attempts int, err error) {
		_, err = u.UpdateTable(ctx, orders, func(table *client.Table) (client.TableCommit, error) {
			if attempts++; attempts <= losses {
				must(rival.UpdateTable(ctx, orders, appending))(t)
			}
			return appending(table)
		})
		return attempts, err
	}
	must(rival.CommitTable(ctx, orders, setting("commit.retry.min-wait-ms", "0")))(t)

	equal(t, must(race(4))(t), 5)
	u.want(t, 200, 200, 200, 200, 200)
	equal(t, snapshotsInHand(t, u.load(orders, 304)), 5)
	if len(keys) != 5 || keys[""] {
		t.Errorf("five commits had the keys %v", keys)
	}

	attempts, err := race(100)
	wantKind(t, err, client.ErrConflict)
	equal(t, attempts, 5)

	must(rival.CommitTable(ctx, orders, setting("commit.retry.num-retries", "1")))(t)
	attempts, err = race(100)
	wantKind(t, err, client.ErrConflict)
	equal(t, attempts, 2)
}

func TestUpdateTableStops(t *testing.T) {
	t.Parallel()
	rival, url := startOrders(t)
	u, ctx, own := connect(t, url, newCache()), t.Context(), errors.New("the caller's own")
	before := u.load(orders, 200)

	_, err := u.UpdateTable(ctx, orders, func(*client.Table) (client.TableCommit, error) { return setting("k", "v"), own })
	equal(t, errors.Is(err, own), true)
	same := must(u.UpdateTable(ctx, orders, func(*client.Table) (client.TableCommit, error) { return client.TableCommit{}, nil }))(t)
	equal(t, same.MetadataLocation(), before.MetadataLocation())
	u.want(t, 304, 304)

	// What was meant for one table never reaches another of the same name.
	replace := sync.OnceFunc(func() {
		ok(t, rival.DropTable(ctx, orders))
		must(rival.CreateTable(ctx, orders, oneColumn))(t)
	})
	_, err = u.UpdateTable(ctx, orders, func(*client.Table) (client.TableCommit, error) {
		replace()
		return setting("k", "v"), nil
	})
	wantKind(t, err, client.ErrNotFound)
	equal(t, property(t, must(rival.LoadTable(ctx, orders))(t), "k"), "")

	must(rival.CommitTable(ctx, orders, setting("commit.retry.min-wait-ms", "60000")))(t)
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	u.base = roundTripper(func(r *http.Request) (*http.Response, error) {
		resp, err := http.DefaultTransport.RoundTrip(r)
		if err == nil && resp.StatusCode == http.StatusConflict {
			replaceBody(resp, func(body []byte) []byte { return body })
			cancel()
		}
		return resp, err
	})
	_, err = u.UpdateTable(waiting, orders, func(table *client.Table) (client.TableCommit, error) {
		must(rival.UpdateTable(ctx, orders, appending))(t)
		return appending(table)
	})
	if wantKind(t, err, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled between attempts: %v", err)
	}
}

func TestRetrySettings(t *testing.T) {
	const never = -1
	for _, c := range []struct {
		key, value string
		retries    int64
		elapsed    time.Duration
		want       time.Duration
	}{
		{"", "", 0, 0, 100 * time.Millisecond},
		{"", "", 3, 0, 800 * time.Millisecond},
		{"", "", 4, 0, never},
		{"", "", 1, 30 * time.Minute, never},
		{"num-retries", "0", 0, 0, never},
		{"num-retries", " 1000\n", 999, 0, time.Minute},
		{"num-retries", "many", 3, 0, 800 * time.Millisecond},
		{"min-wait-ms", "-5", 0, 0, 100 * time.Millisecond},
		{"min-wait-ms", "9223372036854775807", 3, 0, time.Minute},
		{"max-wait-ms", "150", 2, 0, 150 * time.Millisecond},
		{"total-timeout-ms", "1000", 0, 950 * time.Millisecond, never},
	} {
		wait, again := client.RetryAfter(map[string]string{"commit.retry." + c.key: c.value}, c.retries, c.elapsed)
		if again != (c.want != never) || again && (wait < c.want || wait > c.want+c.want/10) {
			t.Errorf("%+v: got %v, %t", c, wait, again)
		}
	}
	for lifetime, want := range map[string]time.Duration{
		"PT30M": 10 * time.Minute, "PT1M": 30 * time.Second, "P1D": 10 * time.Minute, "P0DT2.5S": 1250 * time.Millisecond, "soon": 0,
	} {
		equal(t, client.ResendWindow(lifetime), want)
	}
}
