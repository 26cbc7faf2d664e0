package catalog

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/tarncatalog/tarn/internal/store"
)

// MaxWatchedBranches keeps the text of a cursor within what a request's headers may hold.
const MaxWatchedBranches = 3000

const cursorVersion = 1

// Cursor is a place in a catalog's change feed: the last commit that has been passed on its control
// line, and on each branch that there was at that one. It holds nothing of a node's, so any can go on from it.
type Cursor struct {
	// Branch, unless it is empty, is the only name whose events the feed has.
	Branch   string     `json:"branch,omitzero"`
	Control  waypoint   `json:"control"`
	Branches []waypoint `json:"branches"` // in order of line
}

// waypoint is a commit of a line, or with Seq 0 its start.
type waypoint struct {
	Ref  string       `json:"ref,omitzero"`
	Line store.LineID `json:"line"`
	Seq  store.Seq    `json:"seq"`
	// Check is a digest of the commit's id. After a restore or a failover, a number can come twice.
	Check uint32 `json:"check"`
}

// to returns the waypoint at p, which is on the same line or is where that starts.
func (at waypoint) to(p store.Point) waypoint {
	if at.Seq, at.Check = 0, 0; p.Line == at.Line {
		at.Seq, at.Check = p.Seq, crc32.ChecksumIEEE([]byte(p.ID))
	}
	return at
}

func (at waypoint) is(p store.Point) bool { return at.to(p) == at }

func (cur Cursor) follows(ref string) bool { return cur.Branch == "" || cur.Branch == ref }

func (cur Cursor) find(line store.LineID) (int, bool) {
	return slices.BinarySearchFunc(cur.Branches, line, func(at waypoint, line store.LineID) int { return cmp.Compare(at.Line, line) })
}

// with returns a cursor in which a branch's line is at the given waypoint.
func (cur Cursor) with(at waypoint) Cursor {
	cur = cur.without(at.Line)
	i, _ := cur.find(at.Line)
	cur.Branches = slices.Insert(cur.Branches, i, at)
	return cur
}

func (cur Cursor) without(line store.LineID) Cursor {
	cur.Branches = slices.DeleteFunc(slices.Clone(cur.Branches), func(at waypoint) bool { return at.Line == line })
	return cur
}

// Equal reports that two cursors of one feed are at the same place.
func (cur Cursor) Equal(other Cursor) bool {
	return cur.Control == other.Control && slices.Equal(cur.Branches, other.Branches)
}

// Text gives the cursor as ResumeFeed takes it.
func (cur Cursor) Text() (string, error) {
	if len(cur.Branches) > MaxWatchedBranches {
		return "", refuse(ErrInvalid, "The catalog has over %d branches, too many to watch at once: name one", MaxWatchedBranches)
	}
	packed := []byte{cursorVersion}
	for _, at := range append([]waypoint{cur.Control}, cur.Branches...) {
		packed = binary.AppendUvarint(packed, uint64(at.Line))
		packed = binary.AppendUvarint(packed, uint64(at.Seq))
		packed = binary.AppendUvarint(packed, uint64(at.Check))
	}
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(packed, crc32.ChecksumIEEE(packed))), nil
}

var errBadCursor = refuse(ErrInvalid, "Invalid cursor: give one that the change feed has sent, whole")

// parseWaypoints returns the control line's first. None has its Ref.
func parseWaypoints(text string) (all []waypoint, _ error) {
	packed, err := base64.RawURLEncoding.DecodeString(text)
	end := len(packed) - crc32.Size
	if err != nil || end < 2 || packed[0] != cursorVersion || binary.BigEndian.Uint32(packed[end:]) != crc32.ChecksumIEEE(packed[:end]) {
		return nil, errBadCursor
	}
	for rest := packed[1:end]; len(rest) > 0; {
		var numbers [3]uint64
		for i := range numbers {
			size := 0
			if numbers[i], size = binary.Uvarint(rest); size <= 0 || numbers[i] >= 1<<62 {
				return nil, errBadCursor
			}
			rest = rest[size:]
		}
		all = append(all, waypoint{Line: store.LineID(numbers[0]), Seq: store.Seq(numbers[1]), Check: uint32(numbers[2])})
	}
	return all, nil
}

