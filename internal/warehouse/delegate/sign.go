package delegate

import (
	"context"
	"net/http"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// Request is one that a client means to send to the store. Only a bulk delete needs its Body.
type Request struct {
	Method, URI string
	Header      map[string][]string
	Body        string
}

// Signed is where to send a Request, and the headers to set on it.
type Signed struct {
	URI    string
	Header http.Header
	// Reusable says that it also serves other reads of the same URI.
	Reusable bool
}

const unsignedPayload = "UNSIGNED-PAYLOAD"

// A signed stream is not among these: its chunks need the secret key.
var payloadHash = regexp.MustCompile(`^(UNSIGNED-PAYLOAD|STREAMING-UNSIGNED-PAYLOAD-TRAILER|[0-9a-f]{64})$`)

// Sign signs a request that stays inside scope. If scope has a role, it signs with the keys that
// Vend would give, so that the store holds the request to the scope too.
func (d *Delegate) Sign(ctx context.Context, scope Scope, r Request) (Signed, error) {
	checked, op, err := d.check(scope, r)
	if err != nil {
		return Signed{}, err
	}
	var keys aws.Credentials
	if scope.Role != "" {
		keys, err = d.Vend(ctx, scope)
	} else {
		keys, err = d.ownKeys(ctx)
	}
	if err != nil {
		return Signed{}, err
	}
	// A signer keeps what it derives from the last key alone, so sharing one would only add a lock.
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	if err := signer.SignHTTP(ctx, keys, checked, checked.Header.Get(contentHash), "s3", d.store.Region(), d.now()); err != nil {
		return Signed{}, err
	}
	return Signed{checked.URL.String(), checked.Header, op.needs == Read && op.subject == inPath}, nil
}

// check returns the request to sign, which holds nothing that was not checked.
func (d *Delegate) check(scope Scope, r Request) (_ *http.Request, op operation, err error) {
	t, err := d.parseTarget(r.URI)
	if err != nil {
		return nil, op, err
	}
	if op, err = findOperation(r.Method, t); err != nil {
		return nil, op, err
	}
	switch {
	case op.needs > scope.Rights && scope.Rights == Read:
		return nil, op, denied("Cannot sign %s: these files may only be read", r.Method)
	case op.needs > scope.Rights:
		return nil, op, denied("Cannot sign a delete: the catalog is in tarn clean-up mode, and other refs may need the files")
	}
	header, err := headersToSign(r.Header)
	if err != nil {
		return nil, op, err
	}
	if header.Get(contentHash) == "" {
		header.Set(contentHash, unsignedPayload)
	} else if !payloadHash.MatchString(header.Get(contentHash)) {
		return nil, op, invalid("Cannot sign a payload of the kind %.100q", header.Get(contentHash))
	}
	switch op.subject {
	case inPath:
		err = scope.holds(t.bucket, t.key)
	case inPrefix:
		err = scope.holds(t.bucket, t.query.Get("prefix"))
	case inBody:
		err = scope.checkBulkDelete(t.bucket, r.Body, header)
	}
	if err == nil {
		err = scope.checkCopy(header)
	}
	checked := &http.Request{Method: r.Method, URL: t.url, Header: header}
	if op.subject == inBody {
		checked.ContentLength = int64(len(r.Body))
	}
	return checked, op, err
}
