package fsck

import (
	"fmt"
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

func (c *checker) readKept() error {
	for k, err := range c.scan.Kept() {
		if err != nil {
			return err
		}
		c.kept[k.Line] = append(c.kept[k.Line], k.Seq)
		c.ids[place{k.Line, k.Seq}] = ""
	}
	return nil
}

// lostToPruning returns the flaw of a commit that something needs, if it can no longer be read.
func (c *checker) lostToPruning(p store.Point) *flaw {
	if !c.isPruned(p) {
		return nil
	}
	return &flaw{problem: fmt.Sprintf("commit %s, number %d of line %d, is marked as pruned", p.ID, p.Seq, p.Line)}
}

func (c *checker) isPruned(p store.Point) bool { return !c.kept[p.Line].Has(p.Seq) }

// keptBefore returns p, or if that has been pruned, the nearest commit before it that a line can start from.
func (c *checker) keptBefore(p store.Point) store.Point {
	for c.isPruned(p) {
		kept, ln := c.kept[p.Line], c.lines[p.Line]
		if i, _ := slices.BinarySearch(kept, p.Seq); i > 0 && c.ids[place{p.Line, kept[i-1]}] != "" {
			p.Seq, p.ID = kept[i-1], c.ids[place{p.Line, kept[i-1]}]
		} else if ln != nil && ln.Parent.Line < ln.ID {
			p = ln.Parent
		} else {
			return store.Point{}
		}
	}
	return p
}
