package admin

import (
	"time"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

type droppedEntry struct {
	Kind         catalog.Kind `json:"kind"`
	Path         catalog.Path `json:"path"`
	ID           string       `json:"id"`
	At           time.Time    `json:"dropped"`
	By           string       `json:"dropped-by"`
	Unregistered bool         `json:"unregistered"`
	HeldUntil    time.Time    `json:"held-until,omitzero"`
}

func droppedOf(d catalog.Dropped) droppedEntry { return droppedEntry(d) }

func listDropped(q *request, b *catalog.Branch, namespace catalog.Path) error {
	var cursor struct{ After string }
	size, err := q.page(&cursor)
	if err != nil {
		return err
	}
	list, more, err := b.Dropped(q.Context(), catalog.Kind(q.query.Get("kind")), namespace, catalog.Page{After: cursor.After, Size: size})
	if err != nil {
		return err
	}
	var reply struct {
		Dropped []droppedEntry `json:"dropped"`
		Next    string         `json:"next-page-token,omitzero"`
	}
	for _, d := range list {
		reply.Dropped, cursor.After = append(reply.Dropped, droppedOf(d)), d.ID
	}
	if more {
		reply.Next = tokenOf(cursor)
	}
	return q.send(reply)
}

// droppedTarget is the dropped entry that a write is about.
type droppedTarget struct {
	target
	Kind catalog.Kind `json:"kind"`
	ID   *string      `json:"id"`
}

func undrop(q *request) error {
	var body struct {
		droppedTarget
		As catalog.Path `json:"as"`
	}
	b, err := q.open(&body)
	if err != nil {
		return err
	} else if body.As != nil && len(body.As) == 0 {
		return wire.BadRequest(`Malformed request: "as" is empty`)
	}
	id, err := optional("id", body.ID)
	if err != nil {
		return err
	}
	done, err := b.Undrop(q.Context(), body.Kind, body.Path, catalog.UndropOptions{ID: id, As: body.As})
	if err != nil {
		return err
	}
	return q.send(struct {
		Path   catalog.Path `json:"path"`
		ID     string       `json:"id"`
		Inside int          `json:"inside"`
		Left   int          `json:"left"`
	}(done))
}

func purgeDropped(q *request) error {
	var body droppedTarget
	b, err := q.open(&body)
	if err != nil {
		return err
	}
	id, err := optional("id", body.ID)
	if err != nil {
		return err
	}
	return sendOne(q, droppedOf)(b.Purge(q.Context(), body.Kind, body.Path, id))
}

func setRetention(q *request) error {
	var body struct {
		HoldMS       *int64 `json:"purge-hold-ms"`
		PurgeAfterMS *int64 `json:"purge-after-ms"`
		Author       string `json:"author"`
	}
	if err := q.decode(&body); err != nil {
		return err
	} else if body.HoldMS == nil && body.PurgeAfterMS == nil {
		return wire.BadRequest(`Malformed request: give "purge-hold-ms", "purge-after-ms" or both`)
	}
	q.sign(body.Author, "")
	return q.done(q.catalog.SetRetention(q.Context(), retentionTime(body.HoldMS), retentionTime(body.PurgeAfterMS)))
}

// retentionTime leaves a time that is out of range so, and does not let it wrap around.
func retentionTime(ms *int64) *time.Duration {
	if ms == nil {
		return nil
	}
	return new(time.Duration(min(max(*ms, -1), catalog.MaxRetention.Milliseconds()+1)) * time.Millisecond)
}
