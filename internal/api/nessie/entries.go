package nessie

import (
	"cmp"
	"iter"
	"net/http"
	"slices"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// maxRequestedKeys bounds the contents that one request may ask for by key.
const maxRequestedKeys = 10_000

type listedEntry struct {
	Type    string   `json:"type"`
	Name    key      `json:"name"`
	ID      string   `json:"contentId,omitzero"`
	Content *content `json:"content,omitzero"`
}

func listEntries(q *request, spec refSpec) (_ any, err error) {
	var reply struct {
		page
		Entries   []listedEntry `json:"entries"`
		Effective *reference    `json:"effectiveReference,omitzero"`
	}
	if reply.page, err = q.page(); err != nil {
		return nil, err
	}
	keys, err := q.keyRange(reply.from.Key)
	if err != nil {
		return nil, err
	}
	keep, err := q.filter(entryScope)
	if err != nil {
		return nil, err
	}
	withContent, err := q.flag("content")
	if err != nil {
		return nil, err
	}
	depth, err := q.count("namespaceDepth", "")
	if err != nil {
		return nil, err
	}
	at, err := q.resolvePage(spec, "Expected hash", reply.from.Commit)
	if err != nil {
		return nil, err
	}
	reply.Effective = q.effective(at)
	var last catalog.Path
	for e, err := range q.entriesIn(at, keys) {
		if err != nil {
			return nil, err
		}
		if kept, err := keep.entry(e); err != nil {
			return nil, err
		} else if !kept || len(e.Path) < depth {
			continue
		}
		listed := listedEntry{Type: contentTypes[e.Kind], Name: key{e.Path}}
		if depth > 0 && len(e.Path) > depth { // It stands for its namespace at that depth, which is listed once.
			listed = listedEntry{Type: contentTypes[catalog.Namespace], Name: key{e.Path[:depth]}}
		}
		if slices.Equal(last, listed.Name.Elements) {
			continue
		}
		if last = listed.Name.Elements; !reply.admit(cursor{Commit: at.ref.Head, Key: e.Path}) {
			break
		}
		if !q.v1 {
			listed.ID = e.ID
		}
		if withContent && !q.v1 {
			if listed.Content, _, err = q.contentOf(e); err != nil {
				return nil, err
			}
		}
		reply.Entries = append(reply.Entries, listed)
	}
	return reply, nil
}

// entriesIn yields, in order, the entries in a range that can be shown. Nothing follows an error.
func (q *request) entriesIn(at resolved, keys keyRange) iter.Seq2[*catalog.Entry, error] {
	return func(yield func(*catalog.Entry, error) bool) {
		if len(keys.only) > 0 {
			entries, err := q.entriesAt(at, keys.only)
			if err != nil {
				yield(nil, err)
			}
			for _, e := range entries {
				if keys.holds(e.Path) && !yield(e, nil) {
					return
				}
			}
			return
		}
		for e, err := range at.Walk(q.ctx, keys.min) {
			if err == nil && keys.past(e.Path) || (err != nil || shown(e)) && !yield(e, err) {
				return
			}
		}
	}
}

// entriesAt leaves out those that are missing or cannot be shown.
func (q *request) entriesAt(at resolved, paths []catalog.Path) ([]*catalog.Entry, error) {
	if len(paths) > maxRequestedKeys {
		return nil, badRequest("A request may ask for at most %d keys, and this one has %d", maxRequestedKeys, len(paths))
	}
	entries, err := at.Entries(q.ctx, paths)
	return slices.DeleteFunc(entries, func(e *catalog.Entry) bool { return !shown(e) }), err
}

type keyedContent struct {
	Key           *key           `json:"key,omitzero"`
	Content       *content       `json:"content"`
	Documentation *documentation `json:"documentation,omitzero"`
	Effective     *reference     `json:"effectiveReference,omitzero"` // for a single content
}

type contentsReply struct {
	Contents  []keyedContent `json:"contents"`
	Effective *reference     `json:"effectiveReference,omitzero"`
}

func (q *request) contents(spec refSpec, paths []catalog.Path) (reply contentsReply, err error) {
	withDoc, err := q.flag("with-doc")
	if err != nil {
		return reply, err
	}
	at, err := q.resolve(spec, "Expected hash", false)
	if err != nil {
		return reply, err
	}
	reply.Effective = q.effective(at)
	entries, err := q.entriesAt(at, sortedKeys(paths))
	for _, e := range entries {
		found := keyedContent{Key: &key{e.Path}}
		if found.Content, found.Documentation, err = q.contentOf(e); err != nil {
			return reply, err
		}
		if !withDoc || q.v1 {
			found.Documentation = nil
		}
		reply.Contents = append(reply.Contents, found)
	}
	return reply, err
}

func getContent(q *request, spec refSpec) (any, error) {
	path, err := parseKey(q.args[len(q.args)-1])
	if err != nil {
		return nil, err
	}
	found, err := q.contents(spec, []catalog.Path{path})
	switch {
	case err != nil:
		return nil, err
	case len(found.Contents) == 0:
		name, _ := spec.refName(q.catalog.DefaultBranch())
		return nil, refuse(http.StatusNotFound, codeNoContent, "Could not find content for key '%s' in reference '%s'.", path, cmp.Or(name, detached)).about(path)
	case q.v1:
		return found.Contents[0].Content, nil
	}
	return keyedContent{Content: found.Contents[0].Content, Documentation: found.Contents[0].Documentation, Effective: found.Effective}, nil
}

func getSeveralContents(q *request, spec refSpec) (any, error) {
	paths, err := q.keyParams("key")
	if err != nil {
		return nil, err
	}
	return q.contents(spec, paths)
}

func getMultipleContents(q *request, spec refSpec) (_ any, err error) {
	var body struct {
		Keys []*key `json:"requestedKeys"`
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	paths := make([]catalog.Path, 0, len(body.Keys))
	for _, k := range body.Keys {
		if k != nil && len(k.Elements) == 0 { // Iceberg asks for the empty namespace, which is no entry.
			continue
		}
		path, err := k.path()
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return q.contents(spec, paths)
}
