package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// A model's versions are rows under its id, which no name can spell, so a rename moves none.
//
// Invariant: a commit that writes a version gives its model a body that it has never had.
// So watching a model watches its versions, and two equal bodies have equal versions.

// Limits on models.
const (
	MaxAliases = 10_000 // of all of a model's versions
	MaxURIs    = 32     // of one version
)

const kindVersion store.Kind = "model-version"

const versionsPrefix = "\x01versions/"

func versionsParent(modelID string) string { return versionsPrefix + modelID }

// modelOf returns the id of the model whose version is at key, if one can be.
func modelOf(key store.Key) (string, bool) { return strings.CutPrefix(key.Parent, versionsPrefix) }

func versionKey(modelID string, number int64) store.Key {
	return store.Key{Parent: versionsParent(modelID), Name: fmt.Sprintf("%010d", number)}
}

type modelState struct {
	Next     int64            `json:"next-version"`
	Aliases  map[string]int64 `json:"aliases,omitempty"`
	Revision string           `json:"revision,omitzero"` // new with each change to a version
	Unknown  jsontext.Value   `json:",embed"`
}

type versionBody struct {
	About     `json:",embed"`
	URIs      map[string]string `json:"uris"`
	UpdatedMS int64             `json:"updated-ms,omitzero"`
	Unknown   jsontext.Value    `json:",embed"`
}

// VersionDraft is what a user chooses of a model's version.
type VersionDraft struct {
	About
	// URIs says, by name, where its files are. Tarn only records them.
	URIs    map[string]string
	Aliases []string
	// TakeAliases moves an alias that another version has, which is otherwise refused.
	TakeAliases bool
}

// ModelVersion is one version of a model.
type ModelVersion struct {
	Number int64
	VersionDraft
	Audit
}

// CreateModel makes a model that has no version.
func (b *Branch) CreateModel(ctx context.Context, path Path, about About) (Asset, error) {
	return b.createAsset(ctx, Model, path, about, func(_ *ledger.Tx, _ store.Row, body *assetBody) error {
		body.Model = &modelState{}
		return nil
	})
}

func (m *modelState) aliasesByVersion() map[int64][]string {
	aliases := map[int64][]string{}
	for _, alias := range slices.Sorted(maps.Keys(m.Aliases)) {
		aliases[m.Aliases[alias]] = append(aliases[m.Aliases[alias]], alias)
	}
	return aliases
}

func describeVersion(row store.Row, aliases map[int64][]string) (ModelVersion, error) {
	body, err := decodeRow[versionBody](row)
	if err != nil {
		return ModelVersion{}, err
	}
	number, err := strconv.ParseInt(row.Name, 10, 64)
	draft := VersionDraft{About: body.clone(), URIs: maps.Clone(body.URIs), Aliases: aliases[number]}
	return ModelVersion{number, draft, auditOf(row, body.UpdatedMS)}, err
}

// findVersion takes a number or an alias.
func findVersion(ctx context.Context, get getter, model *ledger.Entry, state *modelState, which string) (*ledger.Entry, ModelVersion, error) {
	number, known := state.Aliases[which]
	if n, err := strconv.ParseInt(which, 10, 64); err == nil {
		number, known = n, true
	}
	if known {
		if entry, err := get(ctx, versionKey(model.ID, number)); err != nil {
			return nil, ModelVersion{}, err
		} else if entry != nil {
			version, err := describeVersion(entry.Row, state.aliasesByVersion())
			return entry, version, err
		}
	}
	return nil, ModelVersion{}, refuse(ErrNoVersion, "Model %s has no version %.100q", pathOf(model.Key), which)
}

// Versions returns a model's versions, oldest first.
func (b *Branch) Versions(ctx context.Context, path Path) ([]ModelVersion, error) {
	snapshot, err := b.allowed(ctx, Model, path, auth.Read)
	if err != nil {
		return nil, err
	}
	model, body, err := findAsset(ctx, snapshot.Get, Model, path)
	if err != nil {
		return nil, err
	}
	aliases := body.Model.aliasesByVersion()
	return describeAll(ctx, snapshot, versionsParent(model.ID), kindVersion, func(row store.Row) (ModelVersion, error) {
		return describeVersion(row, aliases)
	})
}

// Version returns a model's version by its number, in decimal, or by an alias.
func (b *Branch) Version(ctx context.Context, path Path, which string) (ModelVersion, error) {
	snapshot, err := b.allowed(ctx, Model, path, auth.Read)
	if err != nil {
		return ModelVersion{}, err
	}
	model, body, err := findAsset(ctx, snapshot.Get, Model, path)
	if err != nil {
		return ModelVersion{}, err
	}
	_, version, err := findVersion(ctx, snapshot.Get, model, body.Model, which)
	return version, err
}

