package admin

import (
	"cmp"
	"errors"
	"time"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// maxLoggedChanges bounds the entries that the log lists for one commit. A diff has them all.
const maxLoggedChanges = 100

type commit struct {
	ID          string    `json:"id"`
	Parents     []string  `json:"parents"`
	Author      string    `json:"author"`
	Principal   string    `json:"principal"`
	Time        time.Time `json:"time"`
	Message     string    `json:"message"`
	ChangeCount int       `json:"change-count"`
	Changes     []change  `json:"changes"`
	Pruned      bool      `json:"pruned,omitzero"`
}

func commitOf(c catalog.Commit, changed []catalog.Difference) commit {
	parents := []string{c.Parent}
	if c.Merged != "" {
		parents = append(parents, c.Merged)
	}
	listed := changesOf(changed[:min(len(changed), maxLoggedChanges)])
	return commit{c.ID, parents, c.Author, c.Principal, c.Time.UTC(), c.Message, len(changed), listed, false}
}

func commitLog(q *request) error {
	var cursor struct{ Commit string }
	size, err := q.page(&cursor)
	if err != nil {
		return err
	}
	b, err := q.at(cmp.Or(cursor.Commit, q.query.Get("ref")))
	if err != nil {
		return err
	}
	log, err := b.Log(q.Context(), size)
	if err != nil {
		return err
	}
	var reply struct {
		Commits []commit `json:"commits"`
		Next    string   `json:"next-page-token,omitzero"`
	}
	cursor.Commit = catalog.EmptyCommit
	for _, c := range log {
		changed, err := q.catalog.Changes(q.Context(), c)
		pruned := errors.Is(err, catalog.ErrBelowHorizon)
		if err != nil && !pruned {
			return err
		}
		shown := commitOf(c, changed)
		shown.Pruned = pruned
		reply.Commits = append(reply.Commits, shown)
		cursor.Commit = c.Parent
	}
	if cursor.Commit != catalog.EmptyCommit {
		reply.Next = tokenOf(cursor)
	}
	return q.send(reply)
}

type refEvent struct {
	Number    int64               `json:"number"`
	Time      time.Time           `json:"time"`
	Author    string              `json:"author"`
	Principal string              `json:"principal"`
	Message   string              `json:"message"`
	Action    string              `json:"action"`
	Name      string              `json:"name,omitzero"`
	Kind      catalog.RefKind     `json:"kind,omitzero"`
	OldHead   string              `json:"old-head,omitzero"`
	Head      string              `json:"head,omitzero"`
	Cleanup   catalog.CleanupMode `json:"switched-cleanup,omitzero"`
}

// refLog filters each page after reading it, which bounds the work. So a page may be empty and not the last.
func refLog(q *request) error {
	var cursor struct{ Before int64 }
	size, err := q.page(&cursor)
	if err != nil {
		return err
	}
	events, err := q.catalog.RefLog(q.Context(), cursor.Before, size)
	if err != nil {
		return err
	}
	var reply struct {
		Events []refEvent `json:"events"`
		Next   string     `json:"next-page-token,omitzero"`
	}
	name := q.query.Get("name")
	for _, e := range events {
		if cursor.Before = e.Number; name == "" || name == e.Ref {
			reply.Events = append(reply.Events, refEvent{e.Number, e.Time.UTC(), e.Author, e.Principal, e.Message, e.Action, e.Ref, e.Kind, e.Old, e.New, e.Cleanup})
		}
	}
	if len(events) > 0 && cursor.Before > 1 {
		reply.Next = tokenOf(cursor)
	}
	return q.send(reply)
}
