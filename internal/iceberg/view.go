package iceberg

import (
	"cmp"
	"maps"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const viewFormatVersion = 1

// A View is one version of a view's metadata. It is immutable and safe for concurrent use.
type View struct {
	viewState
	file []byte
}

// viewState is shared between versions: its slices and maps are never written.
type viewState struct {
	uuid, location string
	properties     properties
	schemas        []*schema
	versionID      int
	versions       []*viewVersion
	log            []*logEntry
	unknown        []byte
}

var viewMembers = setOf("view-uuid", "format-version", "location", "properties", "schemas", "current-version-id",
	"versions", "version-log")

// JSON returns the whole metadata file. The caller must not modify it.
func (v *View) JSON() []byte { return v.file }

// UUID returns the view's id, which never changes.
func (v *View) UUID() string { return v.uuid }

// Location returns the view's base location, without a trailing slash.
func (v *View) Location() string { return v.location }

// Property returns a view property, or "" if it is not set.
func (v *View) Property(key string) string { return v.properties.values[key] }

// Properties returns a copy of the view's properties.
func (v *View) Properties() map[string]string { return maps.Clone(v.properties.values) }

// VersionID returns the id of the current version.
func (v *View) VersionID() int { return v.versionID }

// SchemaID returns the id of the current version's schema.
func (v *View) SchemaID() int { return find(v.versions, v.versionID).schemaID }

// Schema returns the current version's schema, as JSON. The caller must not modify it.
func (v *View) Schema() []byte { return find(v.schemas, v.SchemaID()).raw }

// ParseView reads a metadata file, and refuses one that Java could not use.
// The caller must not modify data afterwards.
func ParseView(data []byte) (*View, error) {
	n := parse("view metadata", data, fromFile)
	if version := n.get("format-version").integer(); version != viewFormatVersion {
		n.fail("Unsupported format version: %d", version)
	}
	v := viewState{
		uuid:       n.get("view-uuid").text(),
		location:   trimLocation(n.get("location").text()),
		properties: readProperties(n),
		schemas:    list(n.get("schemas"), readSchema),
		versionID:  n.get("current-version-id").integer(),
		versions:   list(n.get("versions"), readViewVersion),
		log:        list(n.get("version-log"), readVersionEntry),
		unknown:    unknownMembers(n, viewMembers),
	}
	if n.failed() {
		return nil, n.err()
	}
	if err := cmp.Or(checkUUID(v.uuid), checkUnique("schemas", v.schemas), checkUnique("versions", v.versions)); err != nil {
		return nil, err
	}
	return v.finish()
}

func (v *viewState) finish() (*View, error) {
	current := find(v.versions, v.versionID)
	if current == nil {
		return nil, invalid("Cannot find current version %d in view versions", v.versionID)
	}
	if find(v.schemas, current.schemaID) == nil {
		return nil, invalid("Cannot find current schema with id %d in schemas", current.schemaID)
	}
	if err := checkLocation(v.location); err != nil {
		return nil, err
	}
	return &View{*v, v.render()}, nil
}

// A ViewDefinition is what a request to create a view gives.
type ViewDefinition struct {
	UUID, Location  string
	Schema, Version jsontext.Value
	Properties      map[string]string
}

// NewView returns a view's first metadata: schema 0, with the field ids given, and version 1.
func NewView(def ViewDefinition, now time.Time) (*View, error) {
	schemaNode, versionNode := parseRequest("schema", def.Schema), parseRequest("view-version", def.Version)
	s, version := readSchema(schemaNode), readViewVersion(versionNode)
	if err := cmp.Or(schemaNode.err(), versionNode.err(), checkUUID(def.UUID)); err != nil {
		return nil, err
	}
	if len(version.dialects)+len(version.unsupported) == 0 {
		return nil, invalid("Cannot create view without specifying a query")
	}
	b := newViewBuilder(viewState{uuid: def.UUID, location: trimLocation(def.Location), properties: newProperties(nil)}, now)
	b.properties.set(def.Properties)
	if err := cmp.Or(b.addSchema(s), b.addVersion(version.with(1, 0)), b.setCurrentVersion(lastAddedID)); err != nil {
		return nil, err
	}
	return b.build()
}
