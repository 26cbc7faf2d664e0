package fsck

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/warehouse"
	"github.com/tarncatalog/tarn/test/s3test"
)

func TestFilesOnS3(t *testing.T) {
	b := s3test.NewBucket(t)
	b.Setenv(t)
	proxy := b.NewProxy()
	defer proxy.Close()
	s := newSite(t, "sqlite", func(s *site) {
		s.opts.Catalog.Warehouse, s.opts.Catalog.S3 = b.URL("lake"), get(warehouse.NewS3(s.ctx, warehouse.S3Settings{Endpoint: proxy.URL}))
	})
	get(s.at("main").CreateNamespace(s.ctx, path("a"), nil))
	s.create("main", "a.t")
	var list bytes.Buffer
	w := get(ocf.NewWriter(&list, avro.MustParse(`{"type":"record","name":"row","fields":[{"name":"manifest_path","type":"string"}]}`)))
	s.must(errors.Join(w.Encode(map[string]any{"manifest_path": b.URL("lake/m0.avro")}), w.Close()))
	var files []string
	for snapshot := 1; snapshot <= 2; snapshot++ {
		b.Put(fmt.Sprint("lake/snap-", snapshot), list.Bytes())
		get(s.at("main").CommitTable(s.ctx, catalog.Change{Path: path("a.t"), Updates: []jsontext.Value{
			fmt.Appendf(nil, `{"action":"add-snapshot","snapshot":{"snapshot-id":%d,"sequence-number":%[1]d,"timestamp-ms":%d,
				"manifest-list":"%s%[1]d","summary":{"operation":"append"}}}`, snapshot, time.Now().UnixMilli(), b.URL("lake/snap-")),
			fmt.Appendf(nil, `{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":%d}`, snapshot),
		}}))
		files = append(files, s.file("main", "a.t"))
	}
	s.wantClean()
	wantLeft := func(why string) {
		t.Helper()
		outcome := get(Repair(s.ctx, s.visitor, s.opts, true))
		if len(outcome.Left) != 1 || !strings.Contains(outcome.Left[0].Cannot, why) || s.file("main", "a.t") != files[1] {
			t.Fatalf("the repair did %v and left %v, want only %q", outcome.Done, outcome.Left, why)
		}
	}

	proxy.Inject(func(w http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "snap-2") && proxy.Cut(w, r, 9)
	})
	wantLeft("may be sound, and out of")

	b.Put("lake/snap-2", []byte("not Avro"))
	proxy.Inject(func(w http.ResponseWriter, r *http.Request) bool {
		return strings.Contains(r.URL.Path, "/00001-") && s3test.Refuse(w, http.StatusForbidden, "AccessDenied")
	})
	s.equal("faults", summarize(s.check().Faults), []string{"bad-manifest-list main a.t"})
	wantLeft("an earlier version may be sound")

	proxy.Inject(nil)
	b.Delete(strings.TrimPrefix(files[1], b.URL("")))
	s.equal("faults", summarize(s.check().Faults), []string{string(BadFile) + " main a.t"})
	get(Repair(s.ctx, s.visitor, s.opts, true))
	s.equal("the file", s.file("main", "a.t"), files[0])
	s.wantClean()

	proxy.Close()
	if report, err := Check(s.ctx, s.visitor, s.opts); !errors.Is(err, catalog.ErrStorage) {
		t.Errorf("with the store away, the check gave %v, %v", report, err)
	}
}
