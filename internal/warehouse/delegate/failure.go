package delegate

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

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

// judge names the cause of a failed call to STS.
func judge(err error) error {
	code, status, header := warehouse.Answer(err)
	network, _ := errors.AsType[net.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	answered := status != 0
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
		cause = "STS answered " + warehouse.DescribeAnswer(code, status)
		if status < http.StatusInternalServerError || status == http.StatusNotImplemented {
			cause += "; if the store has STS at another address, give --sts-endpoint"
		}
	}
	failure := &Failure{cause: cause, detail: err.Error()}
	if answered {
		failure.minIO = strings.Contains(strings.ToLower(header.Get("Server")), "minio")
		failure.refused = status == http.StatusNotImplemented ||
			status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout && code != "Throttling"
	}
	return failure
}
