package warehouse

import (
	"fmt"
	"net"
	"path"
	"regexp"
	"strings"
)

// maxKeyBytes is S3's own limit.
const maxKeyBytes = 1024

// cutS3 splits a location that has one of S3's schemes, in any case. It returns that in lower case.
func cutS3(location string) (scheme, rest string, ok bool) {
	scheme, rest, ok = strings.Cut(location, "://")
	scheme = strings.ToLower(scheme)
	return scheme, rest, ok && (scheme == "s3" || scheme == "s3a" || scheme == "s3n")
}

// OnS3 reports whether a location has one of S3's schemes. It checks nothing else.
func OnS3(location string) bool {
	_, _, ok := cutS3(location)
	return ok
}

var bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)

// parseS3 accepts only what every client and store takes for the same key. Unlike a
// local path it is never cleaned, since "a//b" is one key to some and another to the rest.
func parseS3(location string) (_ place, reason string) {
	scheme, rest, _ := cutS3(location)
	bucket, key, _ := strings.Cut(rest, "/")
	switch {
	case !strings.HasPrefix(location, scheme):
		return place{}, "its scheme must be in lower case"
	case strings.ContainsAny(bucket, ":@"):
		return place{}, "only a bucket's name may follow " + scheme + "://, with no keys, host or port; see --s3-endpoint"
	case !bucketName.MatchString(bucket) || strings.Contains(bucket, "..") || net.ParseIP(bucket) != nil:
		return place{}, "a bucket's name has 3 to 63 lower-case letters, digits, dots and hyphens, and is not an address"
	case len(key) > maxKeyBytes:
		return place{}, fmt.Sprintf("its key is longer than %d bytes", maxKeyBytes)
	case strings.Contains(rest, "//"):
		return place{}, `it holds an empty segment ("//"), which clients read in different ways`
	case strings.ContainsAny(key, "?#"):
		return place{}, cutShort
	case strings.Contains(key, `\`):
		return place{}, "it holds a backslash, which some stores read as a slash"
	case !fitsXML(key):
		return place{}, "it holds a character that S3's XML cannot carry"
	}
	for segment := range strings.SplitSeq(dotsAndSlashes.Replace(key), "/") {
		if segment = strings.TrimSpace(segment); segment == "." || segment == ".." {
			return place{}, fmt.Sprintf("it holds a %q segment", segment)
		}
	}
	if key = strings.TrimSuffix(key, "/"); strings.HasSuffix(key, " ") {
		return place{}, "it ends with a space, which some clients drop"
	}
	return place{bucket, "/" + key}, ""
}

// fitsXML reports that a key would reach the store unchanged in a request's body.
func fitsXML(key string) bool {
	return key == strings.ToValidUTF8(key, "") && !strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r == 0xFFFE || r == 0xFFFF })
}

// withoutKeys hides the keys of Hadoop's old s3://KEY:SECRET@bucket, where the secret may hold a slash.
func withoutKeys(location string) string {
	scheme, rest, _ := strings.Cut(location, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(authority, ":@") {
		return scheme + "://..." + rest[at:]
	}
	return location
}

// identifyS3 is Identify. Where clients differ it takes the reading that Resolve accepts, since Tarn deletes no other.
func identifyS3(location string) string {
	_, rest, _ := cutS3(withoutKeys(location))
	if cut := strings.IndexAny(rest, "?#"); cut >= 0 {
		rest = rest[:cut]
	}
	authority, key, _ := strings.Cut(rest, "/")
	bucket, _, _ := strings.Cut(strings.TrimPrefix(authority, "...@"), ":")
	return "s3://" + strings.ToLower(bucket) + path.Clean("/"+key)
}

func (p Path) onS3() bool { return p.bucket != "" }

// objectKey is empty if p is spelled as a directory, which on S3 is not the object of the same name.
func (p Path) objectKey() string {
	if strings.HasSuffix(p.location, "/") {
		return ""
	}
	return p.real[1:]
}

// keyPrefix starts the keys of all that p holds, and no others.
func (p Path) keyPrefix() string { return strings.TrimPrefix(p.real[1:]+"/", "/") }
