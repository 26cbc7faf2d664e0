package catalog

import (
	"context"
	"errors"
	"fmt"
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
	kindBranch   store.Kind = "branch"

	refsParent = "refs"
)

type catalogBody struct {
	Warehouse     string         `json:"warehouse"`
	Marker        string         `json:"marker,omitzero"` // a file in the warehouse; see checkShared
	Control       store.LineID   `json:"control-line"`
	DefaultBranch string         `json:"default-branch"`
	Unknown       jsontext.Value `json:",embed"`
}

type branchBody struct {
	Line    store.LineID   `json:"line"`
	Unknown jsontext.Value `json:",embed"`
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
	branch, err := s.ledger.CreateLine(ctx)
	if err != nil {
		return 0, err
	}
	control, err := s.ledger.CreateLine(ctx)
	if err != nil {
		return 0, err
	}
	req := ledger.Request{Line: control, Author: anonymous, Message: "Create branch " + DefaultBranch}
	_, err = s.ledger.Update(ctx, req, func(tx *ledger.Tx) error {
		return tx.Put(newRow(store.Key{Parent: refsParent, Name: DefaultBranch}, kindBranch), branchBody{Line: branch}, nil)
	})
	return control, err
}

// anonymous is the author of a change that nobody signed in to make.
const anonymous = "anonymous"

func newRow(key store.Key, kind store.Kind) store.Row {
	return store.Row{Key: key, Kind: kind, ID: uuid.NewString(), Creator: anonymous}
}

// Branch is a catalog's branch, as one request sees it.
type Branch struct {
	svc       *Service
	catalogID string
	warehouse string
	area      *warehouse.Area
	line      store.LineID
	once      *Once
}

// Warehouse is the location under which the catalog puts new tables.
func (b *Branch) Warehouse() string { return b.warehouse }

// catalogLines are those that the last request to a catalog read. The next is likely
// to read the same, so it asks for their heads in one query and not in three.
type catalogLines [3]store.LineID

// Branch returns a catalog's default branch.
func (s *Service) Branch(ctx context.Context, name Name) (*Branch, error) {
	known, _ := s.lines.Load(name)
	lines, _ := known.(catalogLines)
	if known != nil {
		if err := s.ledger.Prefetch(ctx, lines[:]...); err != nil {
			return nil, err
		}
	}
	entry, err := s.findCatalog(ctx, name)
	if err != nil {
		return nil, err
	}
	if entry == nil {
		return nil, refuse(ErrNoCatalog, "Catalog does not exist: %.200q. A warehouse is named [metalake.]catalog, and the default is %s", name, DefaultCatalog)
	}
	catalog, err := ledger.Decode[catalogBody](entry)
	if err != nil {
		return nil, err
	}
	control, err := s.ledger.Snapshot(ctx, catalog.Control)
	if err != nil {
		return nil, err
	}
	ref, err := control.Get(ctx, store.Key{Parent: refsParent, Name: catalog.DefaultBranch})
	if err != nil {
		return nil, err
	}
	if ref == nil {
		return nil, fmt.Errorf("catalog %s has lost its default branch %q", name, catalog.DefaultBranch)
	}
	branch, err := ledger.Decode[branchBody](ref)
	if err != nil {
		return nil, err
	}
	area, err := s.area(catalog.Warehouse)
	if err != nil {
		return nil, err
	}
	if now := (catalogLines{store.Root, catalog.Control, branch.Line}); now != lines && !s.exclusive {
		s.lines.Store(name, now)
	}
	return &Branch{svc: s, catalogID: entry.ID, warehouse: catalog.Warehouse, area: area, line: branch.Line}, nil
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
