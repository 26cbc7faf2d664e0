package delegate

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Failure reports that Tarn could get no keys, by no fault of the client's.
type Failure struct {
	cause  string // in Tarn's own words
	detail string // in the SDK's, which may name hosts and accounts
	// refused says that the store has answered no, and would again. minIO says that it calls itself that.
	refused, minIO bool
}

func (e *Failure) Unwrap() error { return warehouse.ErrUnavailable }

// Public is the part of the message that any client may see.
func (e *Failure) Public() string { return "cannot get storage credentials: " + e.cause }

func (e *Failure) Error() string {
	if e.detail == "" {
		return e.Public()
	}
	return fmt.Sprintf("%s (%.600s)", e.Public(), e.detail)
}

var causes = map[string]string{
	"AccessDenied":            "STS denies Tarn that role; it must exist and trust Tarn's identity, which needs sts:AssumeRole on it",
	"InvalidClientTokenId":    "STS does not know Tarn's access key",
	"InvalidAccessKeyId":      "STS does not know Tarn's access key",
	"SignatureDoesNotMatch":   "Tarn's secret key is wrong, or its region or its clock is",
	"ExpiredToken":            "Tarn's session token has expired",
	"RegionDisabledException": "STS is switched off in this region",
	"Throttling":              "STS is throttling Tarn",
}

var plainWord = regexp.MustCompile(`^[\w.-]{1,64}$`)

// judge names the cause of a failed call to STS.
func judge(err error) error {
	var code string
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		code = refusal.ErrorCode()
	}
	response, _ := errors.AsType[*smithyhttp.ResponseError](err)
	network, _ := errors.AsType[net.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	answered := response != nil && response.Response != nil && response.Response.Response != nil && response.HTTPStatusCode() != 0
	cause := "STS cannot be reached; see --sts-endpoint"
	switch {
	case code == "PackedPolicyTooLarge":
		return invalid("Cannot limit credentials to these directories: STS finds the session policy too large. Use fewer or shorter locations")
	case causes[code] != "":
		cause = causes[code]
	case errors.Is(err, context.DeadlineExceeded), network != nil && network.Timeout():
		cause = "STS did not answer in time"
	case untrusted:
		cause = "the certificate of STS is not trusted; AWS_CA_BUNDLE can name its authority's"
	case answered:
		status := response.HTTPStatusCode()
		cause = fmt.Sprintf("STS answered %d %s", status, cmp.Or(plainWord.FindString(code), http.StatusText(status)))
		if status < http.StatusInternalServerError || status == http.StatusNotImplemented {
			cause += "; if the store has STS at another address, give --sts-endpoint"
		}
	}
	failure := &Failure{cause: cause, detail: err.Error()}
	if answered {
		status := response.HTTPStatusCode()
		failure.minIO = strings.Contains(strings.ToLower(response.Response.Header.Get("Server")), "minio")
		failure.refused = status == http.StatusNotImplemented ||
			status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout && code != "Throttling"
	}
	return failure
}
