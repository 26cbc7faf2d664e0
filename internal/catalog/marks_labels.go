package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// labelledParent holds a row for each object that has a label, on itself or on a column.
// It is written in the same commit as the object's marks.
func labelledParent(labelID string) string { return "labelled/" + labelID }

// AppliedLabel is a label as an object has it.
type AppliedLabel struct {
	Label
	Values []string
	// From is where it was put, if the object only inherits it. The nearest such place counts.
	From *Object
}

func (m *marksBody) at(target marked) labelling {
	if target.Column != "" {
		return m.Columns[target.field]
	}
	return m.Labels
}

// LabelsOn returns an object's labels, its own and those of all that holds it, in order of name.
func (b *Branch) LabelsOn(ctx context.Context, o Object) ([]AppliedLabel, error) {
	line, err := b.lineage(ctx, o, auth.Use)
	if err != nil {
		return nil, err
	}
	control, err := b.svc.ledger.Snapshot(ctx, b.control)
	if err != nil {
		return nil, err
	}
	found := map[string]AppliedLabel{}
	for i, target := range slices.Backward(line) {
		_, marks, err := findMarks(ctx, control.Get, target.row.ID)
		if err != nil {
			return nil, err
		}
		for id, values := range marks.at(target) {
			applied := AppliedLabel{Values: slices.Clone(values)}
			if i > 0 {
				applied.From = &target.Object
			}
			found[id] = applied
		}
	}
	defined, err := b.definedLabels(ctx)
	var labels []AppliedLabel
	for _, label := range defined {
		if applied, has := found[label.id]; has {
			applied.Label = label
			labels = append(labels, applied)
		}
	}
	return labels, err
}

// LabelValue is a label's name, and perhaps one value.
type LabelValue struct{ Name, Value string }

// Relabel takes some labels off an object, and then puts some on, in one commit. Taking off a label with
// no value takes all of its values, and taking off its last value takes the label. Either is safe to repeat.
func (b *Branch) Relabel(ctx context.Context, o Object, add, remove []LabelValue) error {
	line, err := b.lineage(ctx, o, auth.Manage)
	if err != nil {
		return err
	}
	target := line[0]
	return b.editMarks(ctx, "Label", target, func(tx *ledger.Tx, marks *marksBody) (bool, error) {
		defined, err := b.definedLabels(ctx)
		if err != nil {
			return false, err
		}
		before, had := marks.at(target), marks.labelIDs()
		after, err := before.edited(defined, add, remove)
		if err != nil || maps.EqualFunc(before, after, slices.Equal) {
			return false, err
		}
		if target.Column == "" {
			marks.Labels = after
		} else if marks.Columns[target.field] = after; len(after) == 0 {
			delete(marks.Columns, target.field)
		}
		has := marks.labelIDs()
		for id := range had {
			if !has[id] {
				tx.Delete(store.Key{Parent: labelledParent(id), Name: target.row.ID})
			}
		}
		for id := range has {
			if !had[id] {
				err = firstError(err, tx.Put(newRow(ctx, store.Key{Parent: labelledParent(id), Name: target.row.ID}, kindLabelled), struct{}{}, nil))
			}
		}
		return true, err
	})
}

func (m *marksBody) labelIDs() map[string]bool {
	ids := map[string]bool{}
	for _, labels := range append(slices.Collect(maps.Values(m.Columns)), m.Labels) {
		for id := range labels {
			ids[id] = true
		}
	}
	return ids
}

func (l labelling) edited(defined []Label, add, remove []LabelValue) (labelling, error) {
	byName, after := map[string]Label{}, labelling{}
	for _, label := range defined {
		byName[label.Name] = label
	}
	maps.Copy(after, l)
	for _, item := range remove {
		label, known := byName[item.Name]
		if !known {
			return nil, noLabel(item.Name)
		}
		rest := slices.DeleteFunc(slices.Clone(after[label.id]), func(v string) bool { return v == item.Value })
		if item.Value == "" || len(rest) == 0 && len(after[label.id]) > 0 {
			delete(after, label.id)
		} else if len(rest) > 0 {
			after[label.id] = rest
		}
	}
	for _, item := range add {
		label, known := byName[item.Name]
		if !known {
			return nil, noLabel(item.Name)
		}
		values := after[label.id]
		if item.Value != "" && !slices.Contains(values, item.Value) {
			if label.Allowed != nil && !slices.Contains(*label.Allowed, item.Value) {
				return nil, refuse(ErrInvalid, "Label %s takes only the values %.500q, not %.100q", label.Name, *label.Allowed, item.Value)
			}
			values = append(slices.Clip(values), item.Value)
		}
		if after[label.id] = values; checkLabelValues(values) != nil {
			return nil, checkLabelValues(values)
		}
	}
	return after, nil
}

// LabelledObject is an object that has a label of its own.
type LabelledObject struct {
	Object
	Values []string
}

// Labelled returns the objects at b that were given a label, in order of path. It leaves out those that only inherit it.
func (b *Branch) Labelled(ctx context.Context, name string) ([]LabelledObject, error) {
	label, err := b.svc.Label(ctx, b.name.Metalake, name)
	if err != nil {
		return nil, err
	}
	control, err := b.svc.ledger.Snapshot(ctx, b.control)
	if err != nil {
		return nil, err
	}
	ids, err := describeAll(ctx, control, labelledParent(label.id), "", func(row store.Row) (string, error) { return row.Name, nil })
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	snapshot, err := b.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := b.locate(ctx, snapshot, ids)
	if err != nil {
		return nil, err
	}
	j := b.judge(snapshot)
	visible, err := j.keep(ctx, slices.Collect(maps.Values(rows)), toName)
	if err != nil {
		return nil, err
	}
	var objects []LabelledObject
	for _, row := range append(visible, *b.entry) {
		some, err := b.labelledIn(ctx, j, control, row, label.id)
		if err != nil {
			return nil, err
		}
		objects = append(objects, some...)
	}
	slices.SortFunc(objects, func(a, b LabelledObject) int {
		return cmp.Or(slices.Compare(a.Path, b.Path), cmp.Compare(a.Column, b.Column))
	})
	return objects, nil
}

// labelledIn returns those of an entry and its columns that have the label.
func (b *Branch) labelledIn(ctx context.Context, j *judge, control ledger.Snapshot, row store.Row, labelID string) (objects []LabelledObject, err error) {
	_, marks, err := findMarks(ctx, control.Get, row.ID)
	if err != nil {
		return nil, err
	}
	var o Object
	if row.Kind != kindCatalog {
		o = Object{Kind: row.Kind, Path: pathOf(row.Key)}
	}
	if values, has := marks.Labels[labelID]; has {
		objects = append(objects, LabelledObject{o, slices.Clone(values)})
	}
	maps.DeleteFunc(marks.Columns, func(_ int, labels labelling) bool {
		_, has := labels[labelID]
		return !has
	})
	if len(marks.Columns) == 0 {
		return objects, nil
	} else if may, err := j.may(ctx, row, auth.Read); !may {
		return objects, err
	}
	columns, err := b.columnsOf(ctx, row)
	for _, c := range columns {
		if labels := marks.Columns[c.ID]; labels != nil {
			objects = append(objects, LabelledObject{Object{row.Kind, o.Path, c.path}, slices.Clone(labels[labelID])})
		}
	}
	return objects, err
}
