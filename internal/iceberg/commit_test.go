package iceberg

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestRequirements(t *testing.T) {
	base := commit(t, emptyTable(t, 2), addSnapshot(7, 1, testMillis), setBranch("main", 7))
	for _, c := range []struct{ requirement, holds, fails, text string }{
		{`"assert-table-uuid","uuid":%s`, `"` + strings.ToUpper(testUUID) + `"`, `"x"`, "UUID does not match: expected " + testUUID + " != x"},
		{`"assert-ref-snapshot-id","ref":"main","snapshot-id":%s`, `7`, `8`, "branch main has changed: expected id 8 != 7"},
		{`"assert-ref-snapshot-id","ref":"main","snapshot-id":%s`, `7`, `null`, "branch main was created concurrently"},
		{`"assert-ref-snapshot-id","ref":"dev","snapshot-id":%s`, `null`, `7`, "branch or tag dev is missing, expected 7"},
		{`"assert-last-assigned-field-id","last-assigned-field-id":%s`, `2`, `1`, "last assigned field id changed: expected id 1 != 2"},
		{`"assert-current-schema-id","current-schema-id":%s`, `0`, `1`, "current schema changed: expected id 1 != 0"},
		{`"assert-last-assigned-partition-id","last-assigned-partition-id":%s`, `999`, `1`, "last assigned partition id changed: expected id 1 != 999"},
		{`"assert-default-spec-id","default-spec-id":%s`, `0`, `1`, "default partition spec changed: expected id 1 != 0"},
		{`"assert-default-sort-order-id","default-sort-order-id":%s`, `0`, `1`, "default sort order changed: expected id 1 != 0"},
	} {
		format := `{"type":` + c.requirement + `}`
		requirements := values(fmt.Sprintf(format, c.holds), fmt.Sprintf(format, c.fails), `{"type":"assert-table-uuid","uuid":"later"}`)
		if got := must(must(ParseTableCommit(requirements[:1], nil))(t).Apply(base, "f", testTime))(t); got != base {
			t.Errorf("%s changed the table", requirements[0])
		}
		_, err := must(ParseTableCommit(requirements, nil))(t).Apply(base, "f", testTime)
		if wantRefusal(t, err, ErrConflict, c.text); err != nil && err.Error() != "Requirement failed: "+c.text {
			t.Errorf("message = %q", err)
		}
	}
}

func TestMalformedCommitsAreRefused(t *testing.T) {
	for _, c := range []struct {
		requirements, updates []string
		text                  string
	}{
		{[]string{`{"type":"assert-create"}`, `{"type":"assert-table-uuid","uuid":"u"}`}, nil, "Invalid create requirements"},
		{[]string{`{"type":"assert-view-uuid","uuid":"u"}`}, nil, "against a table"},
		{[]string{`{"type":"assert-default-spec-id"}`}, nil, "missing field: default-spec-id"},
		{[]string{`null`}, nil, "an object"},
		{nil, []string{`{"action":"set-current-view-version","view-version-id":1}`}, "to a table"},
		{nil, []string{`{}`}, "missing field: action"},
		{nil, []string{`{"action":"set-properties","updates":{"a":null}}`}, "a string value: a"},
		{nil, []string{addSnapshot(-1, 1, 1)}, "Invalid snapshot-id"},
		{nil, []string{addSnapshot(1, -1, 1)}, "Invalid sequence-number"},
		{nil, []string{addSnapshot(1, 1, -1)}, "Invalid timestamp-ms"},
	} {
		_, err := ParseTableCommit(values(c.requirements...), values(c.updates...))
		wantRefusal(t, err, ErrInvalid, c.text)
	}
}

