package fsck

import (
	"cmp"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/store"
)

// catalogState is a live catalog.
type catalogState struct {
	catalog.Home
	name string
	refs []catalog.StoredRef
	// hasDefault says that the default branch has a row, even if that cannot be read.
	hasDefault bool
	// made has, for each line that a branch has had, the ref's row that first named it.
	made map[store.LineID]catalog.StoredRef
}

// versions visits each row of a line, and says whether it is the newest of its key.
func (c *checker) versions(id store.LineID, visit func(row store.Row, newest bool)) error {
	rows := peek(c.scan.Entries(id, store.ByKey))
	defer rows.stop()
	for rows.ok {
		row := rows.at.Row
		if rows.advance(); !row.Dead {
			visit(row, !rows.ok || rows.at.Key != row.Key)
		}
	}
	return rows.err
}

// readCatalogs finds the catalogs and their refs. A row that cannot be read is reported with the other entries.
func (c *checker) readCatalogs() error {
	metalakes := map[string]string{} // Their rows sort first.
	err := c.versions(store.Root, func(row store.Row, newest bool) {
		if !newest {
			return
		}
		if home, ok := catalog.HomeOf(row); ok {
			name := catalog.Name{Metalake: cmp.Or(metalakes[row.Parent], row.Parent), Catalog: row.Name}
			c.catalogs = append(c.catalogs, &catalogState{Home: home, name: name.String(), made: map[store.LineID]catalog.StoredRef{}})
		} else if row.Parent == "" {
			metalakes[row.ID] = row.Name
		}
	})
	if err != nil {
		return err
	}
	for _, cat := range c.catalogs {
		if control := c.lines[cat.Control]; control != nil && control.ID != store.Root && control.Owner == 0 && control.catalog == nil {
			control.catalog = cat
			if err := c.versions(cat.Control, func(row store.Row, newest bool) { c.readRef(cat, row, newest) }); err != nil {
				return err
			}
		}
	}
	c.Catalogs = int64(len(c.catalogs))
	return nil
}

func (c *checker) readRef(cat *catalogState, row store.Row, newest bool) {
	cat.hasDefault = cat.hasDefault || newest && cat.IsDefaultBranch(row)
	ref, ok := catalog.RefOf(row)
	if !ok {
		return
	}
	ln := c.lines[ref.Line]
	if _, known := cat.made[ref.Line]; ref.Line != 0 && ln == nil && !known {
		cat.made[ref.Line] = ref
	}
	if !newest {
		return
	}
	c.Refs++
	cat.refs = append(cat.refs, ref)
	c.ids[place{ref.Commit.Line, ref.Commit.Seq}] = ""
	if ln != nil && ln.Owner == cat.Control && ln.branch == "" {
		ln.branch = ref.Name
	}
}
