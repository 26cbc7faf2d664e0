package admin

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

const (
	watchOperation = "watch"
	// heartbeatInterval keeps a proxy from closing a quiet stream, and lets a client notice a dead one.
	heartbeatInterval = 10 * time.Second
	// stallTimeout is how long a subscriber may leave what it is sent unread.
	stallTimeout = time.Minute
)

// event is what a stream and a webhook are sent.
type event struct {
	ID        string     `json:"id,omitzero"`
	Type      string     `json:"type"`
	Catalog   string     `json:"catalog"`
	Ref       string     `json:"ref,omitzero"`
	Commit    *commit    `json:"commit,omitzero"`
	RefChange *refChange `json:"ref-change,omitzero"`
	Cursor    string     `json:"cursor,omitzero"`
}

type refChange struct {
	Action    string          `json:"action"`
	Kind      catalog.RefKind `json:"kind"`
	OldHead   string          `json:"old-head,omitzero"`
	Head      string          `json:"head,omitzero"`
	Author    string          `json:"author"`
	Principal string          `json:"principal"`
	Time      time.Time       `json:"time"`
	Message   string          `json:"message"`
}

func eventOf(from catalog.Name, e catalog.Event) event {
	shown := event{ID: e.ID, Type: "commit", Catalog: from.String(), Ref: e.Ref}
	if c, m := e.Commit, e.Moved; m != nil {
		shown.Type, shown.RefChange = "ref-change", &refChange{m.Action, m.Kind, m.Old, m.New, c.Author, c.Principal, c.Time.UTC(), c.Message}
	} else {
		shown.Commit = new(commitOf(c, e.Changes))
	}
	return shown
}

// CloudEvent gives an event in the structured JSON form of CloudEvents 1.0.
func CloudEvent(from catalog.Name, e catalog.Event) ([]byte, error) {
	data := eventOf(from, e)
	return json.Marshal(struct {
		SpecVersion string    `json:"specversion"`
		ID          string    `json:"id"`
		Source      string    `json:"source"`
		Type        string    `json:"type"`
		Subject     string    `json:"subject"`
		Time        time.Time `json:"time"`
		ContentType string    `json:"datacontenttype"`
		Data        event     `json:"data"`
	}{"1.0", e.ID, "/tarn/v1/catalogs/" + from.String(), "tarn." + data.Type, e.Ref, e.Commit.Time.UTC(), "application/json", data}, jsontext.AllowInvalidUTF8(true))
}

// Streams reports whether a request is for a reply that does not end.
func Streams(r *http.Request) bool {
	if !Owns(r) {
		return false
	}
	rt, _ := match(r)
	return rt != nil && rt.name == watchOperation
}

// watch sends server-sent events until the subscriber leaves. A failure after the first only ends the
// stream: the subscriber comes back with its cursor, and is then refused with a status like any other.
func watch(q *request) error {
	cursor, err := q.feedStart()
	if err != nil {
		return err
	}
	s := &stream{request: q, cursor: cursor, control: http.NewResponseController(q.w)}
	for {
		moved, err := s.read()
		if err != nil && s.sent.IsZero() {
			return err
		} else if err != nil || s.send() != nil {
			return nil //nolint:nilerr // See above.
		}
		pause := catalog.FeedInterval
		if moved {
			pause = 0
		}
		select {
		case <-time.After(pause):
		case <-q.opts.Stopping:
			return nil
		case <-q.Context().Done():
			return nil
		}
	}
}

func (q *request) feedStart() (catalog.Cursor, error) {
	for name, values := range q.query {
		// To pass over an empty cursor would lose events in silence.
		if len(values) != 1 || values[0] == "" {
			return catalog.Cursor{}, wire.BadRequest("Malformed query at %.60q: this route takes branch and cursor, each once and not empty", name)
		}
	}
	branch := q.query.Get("branch")
	if cursor := cmp.Or(q.Header.Get("Last-Event-ID"), q.query.Get("cursor")); cursor != "" {
		return q.catalog.ResumeFeed(q.Context(), branch, cursor)
	}
	return q.catalog.StartFeed(q.Context(), branch)
}

// stream is one subscriber's reply.
type stream struct {
	*request
	control *http.ResponseController
	cursor  catalog.Cursor
	unsent  bytes.Buffer
	sent    time.Time // when anything last was
}

// read takes the next events as a new request would, so that a token or a grant that has ended counts at once.
func (s *stream) read() (moved bool, _ error) {
	ctx, err := s.opts.Renew(s.Request)
	if err != nil {
		return false, err
	}
	c, err := s.service.Catalog(ctx, s.catalogName())
	if err != nil {
		return false, err
	}
	events, next, err := c.Events(ctx, s.cursor)
	if err != nil {
		return false, err
	}
	moved = !next.Equal(s.cursor)
	mark := event{Type: "cursor", Catalog: c.Name().String()}
	if s.sent.IsZero() {
		err = s.add(mark, s.cursor)
	}
	for _, e := range events {
		err = cmp.Or(err, s.add(eventOf(c.Name(), e), e.Next))
	}
	if !next.Equal(s.cursor) { // Or a subscriber who is sent nothing for long would hold a cursor that has been pruned.
		err = cmp.Or(err, s.add(mark, next))
	}
	return moved, err
}

func (s *stream) add(e event, next catalog.Cursor) (err error) {
	if e.Cursor, err = next.Text(); err != nil {
		return err
	}
	data, err := json.Marshal(e, jsontext.AllowInvalidUTF8(true))
	fmt.Fprintf(&s.unsent, "id: %s\nevent: %s\ndata: %s\n\n", e.Cursor, e.Type, data)
	s.cursor = next
	return err
}

func (s *stream) send() error {
	switch header := s.w.Header(); {
	case s.sent.IsZero():
		header.Set("Content-Type", "text/event-stream")
		header.Set("Cache-Control", "no-store")
		header.Set("X-Accel-Buffering", "no") // For nginx.
		s.w.WriteHeader(http.StatusOK)
	case s.unsent.Len() > 0:
	case time.Since(s.sent) < heartbeatInterval:
		return nil
	default:
		s.unsent.WriteString(":\n\n")
	}
	s.sent = time.Now()
	if err := s.control.SetWriteDeadline(s.sent.Add(stallTimeout)); err != nil {
		return err
	}
	_, err := s.unsent.WriteTo(s.w)
	s.unsent = bytes.Buffer{} // A quiet stream holds no memory for a burst that is over.
	return cmp.Or(err, s.control.Flush())
}
