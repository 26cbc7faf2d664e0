package catalog

import (
	"maps"
	"time"

	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/store"
)

// About is what users say of a metalake, a catalog, a label or an asset.
type About struct {
	Comment    string            `json:"comment,omitzero"`
	Properties map[string]string `json:"properties,omitempty"`
}

// clone returns a copy that may be changed, and whose Properties is not nil.
func (a About) clone() About {
	properties := make(map[string]string, len(a.Properties))
	maps.Copy(properties, a.Properties)
	return About{a.Comment, properties}
}

func (a About) equal(other About) bool {
	return a.Comment == other.Comment && maps.Equal(a.Properties, other.Properties)
}

func (a About) check() error {
	if size := len(a.Comment) + sizeOf(a.Properties); size > MaxPropertyBytes {
		return refuse(ErrInvalid, "A comment and properties may hold at most %d bytes together, and these would hold %d", MaxPropertyBytes, size)
	}
	if _, nameless := a.Properties[""]; nameless {
		return refuse(ErrInvalid, "A property's name cannot be empty")
	}
	return nil
}

func sizeOf(properties map[string]string) (size int) {
	for key, value := range properties {
		size += len(key) + len(value)
	}
	return size
}

// Editable is what an Edit may change.
type Editable struct {
	Name string
	About
}

// Edit changes a copy of the current state. It runs again if the write loses a race.
type Edit func(*Editable) error

// apply returns what the edit makes of a name and an About, and whether that differs.
func (edit Edit) apply(name string, about About) (after Editable, changed bool, err error) {
	after = Editable{name, about.clone()}
	if err := edit(&after); err != nil {
		return after, false, err
	}
	return after, after.Name != name || !after.equal(about), after.check()
}

// Audit says who made something, and when. A time that is not known is zero.
type Audit struct {
	Creator          string
	Created, Updated time.Time
}

func auditOf(row store.Row, updatedMS int64) Audit {
	audit := Audit{Creator: auth.Handle(row.Creator).Name()}
	if id, err := uuid.Parse(row.ID); err == nil && id.Version() == 7 {
		audit.Created = time.Unix(id.Time().UnixTime()).UTC().Truncate(time.Millisecond)
	}
	if updatedMS != 0 {
		audit.Updated = time.UnixMilli(updatedMS).UTC()
	}
	return audit
}
