package admin

import "github.com/tarncatalog/tarn/internal/catalog"

type matchReply struct {
	Kind    catalog.Kind `json:"kind"`
	Path    catalog.Path `json:"path"`
	Managed bool         `json:"managed,omitzero"`
	Problem string       `json:"problem,omitzero"`
}

func matchesOf(matches []catalog.Match) []matchReply {
	replies := make([]matchReply, len(matches))
	for i, m := range matches {
		replies[i] = matchReply{Kind: m.Kind, Path: m.Path, Problem: m.Problem}
	}
	return replies
}

// listMatches does bounded work for each page. So a page may be empty and not the last.
func listMatches(q *request) error {
	var cursor catalog.MatchCursor
	size, err := q.page(&cursor)
	if err != nil {
		return err
	}
	where := q.query.Get("where")
	if where == "" {
		return missing("where")
	}
	b, err := q.at(q.query.Get("ref"))
	if err != nil {
		return err
	}
	page, err := b.Matches(q.Context(), where, cursor, size)
	if err != nil {
		return err
	}
	reply := struct {
		Matches []matchReply `json:"matches"`
		Scan    string       `json:"scan"`
		Next    string       `json:"next-page-token,omitzero"`
	}{Matches: matchesOf(page.Matches), Scan: tokenOf(page.At)}
	if err := q.markManaged(reply.Matches, page.At.Commit); err != nil {
		return err
	}
	if page.Next != nil {
		reply.Next = tokenOf(page.Next)
	}
	return q.send(reply)
}

// markManaged marks the filesets that a delete would take the files of.
func (q *request) markManaged(matches []matchReply, commit string) (err error) {
	var scanned *catalog.Branch
	for i, m := range matches {
		if m.Kind != catalog.Fileset || m.Problem != "" {
			continue
		}
		if scanned == nil {
			if scanned, err = q.at(commit); err != nil {
				return err
			}
		}
		asset, err := scanned.LoadAsset(q.Context(), m.Kind, m.Path)
		if err != nil {
			return err
		}
		matches[i].Managed = asset.Storage.Managed
	}
	return nil
}
