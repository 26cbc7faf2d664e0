// Package delegate lets a client at some directories on S3, by giving it short-lived keys or by signing its requests.
//
// Invariant: what a client gets reaches no further than a Scope, and never holds the server's own secret key.
// Whether the client deserves that Scope is package catalog's business.
package delegate

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"golang.org/x/sync/singleflight"

	"github.com/tarncatalog/tarn/internal/cache"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Rights are what may be done in a Scope. Each includes those before it.
type Rights uint8

// The Rights.
const (
	Read Rights = iota
	Write
	Delete
)

// Scope is what one principal may do, and where.
type Scope struct {
	Principal string
	// Role is the one to assume. Only signing can do without.
	Role string
	// Dirs are checked locations, each spelled s3://BUCKET/KEY/.
	Dirs   []string
	Rights Rights
}

// Digest differs between any two scopes that differ.
func (s Scope) Digest() [sha256.Size]byte {
	text := append(make([]byte, 0, 512), byte(s.Rights))
	for _, parts := range [][]string{{s.Principal, s.Role}, s.Dirs} {
		for _, part := range parts {
			text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
		}
	}
	return sha256.Sum256(text)
}

func splitDir(dir string) (bucket, prefix string) {
	bucket, prefix, _ = strings.Cut(strings.TrimPrefix(dir, "s3://"), "/")
	return bucket, prefix
}

// The kinds of refusal. Any other error is a failure of the store's, and wraps warehouse.ErrUnavailable.
var (
	ErrInvalid = errors.New("invalid")
	ErrDenied  = errors.New("denied")
)

// Refusal says, in words fit for the client, why it gets nothing.
type Refusal struct {
	kind    error
	message string
}

func (e *Refusal) Unwrap() error { return e.kind }
func (e *Refusal) Error() string { return e.message }

func invalid(format string, args ...any) error {
	return &Refusal{ErrInvalid, fmt.Sprintf(format, args...)}
}

func denied(format string, args ...any) error {
	return &Refusal{ErrDenied, fmt.Sprintf(format, args...)}
}

// Delegate acts for one object store.
type Delegate struct {
	store *warehouse.S3
	own   aws.CredentialsProvider
	onAWS bool
	roots []root

	sts      *sts.Client
	sessions cache.Cache[[sha256.Size]byte, *session]
	flights  singleflight.Group
	now      func() time.Time
}

// New contacts nothing.
func New(store *warehouse.S3) *Delegate {
	config := store.Config()
	d := &Delegate{store: store, own: config.Credentials, onAWS: isAWS(store.Endpoint()), sessions: newSessions(), now: time.Now}
	d.roots = d.findRoots()
	d.sts = sts.NewFromConfig(config, func(o *sts.Options) {
		if endpoint := store.STSEndpoint(); endpoint != "" && (endpoint != store.Endpoint() || !d.onAWS) {
			o.BaseEndpoint = &endpoint
		}
	})
	return d
}

func isAWS(endpoint string) bool {
	u, err := url.Parse(endpoint)
	return endpoint == "" || err == nil && slices.ContainsFunc([]string{".amazonaws.com", ".amazonaws.com.cn", ".amazonaws.eu"},
		func(suffix string) bool { return strings.HasSuffix(u.Hostname(), suffix) })
}
