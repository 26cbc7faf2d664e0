package main

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/test/harness"
)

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
