package delegate

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/warehouse"
)

var tableA = Scope{Dirs: []string{"s3://lake/a/"}, Rights: Delete}

func TestOnlyTheStoresHostsAreSignedFor(t *testing.T) {
	for _, c := range []struct {
		store           warehouse.S3Settings
		signed, refused string
	}{
		{
			warehouse.S3Settings{Region: "eu-west-1"},
			`https://lake.s3.eu-west-1.amazonaws.com/a/f https://s3.eu-west-1.amazonaws.com:443/lake/a/f https://lake.s3.dualstack.eu-west-1.amazonaws.com/a/f`,
			`http://lake.s3.eu-west-1.amazonaws.com/a/f https://lake.s3.eu-west-2.amazonaws.com/a/f https://lake.s3.amazonaws.com/a/f
			https://lake.s3.eu-west-1.amazonaws.com.test/a/f https://other.s3.eu-west-1.amazonaws.com/lake/a/f https://x.lake.s3.eu-west-1.amazonaws.com/a/f
			https://sts.eu-west-1.amazonaws.com/lake/a/f`,
		},
		{warehouse.S3Settings{Region: "us-east-1"}, `https://lake.s3.amazonaws.com/a/f https://lake.s3.us-east-1.amazonaws.com/a/f`, ``},
		{warehouse.S3Settings{Region: "cn-north-1"}, `https://lake.s3.cn-north-1.amazonaws.com.cn/a/f`, `https://lake.s3.cn-north-1.amazonaws.com/a/f`},
		{warehouse.S3Settings{Region: "us-gov-west-1"}, `https://lake.s3-fips.us-gov-west-1.amazonaws.com/a/f`, ``},
		{
			warehouse.S3Settings{Endpoint: "https://store.test:9000"},
			`https://store.test:9000/lake/a/f https://lake.STORE.test:9000/a/f`,
			`https://store.test/lake/a/f https://xstore.test:9000/lake/a/f https://u@store.test:9000/lake/a/f /lake/a/f https://s3.amazonaws.com/lake/a/f`,
		},
		{warehouse.S3Settings{Endpoint: "https://store.test/s3/", PathStyle: true}, `https://store.test/s3/lake/a/f`, `https://store.test/lake/a/f https://lake.store.test/s3/a/f`},
	} {
		d := offline(t, c.store)
		for _, uri := range strings.Fields(c.signed + " " + c.refused) {
			if _, err := d.Sign(t.Context(), tableA, Request{Method: "GET", URI: uri}); (err == nil) != slices.Contains(strings.Fields(c.signed), uri) {
				t.Errorf("for %+v, signing %s = %v", c.store, uri, err)
			}
		}
	}
}

