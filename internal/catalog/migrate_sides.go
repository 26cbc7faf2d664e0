package catalog

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/iceberg"
)

// compareSides judges a source's file that is neither the entry's nor the one last brought.
// ours is nil if the entry's file cannot be read.
//
// A metadata log is cut short, so a file's absence from one proves nothing. The entry
// advances only on evidence that Tarn holds no commit which the source lacks.
func (b *Branch) compareSides(m Migration, body *pointer, ours, theirs document) MigrationResult {
	if body.File.unchecked() || !strings.EqualFold(body.UUID, theirs.UUID()) {
		return conflicting("Tarn has a different %s of this name", m.Kind)
	}
	advanced := MigrationResult{Outcome: MigrationAdvanced}
	// If the file last brought comes later in their log than ours, Tarn's was rolled back on purpose.
	if at := b.logged(theirs, body.File.Location); at >= 0 && b.logged(theirs, body.Migrated) <= at {
		return advanced
	}
	untouched, behind := b.sameFile(body.Migrated, body.File.Location), b.logged(ours, m.Location) >= 0
	switch {
	case untouched && !behind && (ours == nil || later(theirs, m.Location, ours, body.File.Location)):
		return advanced
	case untouched:
		return conflicting("the source's file is older than the one that an earlier run brought, %s", body.File.Location)
	case behind:
		return kept("Tarn's file follows from the source's")
	case body.Migrated == "":
		return conflicting("Tarn has it at %s, and nothing shows that either file follows from the other", body.File.Location)
	}
	return conflicting("it has changed on both sides; Tarn has it at %s", body.File.Location)
}

// sameFile reports whether two locations spell one file that the catalog may use.
func (b *Branch) sameFile(x, y string) bool {
	if x == "" || path.Base(x) != path.Base(y) {
		return false
	}
	first, err1 := b.area.Resolve(x)
	second, err2 := b.area.Resolve(y)
	return x == y || err1 == nil && err2 == nil && first.String() == second.String()
}

// logged returns a file's place in doc's metadata log, or -1. A view has no such log.
func (b *Branch) logged(doc document, location string) int {
	table, ok := doc.(*iceberg.Table)
	if !ok {
		return -1
	}
	return slices.IndexFunc(table.PreviousFiles(), func(file string) bool { return b.sameFile(location, file) })
}

// later orders two files of one table or view by their own times, and then by the numbers in their names.
func later(doc document, location string, than document, thanLocation string) bool {
	return cmp.Or(cmp.Compare(updatedAt(doc), updatedAt(than)), cmp.Compare(fileNumber(location), fileNumber(thanLocation))) > 0
}

func updatedAt(doc document) (millis int64) {
	if table, ok := doc.(*iceberg.Table); ok {
		return table.Summary().UpdatedMS
	}
	var view struct {
		Log []struct {
			Millis int64 `json:"timestamp-ms"`
		} `json:"version-log"`
	}
	_ = json.Unmarshal(doc.JSON(), &view) // It has been parsed before.
	for _, entry := range view.Log {
		millis = max(millis, entry.Millis)
	}
	return millis
}

// fileNumber reads "00012-….metadata.json" and "v12.metadata.json". Any other name gives 0.
func fileNumber(location string) uint64 {
	name := strings.TrimPrefix(path.Base(location), "v")
	number, _ := strconv.ParseUint(name[:max(0, strings.IndexAny(name, "-."))], 10, 31)
	return number
}
