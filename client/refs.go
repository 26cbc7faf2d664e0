package client

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"time"
)

// RefKind says whether a ref is a branch or a tag. Both share one set of names.
type RefKind string

// The kinds of ref.
const (
	RefBranch RefKind = "branch"
	RefTag    RefKind = "tag"
)

// Ref is a branch or a tag of a whole catalog.
type Ref struct {
	Name string  `json:"name"`
	Kind RefKind `json:"kind"`
	// Head is a commit's id.
	Head    string `json:"head"`
	Default bool   `json:"default"`
}

func (r *Ref) check() error {
	if r.Head == "" {
		return errors.New("it names no commit")
	}
	return nil
}

// RefChange is a ref as a change left it or, after a delete, as it was.
type RefChange struct {
	Ref
	// OldHead is where the ref was before a reset.
	OldHead string `json:"old-head,omitempty"`
	// SwitchedCleanup is set if the change switched the catalog to this mode.
	SwitchedCleanup CleanupMode `json:"switched-cleanup,omitempty"`
}

// ExpectedRef guards a change to a ref. An empty field matches anything.
type ExpectedRef struct {
	Kind RefKind
	// Head is a commit's id, or at least its first eight digits. If the ref is
	// elsewhere, the change fails with [ErrStaleHead].
	Head string
}

// ListRefs yields the refs of one kind, or of both if kind is empty, in order of name.
func (c *Client) ListRefs(ctx context.Context, kind RefKind) iter.Seq2[Ref, error] {
	return listTarn(ctx, c, "/refs", url.Values{"kind": {string(kind)}, "pageSize": {"1000"}}, func(p *page) []Ref { return p.Refs })
}

// LoadRef returns a branch or a tag.
func (c *Client) LoadRef(ctx context.Context, name string) (*Ref, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	return call[Ref](ctx, c, http.MethodGet, "/refs/"+escape(name), nil)
}

// CreateRef makes a branch or a tag at a revision, or at the head of the default branch if
// from is empty. A catalog's first extra ref switches it to [CleanupByTarn].
func (c *Client) CreateRef(ctx context.Context, kind RefKind, name, from string) (*RefChange, error) {
	return call[RefChange](ctx, c, http.MethodPost, "/create-ref", members{"kind": kind, "name": name, "from": from})
}

// ResetRef moves a branch or a tag to a revision.
func (c *Client) ResetRef(ctx context.Context, name, to string, expected ExpectedRef) (*RefChange, error) {
	body := members{"name": name, "to": to, "kind": string(expected.Kind), "expected-head": expected.Head}
	return call[RefChange](ctx, c, http.MethodPost, "/reset-ref", body)
}

// DeleteRef removes a branch or a tag. Its commits stay.
func (c *Client) DeleteRef(ctx context.Context, name string, expected ExpectedRef) (*RefChange, error) {
	body := members{"name": name, "kind": string(expected.Kind), "expected-head": expected.Head}
	return call[RefChange](ctx, c, http.MethodPost, "/delete-ref", body)
}

// RestoreRef brings back the branch or tag that last had a name, where it was deleted.
func (c *Client) RestoreRef(ctx context.Context, name string) (*RefChange, error) {
	return call[RefChange](ctx, c, http.MethodPost, "/restore-ref", members{"name": name})
}

// RefEvent is a change to a ref or to the catalog's settings.
type RefEvent struct {
	// Number counts a catalog's events from 1.
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	// Author and Principal are as in [Commit].
	Author    string `json:"author"`
	Principal string `json:"principal"`
	Message   string `json:"message"`
	// Action is "create", "reset", "delete", "restore", "configure", "mark", "grant", "rule", "webhook", "purge", "gc" or "bulk". More may be added.
	Action          string      `json:"action"`
	Name            string      `json:"name,omitempty"`
	Kind            RefKind     `json:"kind,omitempty"`
	OldHead         string      `json:"old-head,omitempty"`
	Head            string      `json:"head,omitempty"`
	SwitchedCleanup CleanupMode `json:"switched-cleanup,omitempty"`
}

// RefLog yields the events of the refs that have had a name, or all events if it is empty, newest first.
func (c *Client) RefLog(ctx context.Context, name string) iter.Seq2[RefEvent, error] {
	return listTarn(ctx, c, "/ref-log", url.Values{"name": {name}, "pageSize": {"1000"}}, func(p *page) []RefEvent { return p.Events })
}