// StartFeed returns the present end of the change feed: of one branch, or of every ref if branch is empty.
func (c Catalog) StartFeed(ctx context.Context, branch string) (Cursor, error) {
	control, err := c.svc.ledger.Latest(ctx, c.control)
	if err != nil {
		return Cursor{}, err
	}
	if branch != "" {
		if entry, _, err := findRef(ctx, control.Get, branch); err != nil {
			return Cursor{}, err
		} else if entry.Kind != BranchRef {
			return Cursor{}, refuse(ErrInvalid, "%s is a %s, not a branch", branch, entry.Kind)
		}
	}
	cur, err := c.cursorAt(ctx, control.Point(), branch)
	if err != nil {
		return Cursor{}, err
	}
	lines, err := c.svc.ledger.Lines(ctx, cur.lines())
	for i, at := range cur.Branches {
		cur.Branches[i] = at.to(lines[at.Line].Tip())
	}
	return cur, err
}

// ResumeFeed reads a cursor's text. Which lines are read is the catalog's word, and never the text's.
func (c Catalog) ResumeFeed(ctx context.Context, branch, text string) (Cursor, error) {
	given, err := parseWaypoints(text)
	if err != nil {
		return Cursor{}, err
	} else if given[0].Line != c.control || given[0].Seq == 0 {
		return Cursor{}, refuse(ErrInvalid, "Invalid cursor: it is not from catalog %s", c.name)
	}
	control, err := c.svc.ledger.Line(ctx, c.control)
	if err != nil {
		return Cursor{}, err
	} else if control.Head.Seq < given[0].Seq {
		return Cursor{}, errRewound
	}
	p, err := c.svc.ledger.PointOf(ctx, c.control, given[0].Seq)
	if err != nil {
		return Cursor{}, err
	} else if !given[0].is(p) {
		return Cursor{}, errRewound
	}
	cur, err := c.cursorAt(ctx, p, branch)
	if err != nil {
		return Cursor{}, lapsed(err)
	}
	places := Cursor{Branches: given[1:]}
	// This cursor is from another feed, so nothing says that the name was ever a branch's.
	if branch != "" && len(cur.Branches) == 0 && len(places.Branches) > 0 {
		if _, err := c.StartFeed(ctx, branch); err != nil {
			return Cursor{}, err
		}
	}
	for i, at := range cur.Branches {
		j, found := places.find(at.Line)
		if !found {
			return Cursor{}, refuse(ErrInvalid, "Invalid cursor: it is from a feed that left out branch %s", at.Ref)
		}
		cur.Branches[i], cur.Branches[i].Ref = places.Branches[j], at.Ref
	}
	return cur, nil
}

// cursorAt returns a cursor at a commit of the control line, and at the start of each branch that it has.
func (c Catalog) cursorAt(ctx context.Context, p store.Point, branch string) (Cursor, error) {
	cur := Cursor{Branch: branch, Control: waypoint{Line: c.control}.to(p)}
	control, err := c.svc.ledger.At(ctx, p)
	if err != nil {
		return cur, err
	}
	refs, err := storedRefs(ctx, control)
	for _, ref := range refs {
		if ref.Line != 0 && cur.follows(ref.name) {
			cur.Branches = append(cur.Branches, waypoint{Ref: ref.name, Line: ref.Line})
		}
	}
	slices.SortFunc(cur.Branches, func(a, b waypoint) int { return cmp.Compare(a.Line, b.Line) })
	return cur, err
}

func (cur Cursor) lines() []store.LineID {
	ids := []store.LineID{cur.Control.Line}
	for _, at := range cur.Branches {
		ids = append(ids, at.Line)
	}
	return ids
}

const startAfresh = "Read the catalog afresh, and start again without a cursor"

var errRewound = refuse(ErrCursorExpired, "The cursor has expired: a restore, a failover or a repair has lost a commit that it had passed. %s", startAfresh)

// lapsed words the errors which mean that a cursor will never work again.
func lapsed(err error) error {
	switch {
	case errors.Is(err, store.ErrPruned):
		return refuse(ErrCursorExpired, `The cursor has expired: "tarn gc" has pruned changes that follow it. %s`, startAfresh)
	case errors.Is(err, store.ErrNoLine):
		return errRewound
	}
	return err
}
