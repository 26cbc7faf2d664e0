package catalog

import (
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// MaxPropertyBytes bounds the keys and values of one entry's properties together.
const MaxPropertyBytes = 1 << 20

// locationProperty says where a namespace's new tables and views go.
const locationProperty = "location"

type namespaceBody struct {
	Properties map[string]string `json:"properties"`
	Unknown    jsontext.Value    `json:",embed"`
}

// CreateNamespace makes a namespace, whose parent must exist, and returns its properties.
func (b *Branch) CreateNamespace(ctx context.Context, path Path, properties map[string]string) (map[string]string, error) {
	_, properties, err := b.AddNamespace(ctx, path, properties)
	if err != nil {
		return nil, err
	}
	return b.withLocation(path, properties), nil
}

// AddNamespace is CreateNamespace for a caller that wants the id, and only the properties that are stored.
func (b *Branch) AddNamespace(ctx context.Context, path Path, properties map[string]string) (id string, stored map[string]string, err error) {
	made, _, err := write(ctx, b, "Create namespace "+path.String(), needs(Namespace, path, auth.Create), func(tx *ledger.Tx) (none newNamespace, _ error) {
		if err := reserve(ctx, tx, Namespace, path); err != nil {
			return none, err
		}
		if err := b.checkProperties(ctx, tx, path, nil, properties); err != nil {
			return none, err
		}
		row := newRow(ctx, path.key(), Namespace)
		return newNamespace{ID: row.ID, path: path}, tx.Put(row, namespaceBody{Properties: properties}, nil)
	})
	if made.Revised != nil {
		properties = made.Revised
	}
	return made.ID, properties, err
}

type newNamespace struct {
	ID      string            `json:"id"`
	Revised map[string]string `json:"revised,omitempty"` // its properties, if a rule has changed them
	path    Path
}

// LoadNamespace returns a namespace's properties.
func (b *Branch) LoadNamespace(ctx context.Context, path Path) (map[string]string, error) {
	entry, err := b.find(ctx, Namespace, path)
	if err != nil {
		return nil, err
	}
	body, err := ledger.Decode[namespaceBody](entry)
	if err != nil {
		return nil, err
	}
	return b.withLocation(path, body.Properties), nil
}

// withLocation adds the default location, which is not stored. Trino needs one.
func (b *Branch) withLocation(path Path, properties map[string]string) map[string]string {
	shown := map[string]string{locationProperty: warehouse.Join(b.warehouse, warehouse.Segment(path.String()))}
	maps.Copy(shown, properties)
	return shown
}

func (b *Branch) checkProperties(ctx context.Context, tx *ledger.Tx, path Path, before, after map[string]string) error {
	if size := sizeOf(after); size > MaxPropertyBytes {
		return refuse(ErrInvalid, "A namespace's properties may hold at most %d bytes, and these would hold %d", MaxPropertyBytes, size)
	}
	if location, set := after[locationProperty]; set && (location == "" || location != before[locationProperty]) {
		dir, err := b.area.ResolveDir(location)
		if err != nil || location == b.withLocation(path, nil)[locationProperty] {
			return err
		}
		return b.checkPlace(ctx, tx.Snapshot(), path, dir.AsDir())
	}
	return nil
}

// PropertyChanges reports what UpdateNamespace did with each key, in order of key.
type PropertyChanges struct {
	Updated []string `json:"updated"`
	Removed []string `json:"removed"`
	Missing []string `json:"missing"`
}

// UpdateNamespace removes some properties, and then sets some.
func (b *Branch) UpdateNamespace(ctx context.Context, path Path, set map[string]string, remove []string) (PropertyChanges, error) {
	done, _, err := write(ctx, b, "Update namespace "+path.String(), needs(Namespace, path, auth.Write), func(tx *ledger.Tx) (PropertyChanges, error) {
		return b.updateNamespace(ctx, tx, path, set, slices.Compact(slices.Sorted(slices.Values(remove))))
	})
	return done, err
}

func (b *Branch) updateNamespace(ctx context.Context, tx *ledger.Tx, path Path, set map[string]string, remove []string) (PropertyChanges, error) {
	done := PropertyChanges{Updated: slices.Sorted(maps.Keys(set))}
	entry, err := find(ctx, tx.Get, Namespace, path)
	if err != nil {
		return done, err
	}
	before, err := ledger.Decode[namespaceBody](entry)
	if err != nil {
		return done, err
	}
	after := namespaceBody{Properties: map[string]string{}, Unknown: before.Unknown}
	maps.Copy(after.Properties, before.Properties)
	for _, key := range remove {
		if _, present := after.Properties[key]; present {
			done.Removed = append(done.Removed, key)
		} else {
			done.Missing = append(done.Missing, key)
		}
		delete(after.Properties, key)
	}
	maps.Copy(after.Properties, set)
	if maps.Equal(before.Properties, after.Properties) {
		return done, nil
	}
	if err := b.checkProperties(ctx, tx, path, before.Properties, after.Properties); err != nil {
		return done, err
	}
	return done, tx.Put(entry.Row, after, nil)
}

// DropNamespace removes a namespace that holds nothing.
func (b *Branch) DropNamespace(ctx context.Context, path Path) error {
	return change(ctx, b, "Drop namespace "+path.String(), needs(Namespace, path, auth.Drop), func(tx *ledger.Tx) error { return dropNamespace(ctx, tx, path) })
}

func dropNamespace(ctx context.Context, tx *ledger.Tx, path Path) error {
	entry, err := find(ctx, tx.Get, Namespace, path)
	if err != nil {
		return err
	}
	if child, err := tx.AnyChild(ctx, path.asParent()); err != nil {
		return err
	} else if child != nil {
		return refuse(ErrNotEmpty, "Namespace %s is not empty: it holds %s %s", path, child.Kind, child.Name)
	}
	tx.Delete(entry.Key)
	return nil
}
