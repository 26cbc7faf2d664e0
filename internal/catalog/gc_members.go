package catalog

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// member is all that the history of one catalog says of one table, view or fileset.
type member struct {
	owner    store.LineID
	id, uuid string
	subject  string // of its jobs: its UUID as it is spelled
	kind     Kind
	paths    []Path // those at which refs have it; if none does, its last
	keys     []store.Key
	dirs     []string // its own
	claims   []string

	// needed says that some version must stay whole.
	needed bool
	// roots are its versions that must stay whole. One is true if refs have it, and all of those are branches.
	roots map[file]bool
	// ends holds its newest version on each line, so a purge that was undone is not among them.
	ends map[store.LineID]lastVersion
	// last is the newest of those, or a purge that stands.
	last            lastVersion
	first, lastLive position // of all its versions, and of those that are not records
	tagged          []*pointer

	created             bool // by Tarn, so nobody else knows of its files; of a fileset, managed
	onRef, onBranch     bool // as a live entry, at a head
	onDefault, disabled bool // disabled on some branch
	unpurged, purged    bool // in any record, and as its last word
	unpurgedOnRef       bool
	handedOver          bool // by an unregister that no ref has: a reset or a deletion cannot take one back
	migrating           bool // on the default branch if that has it, and otherwise on any ref
}

// lastVersion is a version of a member, and where it stands among the others.
type lastVersion struct {
	*pointer
	position
	path    Path
	fate    fate
	drop    string // the id of its record's drop
	allowed bool   // its record overrules its gc.enabled
	onRef   bool   // some ref has it
}

// fate is what a version says has become of its member.
type fate int

const (
	fateLive fate = iota
	fateDropped
	fateUnregistered
	fateRetiredPurge // on a line that a reset or a deletion has sealed, which may have taken it back
	fatePastPurge    // on an open line, whose head no longer has the record
	fateStandingPurge
)

func fateOf(r *record, purged, onBranch, sealed bool) fate {
	switch {
	case !purged && r.Unregistered:
		return fateUnregistered
	case !purged:
		return fateDropped
	case onBranch:
		return fateStandingPurge
	case sealed:
		return fateRetiredPurge
	}
	return fatePastPurge
}

func (v lastVersion) stands() bool { return v.fate == fateStandingPurge }

type position struct {
	line store.LineID
	seq  store.Seq
}

func (p position) follows(other position) bool {
	return cmp.Or(cmp.Compare(p.line, other.line), cmp.Compare(p.seq, other.seq)) > 0
}

func (v lastVersion) after(other lastVersion) bool {
	if v.stands() != other.stands() {
		return v.stands()
	}
	return v.follows(other.position)
}

type memberKey struct {
	owner    store.LineID
	id, uuid string
}

// census collects members. A version that has lost its UUID, or gained another, is a member of its own.
type census struct {
	members map[memberKey]*member
	order   []*member
	read    map[store.Claimant]bool
}

