package gravitino

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// defaultURIProperty, on a version or else on its model, chooses among several URIs.
const defaultURIProperty = "default-uri-name"

func showVersion(v catalog.ModelVersion) map[string]any {
	shown := entity("", v.About, v.Audit)
	delete(shown, "name")
	shown["version"], shown["aliases"], shown["uris"] = v.Number, v.Aliases, v.URIs
	if uri, has := v.URIs[catalog.Unnamed]; has {
		shown["uri"] = uri
	}
	return shown
}

func versionReply(v catalog.ModelVersion, err error) (reply, error) {
	return reply{"modelVersion": showVersion(v)}, err
}

// onVersion keeps numbers and aliases apart, which the catalog takes alike.
func onVersion(serve func(q *request, which string) (reply, error)) func(*request) (reply, error) {
	return inCatalog(func(q *request) (reply, error) {
		number, byNumber := q.args["version"]
		which := cmp.Or(number, q.args["alias"])
		if _, err := strconv.ParseInt(which, 10, 64); byNumber && err != nil {
			return nil, invalid("Invalid version %.100q: it must be a whole number", which)
		} else if !byNumber && err == nil {
			return nil, invalid("Invalid alias %.100q: it cannot be a number", which)
		}
		return serve(q, which)
	})
}

func listVersions(q *request) (reply, error) {
	details, err := q.flag("details")
	if err != nil {
		return nil, err
	}
	all, err := q.branch.Versions(q.ctx, q.path())
	if details {
		return reply{"infos": each(all, showVersion)}, err
	}
	return reply{"versions": each(all, func(v catalog.ModelVersion) int64 { return v.Number })}, err
}

func createVersion(q *request) (reply, error) {
	var body struct {
		named
		URI     string            `json:"uri"`
		URIs    map[string]string `json:"uris"`
		Aliases []string          `json:"aliases"`
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	if body.URI != "" {
		if other, twice := body.URIs[catalog.Unnamed]; twice && other != body.URI {
			return nil, invalid("uri is the URI named %s, to which uris gives another value", catalog.Unnamed)
		}
		body.URIs = with(body.URIs, catalog.Unnamed, body.URI)
	}
	_, err := q.branch.AddVersion(q.ctx, q.path(), catalog.VersionDraft{About: body.about(), URIs: body.URIs, Aliases: body.Aliases})
	return reply{}, err
}

func loadVersion(q *request, which string) (reply, error) {
	return versionReply(q.branch.Version(q.ctx, q.path(), which))
}

type versionUpdate struct {
	update
	URIName string   `json:"uriName"`
	URI     string   `json:"uri"`
	NewURI  string   `json:"newUri"`
	Add     []string `json:"aliasesToAdd"`
	Remove  []string `json:"aliasesToRemove"`
}

func (u versionUpdate) apply(v *catalog.VersionDraft) error {
	name := cmp.Or(u.URIName, catalog.Unnamed)
	_, has := v.URIs[name]
	switch u.Kind {
	case "updateUri":
		if !has {
			return noURI(name)
		}
		v.URIs[name] = u.NewURI
	case "addUri":
		if has {
			return invalid("The version already has a URI named %.100q", name)
		}
		v.URIs[name] = u.URI
	case "removeUri":
		delete(v.URIs, name)
	case "updateAliases":
		add, remove := cancelOut(u.Add, u.Remove)
		v.Aliases, _ = cancelOut(v.Aliases, remove)
		if v.Aliases = append(v.Aliases, add...); len(v.Aliases) > catalog.MaxAliases {
			return invalid("A model may have at most %d aliases", catalog.MaxAliases)
		}
	case "rename":
		return u.unknown()
	default:
		e := catalog.Editable{About: v.About}
		err := u.update.apply(&e)
		v.About = e.About
		return err
	}
	return nil
}

// cancelOut returns each list without what is in both, as Gravitino treats lists of things to add and to remove.
func cancelOut[T comparable](a, b []T) (onlyA, onlyB []T) {
	without := func(items, others []T) []T {
		listed := map[T]bool{}
		for _, other := range others {
			listed[other] = true
		}
		return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return listed[item] })
	}
	return without(a, b), without(b, a)
}

func alterVersion(q *request, which string) (reply, error) {
	updates, err := decodeUpdates[versionUpdate](q)
	if err != nil {
		return nil, err
	}
	return versionReply(q.branch.AlterVersion(q.ctx, q.path(), which, func(v *catalog.VersionDraft) error {
		for _, u := range updates {
			if err := u.apply(v); err != nil {
				return err
			}
		}
		return nil
	}))
}

func dropVersion(q *request, which string) (reply, error) {
	return dropped(q.branch.DropVersion(q.ctx, q.path(), which), catalog.ErrNoVersion, catalog.ErrNoModel)
}

func noURI(name string) error {
	return missing("ModelVersionURIName").with("", "The version has no URI named "+strconv.Quote(name))
}

func getVersionURI(q *request, which string) (reply, error) {
	v, err := q.branch.Version(q.ctx, q.path(), which)
	if err != nil {
		return nil, err
	}
	name, names := q.query.Get("uriName"), slices.Sorted(maps.Keys(v.URIs))
	if len(names) == 1 {
		name = cmp.Or(name, names[0])
	}
	if name = cmp.Or(name, v.Properties[defaultURIProperty]); name == "" {
		model, err := q.branch.LoadAsset(q.ctx, catalog.Model, q.path())
		if err != nil {
			return nil, err
		}
		if name = model.Properties[defaultURIProperty]; name == "" {
			return nil, invalid("The version has the URIs %.300q. Name one, or set the property %s on it or on its model", names, defaultURIProperty)
		}
	}
	if uri, has := v.URIs[name]; has {
		return reply{"uri": uri}, nil
	}
	return nil, noURI(name)
}
