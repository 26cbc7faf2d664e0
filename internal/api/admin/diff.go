package admin

import (
	"cmp"
	"slices"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// change is what became of one entry.
type change struct {
	Action     string       `json:"action"`
	Kind       catalog.Kind `json:"kind"`
	Path       catalog.Path `json:"path"`
	OldPath    catalog.Path `json:"old-path,omitzero"`
	Details    []detail     `json:"details,omitzero"`
	Incomplete string       `json:"incomplete,omitzero"`
}

type detail struct {
	Subject string  `json:"subject"`
	Name    string  `json:"name,omitzero"`
	Before  *string `json:"before"`
	After   *string `json:"after"`
}

func changesOf(differences []catalog.Difference) []change {
	changes := make([]change, len(differences))
	for i, d := range differences {
		c := change{Action: "changed", Kind: cmp.Or(d.After, d.Before).Kind, Path: d.Path()}
		switch {
		case d.Before == nil:
			c.Action = "added"
		case d.After == nil:
			c.Action = "dropped"
		case !slices.Equal(d.Before.Path, d.After.Path):
			c.Action, c.OldPath = "renamed", d.Before.Path
		}
		changes[i] = c
	}
	return changes
}

// pin opens a revision at the commit that it names now, and returns that commit's id too.
func (q *request) pin(revision string) (*catalog.Branch, string, error) {
	b, err := q.at(revision)
	if err == nil {
		b, err = b.Pin(q.Context())
	}
	if err != nil {
		return nil, "", err
	}
	r, err := b.Ref(q.Context())
	return b, r.Head, err
}

// diff reads only the metadata files of one page. Its token holds both commits, so the pages agree while the refs move.
func diff(q *request) error {
	cursor := struct {
		From, To string
		Skip     int
	}{From: q.query.Get("from"), To: q.query.Get("to")}
	size, err := q.page(&cursor)
	if err != nil {
		return err
	}
	var from, to *catalog.Branch
	if from, cursor.From, err = q.pin(cursor.From); err != nil {
		return err
	}
	if to, cursor.To, err = q.pin(cursor.To); err != nil {
		return err
	}
	all, err := from.Diff(q.Context(), to)
	if err != nil {
		return err
	} else if cursor.Skip < 0 || cursor.Skip > len(all) {
		return errPageToken
	}
	page := all[cursor.Skip:min(len(all), cursor.Skip+size)]
	reply := struct {
		From    string   `json:"from"`
		To      string   `json:"to"`
		Changes []change `json:"changes"`
		Next    string   `json:"next-page-token,omitzero"`
	}{From: cursor.From, To: cursor.To, Changes: changesOf(page)}
	for i, d := range page {
		description, err := from.Describe(q.Context(), to, d)
		if err != nil {
			return err
		}
		c := &reply.Changes[i]
		c.Incomplete = description.Incomplete
		for _, d := range description.Details {
			c.Details = append(c.Details, detail{d.Subject, d.Name, d.Before, d.After})
		}
	}
	if cursor.Skip += len(page); cursor.Skip < len(all) {
		reply.Next = tokenOf(cursor)
	}
	return q.send(reply)
}
