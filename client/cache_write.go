package client

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
)

// write sends a create, a register or a commit, and keeps the table that comes back.
func (c *Cache) write(sl *slot, op operation, req *http.Request, next sender) (*http.Response, error) {
	c.mu.Lock()
	began := c.begin(sl)
	c.mu.Unlock()
	sent := req
	if op != opCreate && !slices.Contains(req.Header.Values("Prefer"), preferLoad) {
		sent = withHeader(req, "Prefer", preferLoad)
	}
	r, err := receive(next(sent))
	switch {
	case err != nil:
		return nil, err
	case r.StatusCode == http.StatusOK:
		e := c.entryOf(r)
		if e != nil && op != opCreate && !slices.Contains(r.Header.Values("Preference-Applied"), preferLoad) {
			e = complete(e, cmp.Or(began.entries[:]...))
		}
		c.store(began, allSnapshots, e)
	case evicts(r.StatusCode):
		c.store(began, allSnapshots, nil)
	}
	return r.response(req), nil
}

// complete gives a commit's reply the config and credentials that only a load has, from an earlier
// one. It returns nil if there is none, or if those may not reach the table's files any more.
func complete(e, loaded *entry) *entry {
	if loaded == nil || !e.sameFiles(loaded.document) {
		return nil
	}
	return &entry{e.withAccessOf(loaded.document), e.tag, loaded.expires}
}

// remove sends a request after which the tables that gone picks are not as they were. Its reply has none of them.
func (c *Cache) remove(key sessionKey, gone func(tableKey) bool, req *http.Request, next sender) (*http.Response, error) {
	resp, err := next(req)
	if err == nil && resp.StatusCode >= 400 && resp.StatusCode < 500 && !evicts(resp.StatusCode) {
		return resp, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.sessions[key]; s != nil {
		for table, sl := range s.slots {
			if gone(table) {
				c.evict(sl)
			}
		}
	}
	return resp, err
}

// subjects is what the bodies of requests say about the tables that they concern.
type subjects struct {
	Name        string     `json:"name"`
	Staged      bool       `json:"stage-create"`
	Source      Identifier `json:"source"`
	Destination Identifier `json:"destination"`
	Changes     []struct {
		Identifier Identifier `json:"identifier"`
	} `json:"table-changes"`
}

func (s *subjects) include(table tableKey) bool {
	for _, change := range s.Changes {
		if table.mayName(change.Identifier) {
			return true
		}
	}
	return table.mayName(s.Source) || table.mayName(s.Destination)
}

// readSubjects uses up req's body, and returns the request to send in its place.
func readSubjects(req *http.Request) (*subjects, *http.Request, error) {
	var s subjects
	if !hasBody(req) {
		return &s, req, nil
	}
	data, err := io.ReadAll(req.Body)
	if _ = req.Body.Close(); err != nil {
		return nil, nil, err
	}
	_ = json.Unmarshal(data, &s) // Judging the body is the server's job.
	req = req.Clone(req.Context())
	req.Body = io.NopCloser(bytes.NewReader(data))
	return &s, req, nil
}
