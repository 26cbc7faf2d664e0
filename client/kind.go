package client

// Kind says what something in the tree is. More may be added.
type Kind string

// The kinds of entry. The last three are those of an [Asset].
const (
	KindNamespace Kind = "namespace"
	KindTable     Kind = "table"
	KindView      Kind = "view"
	KindFileset   Kind = "fileset"
	KindTopic     Kind = "topic"
	KindModel     Kind = "model"
)

// The kinds of what is no entry, and takes grants or labels.
const (
	KindMetalake Kind = "metalake"
	KindCatalog  Kind = "catalog"
	KindBranch   Kind = "branch"
	KindTag      Kind = "tag"
)
