package cli

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newSearchCommand(g *globals) *cobra.Command {
	var n logLength
	cmd := tarnOnly(&cobra.Command{
		Use:   "search TEXT...",
		Short: "Find entries by their names, columns, comments and labels",
		Long: `Find the entries in which each word of TEXT starts a word of a name, a column's name, a comment
or a label, in any letter case. It searches every catalog, unless a catalog or a ref is chosen.`,
		Example:    "  tarn search customer id\n  tarn search pii --catalog lake --ref dev",
		SuggestFor: []string{"find", "grep"},
		RunE: g.run(func(ctx context.Context, s *session, args []string) error {
			return search(ctx, g, s, strings.Join(args, " "), n)
		}),
	})
	n.addFlag(cmd, "entries")
	return cmd
}

type hitJSON struct {
	Catalog          string `json:"catalog"`
	Identifier       string `json:"identifier"`
	client.SearchHit `json:",embed"`
}

func search(ctx context.Context, g *globals, s *session, text string, n logLength) error {
	if n < 0 {
		return usagef("-n cannot be negative")
	} else if n == 0 {
		n = math.MaxInt
	}
	hits, err := findHits(ctx, g, s, text, min(int(n), math.MaxInt-1)+1)
	if err != nil {
		return err
	} else if len(hits) > int(n) {
		hits, s.note = hits[:n], "There is more. To see it all, add -n 0."
	}
	if s.asJSON {
		return s.json(orEmpty(hits))
	} else if len(hits) == 0 {
		s.note = "Nothing found. Each word must start a word of the entry."
		return nil
	}
	rows := [][]string{{"CATALOG", "KIND", "NAME", "FOUND IN"}}
	for _, h := range hits {
		rows = append(rows, []string{h.Catalog, string(h.Kind), display(h.Path), foundIn(h.SearchHit)})
	}
	s.table("", rows)
	return nil
}

func findHits(ctx context.Context, g *globals, s *session, text string, limit int) (hits []hitJSON, err error) {
	var catalogs []client.Catalog
	everywhere := s.catalog == "" && s.ref == ""
	if everywhere {
		catalogs, _, err = s.catalogs(ctx)
	} else if chosen, failure := s.client.LoadCatalog(ctx); failure == nil {
		catalogs = append(catalogs, chosen.Catalog)
	} else {
		err = failure
	}
	for _, c := range catalogs {
		in := s
		if everywhere {
			other := *g
			other.catalog = c.Name
			if in, err = other.connect(); err != nil {
				return nil, err
			}
		}
		found, err := first(in.client.Search(ctx, text), limit-len(hits))
		if err != nil && (!everywhere || !errors.Is(err, client.ErrDisabled) && !errors.Is(err, client.ErrUnknownWarehouse)) {
			return nil, err
		}
		for _, hit := range found {
			hits = append(hits, hitJSON{c.Name, formatName(hit.Path), hit})
		}
		if len(hits) == limit {
			break
		}
	}
	return hits, err
}

func foundIn(h client.SearchHit) string {
	const shownColumns = 3
	var places []string
	if h.InName {
		places = append(places, "name")
	}
	for i, column := range h.Columns {
		if i == shownColumns {
			places = append(places, "more columns")
			break
		}
		places = append(places, "column "+column)
	}
	if h.InComment {
		places = append(places, "comment")
	}
	for _, label := range h.Labels {
		places = append(places, "label "+label)
	}
	return strings.Join(places, ", ")
}
