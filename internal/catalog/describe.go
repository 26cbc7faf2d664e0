package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/iceberg"
)

// Description is what a Difference means to a person.
type Description struct {
	Details []Detail
	// Incomplete, if set, says why Details holds only what the entries' summaries know.
	Incomplete string
}

// Detail is one fact about an entry, before and after. Nil is absence.
type Detail struct {
	// Subject says what the values are. It is shown to clients, so it never changes.
	Subject string
	// Name tells apart several of one subject: a column's path, a property's key, a dialect, an Iceberg ref.
	Name          string
	Before, After *string
}

// Describe reads the metadata files of a Difference between b and to, at most two, and compares them.
// An entry that was added or dropped is compared with nothing.
func (b *Branch) Describe(ctx context.Context, to *Branch, d Difference) (Description, error) {
	if d.Before != nil && d.After != nil && slices.Equal(d.Before.Body, d.After.Body) {
		return Description{}, nil // It was only renamed.
	}
	before, err := b.profile(ctx, d.Before)
	if err != nil {
		return Description{}, err
	}
	after, err := b.profile(ctx, d.After)
	if err != nil {
		return Description{}, err
	}
	if before.versions, err = b.versionsOf(ctx, d.Before); err != nil {
		return Description{}, err
	}
	if after.versions, err = to.versionsOf(ctx, d.After); err != nil {
		return Description{}, err
	}
	var details details
	incomplete := cmp.Or(after.unread, before.unread)
	if incomplete == "" {
		details.compareFiles(before, after)
		details.compareAssets(before, after)
	} else {
		details.compareSummaries(before, after)
	}
	if incomplete != "" || len(details) == 0 {
		details.compare("metadata-location", "", before.file, after.file)
	}
	return Description{details, incomplete}, nil
}

// profile is one side of a Difference. The zero profile is absence.
type profile struct {
	outline
	file     *string
	summary  *iceberg.Summary
	asset    assetBody
	versions map[int64]ModelVersion
	unread   string // why outline is empty
}

func (b *Branch) profile(ctx context.Context, e *Entry) (p profile, err error) {
	if e == nil {
		return p, nil
	}
	if e.Kind == Namespace {
		var body namespaceBody
		err = json.Unmarshal(e.Body, &body)
		p.Properties = body.Properties
		return p, err
	}
	if isAsset(e.Kind) {
		var body assetBody
		err = json.Unmarshal(e.Body, &body)
		p.Properties, p.asset = body.Properties, body
		return p, err
	}
	if e.Kind != Table && e.Kind != View {
		p.unread = fmt.Sprintf("Tarn does not look inside a %s", e.Kind)
		return p, nil
	}
	var body pointer
	if err := json.Unmarshal(e.Body, &body); err != nil {
		return p, err
	}
	if p.file, p.summary = &body.File.Location, body.Summary; body.File.unchecked() {
		p.unread = "Tarn has not checked the metadata file, and does not read it: " + body.File.Location
		return p, nil
	}
	doc, err := b.open(ctx, e.Kind, body.File)
	if err == nil {
		p.outline, err = outlineOf(doc)
	}
	if err != nil {
		// Only the kind of failure is told, as the cause may name what a client should not know.
		fault := "cannot be read"
		if errors.Is(err, ErrNoFile) {
			fault = "is missing"
		} else if errors.Is(err, ErrDamaged) {
			fault = "is damaged"
		}
		p.unread = fmt.Sprintf("The metadata file %s: %s", fault, body.File.Location)
	}
	return p, context.Cause(ctx)
}

type details []Detail

// compare notes two values if they differ, and reports that.
func (d *details) compare(subject, name string, before, after *string) bool {
	if before == after || before != nil && after != nil && *before == *after {
		return false
	}
	*d = append(*d, Detail{subject, name, before, after})
	return true
}

func (d *details) compareMaps(subject string, before, after map[string]string) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		d.compare(subject, key, lookUp(before, key), lookUp(after, key))
	}
}

// compareData gives the rows whenever the snapshot differs, since an unchanged count is news then.
func (d *details) compareData(before, after profile, rows func(profile) *string) {
	snapshot := func(p profile) *string {
		if p.summary == nil || p.summary.SnapshotID == -1 {
			return nil
		}
		return number(p.summary.SnapshotID)
	}
	if d.compare("snapshot", "", snapshot(before), snapshot(after)) && (rows(before) != nil || rows(after) != nil) {
		*d = append(*d, Detail{"rows", "", rows(before), rows(after)})
	}
	if before.summary != nil && after.summary != nil {
		d.compare("snapshot-count", "", number(before.summary.Snapshots), number(after.summary.Snapshots))
	}
}

func (d *details) compareFiles(before, after profile) {
	d.compareColumns(before.columns, after.columns)
	d.compare("identifier-fields", "", text(before.identifiers), text(after.identifiers))
	// A column's new name alone changes neither its partitioning nor its order.
	if before.partitioning.identity != after.partitioning.identity {
		*d = append(*d, Detail{"partitioning", "", text(before.partitioning.text), text(after.partitioning.text)})
	}
	if before.order.identity != after.order.identity {
		*d = append(*d, Detail{"sort-order", "", text(before.order.text), text(after.order.text)})
	}
	d.compareMaps("sql", before.sql, after.sql)
	d.compare("location", "", text(before.Location), text(after.Location))
	d.compare("format-version", "", text(string(before.FormatVersion)), text(string(after.FormatVersion)))
	d.compareMaps("property", before.Properties, after.Properties)
	d.compareData(before, after, func(p profile) *string { return lookUp(p.totals, "total-records") })
	// The rows are those of the data files, of which these may have deleted some.
	for _, deletes := range []string{"position-deletes", "equality-deletes"} {
		count := func(p profile) *string {
			if n := p.totals["total-"+deletes]; n != "0" {
				return text(n)
			}
			return nil
		}
		d.compare(deletes, "", count(before), count(after))
	}
	d.compareMaps("iceberg-ref", before.refs, after.refs)
}

func (d *details) compareSummaries(before, after profile) {
	if before.file != nil && before.summary == nil || after.file != nil && after.summary == nil {
		return // What is unknown must not look absent.
	}
	if was, is := before.summary, after.summary; was != nil && is != nil {
		d.compare("schema-id", "", number(was.SchemaID), number(is.SchemaID))
		d.compare("spec-id", "", number(was.SpecID), number(is.SpecID))
		d.compare("sort-order-id", "", number(was.SortOrderID), number(is.SortOrderID))
		d.compare("format-version", "", number(was.FormatVersion), number(is.FormatVersion))
	}
	d.compareData(before, after, func(p profile) *string {
		// A summary has 0 also for a snapshot that gives no total.
		if p.summary == nil || p.summary.Rows == 0 && p.summary.SnapshotID != -1 {
			return nil
		}
		return number(p.summary.Rows)
	})
}

func number[N int | int64](n N) *string { return new(strconv.FormatInt(int64(n), 10)) }

func text(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func lookUp(m map[string]string, key string) *string {
	if value, ok := m[key]; ok {
		return &value
	}
	return nil
}
