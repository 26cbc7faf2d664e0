package catalog

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/store"
)

// What a check of the store has to know about rows. A kind that this release does not
// know may be a later one's, so it need only be JSON.

// IndexValues returns the values that an index must have for a live row of a branch.
func IndexValues(index store.Index, row store.Row) (values []string) {
	switch index {
	case store.Terms:
		values = Terms(row)
	case store.Claims:
		values, _ = claimsOf(row)
		if len(values) == 1 && values[0] == twinClaim("") { // An unchecked pointer claims nothing.
			return nil
		}
	}
	return values
}

// Subject is something that one row offers, and that others of the same state need.
type Subject string

// A subject is one of these, and then a path or ids.
const (
	aNamespace = "namespace "
	aModel     = "model "
	aMetalake  = "metalake "
	aListing   = "listing " // of an object under a label
	aMark      = "mark "    // of a label on an object
)

// IsParent reports that a row which needs s in vain is an orphan.
func (s Subject) IsParent() bool {
	return !strings.HasPrefix(string(s), aListing) && !strings.HasPrefix(string(s), aMark)
}

func (s Subject) labelAndObject() (label, object string) {
	_, ids, _ := strings.Cut(string(s), " ")
	label, object, _ = strings.Cut(ids, "/")
	return label, object
}

// Lacking says what is wrong with a row that needs s in vain.
func (s Subject) Lacking() string {
	label, _ := s.labelAndObject()
	switch {
	case strings.HasPrefix(string(s), aListing):
		return fmt.Sprintf("the object has label %s, and is not listed under it", label)
	case strings.HasPrefix(string(s), aMark):
		return fmt.Sprintf("the object is listed under label %s, and does not have it", label)
	}
	return fmt.Sprintf("its %s does not exist", strings.ReplaceAll(string(s), store.Separator, "."))
}

// Facts is what a live row shows by itself.
type Facts struct {
	Damage        error // why it cannot be used
	Offers, Needs []Subject
	HasFile       bool // that Tarn may read
}

// Examine reads a live row of any line.
func Examine(row store.Row) (f Facts) {
	nested := false
	switch row.Kind {
	case kindMetalake:
		f.Damage, f.Offers = bodyError[metalakeBody](row, nil), []Subject{Subject(aMetalake + row.ID)}
	case kindCatalog:
		f.Damage = bodyError(row, func(b *catalogBody) bool { return b.Control > 0 && b.Warehouse != "" && b.DefaultBranch != "" })
		f.Needs = []Subject{Subject(aMetalake + metalakeOf(row))}
	case kindLabel:
		f.Damage, f.Needs = bodyError[labelBody](row, nil), []Subject{Subject(aMetalake + metalakeOf(row))}
	case BranchRef, TagRef:
		f.Damage = bodyError(row, func(b *refBody) bool { return (b.Line != 0) == (row.Kind == BranchRef) })
	case kindSettings:
		f.Damage = bodyError[settingsBody](row, nil)
	case kindHorizon:
		f.Damage = bodyError[horizonBody](row, nil)
	case kindClientSetting:
		f.Damage = bodyError[clientSetting](row, nil)
	case kindMarks:
		f.Damage = bodyError(row, func(b *marksBody) bool {
			for label := range b.labelIDs() {
				f.Offers, f.Needs = append(f.Offers, Subject(aMark+label+"/"+row.Name)), append(f.Needs, Subject(aListing+label+"/"+row.Name))
			}
			return true
		})
	case kindHolder:
		f.Damage = bodyError[holderBody](row, nil)
	case kindGrant:
		f.Damage = bodyError(row, func(b *grantBody) bool { return b.Kind != "" })
	case kindRules:
		f.Damage = bodyError[rulesBody](row, nil)
	case kindRun:
		f.Damage = bodyError[runBody](row, nil)
	case kindProgress:
		f.Damage = bodyError[progressBody](row, nil)
	case kindDropped:
		f.Damage = bodyError(row, (*droppedBody).whole)
	case kindDroppedVersion:
		f.Damage = bodyError[versionBody](row, nil)
	case kindPurge:
		f.Damage = bodyError[purgeBody](row, nil)
	case kindLabelled:
		ids := strings.TrimPrefix(row.Parent, labelledParent("")) + "/" + row.Name
		f.Offers, f.Needs = []Subject{Subject(aListing + ids)}, []Subject{Subject(aMark + ids)}
	case Namespace:
		f.Damage, f.Offers, nested = bodyError[namespaceBody](row, nil), []Subject{Subject(aNamespace + pathOf(row.Key).asParent())}, true
	case Table, View:
		nested = true
		f.Damage = bodyError(row, func(b *pointer) bool {
			f.HasFile = b.File.Location != "" && !b.File.unchecked()
			return b.File.Location != "" && b.File.unchecked() == (b.UUID == "")
		})
	case Fileset, Topic, Model:
		nested = true
		f.Damage = bodyError(row, func(b *assetBody) bool { return b.fits(row.Kind) })
		if row.Kind == Model {
			f.Offers = []Subject{Subject(aModel + row.ID)}
		}
	case kindVersion:
		id, _ := modelOf(row.Key)
		f.Damage, f.Needs = bodyError(row, func(b *versionBody) bool { return len(b.URIs) > 0 }), []Subject{Subject(aModel + id)}
	default:
		if nested = knownOnBranch(row.Kind); !jsontext.Value(row.Body).IsValid() {
			f.Damage = errors.New("its body is not JSON")
		}
	}
	if nested && row.Parent != "" {
		f.Needs = append(f.Needs, Subject(aNamespace+row.Parent))
	}
	if row.Kind == "" || row.ID == "" && row.Key != historyKey {
		f.Damage = errors.New("it has no kind, or no id")
	}
	f.HasFile = f.HasFile && f.Damage == nil
	return f
}

