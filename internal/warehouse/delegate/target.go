package delegate

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

// root is an address of the store. No other is signed for.
type root struct{ scheme, host, path string }

func rootOf(u *url.URL) root {
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return root{u.Scheme, strings.TrimSuffix(strings.ToLower(u.Host), usualPort), strings.TrimSuffix(u.Path, "/")}
}

// findRoots returns the operator's endpoint, or else AWS's for the region.
func (d *Delegate) findRoots() (roots []root) {
	if endpoint := d.store.Endpoint(); endpoint != "" {
		if u, err := url.Parse(endpoint); err == nil {
			roots = append(roots, rootOf(u))
		}
		return roots
	}
	for _, variant := range []s3.EndpointParameters{{}, {UseDualStack: new(true)}, {UseFIPS: new(true)}, {UseGlobalEndpoint: new(true)}} {
		variant.Region = new(d.store.Region())
		if endpoint, err := s3.NewDefaultEndpointResolverV2().ResolveEndpoint(context.Background(), variant); err == nil {
			roots = append(roots, rootOf(&endpoint.URI))
		}
	}
	return roots
}

// target is what a request's URI names.
type target struct {
	bucket, key string // the key is empty for the bucket itself
	query       url.Values
	// url is spelled anew from the above, so that the store cannot read it otherwise than the checks did.
	url *url.URL
}

func (d *Delegate) parseTarget(uri string) (t target, err error) {
	u, err := url.Parse(uri)
	if err == nil {
		t.query, err = url.ParseQuery(u.RawQuery)
	}
	if err != nil || u.Host == "" || u.User != nil || strings.Contains(uri, "#") {
		return t, invalid("Cannot sign a malformed URI")
	}
	asked := rootOf(u)
	for _, known := range d.roots {
		rest, under := strings.CutPrefix(u.Path+slashIfEmpty(u.Path), known.path+"/")
		bucket, virtual := strings.CutSuffix(asked.host, "."+known.host)
		switch {
		case asked.scheme != known.scheme || !under:
			continue
		case asked.host == known.host:
			t.bucket, t.key, _ = strings.Cut(rest, "/")
		// A store that knows only path style would take the start of the key for the bucket.
		case virtual && (d.onAWS || !d.store.PathStyle()):
			t.bucket, t.key = bucket, rest
		default:
			continue
		}
		path := known.path + "/" + rest
		t.url = &url.URL{Scheme: u.Scheme, Host: u.Host, Path: path, RawPath: httpbinding.EscapePath(path, false), RawQuery: t.query.Encode()}
		return t, nil
	}
	return t, denied("Cannot sign for %.200q: that is not the store's endpoint", u.Scheme+"://"+u.Host)
}

func slashIfEmpty(path string) string {
	if path == "" {
		return "/"
	}
	return ""
}

// holds refuses a key, or a prefix of keys, that is not inside the scope.
func (s Scope) holds(bucket, key string) error {
	if !utf8.ValidString(key) || strings.ContainsFunc(key, unicode.IsControl) {
		return denied("Cannot sign for a key that holds a control character, or is not UTF-8")
	}
	// Some stores and proxies resolve these, and some of those trim spaces or split at backslashes.
	for segment := range strings.FieldsFuncSeq(key, func(r rune) bool { return r == '/' || r == '\\' }) {
		if segment = strings.TrimSpace(segment); segment == "." || segment == ".." {
			return denied("Cannot sign for %.300q: it holds a %q segment", key, segment)
		}
	}
	if !slices.ContainsFunc(s.Dirs, func(dir string) bool {
		own, prefix := splitDir(dir)
		return own == bucket && strings.HasPrefix(key, prefix)
	}) {
		return denied("Cannot sign for %.300q: it is outside the table's directories", "s3://"+bucket+"/"+key)
	}
	return nil
}
