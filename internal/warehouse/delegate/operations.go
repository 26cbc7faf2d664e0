package delegate

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// subject is where a request names the keys that it acts on.
type subject int

const (
	inPath   subject = iota
	inPrefix         // the query parameter
	inBody
)

// operation is one of S3's that may be signed. A request is it if it has all of the required
// parameters and none but the optional ones, so one that S3 gains later is refused.
type operation struct {
	method             string
	subject            subject
	needs              Rights
	required, optional []string
}

var readOptions = strings.Fields("partNumber response-cache-control response-content-disposition response-content-encoding " +
	"response-content-language response-content-type response-expires")

var operations = []operation{
	{http.MethodGet, inPath, Read, nil, readOptions},
	{http.MethodHead, inPath, Read, nil, readOptions},
	{http.MethodPut, inPath, Write, nil, nil},
	{http.MethodDelete, inPath, Delete, nil, nil},

	// A multipart upload: begin, add a part, list the parts, complete, abort.
	{http.MethodPost, inPath, Write, []string{"uploads"}, nil},
	{http.MethodPut, inPath, Write, []string{"uploadId", "partNumber"}, nil},
	{http.MethodGet, inPath, Write, []string{"uploadId"}, []string{"max-parts", "part-number-marker"}},
	{http.MethodPost, inPath, Write, []string{"uploadId"}, nil},
	{http.MethodDelete, inPath, Write, []string{"uploadId"}, nil},

	{http.MethodGet, inPrefix, Read, []string{"prefix"},
		strings.Fields("list-type delimiter encoding-type max-keys marker continuation-token start-after fetch-owner")},
	{http.MethodPost, inBody, Delete, []string{"delete"}, nil},
}

func (op operation) matches(method string, t target) bool {
	if op.method != method || (op.subject == inPath) != (t.key != "") {
		return false
	}
	for name, values := range t.query {
		// SDKs add x-id, which S3 ignores.
		if len(values) > 1 || name != "x-id" && !slices.Contains(op.required, name) && !slices.Contains(op.optional, name) {
			return false
		}
	}
	// A store may take an empty id for none, and so an abort for a delete.
	return !slices.ContainsFunc(op.required, func(name string) bool {
		return !t.query.Has(name) || name == "uploadId" && strings.TrimSpace(t.query.Get(name)) == ""
	})
}

func findOperation(method string, t target) (operation, error) {
	for _, op := range operations {
		if op.matches(method, t) {
			return op, nil
		}
	}
	return operation{}, denied("Cannot sign %.20s on %.300q with the parameters %.200q: Tarn signs only reads, writes and deletes of objects, and listings by prefix",
		method, "s3://"+t.bucket+"/"+t.key, strings.Join(slices.Sorted(maps.Keys(t.query)), " "))
}

const (
	copySource  = "X-Amz-Copy-Source"
	contentHash = "X-Amz-Content-Sha256"
)

// The headers of S3's own that a client may send. A "*" stands for any ending. None of
// them changes who may read an object or how long it stays, or turns it into something else.
var allowedHeaders = strings.Fields(`x-amz-api-version x-amz-checksum-* x-amz-content-sha256 x-amz-copy-source x-amz-copy-source-*
	x-amz-decoded-content-length x-amz-expected-bucket-owner x-amz-meta-* x-amz-metadata-directive x-amz-mp-object-size
	x-amz-sdk-checksum-algorithm x-amz-server-side-encryption x-amz-server-side-encryption-* x-amz-storage-class x-amz-te
	x-amz-trailer x-amz-user-agent`)

// headersToSign picks those that say what a request does. The rest, such as Range, are the client's own business.
func headersToSign(given map[string][]string) (http.Header, error) {
	picked := http.Header{}
	for name, values := range given {
		lower := strings.ToLower(name)
		switch {
		case lower == "x-amz-date", lower == "x-amz-security-token": // The signature brings its own.
			continue
		case lower == "content-md5", lower == "content-type":
		case !strings.HasPrefix(lower, "x-amz-") && !strings.HasPrefix(lower, "x-minio-"):
			continue
		case strings.Contains(lower, "snowball"), // MinIO would unpack the object, anywhere in the bucket.
			!slices.ContainsFunc(allowedHeaders, func(allowed string) bool {
				start, open := strings.CutSuffix(allowed, "*")
				return lower == allowed || open && strings.HasPrefix(lower, start)
			}):
			return nil, denied("Cannot sign a request with the header %.100q", name)
		}
		// A separator in a name or a line break in a value would forge further lines of what is signed.
		if strings.Trim(lower, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" || len(values) != 1 ||
			strings.ContainsAny(values[0], "\r\n\x00") || picked.Values(name) != nil {
			return nil, invalid("Cannot sign the header %.100q: it must have a plain name, and one value of one line", name)
		}
		picked.Set(name, values[0])
	}
	return picked, nil
}

// checkCopy refuses a copy from outside the scope.
func (s Scope) checkCopy(header http.Header) error {
	if header.Values(copySource) == nil {
		return nil
	}
	spelled := header.Get(copySource)
	source, err := url.PathUnescape(spelled)
	// What follows "?" is a version. Stores differ on whether "#" ends the key, and on whether "+" is a space.
	if err != nil || strings.ContainsAny(spelled, "?#+") || strings.Contains(source, "?") {
		return denied("Cannot sign a copy from %.300q: give BUCKET/KEY, percent-encoded, with no version", spelled)
	}
	bucket, key, _ := strings.Cut(strings.TrimPrefix(source, "/"), "/")
	return s.holds(bucket, key)
}
