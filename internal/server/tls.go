package server

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"
)

// certificateCheck is the least time between looks at the files.
const certificateCheck = time.Second

// certificate serves the newest good pair of its files, so a renewal needs no restart.
type certificate struct {
	certFile, keyFile string

	mu      sync.Mutex
	pair    *tls.Certificate
	text    []byte // of both files
	checked time.Time
	failing bool
}

func (c *certificate) load() (changed bool, err error) {
	chain, err := os.ReadFile(c.certFile)
	if err != nil {
		return false, fmt.Errorf("--tls-cert: %w", errors.Unwrap(err)) // Without the path, which may be PEM itself.
	}
	key, err := os.ReadFile(c.keyFile)
	if err != nil {
		return false, fmt.Errorf("--tls-key: %w", errors.Unwrap(err))
	}
	text := slices.Concat(chain, key)
	if c.pair != nil && bytes.Equal(text, c.text) {
		return false, nil
	}
	bom := []byte("\uFEFF")
	pair, err := tls.X509KeyPair(bytes.TrimPrefix(chain, bom), bytes.TrimPrefix(key, bom))
	if err != nil {
		return false, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	c.pair, c.text = &pair, text
	return true, nil
}

func (c *certificate) config(log *slog.Logger) *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if time.Since(c.checked) >= certificateCheck {
			changed, err := c.load()
			if changed {
				log.Info("loaded a new TLS certificate", "expires", c.pair.Leaf.NotAfter)
			} else if err != nil && !c.failing {
				log.Warn("kept the old TLS certificate", "error", err.Error())
			}
			c.checked, c.failing = time.Now(), err != nil
		}
		return c.pair, nil
	}}
}

// tlsConn shapes what is written before it is encrypted. That hides the connection's type from
// net/http, so the handshake happens in the first read, under the time limit for headers.
type tlsConn struct{ *tls.Conn }

func (c tlsConn) Write(p []byte) (int, error) { return writeShaped(c.Conn, p) }

func (c tlsConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		refusePlain(plain.Conn)
	}
	return n, err
}

// refusePlain answers a client that does not speak TLS.
func refusePlain(conn net.Conn) {
	_ = writeRefusal(conn, []byte("HTTP/1.1 400 Bad Request"), http.StatusBadRequest, "This port takes https://, not http://")
	_ = conn.Close()
}
