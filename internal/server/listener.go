package server

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strconv"

	"github.com/tarncatalog/tarn/internal/api/wire"
)

// net/http refuses a request that it cannot parse, such as one with a bare "%" in a
// name, before any handler runs, in plain text and with no hook. Its refusal is one
// write with exactly these headers, and every reply of ours has a request id as well.
const plainRefusal = "\r\nContent-Type: text/plain; charset=utf-8\r\nConnection: close\r\n\r\n"

// shapingListener puts those refusals in the protocol's error shape.
type shapingListener struct {
	*net.TCPListener
	tls *tls.Config // nil for plain HTTP
}

func (l shapingListener) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	if l.tls != nil {
		return tlsConn{tls.Server(conn, l.tls)}, nil
	}
	return &shapingConn{TCPConn: conn}, nil
}

type shapingConn struct {
	*net.TCPConn
	gathering
}

func (c *shapingConn) Write(p []byte) (int, error) {
	if c.active {
		c.add(p)
		return len(p), nil
	}
	return writeShaped(c.TCPConn, p)
}

func writeShaped(conn net.Conn, p []byte) (int, error) {
	if !bytes.HasPrefix(p, []byte("HTTP/1.1 4")) {
		return conn.Write(p)
	}
	statusLine, reason, plain := bytes.Cut(p, []byte(plainRefusal))
	if !plain || bytes.Contains(statusLine, []byte("\n")) {
		return conn.Write(p)
	}
	status, _ := strconv.Atoi(string(p[len("HTTP/1.1 "):][:3]))
	hint := `check the headers, and escape the URL: "%" is %25 and a space is %20`
	if status == http.StatusRequestHeaderFieldsTooLarge {
		hint = fmt.Sprintf("the URL and the headers may hold at most %d KiB", maxHeaderBytes>>10)
	}
	if err := writeRefusal(conn, statusLine, status, fmt.Sprintf("Malformed HTTP request (%s): %s", reason, hint)); err != nil {
		return 0, err
	}
	return len(p), nil
}

func writeRefusal(conn net.Conn, statusLine []byte, status int, message string) error {
	body := wire.Errorf(status, "BadRequestException", "%s", message).Body()
	_, err := fmt.Fprintf(conn, "%s\r\nContent-Type: application/json\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s", statusLine, len(body), body)
	return err
}
