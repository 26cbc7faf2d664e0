package fsck

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/spill"
	"github.com/tarncatalog/tarn/internal/store"
)

func compareKeys(a, b store.LineRow) int {
	return cmp.Or(cmp.Compare(a.Line, b.Line), a.Compare(b.Key))
}

// checkRows goes through each key's versions beside its derived row. On the way it notes
// what the indexes must hold, and the rows that views inherit.
func (c *checker) checkRows() error {
	c.begin("Checking rows", 0)
	rows, keys := peek(c.scan.Entries(store.AllLines, store.ByKey)), peek(c.scan.Keys())
	defer rows.stop()
	defer keys.stop()
	noted := make([][]string, len(store.Indexes)) // for the key's last version
	for rows.ok || keys.ok {
		if err := cmp.Or(rows.err, keys.err); err != nil {
			return err
		}
		if !rows.ok || keys.ok && compareKeys(keys.at, rows.at) < 0 {
			c.staleKey(keys.at, "the keys table has it as of commit number %d, and the log does not have it", keys.at.Seq)
			keys.advance()
			continue
		}
		c.tick()
		row := rows.at
		if rows.advance(); rows.err != nil {
			return rows.err
		}
		newest := !rows.ok || compareKeys(row, rows.at) != 0
		if ln := c.lines[row.Line]; ln != nil {
			if start := ln.firstView(row.Seq); start < ln.end && (newest || ln.firstView(rows.at.Seq) > start) {
				c.keep(row, start)
			}
			if ln.Owner != 0 && !row.Dead {
				c.noteValues(ln.Owner, row.Row, noted)
			}
		}
		if !newest {
			continue
		}
		clear(noted)
		if !keys.ok || compareKeys(keys.at, row) > 0 {
			c.staleKey(row, "the keys table lacks it")
			continue
		}
		if k := keys.at; k.Seq != row.Seq || k.Dead != row.Dead || k.Kind != row.Kind || k.ID != row.ID {
			c.staleKey(row, "the keys table has %s, and the log has %s", describeKey(k.Row), describeKey(row.Row))
		}
		keys.advance()
	}
	return cmp.Or(rows.err, keys.err)
}

func describeKey(r store.Row) string {
	if r.Dead {
		return fmt.Sprintf("a deletion in commit number %d", r.Seq)
	}
	return fmt.Sprintf("%s %s from commit number %d", r.Kind, r.ID, r.Seq)
}

// In the sorter, a row that an index has comes just before the note that it must.
const (
	has   = "0"
	wants = "1"
)

func (c *checker) noteValues(owner store.LineID, row store.Row, noted [][]string) {
	for i, index := range store.Indexes {
		values := catalog.IndexValues(index, row)
		if !slices.Equal(values, noted[i]) {
			for _, value := range values {
				c.index.Add(spill.Number(i), spill.Number(owner), row.Parent, row.Name, value, wants)
			}
		}
		noted[i] = values
	}
}

func (c *checker) readIndexes() error {
	c.begin("Checking indexes", 0)
	for i, index := range store.Indexes {
		for r, err := range c.scan.Index(index) {
			if err != nil {
				return err
			}
			c.tick()
			c.index.Add(spill.Number(i), spill.Number(r.Owner), r.Parent, r.Name, r.Value, has)
		}
	}
	return nil
}

// checkIndexes finds only what is lacking. A row too many makes a reader look, and find nothing.
func (c *checker) checkIndexes() error {
	var last, reported []string
	return c.index.Each(c.ctx, func(f []string) error {
		if f[5] == has {
			last = f[:5]
		} else if !slices.Equal(last, f[:5]) {
			index := store.Indexes[spill.Parse[int](f[0])]
			row := store.IndexRow{Owner: spill.Parse[store.LineID](f[1]), Key: store.Key{Parent: f[2], Name: f[3]}, Value: f[4]}
			c.rebuild.addToIndex(c.ctx, index, row)
			if !slices.Equal(reported, f[:4]) { // One fault for each entry.
				reported = f[:4]
				c.stale(c.fault(StaleIndex, row.Owner, "the %s table lacks %q", index, row.Value), row.Key)
			}
		}
		return nil
	})
}

func (c *checker) staleKey(r store.LineRow, format string, args ...any) {
	c.rebuild.rederive(c.ctx, r.Line, r.Key)
	c.stale(c.fault(StaleKey, r.Line, format, args...), r.Key)
}

func (c *checker) staleLine(ln *line, format string, args ...any) {
	c.rebuild.rederive(c.ctx, ln.ID)
	c.stale(c.fault(StaleLine, ln.ID, format, args...), store.Key{})
}

func (c *checker) stale(f Fault, key store.Key) {
	f.Entry = catalog.KeyName(key)
	f.plan = func(context.Context) (catalog.Remedy, error) {
		return catalog.Remedy{Action: "Rebuild it from the log"}, nil
	}
	c.add(f)
	if c.rebuild != nil {
		var home catalog.Home
		if of := c.catalogOf(store.LineID(f.Line)); of != nil {
			home = of.Home
		}
		c.rebuild.counts[home]++
	}
}
