package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/test/harness"
)

// loads compares Tarn with the bare handler on each table, then on a 304 for the last.
func (b *bench) loads(tables []table) ([]row, error) {
	bare, err := b.startBare(tables)
	if err != nil {
		return nil, err
	}
	defer bare.Kill()

	var rows []row
	compare := func(what string, q query, target float64) error {
		rates, err := b.medians(what, q.against(b.tarn.URL), q.against(bare.URL))
		if err == nil {
			rows = append(rows, ratioRow(what, rates[0], rates[1], "bare net/http", target))
		}
		return err
	}
	for _, t := range tables {
		if reply, err := bare.Do(harness.Request{Method: http.MethodGet, Path: t.path}); err != nil {
			return nil, err
		} else if !bytes.Equal(reply.Body, t.Body) {
			return nil, fmt.Errorf("the two servers disagree on %s", t.path)
		}
		what := fmt.Sprintf("Warm load, %d-snapshot table (%.1f KB)", t.head.Sequence, float64(len(t.Body))/1000)
		if err := compare(what, query{path: t.path, status: http.StatusOK, length: len(t.Body)}, loadTarget); err != nil {
			return nil, err
		}
	}
	last := tables[len(tables)-1]
	err = compare("Unchanged table (304)", query{path: last.path, headers: "If-None-Match: " + last.Tag + "\r\n", status: http.StatusNotModified}, noTarget)
	return rows, err
}

// query is a GET, and the reply that it must get every time.
type query struct {
	path, headers  string
	status, length int
}

// against repeats q over kept-alive connections. It does without http.Client,
// whose own cost would hide much of the difference between two servers.
func (q query) against(url string) trial {
	address := strings.TrimPrefix(url, "http://")
	request := fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", q.path, address, q.headers)
	return func(d time.Duration) (float64, error) {
		var conns [clients]net.Conn
		var readers [clients]*bufio.Reader
		for i := range clients {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				return 0, err
			}
			defer conn.Close()
			if err := conn.SetDeadline(time.Now().Add(d + harness.Patience)); err != nil {
				return 0, err
			}
			conns[i], readers[i] = conn, bufio.NewReaderSize(conn, 256<<10)
		}
		return rate(d, func(client int) error {
			if _, err := conns[client].Write(request); err != nil {
				return err
			}
			return q.check(readers[client])
		})
	}
}

// check reads one whole reply.
func (q query) check(reader *bufio.Reader) error {
	resp, err := http.ReadResponse(reader, nil) //nolint:bodyclose // The body is skipped in the reader, uncopied.
	if err != nil {
		return err
	}
	if resp.StatusCode != q.status || resp.ContentLength != int64(q.length) {
		return fmt.Errorf("GET %s: got status %d and %d bytes, want %d and %d", q.path, resp.StatusCode, resp.ContentLength, q.status, q.length)
	}
	_, err = reader.Discard(q.length)
	return err
}
