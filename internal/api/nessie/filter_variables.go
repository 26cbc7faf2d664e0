package nessie

import (
	"reflect"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/ext"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// What a filter sees, under Nessie's names. A value that Nessie has as null is empty here.
type (
	// keyed is an entry, an operation or a key. Each leaves empty the fields of the others.
	keyed struct {
		Key               string   `cel:"key"`
		EncodedKey        string   `cel:"encodedKey"`
		KeyElements       []string `cel:"keyElements"`
		Name              string   `cel:"name"`
		Namespace         string   `cel:"namespace"`
		NamespaceElements []string `cel:"namespaceElements"`

		ContentType string      `cel:"contentType"`
		Type        string      `cel:"type"`
		Content     contentInfo `cel:"content"`
	}
	contentInfo struct {
		Type string `cel:"type"`
		ID   string `cel:"id"`
	}
	commitInfo struct {
		Hash          string              `cel:"hash"`
		Committer     string              `cel:"committer"`
		Author        string              `cel:"author"`
		Authors       []string            `cel:"authors"`
		SignedOff     string              `cel:"signedOffBy"`
		AllSignedOff  []string            `cel:"allSignedOffBy"`
		Message       string              `cel:"message"`
		CommitTime    time.Time           `cel:"commitTime"`
		AuthorTime    time.Time           `cel:"authorTime"`
		Properties    map[string]string   `cel:"properties"`
		AllProperties map[string][]string `cel:"allProperties"`
		Parents       []string            `cel:"parentCommitHashes"`
	}
	refInfo struct {
		Name     string      `cel:"name"`
		Hash     string      `cel:"hash"`
		Metadata refMetaInfo `cel:"metadata"`
	}
	refMetaInfo struct {
		Ahead  int64      `cel:"numCommitsAhead"`
		Behind int64      `cel:"numCommitsBehind"`
		Total  int64      `cel:"numTotalCommits"`
		Common string     `cel:"commonAncestorHash"`
		Head   commitInfo `cel:"commitMetaOfHEAD"`
	}
)

func filterTypes() cel.EnvOption {
	return ext.NativeTypes(ext.ParseStructTags(true), reflect.TypeFor[keyed](), reflect.TypeFor[refInfo]())
}

func typeOf[T any]() *cel.Type { return cel.ObjectType(reflect.TypeFor[T]().String()) }

var (
	entryScope = newScope(cel.Variable("entry", typeOf[keyed]()))
	diffScope  = newScope(cel.Variable("key", typeOf[keyed]()))
	logScope   = newScope(cel.Variable("commit", typeOf[commitInfo]()), cel.Variable("operations", cel.ListType(typeOf[keyed]())))
	refScope   = newScope(cel.Variable("ref", typeOf[refInfo]()), cel.Variable("refType", cel.StringType),
		cel.Variable("refMeta", typeOf[refMetaInfo]()), cel.Variable("commit", typeOf[commitInfo]()))
)

func keyedOf(path catalog.Path) *keyed {
	return &keyed{
		Key: strings.Join(path, "."), EncodedKey: olderForm(path), KeyElements: path,
		Name: path.Name(), Namespace: olderForm(path.Parent()), NamespaceElements: path.Parent(),
	}
}

func infoOf(c catalog.Commit) commitInfo {
	m := fullMeta(c)
	return commitInfo{
		c.ID, *m.Committer, *m.V1.Author, m.V2.Authors, orZero(m.V1.SignedOff), m.V2.SignedOff, m.Message,
		*m.CommitTime, *m.AuthorTime, m.V1.Properties, m.V2.Properties, m.V2.Parents,
	}
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

func (f *filter) entry(e *catalog.Entry) (bool, error) {
	if f == nil {
		return true, nil
	}
	entry := keyedOf(e.Path)
	entry.ContentType = contentTypes[e.Kind]
	return f.test(map[string]any{"entry": entry})
}

func (f *filter) key(path catalog.Path) (bool, error) {
	if f == nil {
		return true, nil
	}
	return f.test(map[string]any{"key": keyedOf(path)})
}

func (f *filter) commit(c catalog.Commit, ops []operation) (bool, error) {
	if f == nil {
		return true, nil
	}
	operations := make([]*keyed, len(ops))
	for i, op := range ops {
		operations[i] = keyedOf(op.Key.Elements)
		if operations[i].Type = op.Type; op.Content != nil {
			operations[i].Content = contentInfo(op.Content.contentHead)
		}
	}
	return f.test(map[string]any{"commit": infoOf(c), "operations": operations})
}

func (f *filter) ref(r *reference) (bool, error) {
	if f == nil {
		return true, nil
	}
	m := orZero(r.Metadata)
	meta := refMetaInfo{Ahead: orZero(m.Ahead), Behind: orZero(m.Behind), Total: orZero(m.Total), Common: orZero(m.Common)}
	if m.Head != nil {
		meta.Head = infoOf(m.head)
	}
	return f.test(map[string]any{"ref": refInfo{r.Name, r.Hash, meta}, "refType": r.Type, "refMeta": meta, "commit": meta.Head})
}
