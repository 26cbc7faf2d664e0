package warehouse

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/tarncatalog/tarn/internal/telemetry"
)

// Bounds on one operation on an object store.
const (
	attempts        = 3
	defaultPatience = 20 * time.Second // for all attempts; each has a share of it in which to be answered
	timePerMiB      = 4 * time.Second  // more, for a body
	bulkFactor      = 6                // times as long, to list or delete a thousand keys
)

// S3Settings is what an operator says about the object store. What is left empty comes from the SDK's own settings.
type S3Settings struct {
	Endpoint    string
	Region      string
	PathStyle   bool
	STSEndpoint string
	// Patience bounds an operation, retries included.
	Patience time.Duration

	// dial, in tests, stands in for DNS.
	dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// S3 is the object store that the operator has set up.
//
// Invariant: nothing that a request or a table says has a part in building its client.
type S3 struct {
	settings S3Settings // with nothing left to the SDK
	config   aws.Config
	client   *s3.Client
	bulk     *s3.Client // waits longer for an answer

	unconditional atomic.Bool // the store does not know If-None-Match
}

// NewS3 reads the SDK's settings. It contacts nothing.
func NewS3(ctx context.Context, settings S3Settings) (*S3, error) {
	settings.Patience = cmp.Or(settings.Patience, defaultPatience)
	share := settings.Patience / (attempts + 1)
	quick := awshttp.NewBuildableClient().WithDialerOptions(func(d *net.Dialer) { d.Timeout = share }).WithTransportOptions(func(t *http.Transport) {
		t.TLSHandshakeTimeout, t.ResponseHeaderTimeout = share, share
		t.MaxIdleConns, t.MaxIdleConnsPerHost = 256, 256
		if settings.dial != nil {
			t.DialContext, t.Proxy = settings.dial, nil
		}
	})
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(settings.Region), config.WithDefaultRegion("us-east-1"),
		config.WithHTTPClient(quick), config.WithRetryer(newRetryer), config.WithRetryMaxAttempts(attempts), config.WithLogger(logging.Nop{}),
		// Many compatible stores reject the trailing checksums that the SDK would add. Content-MD5 serves instead.
		config.WithRequestChecksumCalculation(aws.RequestChecksumCalculationWhenRequired),
		config.WithResponseChecksumValidation(aws.ResponseChecksumValidationWhenRequired))
	if err != nil {
		return nil, fmt.Errorf("read the AWS SDK's settings: %w", err)
	}
	s := &S3{config: cfg}
	s.client = s3.NewFromConfig(cfg, func(o *s3.Options) {
		if settings.Endpoint = cmp.Or(settings.Endpoint, aws.ToString(o.BaseEndpoint)); settings.Endpoint != "" {
			o.BaseEndpoint = aws.String(settings.Endpoint)
		}
		if endpoint, err := url.Parse(settings.Endpoint); err == nil && net.ParseIP(endpoint.Hostname()) != nil {
			settings.PathStyle = true // An address has no subdomains.
		}
		o.UsePathStyle, o.Credentials = settings.PathStyle, markedCredentials{cfg.Credentials}
		o.ContinueHeaderThresholdBytes = -1 // Some stores never send 100 Continue.
	})
	s.bulk = s3.New(s.client.Options(), func(o *s3.Options) {
		if built, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
			o.HTTPClient = built.WithTransportOptions(func(t *http.Transport) { t.ResponseHeaderTimeout *= bulkFactor })
		}
	})
	settings.Region = cfg.Region
	settings.STSEndpoint = cmp.Or(settings.STSEndpoint, os.Getenv("AWS_ENDPOINT_URL_STS"), settings.Endpoint)
	s.settings = settings
	return s, nil
}

func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.MaxBackoff = attempts, 500*time.Millisecond
		o.RateLimiter = ratelimit.None // One bucket's failures must not use up another's retries.
		o.Retryables = append([]retry.IsErrorRetryable{retry.IsErrorRetryableFunc(worthRetrying)}, o.Retryables...)
	})
}

// Config returns the SDK's settings, with the server's own credentials and bounded retries. It lacks Tarn's endpoints.
func (s *S3) Config() aws.Config { return s.config.Copy() }

// Region is never empty.
func (s *S3) Region() string { return s.settings.Region }

// Endpoint is empty for AWS's own.
func (s *S3) Endpoint() string { return s.settings.Endpoint }

// STSEndpoint is empty for AWS's own.
func (s *S3) STSEndpoint() string { return s.settings.STSEndpoint }

// PathStyle reports that a request names its bucket in its path, and not in its host.
func (s *S3) PathStyle() bool { return s.settings.PathStyle }

// do runs one operation on p within a time limit, and says what its failure means. s may be nil.
func (s *S3) do(ctx context.Context, action action, p Path, bytes int, operation func(context.Context) error) error {
	if s == nil {
		return notSetUp(action, p)
	}
	defer telemetry.Span(ctx, string(action))()
	limit := s.timeFor(int64(bytes))
	if action == listing || action == deleting {
		limit *= bulkFactor
	}
	limited, cancel := context.WithTimeoutCause(ctx, limit, errTooSlow)
	defer cancel()
	return s.judge(limited, action, p, operation(limited))
}

func (s *S3) timeFor(bytes int64) time.Duration {
	return s.settings.Patience + time.Duration(min(max(bytes, 0)>>20, 1<<10))*timePerMiB
}
