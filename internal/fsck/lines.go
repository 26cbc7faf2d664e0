package fsck

import (
	"fmt"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/spill"
	"github.com/tarncatalog/tarn/internal/store"
)

// line is a line, and what the check has learnt of it.
type line struct {
	store.Line
	catalog *catalogState // if it is a live catalog's control line
	branch  string        // whose line it is now, if any

	newest store.Head // its highest commit in the store
	// flaw is its first damaged commit, if it has one.
	flaw *flaw
	// inherited is the oldest damage in the history that it starts from.
	inherited *flaw
	stray     bool // it has rows above its last commit

	stops []stop
	end   int // of the views that read it
}

// flaw is damage to a history.
type flaw struct {
	problem string
	seq     store.Seq   // the first commit that it affects
	good    store.Point // the last commit before it
	// missing is a line whose own row has gone.
	missing store.LineID
	// astray says that a walk back through the history would leave the store.
	astray bool
}

// fault starts a fault that is about a line.
func (c *checker) fault(kind Kind, id store.LineID, format string, args ...any) Fault {
	f := Fault{Kind: kind, Line: int64(id), Problem: fmt.Sprintf(format, args...)}
	if ln := c.lines[id]; ln != nil {
		f.Ref = ln.branch
	}
	if of := c.catalogOf(id); of != nil {
		f.Catalog = of.name
	}
	return f
}

func (c *checker) catalogOf(id store.LineID) *catalogState {
	ln := c.lines[id]
	if ln != nil && ln.Owner != 0 {
		ln = c.lines[ln.Owner]
	}
	if ln == nil {
		return nil
	}
	return ln.catalog
}

func (c *checker) readLines() error {
	for l, err := range c.scan.Lines() {
		if err != nil {
			return err
		}
		ln := &line{Line: l, newest: store.Head{ID: l.Token}}
		c.lines[l.ID], c.ordered = ln, append(c.ordered, ln)
		c.ids[place{l.Parent.Line, l.Parent.Seq}], c.ids[place{l.Base.Line, l.Base.Seq}] = "", ""
		c.headSum += int64(l.Head.Seq)
	}
	if c.lines[store.Root] == nil {
		return fmt.Errorf("the root line: %w. Restore the store from a backup", store.ErrNoLine)
	}
	return nil
}

// spoil notes damage to the commit that follows before. A line keeps only its first.
func (ln *line) spoil(before store.Head, format string, args ...any) *flaw {
	f := &flaw{problem: fmt.Sprintf(format, args...), seq: before.Seq + 1, good: ln.Parent}
	if before.Seq > 0 {
		f.good = store.Point{Line: ln.ID, Seq: before.Seq, ID: before.ID}
	}
	if ln.flaw == nil || f.seq < ln.flaw.seq {
		ln.flaw = f
	}
	return f
}

// checkLogs goes through the commits beside their rows.
func (c *checker) checkLogs() error {
	c.begin("Checking commits", c.headSum)
	rows := peek(c.scan.Entries(store.AllLines, store.ByCommit))
	defer rows.stop()
	skipTo := func(id store.LineID, seq store.Seq) {
		for ; rows.ok && (rows.at.Line < id || rows.at.Line == id && rows.at.Seq < seq); rows.advance() {
			if ln := c.lines[rows.at.Line]; ln != nil && rows.at.Seq > ln.Head.Seq {
				ln.stray = true
			}
		}
	}
	for commit, err := range c.scan.Commits() {
		if err != nil {
			return err
		}
		c.tick()
		c.Commits++
		skipTo(commit.Line, commit.Seq)
		count, lost := 0, commit.Size
		var short store.Row
		for ; rows.ok && rows.at.Line == commit.Line && rows.at.Seq == commit.Seq; rows.advance() {
			if count, lost = count+1, lost-rows.at.Size(); !rows.at.Dead && (short.Body == nil || len(rows.at.Body) < len(short.Body)) {
				short = rows.at.Row
			}
		}
		if rows.err != nil {
			return rows.err
		}
		// A pruning takes what it deletes off the commit's size.
		emptied := count == 0 && (commit.Size != 0 || commit.Seq > c.kept[commit.Line].Floor())
		// A body that has been cut short also leaves a commit smaller than it was, and is a fault of its own.
		c.checkCommit(commit, emptied || lost > new(store.Row).Size() && (short.Body == nil || catalog.Examine(short).Damage == nil))
	}
	skipTo(1<<63-1, 0)
	for _, ln := range c.ordered {
		c.checkHead(ln)
	}
	return rows.err
}

func (c *checker) checkCommit(commit store.LineCommit, lostRows bool) {
	ln := c.lines[commit.Line]
	if ln == nil || commit.Seq < 1 {
		return
	}
	before := ln.newest
	ln.newest = store.Head{Seq: commit.Seq, ID: commit.ID}
	switch {
	case commit.Seq != before.Seq+1:
		ln.spoil(before, "%s", lacks(ln.ID, before.Seq+1, commit.Seq-1))
	case lostRows:
		ln.spoil(before, "commit %s, number %d of line %d, has lost rows that it wrote", commit.ID, commit.Seq, ln.ID)
	case commit.Merged != store.Point{}:
		m := commit.Merged
		c.commits.Add(spill.Number(m.Line), spill.Number(m.Seq), m.ID, spill.Number(ln.ID), spill.Number(before.Seq), before.ID, commit.ID)
	}
	c.commits.Add(spill.Number(ln.ID), spill.Number(commit.Seq), commit.ID)
	if _, wanted := c.ids[place{ln.ID, commit.Seq}]; wanted {
		c.ids[place{ln.ID, commit.Seq}] = commit.ID
	}
}

func lacks(id store.LineID, from, to store.Seq) string {
	if from == to {
		return fmt.Sprintf("line %d lacks its commit number %d", id, from)
	}
	return fmt.Sprintf("line %d lacks its commits numbered %d to %d", id, from, to)
}

func (c *checker) checkHead(ln *line) {
	format := c.lines[store.Root].Format
	switch {
	case ln.Head.Seq > ln.newest.Seq:
		ln.spoil(ln.newest, "%s", lacks(ln.ID, ln.newest.Seq+1, ln.Head.Seq))
	case ln.Head != ln.newest:
		c.staleLine(ln, "its head is given as number %d, %s, but the log ends at number %d, %s", ln.Head.Seq, ln.Head.ID, ln.newest.Seq, ln.newest.ID)
		ln.Head = ln.newest
	}
	if ln.Format != format {
		c.staleLine(ln, "it is marked as format %d, in a store of format %d", ln.Format, format)
	}
}

// checkMerges finds each second parent, which sorts just after the commit that it names.
func (c *checker) checkMerges() error {
	var have [3]string
	return c.commits.Each(c.ctx, func(f []string) error {
		if len(f) == len(have) {
			have = [3]string(f)
		} else if have != [3]string(f) {
			before, source := store.Head{Seq: spill.Parse[store.Seq](f[4]), ID: f[5]}, spill.Parse[store.LineID](f[0])
			flaw := c.lines[spill.Parse[store.LineID](f[3])].spoil(before, "commit %s merges commit %s of line %d, which is not in the store", f[6], f[2], source)
			if flaw.astray = true; c.lines[source] == nil {
				flaw.missing = source
			}
		}
		return nil
	})
}
