package catalog

import (
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// The names that a new store starts with.
const (
	DefaultMetalake = "default"
	DefaultCatalog  = "lake"
	DefaultBranch   = "main"
)

// The root line holds metalakes at its top, and each one's catalogs under its
// id, so that a rename moves one row. A catalog's control line holds its refs.
const (
	kindMetalake store.Kind = "metalake"
	kindCatalog  store.Kind = "catalog"
)

type catalogBody struct {
	Warehouse     string         `json:"warehouse"`
	Marker        string         `json:"marker,omitzero"` // a file in the warehouse; see checkShared
	Control       store.LineID   `json:"control-line"`
	DefaultBranch string         `json:"default-branch"`
	Unknown       jsontext.Value `json:",embed"`
}

// Name names a catalog.
type Name struct{ Metalake, Catalog string }

// valid admits only names that can go into URLs and directory names as they are.
func (n Name) valid() bool { return plainName(n.Metalake) && plainName(n.Catalog) }

func plainName(name string) bool {
	return len(name) > 0 && len(name) <= 64 && name[0] != '-' && !strings.ContainsFunc(name, func(c rune) bool {
		return c != '_' && c != '-' && (c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c))
	})
}

// ParseName reads "[metalake.]catalog". Empty text names the default catalog.
func ParseName(text string) Name {
	if text == "" {
		return Name{DefaultMetalake, DefaultCatalog}
	}
	if metalake, catalog, found := strings.Cut(text, "."); found {
		return Name{metalake, catalog}
	}
	return Name{DefaultMetalake, text}
}

func (n Name) String() string { return n.Metalake + "." + n.Catalog }

// bootstrap makes the default catalog, unless the store has ever held anything.
func (s *Service) bootstrap(ctx context.Context) error {
	root, err := s.ledger.Latest(ctx, store.Root)
	if err != nil || root.Seq() > 0 {
		return err
	}
	if err := s.CreateCatalog(ctx, ParseName("")); !errors.Is(err, ErrExists) {
		return err
	}
	return nil
}

// CreateCatalog makes a catalog with an empty default branch, and its metalake if that is missing.
func (s *Service) CreateCatalog(ctx context.Context, name Name) error {
	if !name.valid() {
		return refuse(ErrInvalid, "Invalid catalog name %.200q: each part takes 1 to 64 letters, digits, underscores and hyphens", name)
	}
	// The lines come first. If the catalog's commit then fails, nothing refers to them.
	control, err := s.createControlLine(ctx)
	if err != nil {
		return err
	}
	body := catalogBody{Warehouse: warehouse.Join(s.opts.Warehouse, name.Catalog), Control: control, DefaultBranch: DefaultBranch}
	if name.Metalake != DefaultMetalake {
		body.Warehouse = warehouse.Join(s.opts.Warehouse, name.String())
	}
	marker, err := s.markWarehouse(&body)
	if err != nil {
		return err
	}
	req := ledger.Request{Line: store.Root, Author: anonymous, Message: "Create catalog " + name.String()}
	_, err = s.ledger.Update(ctx, req, func(tx *ledger.Tx) error {
		metalake := newRow(store.Key{Name: name.Metalake}, kindMetalake)
		if known, err := tx.Parent(ctx, metalake.Key); err != nil {
			return err
		} else if known != nil {
			metalake = known.Row
		} else if err := tx.Put(metalake, struct{}{}, nil); err != nil {
			return err
		}
		key := store.Key{Parent: metalake.ID, Name: name.Catalog}
		if taken, err := tx.Get(ctx, key); err != nil {
			return err
		} else if taken != nil {
			return refuse(ErrExists, "Catalog already exists: %s", name)
		}
		return tx.Put(newRow(key, kindCatalog), body, nil)
	})
	if marker != nil && err != nil && !errors.Is(err, ErrUnknownOutcome) {
		_ = marker.Remove()
	}
	return classify(err)
}

func (s *Service) createControlLine(ctx context.Context) (store.LineID, error) {
	control, err := s.ledger.CreateLine(ctx, 0, store.Point{}, false)
	if err != nil {
		return 0, err
	}
	_, err = s.ledger.Update(ctx, ledger.Request{Line: control, Author: anonymous}, func(tx *ledger.Tx) error {
		return errors.Join(
			Catalog{svc: s, control: control}.setRef(ctx, tx, newRow(refKey(DefaultBranch), BranchRef), store.Point{}, false),
			refEvent{Action: "create", Ref: DefaultBranch, Kind: BranchRef, New: EmptyCommit}.record(tx),
		)
	})
	return control, err
}

func newRow(key store.Key, kind store.Kind) store.Row {
	return store.Row{Key: key, Kind: kind, ID: uuid.NewString(), Creator: anonymous}
}

// Catalog is one catalog, as one request sees it.
type Catalog struct {
	svc           *Service
	name          Name
	catalogID     string
	warehouse     string
	area          *warehouse.Area
	control       store.LineID
	defaultBranch string

	once      *Once
	signature Signature
}

// Name is the catalog's name.
func (c Catalog) Name() Name { return c.name }

// Warehouse is the location under which the catalog puts new tables.
func (c Catalog) Warehouse() string { return c.warehouse }

// DefaultBranch is the name of the branch that the zero Revision means.
func (c Catalog) DefaultBranch() string { return c.defaultBranch }

// Catalog returns a catalog.
func (s *Service) Catalog(ctx context.Context, name Name) (Catalog, error) {
	entry, err := s.findCatalog(ctx, name)
	if err != nil {
		return Catalog{}, err
	}
	if entry == nil {
		return Catalog{}, refuse(ErrNoCatalog, "Catalog does not exist: %.200q. A warehouse is named [metalake.]catalog, and the default is %s", name, DefaultCatalog)
	}
	body, err := ledger.Decode[catalogBody](entry)
	if err != nil {
		return Catalog{}, err
	}
	area, err := s.area(body.Warehouse)
	return Catalog{
		svc: s, name: name, catalogID: entry.ID, warehouse: body.Warehouse, area: area, control: body.Control, defaultBranch: body.DefaultBranch,
	}, err
}

func (s *Service) findCatalog(ctx context.Context, name Name) (*ledger.Entry, error) {
	if !name.valid() {
		return nil, nil
	}
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return nil, err
	}
	metalake, err := root.Get(ctx, store.Key{Name: name.Metalake})
	if metalake == nil {
		return nil, err
	}
	return root.Get(ctx, store.Key{Parent: metalake.ID, Name: name.Catalog})
}
