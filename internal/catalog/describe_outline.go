package catalog

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/iceberg"
)

// outline is what is current in a table's or a view's metadata file.
type outline struct {
	heading
	columns             []column
	identifiers         string
	partitioning, order layout
	totals              map[string]string // the current snapshot's summary
	refs                map[string]string // Iceberg's own but main, and their snapshots
	sql                 map[string]string // by dialect
}

type heading struct {
	FormatVersion jsontext.Value    `json:"format-version"`
	Location      string            `json:"location"`
	Properties    map[string]string `json:"properties"`
}

// outlineFile has the members of both kinds of file.
type outlineFile struct {
	heading
	SchemaID int `json:"current-schema-id"`
	Schemas  []struct {
		ID          int      `json:"schema-id"`
		Fields      []column `json:"fields"`
		Identifiers []int    `json:"identifier-field-ids"`
	} `json:"schemas"`
	SpecID int `json:"default-spec-id"`
	Specs  []struct {
		ID     int           `json:"spec-id"`
		Fields []layoutField `json:"fields"`
	} `json:"partition-specs"`
	OrderID int `json:"default-sort-order-id"`
	Orders  []struct {
		ID     int           `json:"order-id"`
		Fields []layoutField `json:"fields"`
	} `json:"sort-orders"`
	Snapshots []struct {
		ID      int64             `json:"snapshot-id"`
		Summary map[string]string `json:"summary"`
	} `json:"snapshots"`
	Refs map[string]struct {
		SnapshotID int64 `json:"snapshot-id"`
	} `json:"refs"`
	VersionID int `json:"current-version-id"`
	Versions  []struct {
		ID              int `json:"version-id"`
		SchemaID        int `json:"schema-id"`
		Representations []struct {
			Dialect string `json:"dialect"`
			SQL     string `json:"sql"`
		} `json:"representations"`
	} `json:"versions"`
}

func outlineOf(doc document) (outline, error) {
	content := doc.JSON()
	table, isTable := doc.(*iceberg.Table)
	if isTable {
		content = table.Unstamped().RefsJSON()
	}
	var f outlineFile
	if err := json.Unmarshal(content, &f, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return outline{}, err
	}
	o := outline{heading: f.heading, refs: map[string]string{}, sql: map[string]string{}}
	for _, version := range f.Versions {
		if version.ID == f.VersionID {
			f.SchemaID = version.SchemaID
			for _, r := range version.Representations {
				o.sql[r.Dialect] = r.SQL
			}
		}
	}
	o.readLayout(&f)
	if isTable {
		o.readSnapshots(&f, table.Summary().SnapshotID)
	}
	return o, nil
}

func (o *outline) readLayout(f *outlineFile) {
	var identifiers []layoutField
	for _, schema := range f.Schemas {
		if schema.ID == f.SchemaID {
			o.columns = flatten(nil, schema.Fields, -1, "")
			for _, id := range schema.Identifiers {
				identifiers = append(identifiers, layoutField{Source: id, Transform: "identity"})
			}
		}
	}
	columns := columnsByID(o.columns)
	o.identifiers = layoutOf(identifiers, columns).text
	for _, spec := range f.Specs {
		if spec.ID == f.SpecID {
			o.partitioning = layoutOf(spec.Fields, columns)
		}
	}
	for _, order := range f.Orders {
		if order.ID == f.OrderID {
			o.order = layoutOf(order.Fields, columns)
		}
	}
}

func (o *outline) readSnapshots(f *outlineFile, current int64) {
	if current == -1 {
		o.totals = map[string]string{"total-records": "0"}
	}
	for _, snapshot := range f.Snapshots {
		if snapshot.ID == current {
			o.totals = snapshot.Summary
		}
	}
	for name, ref := range f.Refs {
		if name != "main" {
			o.refs[name] = strconv.FormatInt(ref.SnapshotID, 10)
		}
	}
}

// layoutField is a field of a partition spec or of a sort order.
type layoutField struct {
	Source    int    `json:"source-id"`
	Transform string `json:"transform"`
	Direction string `json:"direction"`
	NullOrder string `json:"null-order"`
}

// layout is a list of fields: with columns' ids to compare, and with their names to show.
type layout struct{ identity, text string }

func layoutOf(fields []layoutField, columns map[int]column) layout {
	var identities, texts []string
	for _, f := range fields {
		shown := cmp.Or(columns[f.Source].path, "#"+strconv.Itoa(f.Source))
		if f.Transform != "identity" {
			shown = f.Transform + "(" + shown + ")"
		}
		identities = append(identities, fmt.Sprint(f))
		texts = append(texts, strings.TrimSpace(shown+" "+f.Direction+" "+f.NullOrder))
	}
	return layout{strings.Join(identities, ""), strings.Join(texts, ", ")}
}
