package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/predicate"
)

// Limits on Edits.
const (
	MaxEdits     = 100
	MaxEditBytes = 64 << 10
)

// Edits changes the properties of an entry of any kind.
type Edits struct {
	Set map[string]string `json:"set,omitempty"`
	// SetExpr has CEL expressions. Each sees the entry as it was before any of the edits.
	SetExpr map[string]string `json:"set-expr,omitempty"`
	Unset   []string          `json:"unset,omitempty"`
}

func (e Edits) keys() []string {
	return slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(e.Set)), slices.Collect(maps.Keys(e.SetExpr)), e.Unset)))
}

// editor is Edits, compiled.
type editor struct {
	Edits
	expressions map[string]*predicate.Expression
}

func (e Edits) compile(scope *predicate.Scope) (editor, error) {
	compiled, keys, size := editor{e, map[string]*predicate.Expression{}}, e.keys(), sizeOf(e.Set)+sizeOf(e.SetExpr)
	for i, key := range keys {
		if size += len(key); key == "" || i > 0 && key == keys[i-1] {
			return compiled, refuse(ErrInvalid, "Each property to set or unset needs a name of its own, and %.100q is not one", key)
		}
	}
	if len(keys) > MaxEdits || size > MaxEditBytes {
		return compiled, refuse(ErrInvalid, "At most %d properties can be set or unset, in at most %d bytes", MaxEdits, MaxEditBytes)
	}
	for _, key := range slices.Sorted(maps.Keys(e.SetExpr)) {
		var err error
		if compiled.expressions[key], err = scope.Text(e.SetExpr[key]); err != nil {
			return compiled, explainCEL(err, "Invalid expression for property "+Path{key}.String())
		}
	}
	return compiled, nil
}

// explainCEL makes a refusal of an expression's own error, and leaves any other.
func explainCEL(err error, what string) error {
	if failure, ok := errors.AsType[*predicate.Error](err); ok {
		return refuse(ErrInvalid, "%s: %s", what, failure.Message)
	}
	return err
}

// apply edits target, which tx has as it is now, with the expressions' variables. It reports whether that changed it.
func (e editor) apply(ctx context.Context, b *Branch, tx *ledger.Tx, target seen, variables predicate.Subject) (changed bool, err error) {
	set := maps.Clone(e.Set)
	if set == nil {
		set = map[string]string{}
	}
	computed := 0
	for key, expression := range e.expressions {
		if set[key], err = expression.Value(ctx, variables); err != nil {
			return false, explainCEL(err, "The expression for property "+Path{key}.String()+" failed")
		} else if computed += len(set[key]); computed > MaxEditBytes { // A commit holds those of all of its entries in memory.
			return false, refuse(ErrInvalid, "Expressions may give one entry at most %d bytes of properties", MaxEditBytes)
		}
	}
	about, _, err := target.about(ctx, true)
	if err != nil {
		return false, err
	}
	maps.DeleteFunc(set, func(key, value string) bool {
		old, has := about.Properties[key]
		return has && old == value
	})
	unset := slices.DeleteFunc(slices.Clone(e.Unset), func(key string) bool {
		_, has := about.Properties[key]
		return !has
	})
	if len(set)+len(unset) == 0 {
		return false, nil
	}
	return true, b.setProperties(ctx, tx, target.entry, set, unset)
}

func (b *Branch) setProperties(ctx context.Context, tx *ledger.Tx, entry *ledger.Entry, set map[string]string, unset []string) (err error) {
	switch kind, path := entry.Kind, pathOf(entry.Key); {
	case kind == Namespace:
		_, err = b.updateNamespace(ctx, tx, path, set, unset)
	case isAsset(kind):
		_, err = alterAsset(ctx, tx, kind, path, func(e *Editable) error {
			maps.Copy(e.Properties, set)
			maps.DeleteFunc(e.Properties, func(key, _ string) bool { return slices.Contains(unset, key) })
			return nil
		})
	case kind == Table || kind == View:
		updates := make([]jsontext.Value, 2)
		for i, update := range []map[string]any{{"action": "set-properties", "updates": set}, {"action": "remove-properties", "removals": unset}} {
			if updates[i], err = json.Marshal(update); err != nil {
				return refuse(ErrInvalid, "A property must be UTF-8")
			}
		}
		_, err = b.applyUpdates(ctx, tx, kind, path, updates)
	default:
		err = refuse(ErrUnsupported, "A %s has no properties", kind)
	}
	return err
}