func bodyError[T any](row store.Row, whole func(*T) bool) error {
	body, err := decodeRow[T](row)
	if err != nil {
		return fmt.Errorf("its body cannot be read: %w", errors.Unwrap(err))
	} else if whole != nil && !whole(body) {
		return fmt.Errorf("its body lacks what every %s has", row.Kind)
	}
	return nil
}

// metalakeOf returns the id of a catalog's or a label's metalake.
func metalakeOf(row store.Row) string { return strings.TrimPrefix(row.Parent, labelsParent("")) }

// KeyName names the entry at a key of any line, for a person.
func KeyName(key store.Key) string {
	if id, ok := modelOf(key); ok {
		return fmt.Sprintf("version %s of model %s", key.Name, id)
	}
	return strings.TrimLeft(pathOf(key).String(), historyKey.Parent)
}

// Home is what a catalog's row says of where the rest of it is.
type Home struct {
	Control       store.LineID
	DefaultBranch string
	warehouse     string
}

// HomeOf reads a live row of the root line, if it is a sound catalog's.
func HomeOf(row store.Row) (Home, bool) {
	if row.Kind != kindCatalog || Examine(row).Damage != nil {
		return Home{}, false
	}
	body, err := decodeRow[catalogBody](row)
	return Home{body.Control, body.DefaultBranch, body.Warehouse}, err == nil
}

// IsDefaultBranch judges a row of the catalog's control line.
func (h Home) IsDefaultBranch(row store.Row) bool {
	return row.Kind == BranchRef && row.Key == refKey(h.DefaultBranch)
}

// StoredRef is a ref as one commit of its control line left it.
type StoredRef struct {
	Name      string
	Seq       store.Seq
	Line      store.LineID // a branch's
	Protected bool
	Commit    store.Point // a tag's
}

// RefOf reads a live row of a control line, if it is a sound ref's.
func RefOf(row store.Row) (StoredRef, bool) {
	if row.Kind != BranchRef && row.Kind != TagRef || Examine(row).Damage != nil {
		return StoredRef{}, false
	}
	body, err := decodeRow[refBody](row)
	return StoredRef{row.Name, row.Seq, body.Line, body.Protected, body.Commit.point()}, err == nil
}

// CheckJob says why a job that is not a hold cannot be run.
func CheckJob(job store.Job) error {
	if isGC(job) {
		_, err := decodeGC(job)
		return err
	} else if job.IsWebhook() {
		_, err := decodeWebhook(job)
		return err
	}
	c, err := decodeCleanup(job)
	if errors.Is(err, errNewerJob) {
		return nil
	} else if err == nil && c.Warehouse == "" && c.Sweep == nil {
		return fmt.Errorf("job %d is damaged: it names no warehouse", job.ID)
	}
	return err
}
