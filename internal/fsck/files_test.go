package fsck

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// oneTable makes a.t with one snapshot, and returns its metadata file.
func (s *site) oneTable() string {
	get(s.at("main").CreateNamespace(s.ctx, path("a"), nil))
	s.create("main", "a.t")
	s.appendTo("main", "a.t", 1)
	return s.file("main", "a.t")
}

func TestAnEncryptedManifestListIsOnlyLookedFor(t *testing.T) {
	s := newSite(t, "sqlite", nil)
	plain := s.oneTable()
	list := s.manifestList("a.t", 2)
	s.must(os.WriteFile(list, []byte("AGS1\x00\x00\x10\x00 and then cipher text"), 0o600))
	get(s.at("main").CommitTable(s.ctx, catalog.Change{Path: path("a.t"), Updates: []jsontext.Value{
		[]byte(`{"action":"upgrade-format-version","format-version":3}`),
		[]byte(`{"action":"add-encryption-key","encryption-key":{"key-id":"k","encrypted-key-metadata":"a2V5"}}`),
		fmt.Appendf(nil, `{"action":"add-snapshot","snapshot":{"snapshot-id":2,"sequence-number":2,"timestamp-ms":%d,"manifest-list":"file://%s",
			"key-id":"k","first-row-id":0,"added-rows":1,"summary":{"operation":"append"}}}`, time.Now().UnixMilli(), list),
		[]byte(`{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":2}`),
	}}))
	s.wantClean()

	s.must(os.Remove(list))
	s.equal("faults", summarize(s.check().Faults), []string{"bad-manifest-list main a.t"})
	get(Repair(s.ctx, s.visitor, s.opts, true))
	s.equal("the file", s.file("main", "a.t"), plain)
}

func TestARepairKeepsAFileThatALaterReleaseAccepted(t *testing.T) {
	s := newSite(t, "sqlite", nil)
	file := s.oneTable()
	ours := get(os.ReadFile(file))
	theirs := []byte(strings.Replace(string(ours), `"format-version":2`, `"format-version":9`, 1))
	s.must(os.Remove(file))
	s.must(os.WriteFile(file, theirs, 0o600))
	s.exec(fmt.Sprintf(`UPDATE entries SET body = replace(body, '%x', '%x') WHERE name = 't'`, sha256.Sum256(ours), sha256.Sum256(theirs)))

	before := s.everything()
	outcome := get(Repair(s.ctx, s.visitor, s.opts, true))
	s.equal("the store", s.everything(), before)
	if len(outcome.Left) != 1 || !strings.Contains(outcome.Left[0].Cannot, "matches its checksum") {
		t.Fatalf("the repair left %#v", outcome.Left)
	}
}

func TestARepairKeepsAFileThatHasBeenPutBack(t *testing.T) {
	s := newSite(t, "sqlite", nil)
	file := s.oneTable()
	s.must(os.Rename(file, file+".saved"))
	outcome := get(Repair(s.ctx, s.visitor, s.onStage("Repairing", func() { s.must(os.Rename(file+".saved", file)) }), true))
	s.equal("mended and left", []int64{outcome.DoneCount, outcome.LeftCount}, []int64{0, 0})
	s.equal("the file", s.file("main", "a.t"), file)
}
