package catalog

import (
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

// A newer release may share the store, and write kinds of entry that this one does not know.
// Such an entry may have files, or rows elsewhere, so this release neither moves nor drops it.

// knownOnBranch reports whether this release knows all that goes with a branch's entry of this kind.
func knownOnBranch(kind Kind) bool {
	for _, kinds := range kindsOf {
		if slices.Contains(kinds, kind) {
			return true
		}
	}
	return kind == Namespace || kind == kindVersion
}

func knownRef(kind RefKind) bool { return kind == BranchRef || kind == TagRef }

// unknownKind refuses an operation that would have to read or change row.
func unknownKind(row store.Row) error {
	return refuse(ErrUnsupported, "%s is of the kind %.50q, which this release of Tarn does not know: use a node of the newer release that made it",
		Path{row.Name}, row.Kind)
}
