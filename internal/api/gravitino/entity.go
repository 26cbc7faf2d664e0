package gravitino

import (
	"maps"
	"slices"
	"time"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// named is what a request to create anything gives.
type named struct {
	Name       string            `json:"name"`
	Comment    string            `json:"comment"`
	Properties map[string]string `json:"properties"`
}

func (n named) about() catalog.About {
	return catalog.About{Comment: n.Comment, Properties: n.Properties}
}

// take removes a property that is stored in some other way.
func (n named) take(key string) string {
	value := n.Properties[key]
	delete(n.Properties, key)
	return value
}

// commentProperty is where Iceberg's clients keep the comment of a namespace, a table or a view.
const commentProperty = "comment"

func (n named) icebergProperties() (map[string]string, error) {
	properties := with(n.Properties)
	if n.Comment == "" {
		return properties, nil
	}
	if other, set := properties[commentProperty]; set && other != n.Comment {
		return nil, invalid("The comment and the property %s differ, and Iceberg has one place for both", commentProperty)
	}
	properties[commentProperty] = n.Comment
	return properties, nil
}

func fromIcebergProperties(properties map[string]string) catalog.About {
	about := catalog.About{Comment: properties[commentProperty], Properties: with(properties)}
	delete(about.Properties, commentProperty)
	return about
}

// with returns a copy of properties, with some keys and values added.
func with(properties map[string]string, pairs ...string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, properties)
	for pair := range slices.Chunk(pairs, 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

type audit struct {
	Creator  string    `json:"creator,omitzero"`
	Created  time.Time `json:"createTime,omitzero"`
	Modified time.Time `json:"lastModifiedTime,omitzero"`
}

// entity is what a reply says of anything. Its callers add the rest.
func entity(name string, about catalog.About, a catalog.Audit) map[string]any {
	e := map[string]any{"name": name, "properties": about.Properties, "audit": audit{a.Creator, a.Created, a.Updated}}
	if about.Comment != "" {
		e["comment"] = about.Comment
	}
	return e
}

// auditAfter is for the reply to a write that has landed, which can do without it.
func (q *request) auditAfter(kind catalog.Kind, path catalog.Path) catalog.Audit {
	found, _ := q.branch.Audit(q.ctx, kind, path)
	return found
}
