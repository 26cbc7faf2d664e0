package catalog

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

const kindClientSetting store.Kind = "client-setting"

// clientSetting is a document that a protocol's clients keep in a catalog for each other. Tarn does not obey it.
type clientSetting struct {
	Value   jsontext.Value `json:"value"`
	Unknown jsontext.Value `json:",embed"`
}

func findClientSetting(ctx context.Context, get getter, name string) (store.Row, clientSetting, error) {
	if err := checkName(name); err != nil {
		return store.Row{}, clientSetting{}, refuse(ErrInvalid, "Invalid setting %.100q: %v", name, err)
	}
	key := store.Key{Parent: "client-settings", Name: name}
	entry, err := get(ctx, key)
	if entry == nil {
		return newRow(ctx, key, kindClientSetting), clientSetting{}, err
	}
	body, err := ledger.Decode[clientSetting](entry)
	if err != nil {
		return store.Row{}, clientSetting{}, err
	}
	return entry.Row, *body, nil
}

// ClientSetting returns the JSON that was last stored under a name, or nil.
func (c Catalog) ClientSetting(ctx context.Context, name string) (jsontext.Value, error) {
	control, err := c.svc.ledger.Snapshot(ctx, c.control)
	if err != nil {
		return nil, err
	}
	_, setting, err := findClientSetting(ctx, control.Get, name)
	return setting.Value, err
}

// SetClientSetting stores JSON under a name, for all of the catalog's refs, and returns what it replaces.
func (c Catalog) SetClientSetting(ctx context.Context, name string, value jsontext.Value) (jsontext.Value, error) {
	if err := c.need(ctx, auth.Manage); err != nil {
		return nil, err
	}
	if len(value) > MaxContentBytes {
		return nil, refuse(ErrInvalid, "A setting may hold at most %d bytes", MaxContentBytes)
	}
	return writeRefs(ctx, c, "", func(tx *ledger.Tx) (jsontext.Value, error) {
		row, old, err := findClientSetting(ctx, tx.Get, name)
		if err != nil {
			return nil, err
		}
		err = errors.Join(tx.Put(row, clientSetting{value, old.Unknown}, nil), refEvent{Action: "configure"}.record(tx))
		tx.Header().Message = "Store the clients' setting " + name
		return old.Value, err
	})
}
