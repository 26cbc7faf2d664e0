package admin

import (
	"slices"

	"github.com/tarncatalog/tarn/internal/catalog"
)

type versionReply struct {
	Number  int64             `json:"number"`
	URIs    map[string]string `json:"uris"`
	Aliases []string          `json:"aliases"`
	described
}

func versionOf(v catalog.ModelVersion) versionReply {
	return versionReply{v.Number, v.URIs, v.Aliases, describe(v.About, v.Audit)}
}

func listVersions(q *request, b *catalog.Branch, path catalog.Path) error {
	all, err := b.Versions(q.Context(), path)
	if err != nil {
		return err
	}
	return sendAll(q, "versions", all, versionOf)
}

func getVersion(q *request, b *catalog.Branch, path catalog.Path) error {
	return sendOne(q, versionOf)(b.Version(q.Context(), path, q.query.Get("version")))
}

// links is what a write adds to a version.
type links struct {
	URIs        map[string]string `json:"uris"`
	Aliases     []string          `json:"aliases"`
	MoveAliases bool              `json:"move-aliases"`
}

func addVersion(q *request) error {
	var body struct {
		target
		about
		links
	}
	b, err := q.open(&body)
	if err != nil {
		return err
	}
	draft := catalog.VersionDraft{About: body.parsed(), URIs: body.URIs, Aliases: body.Aliases, TakeAliases: body.MoveAliases}
	return sendOne(q, versionOf)(b.AddVersion(q.Context(), body.Path, draft))
}

func alterVersion(q *request) error {
	var body struct {
		target
		edit
		links
		Version       string   `json:"version"`
		RemoveURIs    []string `json:"remove-uris"`
		RemoveAliases []string `json:"remove-aliases"`
	}
	b, err := q.open(&body)
	if err != nil {
		return err
	}
	return sendOne(q, versionOf)(b.AlterVersion(q.Context(), body.Path, body.Version, func(v *catalog.VersionDraft) error {
		removed := map[string]bool{}
		for _, alias := range body.RemoveAliases {
			removed[alias] = true
		}
		if i := slices.IndexFunc(body.Aliases, func(alias string) bool { return removed[alias] }); i >= 0 {
			return setAndRemoved(body.Aliases[i])
		}
		v.Aliases = append(slices.DeleteFunc(v.Aliases, func(alias string) bool { return removed[alias] }), body.Aliases...)
		v.TakeAliases = body.MoveAliases
		if err := update(v.URIs, body.URIs, body.RemoveURIs); err != nil {
			return err
		}
		return body.change(&v.About)
	}))
}

func dropVersion(q *request) error {
	var body struct {
		target
		Version string `json:"version"`
	}
	b, err := q.open(&body)
	if err != nil {
		return err
	}
	return q.done(b.DropVersion(q.Context(), body.Path, body.Version))
}