// take adds every version of what has been at a key.
func (r *gcRun) take(ctx context.Context, c *census, at store.Claimant, view *view) error {
	if c.read[at] {
		return nil
	}
	c.read[at] = true
	for v, err := range r.svc.ledger.AllVersions(ctx, &view.Retained, at.Key) {
		if err == nil {
			err = r.count(ctx, c, at.Owner, view, v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *gcRun) count(ctx context.Context, c *census, owner store.LineID, view *view, v ledger.Version) error {
	row, refs := v.Row, view.refsAt(v)
	var dropped *record
	if row.Kind == kindDropped {
		rec, err := recordOf(row)
		if err != nil {
			return err
		}
		dropped, row = &rec, rec.row()
	}
	m, body, err := c.memberOf(owner, row)
	if m == nil {
		return err
	}
	if !slices.Contains(m.keys, v.Key) {
		m.keys = append(m.keys, v.Key)
	}
	needed, this := v.Retained, lastVersion{pointer: body, position: position{v.Line, v.Seq}, path: pathOf(row.Key), onRef: len(refs) > 0}
	if dropped != nil {
		purged, heldUntil, err := dropFate(ctx, view.control.Get, &dropped.droppedBody)
		if err != nil {
			return err
		}
		onBranch := slices.ContainsFunc(refs, func(ref namedRef) bool { return ref.Line != 0 })
		purged = purged || r.aged[dropped.DropID]
		this.fate, this.drop, this.allowed = fateOf(dropped, purged, onBranch, view.Lines[v.Line].Sealed), dropped.DropID, dropped.AllowsGC
		needed = needed && !dropped.Doomed && (!purged || heldUntil.After(view.horizon.At))
		m.unpurged, m.unpurgedOnRef = m.unpurged || !purged, m.unpurgedOnRef || !purged && len(refs) > 0
		if body != nil && !this.allowed && onBranch {
			m.judge(body) // A branch that still has the table may be from before it forbade gc.
		}
		refs = nil
	} else if this.follows(m.lastLive) {
		m.lastLive = this.position
	}
	if view.dropped && len(refs) > 0 { // Its catalog's drop has let go of it, and purged nothing.
		m.unpurgedOnRef, refs = true, nil
	}
	if len(refs) > 0 && !m.onRef {
		m.paths, m.onRef = nil, true
	}
	if len(refs) > 0 {
		m.paths = append(m.paths, pathOf(row.Key))
	}
	if len(m.ends) == 0 || m.first.follows(this.position) {
		m.first = this.position
	}
	if this.follows(m.ends[v.Line].position) {
		m.ends[v.Line] = this
	}
	if m.needed = m.needed || needed; body != nil {
		m.see(body, needed, refs, view.defaultBranch)
	}
	return nil
}

// conclude follows the count of all its versions.
func (m *member) conclude(lines map[store.LineID]store.Line) {
	dropped := false // some line's last word is a drop, after which another catalog may have taken it
	for _, end := range m.ends {
		dropped = dropped || end.fate == fateDropped || end.fate == fateUnregistered
		m.handedOver = m.handedOver || end.fate == fateUnregistered && !end.onRef && !m.undone(end.drop, lines)
		if end.after(m.last) {
			m.last = end
		}
	}
	// A purge that may have been taken back frees only what would go without it: a table that Tarn created.
	trusted := m.last.fate == fatePastPurge || m.last.fate == fateRetiredPurge && m.created
	if m.purged = !m.handedOver && (m.last.stands() || trusted && !dropped); !m.onRef {
		m.paths = []Path{m.last.path}
	}
}

// undone reports that a line which began with the record of a drop has brought m back.
func (m *member) undone(drop string, lines map[store.LineID]store.Line) bool {
	for _, record := range m.ends {
		for _, later := range m.ends {
			if record.drop == drop && later.drop != drop && record.inheritedBy(later.line, lines) {
				return true
			}
		}
	}
	return false
}

func (p position) inheritedBy(id store.LineID, lines map[store.LineID]store.Line) bool {
	for line := lines[id]; line.Parent.Line != 0; line = lines[line.Parent.Line] {
		for _, from := range []store.Point{line.Parent, line.Base} {
			if from.Line == p.line && from.Seq >= p.seq {
				return true
			}
		}
	}
	return false
}

// judgeOffBranches lets its tags speak for a table that no branch has, and its purge or else the end of each line.
// Lines have no order in time, so none of them can overrule another.
func (m *member) judgeOffBranches() {
	for _, body := range m.tagged {
		m.judge(body)
	}
	for _, end := range m.ends {
		if !end.allowed && (end.stands() || !m.last.stands()) {
			m.judge(end.pointer)
		}
	}
}

// see notes a version of a table or a view, and the refs that have it.
func (m *member) see(body *pointer, needed bool, refs []namedRef, defaultBranch string) {
	onlyBranches := len(refs) > 0
	for _, ref := range refs {
		if ref.name == defaultBranch {
			m.onDefault, m.migrating = true, body.migrating()
		} else if !m.onDefault {
			m.migrating = m.migrating || body.migrating()
		}
		if ref.Line == 0 {
			onlyBranches, m.tagged = false, append(m.tagged, body)
		} else {
			m.onBranch = true
			m.judge(body)
		}
	}
	if was, known := m.roots[body.File]; needed {
		m.roots[body.File] = onlyBranches && (was || !known)
	}
}

// migrating reports a table that nobody has written through Tarn since Migrate brought it. Its old catalog may be its writer still.
func (p *pointer) migrating() bool {
	return p.Migrated != "" && path.Base(p.Migrated) == path.Base(p.File.Location) || p.Tidied != nil && p.Tidied.Migrating
}

// judge notes whether a version lets gc delete its files.
func (m *member) judge(body *pointer) { m.disabled = m.disabled || body.forbidsGC() }

// memberOf returns the member of which row is a version, or nil if row has no files. The pointer is nil for a fileset, and for a kind that this release does not know.
func (c *census) memberOf(owner store.LineID, row store.Row) (_ *member, body *pointer, err error) {
	key := memberKey{owner: owner, id: row.ID}
	var dirs []string
	var managed bool
	switch {
	case row.Kind == Table || row.Kind == View:
		if body, err = decodeRow[pointer](row); err != nil {
			return nil, nil, err
		}
		key.uuid, dirs = strings.ToLower(body.UUID), body.Dirs
	case row.Kind == Fileset:
		asset, err := decodeRow[assetBody](row)
		if err != nil || asset.Fileset == nil {
			return nil, nil, err
		}
		dirs, managed = asset.Fileset.Dirs, asset.managed()
	case knownOnBranch(row.Kind):
		return nil, nil, nil
	}
	m := c.members[key]
	if m == nil {
		m = &member{owner: owner, id: row.ID, uuid: key.uuid, kind: row.Kind, created: managed, roots: map[file]bool{}, ends: map[store.LineID]lastVersion{}}
		c.members[key], c.order = m, append(c.order, m)
	}
	for _, dir := range dirs {
		m.dirs, m.claims = addDir(m.dirs, dir), addDir(m.claims, dir)
	}
	if body != nil && !body.File.unchecked() {
		m.subject, m.created = body.UUID, m.created || body.Created
		for _, claim := range body.claims() {
			m.claims = addDir(m.claims, claim)
		}
	}
	return m, body, nil
}

func (m *member) hasMetadata() bool { return m.kind == Table || m.kind == View }

// view is what a catalog retained at one moment.
type view struct {
	*retained
	defaultBranch string
	taken         time.Time
	dropped       bool // the catalog has been
}

func (v *view) refsAt(version ledger.Version) (refs []namedRef) {
	for _, i := range version.Points {
		if i < len(v.refs) {
			refs = append(refs, v.refs[i])
		}
	}
	return refs
}
