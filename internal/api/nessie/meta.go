package nessie

import (
	"cmp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// metaV2 is the members that only version 2 has, and metaV1 the first value of each.
type metaV2 struct {
	Authors    []string            `json:"authors"`
	SignedOff  []string            `json:"allSignedOffBy"`
	Properties map[string][]string `json:"allProperties,omitempty"`
	Parents    []string            `json:"parentCommitHashes,omitempty"`
}

type metaV1 struct {
	Author     *string           `json:"author"`
	SignedOff  *string           `json:"signedOffBy"`
	Properties map[string]string `json:"properties"`
}

// commitMeta is a commit as a reply gives it. A request may mix the versions' members.
type commitMeta struct {
	Hash       *string    `json:"hash"`
	Committer  *string    `json:"committer"`
	Message    string     `json:"message"`
	CommitTime *time.Time `json:"commitTime"`
	AuthorTime *time.Time `json:"authorTime"`
	V1         *metaV1    `json:",embed"`
	V2         *metaV2    `json:",embed"`
}

// storedMeta is what a commit keeps beside its first author and its message.
type storedMeta struct {
	Nessie struct {
		Authors    []string            `json:"authors,omitempty"`
		SignedOff  []string            `json:"signed-off-by,omitempty"`
		AuthorTime *time.Time          `json:"author-time,omitzero"`
		Properties map[string][]string `json:"properties,omitempty"`
	} `json:"nessie"`
}

// signature checks what a client says of its commit, which may be nil, and adds what the headers say.
func (q *request) signature(sent *commitMeta) (catalog.Signature, error) {
	m := *cmp.Or(sent, &commitMeta{})
	v1, v2 := cmp.Or(m.V1, &metaV1{}), cmp.Or(m.V2, &metaV2{})
	if m.Hash != nil || m.Committer != nil || m.CommitTime != nil || len(v2.Parents) > 0 {
		return catalog.Signature{}, badRequest("Cannot set a commit's hash, committer, commit time or parents on the client side. They are set by the server.")
	}
	var stored storedMeta
	s := &stored.Nessie
	s.Authors, s.SignedOff, s.Properties = orOne(v2.Authors, v1.Author), orOne(v2.SignedOff, v1.SignedOff), v2.Properties
	if s.Properties == nil {
		s.Properties = map[string][]string{}
		for name, value := range v1.Properties {
			s.Properties[name] = []string{value}
		}
	}
	if m.AuthorTime != nil {
		s.AuthorTime = new(m.AuthorTime.UTC())
	}
	s.Authors = append(s.Authors, listed(q.Header.Values("Nessie-Commit-Authors"))...)
	s.SignedOff = append(s.SignedOff, listed(q.Header.Values("Nessie-Commit-SignedOffBy"))...)
	for header, values := range q.Header {
		if name, ok := strings.CutPrefix(header, "Nessie-Commit-Property-"); ok {
			s.Properties[strings.ToLower(name)] = values
		}
	}
	client, err := json.Marshal(stored, json.Deterministic(true))
	if err != nil {
		return catalog.Signature{}, badRequest("Invalid commit metadata: %v", err)
	}
	return catalog.Signature{Author: first(s.Authors), Message: cmp.Or(q.Header.Get("Nessie-Commit-Message"), m.Message), Client: client}, nil
}

func orOne(all []string, one *string) []string {
	if all == nil && one != nil {
		return []string{*one}
	}
	return all
}

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// listed splits headers' values at commas.
func listed(headers []string) (items []string) {
	for _, header := range headers {
		for item := range strings.SplitSeq(header, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

// fullMeta has the members of both versions.
func fullMeta(c catalog.Commit) *commitMeta {
	var stored storedMeta
	_ = json.Unmarshal(c.Client, &stored) // A commit from another protocol has none, or its own.
	s := stored.Nessie
	v2 := &metaV2{s.Authors, s.SignedOff, s.Properties, []string{c.Parent}}
	if len(v2.Authors) == 0 {
		v2.Authors = []string{c.Author}
	}
	if c.Merged != "" {
		v2.Parents = append(v2.Parents, c.Merged)
	}
	v1 := &metaV1{Author: &v2.Authors[0], Properties: map[string]string{}}
	if len(s.SignedOff) > 0 {
		v1.SignedOff = &s.SignedOff[0]
	}
	for name, values := range s.Properties {
		if len(values) > 0 {
			v1.Properties[name] = values[0]
		}
	}
	at := c.Time.UTC()
	committer := c.Principal
	if committer == auth.Anonymous { // With no sign-in there is nobody to vouch for.
		committer = ""
	}
	return &commitMeta{&c.ID, &committer, c.Message, &at, cmp.Or(s.AuthorTime, &at), v1, v2}
}

func (q *request) metaOf(c catalog.Commit) *commitMeta {
	m := fullMeta(c)
	if q.v1 {
		m.V2 = nil
	} else {
		m.V1 = nil
	}
	return m
}