func TestImpossibleUpdatesAreRefused(t *testing.T) {
	base := must(ParseTable([]byte(fullV3)))(t)
	for text, updates := range map[string][]string{
		"Cannot reassign uuid":          {`{"action":"assign-uuid","uuid":"0b7e3f52-6a0c-4d0e-8f43-2f1d6c1f8a55"}`},
		"Cannot downgrade v3":           {`{"action":"upgrade-format-version","format-version":2}`},
		"Cannot remove the current":     {`{"action":"remove-schemas","schema-ids":[0]}`},
		"Cannot remove the default":     {`{"action":"remove-partition-specs","spec-ids":[0]}`},
		"Cannot find partition spec":    {`{"action":"set-default-spec","spec-id":3}`},
		"no sort order has been added":  {`{"action":"set-default-sort-order","sort-order-id":-1}`},
		"Invalid partition field paren": {`{"action":"add-spec","spec":{"fields":[{"source-id":3,"name":"k","transform":"identity"}]}}`},
		"Cannot find source column":     {`{"action":"add-schema","schema":` + schemaOf() + `}`, `{"action":"set-current-schema","schema-id":-1}`},
		"Snapshot already exists":       {addSnapshot(1, 3, 1)},
		"first-row-id is null":          {addSnapshot(2, 3, 1)},
		"do not fit in a long":          {strings.Replace(addSnapshot(2, 3, 1), `"summary"`, `"first-row-id":9,"added-rows":9223372036854775800,"summary"`, 1)},
		"Cannot set dev to unknown":     {setBranch("dev", 5)},
		"Cannot set main to a tag":      {strings.Replace(setBranch("main", 1), "branch", "tag", 1)},
		"Invalid ref name":              {setBranch(strings.Repeat("n", maxNameBytes+1), 1)},
		"must have integer value":       {`{"action":"set-properties","updates":{"write.metadata.previous-versions-max":"all"}}`},
		"Invalid location":              {`{"action":"set-location","location":""}`},
	} {
		_, err := tryCommit(base, testTime, updates...)
		wantRefusal(t, err, ErrInvalid, text)
	}
	_, err := tryCommit(base, testTime, addSnapshot(2, 2, 1))
	wantRefusal(t, err, ErrConflict, "Validation failed, please retry: Cannot add snapshot with sequence number 2 older than last sequence number 2")
	_, err = tryCommit(base, testTime, strings.Replace(addSnapshot(2, 3, 1), `"summary"`, `"first-row-id":8,"added-rows":1,"summary"`, 1))
	wantRefusal(t, err, ErrConflict, "first-row-id is behind table next-row-id: 8 < 9")
}

// stagedCreate is what clients send to finish a staged create, and DuckDB after a plain one.
var stagedCreate = []string{
	`{"action":"assign-uuid","uuid":"` + testUUID + `"}`, `{"action":"upgrade-format-version","format-version":1}`,
	`{"action":"add-schema","schema":` + testSchema + `}`, `{"action":"set-current-schema","schema-id":-1}`,
	`{"action":"add-spec","spec":{"spec-id":0,"fields":[]}}`, `{"action":"set-default-spec","spec-id":-1}`,
	`{"action":"add-sort-order","sort-order":{"order-id":0,"fields":[]}}`, `{"action":"set-default-sort-order","sort-order-id":-1}`,
	`{"action":"set-location","location":"s3://b/t"}`, `{"action":"set-properties","updates":{}}`,
}

func TestStagedCreate(t *testing.T) {
	create := must(ParseTableCommit(values(`{"type":"assert-create"}`), values(stagedCreate...)))(t)
	table := must(create.Create("unused", "unused", testTime))(t)
	checkFixedPoint(t, table)
	if !create.Creates() || table.UUID() != testUUID || table.Location() != "s3://b/t" || table.FormatVersion() != 1 {
		t.Errorf("Creates = %t, table = %s", create.Creates(), table.JSON())
	}
	_, err := create.Apply(table, "f", testTime)
	wantRefusal(t, err, ErrConflict, "Requirement failed: table already exists")
	if again := commit(t, table, stagedCreate...); again != table {
		t.Errorf("the same updates changed the table: %s", again.JSON())
	}

	bare := must(must(ParseTableCommit(nil, values(stagedCreate[2:8]...)))(t).Create(testUUID, "fallback/", testTime))(t)
	if bare.UUID() != testUUID || bare.Location() != "fallback" || bare.FormatVersion() != 2 {
		t.Errorf("table = %s, want the fallbacks", bare.JSON())
	}
	_, err = must(ParseTableCommit(nil, values(stagedCreate[:4]...)))(t).Create(testUUID, "l", testTime)
	wantRefusal(t, err, ErrInvalid, "Cannot find partition spec")
}