func TestRefusedRequests(t *testing.T) {
	d := offline(t, warehouse.S3Settings{Endpoint: "http://store.test"})
	refused := func(reason string, r Request) {
		t.Helper()
		r.URI = "http://store.test" + r.URI
		_, err := d.Sign(t.Context(), tableA, r)
		if _, ok := errors.AsType[*Refusal](err); !ok || !strings.Contains(err.Error(), reason) {
			t.Errorf("signing %.200v = %v, want %q", r, err, reason)
		}
	}
	for reason, requests := range map[string]string{
		"outside":   "GET /lake/a, GET /lake/ab/f, GET /lake//a/f, GET /lake/%2561/f, GET /lakes/a/f, GET /lake?prefix=a, GET /lake?prefix=, GET /?prefix=a/",
		"segment":   "GET /lake/a/../b, GET /lake/a/%2e%2e%2fb, GET /lake/a/./f, GET /lake/a/..%5Cb, GET /lake/a/..%20/b, GET /lake?prefix=a/../",
		"control":   "GET /lake/a/%00, GET /lake/a/%ff",
		"malformed": "GET /lake/a/%zz, GET /lake/a/f#x, GET /lake/a/f?x-id=1;acl",
		"signs only": "GET /, GET /lake, PUT /lake, DELETE /lake, PUT /lake?policy, GET /lake?prefix=a/&versions, GET /lake?prefix=a/&prefix=b/, " +
			"PUT /lake/a/f?acl, PUT /lake/a/f?tagging, PUT /lake/a/f?retention, DELETE /lake/a/f?versionId=1, GET /lake/a/f?versionId=1, " +
			"DELETE /lake/a/f?uploadId=, POST /lake/a/f, POST /lake/a/f?delete, POST /lake?uploads, PATCH /lake/a/f, get /lake/a/f, GET /lake/a/f?X-Amz-Expires=9",
	} {
		for request := range strings.SplitSeq(requests, ", ") {
			method, uri, _ := strings.Cut(request, " ")
			refused(reason, Request{Method: method, URI: uri})
		}
	}
	for reason, headers := range map[string][]map[string][]string{
		"with the header": {
			{"x-amz-acl": {"public-read"}}, {"X-Amz-Grant-Read": {"id=1"}}, {"x-amz-object-lock-mode": {"COMPLIANCE"}}, {"x-amz-tagging": {"a=b"}},
			{"x-amz-website-redirect-location": {"/"}}, {"X-Amz-Meta-Snowball-Auto-Extract": {"true"}}, {"x-minio-force-delete": {"true"}},
		},
		"one value": {
			{copySource: {"lake/a/f", "lake/b/f"}}, {copySource: {"lake/a/f"}, "x-amz-copy-source": {"lake/a/g"}},
			{"x-amz-meta-a": {"b\nx-amz-acl:public-read"}}, {"x-amz-meta-a;x-amz-acl": {"b"}}, {"x-amz-meta-a": {}},
		},
		"outside":    {{copySource: {"/lake/ab/f"}}, {copySource: {"other/a/f"}}, {copySource: {""}}},
		"segment":    {{copySource: {"lake/a/%2E%2E/b"}}},
		"no version": {{copySource: {"lake/a/f?versionId=1"}}},
		"payload":    {{contentHash: {"STREAMING-AWS4-HMAC-SHA256-PAYLOAD"}}},
	} {
		for _, header := range headers {
			refused(reason, Request{Method: "PUT", URI: "/lake/a/f", Header: header})
		}
	}
	for reason, bodies := range map[string][]string{
		"without its body": {""},
		"outside":          {deleting("a/f", "ab/f"), deleting("a/f") + deleting("b"), deleting("b</Key><Key>a/f"), deleting("")},
		"segment":          {deleting("a/&#46;./b")},
		"comment":          {deleting("a/<!-- -->f"), deleting("<![CDATA[a/f]]>")},
		"instruction":      {deleting("a/<?x?>f")},
		"keys only":        {deleting("a/f</Key><VersionId>1</VersionId><Key>a/f"), deleting("a/<x>f</x>")},
		"attribute":        {`<Delete><Object Key="b"><Key>a/f</Key></Object></Delete>`},
		"1,000":            {"<Delete/>", deleting(slices.Repeat([]string{"a/f"}, 1001)...)},
		"syntax":           {"<Delete><Object><Key>a/f"},
	} {
		for _, body := range bodies {
			refused(reason, Request{Method: "POST", URI: "/lake?delete", Body: body})
		}
	}
}

func TestWhatASignatureHolds(t *testing.T) {
	d := offline(t, warehouse.S3Settings{Endpoint: "http://store.test"})
	body := deleting("a/f")
	signed, err := d.Sign(t.Context(), tableA, Request{"POST", "http://store.test/lake?delete", map[string][]string{contentHash: {unsignedPayload}}, body})
	must(t, err)
	if signed.Header.Get(contentHash) != fmt.Sprintf("%x", sha256.Sum256([]byte(body))) || signed.Reusable ||
		!strings.Contains(signed.Header.Get("Authorization"), "content-length;content-md5;host;x-amz-content-sha256;") {
		t.Errorf("a bulk delete is not bound to its body: %+v", signed)
	}
	if signed.Header.Get("X-Amz-Security-Token") != "own-token" || strings.Contains(fmt.Sprint(signed), "own-secret") {
		t.Errorf("want the session token, and no secret key: %+v", signed)
	}
	// Java would send a cached Range with a later read of the whole file.
	signed, err = d.Sign(t.Context(), tableA, Request{"GET", "http://store.test/lake/a/k=1+2", map[string][]string{"Range": {"bytes=0-1"}}, ""})
	if err != nil || !signed.Reusable || signed.Header.Get("Range") != "" || signed.URI != "http://store.test/lake/a/k%3D1%2B2" {
		t.Errorf("a read = %+v, %v", signed, err)
	}
}
