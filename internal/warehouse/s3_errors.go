package warehouse

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// ErrUnavailable is the kind of every *StoreError. It says nothing about whether a file is there.
var ErrUnavailable = errors.New("the object store failed")

// action names an operation by the IAM permission that it takes.
type action string

const (
	reading  action = "s3:GetObject"
	writing  action = "s3:PutObject"
	listing  action = "s3:ListBucket"
	deleting action = "s3:DeleteObject"
)

// StoreError reports that an object store failed, or refused Tarn itself.
type StoreError struct {
	action   action
	location string
	cause    string // in Tarn's own words
	// detail is in the SDK's, which may name hosts and accounts. It is only text, so that a
	// missing credentials file, say, can never pass for a missing object.
	detail string
}

func (e *StoreError) Unwrap() error { return ErrUnavailable }

// Public is the part of the message that any client may see.
func (e *StoreError) Public() string {
	return fmt.Sprintf("%s on %.300s failed: %s", e.action, e.location, e.cause)
}

// Outage reports that the store gave no answer at all, so that asking it for more would only take time.
func (e *StoreError) Outage() bool { return e.cause == unreachable || e.cause == errTooSlow.Error() }

func (e *StoreError) Error() string {
	if e.detail == "" {
		return e.Public()
	}
	return fmt.Sprintf("%s (%.600s)", e.Public(), e.detail)
}

func notSetUp(action action, p Path) error {
	return &StoreError{action, p.location, "Tarn was started with no s3:// prefix; give it one with --warehouse or --allow-location", ""}
}

var (
	errTooSlow       = errors.New("the store did not answer in time")
	errNoCredentials = errors.New("no credentials")
)

// markedCredentials tells a failure to find credentials from a failure to use them.
type markedCredentials struct{ aws.CredentialsProvider }

func (m markedCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	keys, err := m.CredentialsProvider.Retrieve(ctx)
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return keys, fmt.Errorf("%w: credential_process failed", errNoCredentials) // Its error can quote its output.
	} else if err != nil {
		return keys, fmt.Errorf("%w: %s", errNoCredentials, err.Error())
	}
	return keys, nil
}

// Answer returns the error code, status and headers in an error of the AWS SDK, as far as the service gave them.
func Answer(err error) (code string, status int, header http.Header) {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		code = refusal.ErrorCode()
	}
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.Response != nil && response.Response.Response != nil {
		status, header = response.Response.StatusCode, response.Response.Header
	}
	return code, status, header
}

// DescribeAnswer is safe to show to a client: it quotes the code only if that is a plain word.
func DescribeAnswer(code string, status int) string {
	return fmt.Sprintf("%d %s", status, cmp.Or(plainWord.FindString(code), http.StatusText(status)))
}

func statusOf(err error) int {
	_, status, _ := Answer(err)
	return status
}

func untrusted(err error) bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}

// worthRetrying corrects the SDK's own opinion.
func worthRetrying(err error) aws.Ternary {
	switch code, status, _ := Answer(err); {
	case untrusted(err), errors.Is(err, errNoCredentials):
		return aws.FalseTernary
	case code == "ConditionalRequestConflict", status == http.StatusTooManyRequests:
		return aws.TrueTernary
	}
	return aws.UnknownTernary
}

// judge turns the SDK's error into one of Tarn's. Only the store's own word that a key is missing counts as that:
// a bare 404 may be a proxy's.
func (s *S3) judge(ctx context.Context, action action, p Path, err error) error {
	switch code, _, _ := Answer(err); {
	case err == nil:
		return nil
	case ctx.Err() != nil && !errors.Is(context.Cause(ctx), errTooSlow):
		return context.Cause(ctx)
	case code == "NoSuchKey" && action == reading:
		return &fs.PathError{Op: "open", Path: p.location, Err: fs.ErrNotExist}
	case code == "KeyTooLongError", code == "XMinioInvalidObjectName":
		return &LocationError{p.location, "the store does not accept that name, or a part of it is too long"}
	case ctx.Err() != nil && !errors.Is(err, errNoCredentials):
		return &StoreError{action, p.location, errTooSlow.Error(), ""}
	}
	return &StoreError{action, p.location, s.causeOf(err), err.Error()}
}

const unreachable = "the store's endpoint cannot be reached"

var plainWord = regexp.MustCompile(`^[\w.-]{1,64}$`)

func (s *S3) causeOf(err error) string {
	code, status, header := Answer(err)
	region := plainWord.FindString(header.Get("X-Amz-Bucket-Region"))
	network, _ := errors.AsType[net.Error](err)
	dial, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, errNoCredentials):
		return "Tarn found no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give it a profile or a role"
	case code == "NoSuchBucket":
		return "there is no such bucket"
	case code == "InvalidAccessKeyId":
		return "the store does not know Tarn's access key"
	case code == "SignatureDoesNotMatch":
		return "Tarn's secret key is wrong, or a proxy has changed the request"
	case code == "ExpiredToken", code == "InvalidToken", code == "InvalidTokenId":
		return "Tarn's session token is wrong or has expired"
	case code == "RequestTimeTooSkewed":
		return "Tarn's clock and the store's are too far apart"
	case code == "PermanentRedirect", code == "AuthorizationHeaderMalformed", code == "InvalidRegion", code == "IllegalLocationConstraintException":
		return fmt.Sprintf("the bucket is not in region %s; set --s3-region to %s", s.Region(), cmp.Or(region, "its own"))
	case code == "AccessDenied", status == http.StatusForbidden:
		return "the store denies Tarn that permission"
	case untrusted(err):
		return "the store's certificate is not trusted, or is for another name; AWS_CA_BUNDLE can name its authority's"
	case status >= http.StatusMultipleChoices:
		return "the store answered " + DescribeAnswer(code, status)
	case dial != nil && (dial.Op == "dial" || dial.Op == "proxyconnect"):
		return unreachable
	case errors.Is(err, http.ErrSchemeMismatch):
		return "the store's endpoint speaks http, not https"
	case network != nil && network.Timeout():
		return errTooSlow.Error()
	case plainWord.MatchString(code):
		return "the store answered " + code
	}
	return "the store's answer was cut short, or is not S3's"
}
