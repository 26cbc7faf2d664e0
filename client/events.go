package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// EventType says what an [Event] is. More may be added.
type EventType string

// The types of event.
const (
	EventCommit    EventType = "commit"
	EventRefChange EventType = "ref-change"
	// EventCursor brings only a cursor. It comes first, and whenever the feed has passed something that it does not show.
	EventCursor EventType = "cursor"
)

// Event is one item of a catalog's change feed.
type Event struct {
	// ID is the same each time that the event is sent, and no other has it. It is empty for [EventCursor], as Ref is.
	ID      string    `json:"id,omitempty"`
	Type    EventType `json:"type"`
	Catalog string    `json:"catalog"`
	Ref     string    `json:"ref,omitempty"`
	// Commit is set for [EventCommit], and RefChange for [EventRefChange].
	Commit    *Commit  `json:"commit,omitempty"`
	RefChange *RefMove `json:"ref-change,omitempty"`
	// Cursor resumes the feed after this event, on any node. A webhook's events have none.
	Cursor string `json:"cursor,omitempty"`
}

// RefMove is what became of a branch or a tag, other than by a commit.
type RefMove struct {
	// Action is "create", "reset", "delete" or "restore".
	Action  string  `json:"action"`
	Kind    RefKind `json:"kind"`
	OldHead string  `json:"old-head,omitempty"`
	Head    string  `json:"head,omitempty"`
	// Author and Principal are as in [Commit].
	Author    string    `json:"author"`
	Principal string    `json:"principal"`
	Time      time.Time `json:"time"`
	Message   string    `json:"message"`
}

// WatchOptions steers [Client.Watch].
type WatchOptions struct {
	// Branch, unless it is empty, leaves out the events of every other ref. The client's own ref plays no part.
	Branch string
	// Cursor is that of the last event that was dealt with. Without one, the feed starts now.
	Cursor string
	// OnRetry, if set, is told each failure after which the client connects again.
	OnRetry func(error)
}

const (
	// maxSilence is several of the server's heartbeats.
	maxSilence                   = 35 * time.Second
	minWatchPause, maxWatchPause = 100 * time.Millisecond, 5 * time.Second
)

var (
	errSilent   = fmt.Errorf("the server has sent nothing for %v", maxSilence)
	errNotAFeed = errors.New("the server's reply is not a change feed")
	errEnough   = errors.New("the caller wants no more")
)

// Watch yields the catalog's events, in order for each ref, until ctx ends. Once it has yielded the first, it outlasts
// any outage, by connecting again to any of its nodes. A refusal, such as [ErrCursorExpired], ends it. Only Tarn has a feed.
func (c *Client) Watch(ctx context.Context, opts WatchOptions) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		opts, started := opts, false
		for wait := minWatchPause; ; wait = min(2*wait, maxWatchPause) {
			err := c.watchOnce(ctx, opts, func(e Event) bool {
				opts.Cursor, started, wait = e.Cursor, true, minWatchPause
				return yield(e, nil)
			})
			switch {
			case errors.Is(err, errEnough):
				return
			case ctx.Err() != nil:
				err = context.Cause(ctx)
			case started && mayPass(err):
				if err != nil && opts.OnRetry != nil {
					opts.OnRetry(err)
				}
				err = pause(ctx, wait)
			case err == nil:
				err = errNotAFeed
			}
			if err != nil {
				yield(Event{}, err)
				return
			}
		}
	}
}

// mayPass reports that a failure is no verdict on the request.
func mayPass(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.StatusCode >= http.StatusInternalServerError || e.StatusCode == http.StatusTooManyRequests || e.StatusCode == http.StatusRequestTimeout
	}
	return !errors.Is(err, errNotAFeed) && !errors.Is(err, ErrUnauthenticated)
}

// watchOnce reads one stream to its end.
func (c *Client) watchOnce(ctx context.Context, opts WatchOptions, yield func(Event) bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	node := c.node.Load()
	silence := time.AfterFunc(maxSilence, func() {
		c.node.CompareAndSwap(node, (node+1)%int64(len(c.nodes)))
		cancel(errSilent)
	})
	defer silence.Stop()

	r, path := request{method: http.MethodGet, header: http.Header{}}, "/events"
	if opts.Branch != "" {
		path += "?" + url.Values{"branch": {opts.Branch}}.Encode()
	}
	if opts.Cursor != "" {
		r.header.Set("Last-Event-ID", opts.Cursor)
	}
	r.stream = func(resp *http.Response) error {
		defer cancel(nil) // Or the rest of the body would be waited for.
		if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
			return errNotAFeed
		}
		return readEvents(resp.Body, silence, yield)
	}
	return c.tarn(ctx, path, r)
}

// readEvents relies on each event's data being one line. One that the stream cuts short is dropped, and comes again.
func readEvents(body io.Reader, silence *time.Timer, yield func(Event) bool) error {
	for lines := bufio.NewReader(body); ; {
		silence.Reset(maxSilence)
		line, err := lines.ReadBytes('\n')
		if silence.Stop(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if data, found := bytes.CutPrefix(line, []byte("data:")); found {
			var e Event
			if json.Unmarshal(data, &e) != nil || e.Cursor == "" {
				return errNotAFeed
			} else if !yield(e) {
				return errEnough
			}
		}
	}
}