// AddVersion gives a model its next version.
func (b *Branch) AddVersion(ctx context.Context, path Path, draft VersionDraft) (ModelVersion, error) {
	return b.writeVersion(ctx, "Add a version to", path, func(tx *ledger.Tx, model *ledger.Entry, state *modelState) (ModelVersion, error) {
		number := state.Next
		state.Next++
		return state.put(tx, newRow(ctx, versionKey(model.ID, number), kindVersion), number, versionBody{}, draft)
	})
}

// AlterVersion edits a copy of a version. The edit runs again if the write loses a race.
func (b *Branch) AlterVersion(ctx context.Context, path Path, which string, edit func(*VersionDraft) error) (ModelVersion, error) {
	return b.writeVersion(ctx, "Alter a version of", path, func(tx *ledger.Tx, model *ledger.Entry, state *modelState) (ModelVersion, error) {
		entry, version, err := findVersion(ctx, tx.Get, model, state, which)
		if err != nil {
			return version, err
		}
		body, err := ledger.Decode[versionBody](entry)
		if err = firstError(err, edit(&version.VersionDraft)); err != nil {
			return version, err
		}
		return state.put(tx, entry.Row, version.Number, versionBody{UpdatedMS: time.Now().UnixMilli(), Unknown: body.Unknown}, version.VersionDraft)
	})
}

// DropVersion removes a version and its aliases.
func (b *Branch) DropVersion(ctx context.Context, path Path, which string) error {
	_, err := b.writeVersion(ctx, "Drop a version of", path, func(tx *ledger.Tx, model *ledger.Entry, state *modelState) (ModelVersion, error) {
		entry, version, err := findVersion(ctx, tx.Get, model, state, which)
		if err == nil {
			tx.Delete(entry.Key)
			state.forgetAliases(version.Number)
		}
		return version, err
	})
	return err
}

// writeVersion gives decide a copy of the model's state to change, and stores that.
func (b *Branch) writeVersion(ctx context.Context, verb string, path Path, decide func(*ledger.Tx, *ledger.Entry, *modelState) (ModelVersion, error)) (ModelVersion, error) {
	version, _, err := write(ctx, b, fmt.Sprintf("%s model %s", verb, path), needs(Model, path, auth.Write), func(tx *ledger.Tx) (ModelVersion, error) {
		model, body, err := findAsset(ctx, tx.Get, Model, path)
		if err != nil {
			return ModelVersion{}, err
		}
		next, state := *body, *body.Model
		state.Aliases, state.Revision = map[string]int64{}, newID()
		maps.Copy(state.Aliases, body.Model.Aliases)
		next.Model, next.UpdatedMS = &state, time.Now().UnixMilli()
		version, err := decide(tx, model, &state)
		if err != nil {
			return version, err
		}
		return version, tx.Put(model.Row, next, nil)
	})
	return version, err
}

func (m *modelState) forgetAliases(number int64) {
	maps.DeleteFunc(m.Aliases, func(_ string, of int64) bool { return of == number })
}

func (m *modelState) put(tx *ledger.Tx, row store.Row, number int64, body versionBody, draft VersionDraft) (ModelVersion, error) {
	if err := draft.check(); err != nil {
		return ModelVersion{}, err
	}
	draft.Aliases = slices.Compact(slices.Sorted(slices.Values(draft.Aliases)))
	m.forgetAliases(number)
	for _, alias := range draft.Aliases {
		if other, taken := m.Aliases[alias]; taken && !draft.TakeAliases {
			return ModelVersion{}, refuse(ErrExists, "Alias %s already names version %d", alias, other)
		}
		m.Aliases[alias] = number
	}
	if len(m.Aliases) > MaxAliases {
		return ModelVersion{}, refuse(ErrInvalid, "A model may have at most %d aliases", MaxAliases)
	}
	body.About, body.URIs, draft.TakeAliases = draft.About, draft.URIs, false
	return ModelVersion{number, draft, auditOf(row, body.UpdatedMS)}, tx.Put(row, body, nil)
}

func (d VersionDraft) check() error {
	if len(d.URIs) == 0 || len(d.URIs) > MaxURIs || sizeOf(d.URIs) > MaxPropertyBytes {
		return refuse(ErrInvalid, "A version takes from 1 to %d URIs, of at most %d bytes together", MaxURIs, MaxPropertyBytes)
	}
	for name, uri := range d.URIs {
		if err := checkName(name); err != nil {
			return refuse(ErrInvalid, "Invalid URI name %.100q: %v", name, err)
		} else if strings.TrimSpace(uri) == "" {
			return refuse(ErrInvalid, "A version's URI cannot be empty")
		}
	}
	for _, alias := range d.Aliases {
		if err := checkName(alias); err != nil {
			return refuse(ErrInvalid, "Invalid alias %.100q: %v", alias, err)
		} else if strings.Trim(strings.TrimLeft(alias, "+-"), "0123456789") == "" {
			return refuse(ErrInvalid, "Invalid alias %.100q: it would be taken for a version's number", alias)
		}
	}
	return d.About.check()
}
