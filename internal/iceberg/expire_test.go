package iceberg

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

func TestExpireFollowsTheRetentionRules(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Now()
	ms := func(days int) int64 { return (time.Duration(days) * day).Milliseconds() }
	ref := func(name, kind string, id int, more string) string {
		return fmt.Sprintf(`{"action":"set-snapshot-ref","ref-name":%q,"type":%q,"snapshot-id":%d%s}`, name, kind, id, more)
	}
	set := func(key string, value any) string {
		return fmt.Sprintf(`{"action":"set-properties","updates":{"history.expire.%s":"%v"}}`, key, value)
	}
	// Main is 1, 2, 3, 4. 5 and then 6 follow 1, and 7 follows 4; no ref has those.
	var history []string
	for i, s := range []struct{ parent, days int }{{0, 40}, {1, 30}, {2, 20}, {3, 10}, {1, 35}, {5, 25}, {4, 1}} {
		parent := ""
		if s.parent > 0 {
			parent = fmt.Sprintf(`"parent-snapshot-id":%d,`, s.parent)
		}
		history = append(history, fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"snapshot-id":%d,%s"sequence-number":%[1]d,"timestamp-ms":%[3]d,
			"manifest-list":"/l%[1]d","summary":{"operation":"append"}}}`, i+1, parent, now.UnixMilli()-ms(s.days)))
	}
	for name, c := range map[string]struct {
		updates []string
		days    int // given by the caller, unless it is 0
		kept    []int64
	}{
		"the head stays, however old":     {kept: []int64{4, 7}},
		"the table's age":                 {updates: []string{set("max-snapshot-age-ms", ms(26))}, kept: []int64{3, 4, 6, 7}},
		"a shorter one":                   {updates: []string{set("max-snapshot-age-ms", 1)}, kept: []int64{4}},
		"the caller's is longer":          {updates: []string{set("max-snapshot-age-ms", 1)}, days: 21, kept: []int64{3, 4, 7}},
		"the caller's is shorter":         {updates: []string{set("max-snapshot-age-ms", ms(21))}, days: 2, kept: []int64{3, 4, 7}},
		"the table's least number":        {updates: []string{set("min-snapshots-to-keep", 3)}, kept: []int64{2, 3, 4, 7}},
		"a tag keeps one":                 {updates: []string{ref("t", "tag", 6, "")}, kept: []int64{4, 6, 7}},
		"a branch's least number":         {updates: []string{ref("b", "branch", 6, `,"min-snapshots-to-keep":2`)}, kept: []int64{4, 5, 6, 7}},
		"a branch's age":                  {updates: []string{ref("b", "branch", 6, fmt.Sprint(`,"max-snapshot-age-ms":`, ms(50)))}, kept: []int64{1, 4, 5, 6, 7}},
		"a ref's own lifetime":            {updates: []string{ref("t", "tag", 6, fmt.Sprint(`,"max-ref-age-ms":`, ms(24)))}, kept: []int64{4, 7}},
		"every ref's lifetime but main's": {updates: []string{set("max-ref-age-ms", 1), ref("t", "tag", 2, ""), ref("u", "tag", 3, fmt.Sprint(`,"max-ref-age-ms":`, ms(21)))}, kept: []int64{3, 4, 7}},
		"a value that is no number":       {updates: []string{set("min-snapshots-to-keep", "ten")}},
	} {
		var updates []jsontext.Value
		for _, u := range slices.Concat(history, []string{ref("main", "branch", 4, "")}, c.updates) {
			updates = append(updates, jsontext.Value(u))
		}
		table := must(must(ParseTableCommit(nil, updates))(t).Apply(emptyTable(t, 2), "", now))(t)
		e := Expiry{Now: now, Age: 7 * day}
		if c.days > 0 {
			e.Age, e.AtLeast = time.Duration(c.days)*day, true
		}
		after, expired, err := table.Expire(e, "/before.json")
		if c.kept == nil {
			if !errors.Is(err, ErrInvalid) {
				t.Errorf("%s: error = %v", name, err)
			}
			continue
		} else if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var kept []int64
		for _, s := range must(ParseTable(slices.Clone(after.JSON())))(t).snapshots {
			kept = append(kept, s.id)
		}
		if !slices.Equal(kept, c.kept) || expired != 7-len(kept) {
			t.Errorf("%s: kept %v and counted %d, want %v", name, kept, expired, c.kept)
		}
		if again, _, _ := after.Expire(e, "/after.json"); again != after {
			t.Errorf("%s: a second expiry changed the table", name)
		}
	}
}
