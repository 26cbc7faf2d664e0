package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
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

// Type says what a catalog's namespaces hold. It never changes.
type Type string

// The types of catalog.
const (
	Relational Type = "relational"
	Filesets   Type = "fileset"
	Messaging  Type = "messaging"
	Models     Type = "model"
)

var kindsOf = map[Type][]Kind{
	Relational: {Table, View, Function, DeltaTable}, Filesets: {Fileset}, Messaging: {Topic}, Models: {Model},
}

type catalogBody struct {
	Type          Type   `json:"type,omitzero"`
	Warehouse     string `json:"warehouse"`
	Marker        string `json:"marker,omitzero"` // a file in the warehouse; see checkShared
	About         `json:",embed"`
	Disabled      bool           `json:"disabled,omitzero"`
	UpdatedMS     int64          `json:"updated-ms,omitzero"`
	Control       store.LineID   `json:"control-line"` // holds its refs, settings and marks
	DefaultBranch string         `json:"default-branch"`
	Unknown       jsontext.Value `json:",embed"`
}

// Name names a catalog.
type Name struct{ Metalake, Catalog string }

// plainName admits only names that can go into URLs and directory names as they are.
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

// Catalog is one catalog, as one request sees it.
type Catalog struct {
	svc           *Service
	name          Name
	catalogID     string
	entry         *store.Row // on the root line
	catalogType   Type
	warehouse     string
	area          *warehouse.Area
	control       store.LineID
	defaultBranch string
	access        *access // nil for an admin

	once      *Once
	signature Signature
}

// Name is the catalog's name.
func (c Catalog) Name() Name { return c.name }

// Warehouse is the location under which the catalog puts new tables.
func (c Catalog) Warehouse() string { return c.warehouse }

// DefaultBranch is the name of the branch that the zero Revision means.
func (c Catalog) DefaultBranch() string { return c.defaultBranch }

// Type says what the catalog holds.
func (c Catalog) Type() Type { return c.catalogType }

func (c Catalog) admits(kind Kind) error {
	if !slices.Contains(kindsOf[c.catalogType], kind) {
		return refuse(ErrUnsupported, "Catalog %s is a %s catalog, and cannot hold a %s", c.name, c.catalogType, kind)
	}
	return nil
}

// Catalog returns a catalog that is not disabled, as the caller may see it.
func (s *Service) Catalog(ctx context.Context, name Name) (Catalog, error) {
	return s.openCatalog(ctx, name, enterCatalog)
}

// catalogEvenIfDisabled lets access be taken away before a catalog, or its metalake, is enabled again.
func (s *Service) catalogEvenIfDisabled(ctx context.Context, name Name) (Catalog, error) {
	return s.openCatalog(ctx, name, func(ctx context.Context, getParent, get getter, name Name) (*ledger.Entry, *catalogBody, error) {
		metalake, _, err := findMetalake(ctx, getParent, name.Metalake)
		return catalogIn(ctx, metalake, err, get, name)
	})
}

func (s *Service) openCatalog(ctx context.Context, name Name,
	find func(ctx context.Context, getParent, get getter, name Name) (*ledger.Entry, *catalogBody, error),
) (Catalog, error) {
	root, err := s.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return Catalog{}, err
	}
	entry, _, err := find(ctx, root.Get, root.Get, name)
	var access *access
	if id := s.Caller(ctx); err == nil && !id.Admin {
		if access, err = s.accessTo(ctx, root, id, name.Metalake, entry); err == nil && !access.admitted() {
			err = s.notAdmitted(ctx, name)
		}
	} else if err != nil { // Why it cannot be opened is not for everyone to know.
		err = firstError(s.needOnCatalog(ctx, root, name, auth.Use), err)
	}
	if err != nil {
		return Catalog{}, err
	}
	c, err := s.catalogOf(name, entry)
	c.access = access
	return c, err
}

// catalogOf returns a catalog in which everything is allowed.
func (s *Service) catalogOf(name Name, entry *ledger.Entry) (Catalog, error) {
	body, err := ledger.Decode[catalogBody](entry)
	if err != nil {
		return Catalog{}, err
	}
	area, err := s.area(body.Warehouse)
	return Catalog{
		svc: s, name: name, catalogID: entry.ID, entry: &entry.Row, catalogType: cmp.Or(body.Type, Relational),
		warehouse: body.Warehouse, area: area, control: body.Control, defaultBranch: body.DefaultBranch,
	}, err
}

func noCatalog(name Name) error {
	return refuse(ErrNoCatalog, "Catalog does not exist: %.200q. A warehouse is named [metalake.]catalog, and the default is %s", name, DefaultCatalog)
}

// findCatalog reads the metalake with getParent, and the catalog with get.
func findCatalog(ctx context.Context, getParent, get getter, name Name) (*ledger.Entry, *catalogBody, error) {
	metalake, _, err := enterMetalake(ctx, getParent, name.Metalake)
	return catalogIn(ctx, metalake, err, get, name)
}

// catalogIn goes on from the look-up of a metalake, which ended with err.
func catalogIn(ctx context.Context, metalake *ledger.Entry, err error, get getter, name Name) (*ledger.Entry, *catalogBody, error) {
	if errors.Is(err, ErrNoMetalake) || !plainName(name.Catalog) {
		return nil, nil, noCatalog(name)
	} else if err != nil {
		return nil, nil, err
	}
	entry, err := get(ctx, store.Key{Parent: metalake.ID, Name: name.Catalog})
	if entry == nil || entry.Kind != kindCatalog {
		return nil, nil, firstError(err, noCatalog(name))
	}
	body, err := ledger.Decode[catalogBody](entry)
	return entry, body, err
}

// enterCatalog is findCatalog for an operation that a disabled catalog refuses.
func enterCatalog(ctx context.Context, getParent, get getter, name Name) (*ledger.Entry, *catalogBody, error) {
	entry, body, err := findCatalog(ctx, getParent, get, name)
	if err == nil && body.Disabled {
		err = refuse(ErrCatalogDisabled, "Catalog %s is disabled", name)
	}
	return entry, body, err
}

// eachCatalog visits the row of every catalog, with its metalake's.
func eachCatalog(ctx context.Context, root ledger.Snapshot, visit func(metalake, catalog store.Row) error) error {
	for metalake, err := range children(ctx, root, "", kindMetalake) {
		if err != nil {
			return err
		}
		for row, err := range children(ctx, root, metalake.ID, kindCatalog) {
			if err == nil {
				err = visit(metalake, row)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// eachHome is eachCatalog without those whose rows are damaged.
func eachHome(ctx context.Context, root ledger.Snapshot, visit func(metalake, catalog store.Row, home Home) error) error {
	return eachCatalog(ctx, root, func(metalake, row store.Row) error {
		if home, sound := HomeOf(row); sound {
			return visit(metalake, row, home)
		}
		return nil
	})
}
