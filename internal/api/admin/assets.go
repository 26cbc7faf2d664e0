package admin

import (
	"strings"
	"time"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

type assetReply struct {
	Kind catalog.Kind `json:"kind"`
	Path catalog.Path `json:"path"`
	described
	Storage *storage `json:"storage,omitzero"`
}

type storage struct {
	Managed   bool              `json:"managed"`
	Locations map[string]string `json:"locations"`
	Default   string            `json:"default-location"`
}

func assetOf(a catalog.Asset) assetReply {
	reply := assetReply{Kind: a.Kind, Path: a.Path, described: describe(a.About, a.Audit)}
	if a.Kind == catalog.Fileset {
		reply.Storage = new(storage(a.Storage))
	}
	return reply
}

func checkAssetKind(kind catalog.Kind) error {
	if kind != catalog.Fileset && kind != catalog.Topic && kind != catalog.Model {
		return wire.BadRequest("kind must be %s, %s or %s, not %.30q", catalog.Fileset, catalog.Topic, catalog.Model, kind)
	}
	return nil
}

// assetTarget is the fileset, topic or model that a write is about.
type assetTarget struct {
	target
	Kind catalog.Kind `json:"kind"`
}

func (t *assetTarget) kind() catalog.Kind { return t.Kind }

type assetBody interface {
	entry() *target
	kind() catalog.Kind
}

func (q *request) openAsset(body assetBody) (*catalog.Branch, error) {
	b, err := q.open(body)
	if err != nil {
		return nil, err
	}
	return b, checkAssetKind(body.kind())
}

func listAssets(q *request, b *catalog.Branch, namespace catalog.Path) error {
	kind := catalog.Kind(q.query.Get("kind"))
	if err := checkAssetKind(kind); err != nil {
		return err
	}
	var cursor struct{ After string }
	size, err := q.page(&cursor)
	if err != nil {
		return err
	}
	names, more, err := b.List(q.Context(), kind, namespace, catalog.Page{After: cursor.After, Size: size})
	if err != nil {
		return err
	}
	reply := struct {
		Names []string `json:"names"`
		Next  string   `json:"next-page-token,omitzero"`
	}{Names: names}
	if more {
		cursor.After = names[len(names)-1]
		reply.Next = tokenOf(cursor)
	}
	return q.send(reply)
}

func getAsset(q *request, b *catalog.Branch, path catalog.Path) error {
	kind := catalog.Kind(q.query.Get("kind"))
	if err := checkAssetKind(kind); err != nil {
		return err
	}
	return sendOne(q, assetOf)(b.LoadAsset(q.Context(), kind, path))
}

func createAsset(q *request) error {
	var body struct {
		assetTarget
		about
		Storage *storage `json:"storage"`
	}
	b, err := q.openAsset(&body)
	if err != nil {
		return err
	}
	switch answer := sendOne(q, assetOf); {
	case body.Kind == catalog.Fileset && body.Storage == nil:
		return answer(b.CreateFileset(q.Context(), body.Path, body.parsed(), catalog.Storage{Managed: true}))
	case body.Kind == catalog.Fileset:
		return answer(b.CreateFileset(q.Context(), body.Path, body.parsed(), catalog.Storage(*body.Storage)))
	case body.Storage != nil:
		return wire.BadRequest(`Malformed request: only a fileset takes "storage"`)
	case body.Kind == catalog.Topic:
		return answer(b.CreateTopic(q.Context(), body.Path, body.parsed()))
	default:
		return answer(b.CreateModel(q.Context(), body.Path, body.parsed()))
	}
}

func alterAsset(q *request) error {
	var body struct {
		assetTarget
		edit
	}
	b, err := q.openAsset(&body)
	if err != nil {
		return err
	}
	return sendOne(q, assetOf)(b.AlterAsset(q.Context(), body.Kind, body.Path, body.apply))
}

func renameAsset(q *request) error {
	var body struct {
		assetTarget
		To catalog.Path `json:"to"`
	}
	b, err := q.openAsset(&body)
	if err != nil {
		return err
	} else if len(body.To) == 0 {
		return missing("to")
	}
	return q.done(b.Rename(q.Context(), body.Kind, body.Path, body.To))
}

func dropAsset(q *request) error {
	var body assetTarget
	b, err := q.openAsset(&body)
	if err != nil {
		return err
	}
	return q.done(b.DropAsset(q.Context(), body.Kind, body.Path))
}

type file struct {
	Name      string    `json:"name"`
	Directory bool      `json:"directory"`
	Bytes     int64     `json:"bytes"`
	Modified  time.Time `json:"modified"`
}

func listFiles(q *request, b *catalog.Branch, path catalog.Path) error {
	files, err := b.ListFiles(q.Context(), path, q.query.Get("location"), q.query.Get("file"))
	if err != nil {
		return err
	}
	return sendAll(q, "files", files, func(f catalog.File) file {
		return file{strings.ToValidUTF8(f.Name, "\uFFFD"), f.IsDir, f.Size, f.Modified.UTC()}
	})
}

func locateFile(q *request, b *catalog.Branch, path catalog.Path) error {
	location, err := b.FileLocation(q.Context(), path, q.query.Get("location"), q.query.Get("file"))
	if err != nil {
		return err
	}
	return q.send(map[string]string{"uri": location})
}
