package fsck

import (
	"context"
	"fmt"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/spill"
	"github.com/tarncatalog/tarn/internal/store"
)

// What a row is to a subject. In the sorter, a subject's offers come before its needs.
const (
	offers = "0"
	needs  = "1"
	holds  = "2" // as its id
)

// checkEntries judges each current row alone, and notes how it depends on others.
func (c *checker) checkEntries() error {
	c.begin("Checking entries", 0)
	return c.eachCurrent(func(r store.LineRow, seen []span) error {
		c.tick()
		facts := catalog.Examine(r.Row)
		for _, s := range seen {
			relate := func(subject, how string) {
				c.relations.Add(subject, how, spill.Number(s.start), spill.Number(s.end), spill.Number(r.Line), spill.Number(r.Seq), r.Parent, r.Name, string(r.Kind), r.ID)
			}
			for _, subject := range facts.Offers {
				relate(string(subject), offers)
			}
			for _, subject := range facts.Needs {
				relate(string(subject), needs)
			}
			if r.ID != "" {
				relate(r.ID, holds)
			}
			if facts.Damage != nil {
				c.onViews(s, BadEntry, r.Row, facts.Damage.Error(), c.doctor.RestoreEntry)
			}
		}
		if c.opts.Deep && facts.HasFile {
			return c.checkFiles(r.Row, seen)
		}
		return nil
	})
}

func (c *checker) checkFiles(row store.Row, seen []span) error {
	c.Files++
	damage := c.doctor.ReadFiles(c.ctx, c.views[seen[0].start].site().Home, row)
	if damage == nil {
		return nil
	} else if damage.Outage != nil {
		return damage.Outage
	}
	kind := BadFile
	if damage.InManifests {
		kind = BadManifests
	}
	for _, s := range seen {
		for i := s.start; i < s.end; i++ {
			// Files are deleted only after a commit has left them, which may be since the snapshot.
			if current, err := c.doctor.StillHas(c.ctx, c.views[i].site(), row); err != nil {
				return err
			} else if current {
				c.onViews(span{i, i + 1}, kind, row, damage.Problem, c.doctor.RestoreFile)
			}
		}
	}
	return nil
}

// onViews reports one fault of an entry for each view that has it.
func (c *checker) onViews(s span, kind Kind, row store.Row, problem string, remedy func(context.Context, catalog.Site, store.Row) (catalog.Remedy, error)) {
	row.Body = nil // A remedy reads it afresh.
	for _, v := range c.views[s.start:s.end] {
		f := Fault{Kind: kind, Ref: v.ref, Entry: catalog.KeyName(row.Key), Line: int64(v.at.line), Problem: problem}
		if v.catalog != nil {
			f.Catalog = v.catalog.name
		}
		f.plan = func(ctx context.Context) (catalog.Remedy, error) { return remedy(ctx, v.site(), row) }
		c.add(f)
	}
}

// relation is a row, on some views.
type relation struct {
	span
	store.LineRow
}

// checkRelations finds the needs that nothing meets, and the ids that come twice.
func (c *checker) checkRelations() error {
	c.begin("Checking parents and ids", 0)
	var subject string
	var offered []span
	var holder relation // of those so far, the one that reaches furthest
	return c.relations.Each(c.ctx, func(f []string) error {
		c.tick()
		if f[0] != subject {
			subject, offered, holder = f[0], offered[:0], relation{}
		}
		r := relation{span{spill.Parse[int](f[2]), spill.Parse[int](f[3])}, store.LineRow{Line: spill.Parse[store.LineID](f[4]), Row: store.Row{
			Seq: spill.Parse[store.Seq](f[5]), Key: store.Key{Parent: f[6], Name: f[7]}, Kind: store.Kind(f[8]), ID: f[9],
		}}}
		switch f[1] {
		case offers:
			if last := len(offered) - 1; last >= 0 && offered[last].end >= r.start {
				offered[last].end = max(offered[last].end, r.end)
			} else {
				offered = append(offered, r.span)
			}
		case needs:
			for len(offered) > 0 && offered[0].end <= r.start {
				offered = offered[1:]
			}
			c.checkNeed(catalog.Subject(subject), r, offered)
		case holds:
			if r.start < holder.end {
				c.duplicate(holder, r)
			}
			if r.end > holder.end {
				holder = r
			}
		}
		return nil
	})
}

func (c *checker) checkNeed(subject catalog.Subject, r relation, offered []span) {
	unmet := func(s span) {
		if s.start >= s.end {
			return
		} else if subject.IsParent() {
			c.onViews(s, Orphan, r.Row, subject.Lacking(), c.doctor.Shelter)
			return
		}
		c.onViews(s, StaleLabel, r.Row, subject.Lacking(), func(_ context.Context, site catalog.Site, _ store.Row) (catalog.Remedy, error) {
			return c.doctor.RelistLabel(site, subject), nil
		})
	}
	for _, o := range offered {
		if o.start >= r.end {
			break
		}
		unmet(span{r.start, o.start})
		r.start = max(r.start, o.end)
	}
	unmet(r.span)
}

// duplicate blames the row that was written later.
func (c *checker) duplicate(older, newer relation) {
	both := span{newer.start, min(older.end, newer.end)}
	if newer.Line < older.Line || newer.Line == older.Line && newer.Seq < older.Seq {
		older, newer = newer, older
	}
	problem := fmt.Sprintf("its id, %s, is also that of %s %s", newer.ID, older.Kind, catalog.KeyName(older.Key))
	c.onViews(both, DuplicateID, newer.Row, problem, func(_ context.Context, site catalog.Site, row store.Row) (catalog.Remedy, error) {
		return c.doctor.GiveNewID(site, row, older.Key), nil
	})
}
