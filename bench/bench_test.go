package main

import (
	"bufio"
	"context"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestReportFailsOnAMiss(t *testing.T) {
	for _, test := range []struct {
		row    row
		want   string
		missed bool
	}{
		{ratioRow("load", 700, 1000, "bare", loadTarget), "| 70% | 70% or more: met |", false},
		{ratioRow("load", 699, 1000, "bare", loadTarget), "| 69% | 70% or more: **missed** |", true},
		{ratioRow("304", 100, 1000, "bare", noTarget), "| 10% | none |", false},
		{timeRow("append", 999*time.Microsecond, appendTarget), "| under 1 ms: met |", false},
		{timeRow("append", time.Millisecond, appendTarget), "| under 1 ms: **missed** |", true},
		{speedupRow("reload", 1, 20, reloadTarget), "| 20.0× as fast | 20× or more: met |", false},
		{speedupRow("reload", 1, 19.99, reloadTarget), "| 19.9× as fast | 20× or more: **missed** |", true},
		{appendRows(30, 10, 0, 5, 9)[0], "| 3.0× | 3× or more: met |", false},
		{appendRows(29.9, 10, 0, 5, 9)[0], "| 2.9× | 3× or more: **missed** |", true},
		{appendRows(30, 10, 1, 5, 9)[1], "| 0: **missed** |", true},
		{peerRow("load", &attempt{rate: 50}, &attempt{contender: &contender{name: "peer"}, rate: 10}, 5), "| 10/s, peer | 5.0× | 5× or more: met |", false},
		{peerRow("load", &attempt{rate: 49.9}, &attempt{contender: &contender{name: "peer"}, rate: 10}, 5), "| 4.9× | 5× or more: **missed** |", true},
		{peerRow("load", &attempt{rate: 50}, nil, 5).provided(false), "| (not every peer ran) |  | 5× or more: **missed** |", true},
		{countRow("commit", countedCalls, 1), "| 1 each: met |", false},
		{countRow("load", 1, 0), "| 0 each: **missed** |", true},
		{growthRow("merge", 1500, 1000, "small", growthTarget), "| 1.50× | 1.5× or less: met |", false},
		{growthRow("merge", 1501, 1000, "small", growthTarget), "| 1.51× | 1.5× or less: **missed** |", true},
	} {
		var out strings.Builder
		if err := report(&out, []row{test.row}); (err != nil) != test.missed || !strings.Contains(out.String(), test.want) {
			t.Errorf("report = %v, want missed = %t and %q in:\n%s", err, test.missed, test.want, &out)
		}
	}
}

func TestLakeBranchesAndMerges(t *testing.T) {
	l, err := newLake(t.Context(), t.TempDir(), 50)
	if err != nil {
		t.Fatal(err)
	}
	defer l.close()
	for _, step := range []func(context.Context) (time.Duration, error){l.merge, l.branch, l.merge} {
		if _, err := step(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLakeIsSearchedWithoutFiles(t *testing.T) {
	l, err := newFilelessLake(t.Context(), t.TempDir(), 2*searchPage)
	if err != nil {
		t.Fatal(err)
	}
	defer l.close()
	for _, s := range searches {
		if _, err := l.search(t.Context(), s.text, s.hits); err != nil {
			t.Error(err)
		}
	}
}

func TestOnlyTheRightReplyCounts(t *testing.T) {
	for reply, right := range map[string]bool{
		"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nbody":        true,
		"HTTP/1.1 404 Not Found\r\nContent-Length: 4\r\n\r\nbody": false,
		"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nbodys":       false,
		"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nbo":          false,
	} {
		err := query{status: http.StatusOK, length: 4}.check(bufio.NewReader(strings.NewReader(reply)))
		if (err == nil) != right {
			t.Errorf("check(%q) = %v", reply, err)
		}
	}
}
