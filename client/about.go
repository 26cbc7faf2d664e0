package client

import "time"

// About is what users say of a metalake, a catalog, a label, an asset or a model's version.
type About struct {
	Comment string `json:"comment,omitempty"`
	// Properties is never nil in a result.
	Properties map[string]string `json:"properties"`
}

func (a About) with(body members) members {
	body["comment"], body["properties"] = a.Comment, a.Properties
	return body
}

// Times says when something was made, and when it was last altered, if it has been. The server sets them.
type Times struct {
	Created time.Time `json:"created,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
}

// Edit changes an [About] in one step. What it does not name stays.
type Edit struct {
	// Comment, unless it is nil, replaces the comment.
	Comment *string
	// Set and Remove change properties. A key cannot be in both, and one to remove need not be set.
	Set    map[string]string
	Remove []string
}

func (e Edit) with(body members) members {
	if body["set"], body["remove"] = e.Set, e.Remove; e.Comment != nil {
		body["comment"] = e.Comment
	}
	return body
}
