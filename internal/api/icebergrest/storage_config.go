package icebergrest

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// routeOf is relative to the client's own URI, so it holds behind any proxy. It names the
// table as the client did, with any @REVISION.
func (q *request) routeOf(path catalog.Path, last, query string) string {
	escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
	route := "v1/"
	if q.prefix != "" {
		route += escape(q.prefix) + "/"
	}
	route += "namespaces/" + escape(strings.Join(path.Parent(), levelSeparator)) + "/tables/" + escape(q.spelled) + "/" + last
	if query != "" {
		route += "?" + query
	}
	return route
}

// storeConfig spells each setting in every way that some client needs.
func storeConfig(s *catalog.Delegation) map[string]string {
	config := map[string]string{"client.region": s.Region, "s3.region": s.Region}
	if s.Endpoint != "" {
		config["s3.endpoint"] = s.Endpoint
		config["s3.force-virtual-addressing"] = strconv.FormatBool(!s.PathStyle)
	}
	if s.Endpoint != "" || s.PathStyle {
		config["s3.path-style-access"] = strconv.FormatBool(s.PathStyle)
	}
	return config
}

func keysConfig(s *catalog.Delegation, keys catalog.Credentials) map[string]string {
	config := storeConfig(s)
	config["s3.access-key-id"], config["s3.secret-access-key"] = keys.AccessKeyID, keys.SecretAccessKey
	config["s3.session-token"] = keys.SessionToken
	config["s3.session-token-expires-at-ms"] = strconv.FormatInt(keys.Expires.UnixMilli(), 10)
	return config
}

// signerConfig switches signing on. Java from 1.12 needs only its first setting.
func signerConfig(route, scopeTag string) map[string]string {
	return map[string]string{
		"s3.remote-signing-enabled": "true",
		"s3.signer.endpoint":        route,
		"s3.signer":                 "S3V4RestSigner",
		"py-io-impl":                "pyiceberg.io.fsspec.FsspecFileIO", // PyIceberg signs only through this one.
		// No client uses a token that comes without keys. But tables whose S3 settings are equal share
		// one client in PyIceberg, and all of them would then call the route of the last to be opened.
		"s3.session-token": fmt.Sprintf("unused-%.12x", sha256.Sum256([]byte(scopeTag+route))),
	}
}
