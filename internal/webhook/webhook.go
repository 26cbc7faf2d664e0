// Package webhook posts signed CloudEvents, as the Standard Webhooks specification has it.
//
// Invariant: a request goes only to a host that the operator has allowed. Each is checked
// as it is sent, since the setting may have changed, and no redirect is followed.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tarncatalog/tarn/internal/version"
)

// timeout is how long a receiver may take.
const timeout = 15 * time.Second

// Poster sends events. It is safe for concurrent use.
type Poster struct {
	Hosts
	client *http.Client
}

// New returns a poster that sends only to the given hosts.
func New(hosts Hosts) *Poster {
	return &Poster{hosts, &http.Client{
		Transport:     http.DefaultTransport.(*http.Transport).Clone(),
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Secret writes a key as the libraries that check signatures take it.
func Secret(key []byte) string { return "whsec_" + base64.StdEncoding.EncodeToString(key) }

func signature(key []byte, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// Post returns nil if the receiver answers 2xx. An error holds nothing of the reply but its status, and of the URL only the host.
func (p *Poster) Post(ctx context.Context, target string, key []byte, id string, event []byte) error {
	if err := p.Check(target); err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(event))
	if err != nil {
		return errors.New("its URL makes no request")
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	req.Header.Set("Content-Type", "application/cloudevents+json; charset=utf-8")
	req.Header.Set("User-Agent", "tarn/"+version.String())
	req.Header.Set("Webhook-Id", id)
	req.Header.Set("Webhook-Timestamp", now)
	req.Header.Set("Webhook-Signature", signature(key, id, now, event))
	resp, err := p.client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok && failure.Timeout() {
		return fmt.Errorf("%s did not answer within %v", req.URL.Host, timeout)
	} else if ok && belowHTTP(failure.Err) {
		return fmt.Errorf("could not reach %s: %w", req.URL.Host, failure.Err)
	} else if err != nil { // It may quote the reply.
		return fmt.Errorf("%s gave no valid HTTP reply", req.URL.Host)
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 64<<10) // So that the connection can be used again.
	switch resp.StatusCode / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("%s answered %d, and redirects are not followed", req.URL.Host, resp.StatusCode)
	}
	return fmt.Errorf("%s answered %d %s", req.URL.Host, resp.StatusCode, http.StatusText(resp.StatusCode))
}

// belowHTTP reports a failure of the connection or of TLS.
func belowHTTP(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	return network || certificate || errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, context.Canceled)
}