func TestRecognisingALandedCommit(t *testing.T) {
	one, two := addSnapshot(1, 1, testMillis), addSnapshot(2, 2, testMillis)
	set := func(value string) string { return `{"action":"set-properties","updates":{"k":"` + value + `"}}` }
	table := commit(t, emptyTable(t, 2), one, setBranch("main", 1), setBranch("b", 1), set("v"))
	for _, c := range []struct {
		updates      []string
		holds, shows bool
	}{
		{[]string{one, setBranch("main", 1)}, true, true},
		{[]string{`{"action":"remove-snapshot-ref","ref-name":"main"}`, one, setBranch("main", 1), set("first"), set("v")}, true, true},
		{[]string{one, setBranch("c", 1)}, true, false},
		{[]string{one, set("other")}, true, false},
		{[]string{one, two}, true, false},
		{[]string{strings.Replace(one, "list-1", "other", 1)}, false, false},
		{[]string{setBranch("main", 1)}, false, true},
	} {
		parsed := must(ParseTableCommit(nil, values(c.updates...)))(t)
		if holds, shows := table.HoldsSnapshotOf(parsed), table.Shows(parsed); holds != c.holds || shows != c.shows {
			t.Errorf("holds = %t and shows = %t for %s", holds, shows, c.updates)
		}
	}
}

func TestPartitionFieldsWithoutIDsNeverCollide(t *testing.T) {
	id, day := `{"source-id":1,"name":"id","transform":"identity"}`, `{"source-id":2,"name":"d","transform":"day"}`
	table := commit(t, emptyTable(t, 2), `{"action":"add-spec","spec":{"fields":[`+id+`]}}`)
	table = commit(t, table, `{"action":"add-spec","spec":{"fields":[`+day+`,`+id+`]}}`)
	if got := table.specs[2].fields; got[0].id != 1001 || got[1].id != 1000 || table.lastPartitionID != 1001 {
		t.Errorf("fields %v, last id %d", got, table.lastPartitionID)
	}
}

// Rivals that start from one base must not see each other through the lists they share.
func TestCommitsLeaveTheirInputsAlone(t *testing.T) {
	base := emptyTable(t, 2)
	for id := range int64(3) {
		base = commit(t, base, addSnapshot(id+1, id+1, testMillis), setBranch("main", id+1))
	}
	before := string(base.JSON())
	var commits []*TableCommit
	var want []string
	for id := int64(10); id < 14; id++ {
		c := must(ParseTableCommit(nil, values(addSnapshot(id, 4, 0), setBranch("main", id), setBranch(fmt.Sprint(id), 3),
			fmt.Sprintf(`{"action":"remove-snapshots","snapshot-ids":[%d]}`, id-10),
			fmt.Sprintf(`{"action":"set-properties","updates":{"by":"%d"}}`, id),
			`{"action":"add-schema","schema":`+schemaOf(field(int(id), "c", "int"))+`}`, `{"action":"set-current-schema","schema-id":-1}`)))(t)
		commits, want = append(commits, c), append(want, string(must(c.Apply(base, fmt.Sprint(id), testTime))(t).JSON()))
	}
	results := make([]*Table, 2*len(commits))
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() { results[i], _ = commits[i/2].Apply(base, fmt.Sprint(10+i/2), testTime) })
	}
	group.Wait()
	for i, result := range results {
		if result == nil || string(result.JSON()) != want[i/2] {
			t.Errorf("commit %d gave another result the second time", i/2)
		}
	}
	if after := base.render(base.snapshots); string(after) != before {
		t.Errorf("base changed:\n%s\n%s", before, after)
	}
}

func TestCommitDoesNotKeepTheRequest(t *testing.T) {
	updates := values(addSnapshot(1, 1, testMillis))
	c := must(ParseTableCommit(nil, updates))(t)
	clear(updates[0])
	table := must(c.Apply(emptyTable(t, 2), "f", testTime))(t)
	if got := must(ParseTable(table.JSON()))(t).ManifestLists(); !slices.Equal(got, []string{"list-1"}) {
		t.Errorf("manifest lists = %q", got)
	}
}
