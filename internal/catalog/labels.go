package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// Limits on labels' values.
const (
	MaxLabelValues     = 1000
	MaxLabelValueBytes = 1024
)

type labelBody struct {
	About     `json:",embed"`
	Allowed   *[]string      `json:"allowed-values,omitzero"`
	Owner     Owner          `json:"owner,omitzero"`
	UpdatedMS int64          `json:"updated-ms,omitzero"`
	Unknown   jsontext.Value `json:",embed"`
}

// Label is a word that a metalake defines, to be put on what its catalogs hold.
// They hold it by id, so a rename or a drop is one row, and takes effect everywhere at once.
type Label struct {
	Name string
	About
	// Allowed, unless it is nil, lists the only values that it may be given.
	Allowed *[]string
	Owner   Owner
	Audit

	id string
}

func describeLabel(row store.Row) (Label, error) {
	body, err := decodeRow[labelBody](row)
	if err != nil {
		return Label{}, err
	}
	return Label{row.Name, body.clone(), body.Allowed, body.Owner.orCreator(row).shown(), auditOf(row, body.UpdatedMS), row.ID}, nil
}

func checkLabelName(name string) error {
	if err := checkName(name); err != nil {
		return refuse(ErrInvalid, "Invalid label name %.200q: %v", name, err)
	}
	return nil
}

func checkLabelValues(values []string) error {
	if len(values) > MaxLabelValues || slices.ContainsFunc(values, func(v string) bool { return v == "" || len(v) > MaxLabelValueBytes }) {
		return refuse(ErrInvalid, "A label takes at most %d values, each of 1 to %d bytes", MaxLabelValues, MaxLabelValueBytes)
	}
	return nil
}

func noLabel(name string) error { return refuse(ErrNoLabel, "Label does not exist: %s", Path{name}) }

func findLabel(ctx context.Context, getParent, get getter, metalake, name string) (*ledger.Entry, *labelBody, error) {
	parent, _, err := enterMetalake(ctx, getParent, metalake)
	if err != nil {
		return nil, nil, err
	}
	if checkName(name) == nil {
		if entry, err := get(ctx, store.Key{Parent: labelsParent(parent.ID), Name: name}); err != nil {
			return nil, nil, err
		} else if entry != nil && entry.Kind == kindLabel {
			body, err := ledger.Decode[labelBody](entry)
			return entry, body, err
		}
	}
	return nil, nil, noLabel(name)
}

// Labels returns a metalake's labels, in bytewise order of name.
func (s *Service) Labels(ctx context.Context, metalake string) ([]Label, error) {
	root, err := s.rootIfAllowed(ctx, metalake, auth.Use)
	if err != nil {
		return nil, err
	}
	parent, _, err := enterMetalake(ctx, root.Get, metalake)
	if err != nil {
		return nil, err
	}
	return describeAll(ctx, root, labelsParent(parent.ID), kindLabel, describeLabel)
}

// definedLabels is Labels for the catalog's own metalake, whatever that is now called.
func (c Catalog) definedLabels(ctx context.Context) ([]Label, error) {
	root, err := c.svc.ledger.Snapshot(ctx, store.Root)
	if err != nil {
		return nil, err
	}
	return describeAll(ctx, root, labelsParent(c.entry.Parent), kindLabel, describeLabel)
}

// Label returns one label.
func (s *Service) Label(ctx context.Context, metalake, name string) (Label, error) {
	root, err := s.rootIfAllowed(ctx, metalake, auth.Use)
	if err != nil {
		return Label{}, err
	}
	entry, _, err := findLabel(ctx, root.Get, root.Get, metalake, name)
	if err != nil {
		return Label{}, err
	}
	return describeLabel(entry.Row)
}

// CreateLabel defines a label. See Label.Allowed.
func (s *Service) CreateLabel(ctx context.Context, metalake, name string, about About, allowed *[]string) (Label, error) {
	err := firstError(checkLabelName(name), about.check())
	if err == nil && allowed != nil {
		err = checkLabelValues(*allowed)
	}
	if err != nil {
		return Label{}, err
	}
	return writeRoot(ctx, s, "Create label "+name, func(tx *ledger.Tx) (Label, error) {
		if err := s.needOnMetalake(ctx, tx.Snapshot(), metalake, auth.Manage); err != nil {
			return Label{}, err
		}
		parent, _, err := enterMetalake(ctx, tx.Parent, metalake)
		if err != nil {
			return Label{}, err
		}
		row := newRow(ctx, store.Key{Parent: labelsParent(parent.ID), Name: name}, kindLabel)
		return putUnder(ctx, tx, row, name, labelBody{About: about, Allowed: allowed}, describeLabel)
	})
}

// labelToChange is findLabel for the label's owner, or for whoever manages its metalake.
func (s *Service) labelToChange(ctx context.Context, tx *ledger.Tx, metalake, name string) (*ledger.Entry, *labelBody, error) {
	if err := s.needOnMetalake(ctx, tx.Snapshot(), metalake, auth.Use); err != nil {
		return nil, nil, err
	}
	entry, body, err := findLabel(ctx, tx.Parent, tx.Get, metalake, name)
	if err == nil && !body.Owner.orCreator(entry.Row).includes(s.Caller(ctx)) {
		err = s.needOnMetalake(ctx, tx.Snapshot(), metalake, auth.Manage)
	}
	return entry, body, err
}

// AlterLabel edits a label.
func (s *Service) AlterLabel(ctx context.Context, metalake, name string, edit Edit) (Label, error) {
	return writeRoot(ctx, s, "Alter label "+name, func(tx *ledger.Tx) (Label, error) {
		entry, body, err := s.labelToChange(ctx, tx, metalake, name)
		if err != nil {
			return Label{}, err
		}
		after, changed, err := edit.apply(name, body.About)
		if err = firstError(err, checkLabelName(after.Name)); err != nil {
			return Label{}, err
		} else if !changed {
			return describeLabel(entry.Row)
		}
		next := *body
		next.About, next.UpdatedMS = after.About, time.Now().UnixMilli()
		return putUnder(ctx, tx, entry.Row, after.Name, next, describeLabel)
	})
}

// SetLabelOwner gives a label to another owner.
func (s *Service) SetLabelOwner(ctx context.Context, metalake, name string, owner Owner) error {
	return changeRoot(ctx, s, "Set the owner of label "+name, func(tx *ledger.Tx) error {
		entry, body, err := s.labelToChange(ctx, tx, metalake, name)
		if err != nil {
			return err
		}
		next := *body
		if next.Owner, err = s.storedOwner(ctx, owner); err != nil {
			return err
		}
		return tx.Put(entry.Row, next, nil)
	})
}

// DropLabel removes a label, and so takes it off everything.
func (s *Service) DropLabel(ctx context.Context, metalake, name string) error {
	return changeRoot(ctx, s, "Drop label "+name, func(tx *ledger.Tx) error {
		entry, _, err := s.labelToChange(ctx, tx, metalake, name)
		if err == nil {
			tx.Delete(entry.Key)
		}
		return err
	})
}
