package maintain

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/tarncatalog/tarn/internal/warehouse"
)

// counted prefixes text with its length, as Avro does.
func counted(text string) string { return string(binary.AppendVarint(nil, int64(len(text)))) + text }

func TestManifestsThatClientsWrite(t *testing.T) {
	const row, marker = "\x02m\x02", "0123456789abcdef"
	packed, err := hex.DecodeString("425a68393141592653593e3819d2000000c1001000000220002100828c5dc914e14240f8e06748") // row, in bzip2
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	area, err := warehouse.NewArea(nil, []string{dir})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ field, codec, block string }{{"é", "null", row}, {"day", "bzip2", string(packed)}} {
		schema := `{"type":"record","name":"r","fields":[{"name":"manifest_path","type":"string"},{"name":"` + c.field + `","type":"int"}]}`
		header := "Obj\x01\x04" + counted("avro.schema") + counted(schema) + counted("avro.codec") + counted(c.codec) + "\x00" + marker
		if err := os.WriteFile(dir+"/list", []byte(header+"\x02"+counted(c.block)+marker), 0o644); err != nil {
			t.Fatal(err)
		}
		var found []string
		if err := readLinks(t.Context(), area, link{location: dir + "/list"}, func(l link) { found = append(found, l.location) }); err != nil || !slices.Equal(found, []string{"m"}) {
			t.Errorf("field %s in %s: found %v, %v", c.field, c.codec, found, err)
		}
	}
}

func TestAFaultOfTheDiskIsNotLasting(t *testing.T) {
	if err := fmt.Errorf("%w: %w", errMalformed, &fs.PathError{Op: "read", Err: syscall.EIO}); lasting(err) {
		t.Errorf("%v counts as lasting", err)
	}
}
