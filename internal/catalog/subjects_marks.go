package catalog

import (
	"context"
	"maps"

	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

func (l *lens) marksOf(ctx context.Context, id string) (marksBody, error) {
	control, err := l.line(ctx, l.control)
	if err != nil {
		return marksBody{}, err
	}
	_, marks, err := findMarks(ctx, control.Get, id)
	return marks, err
}

// labelsByName returns the labels that LabelsOn does: the entry's own, and those that it inherits.
func (s seen) labelsByName(ctx context.Context) (map[string][]string, error) {
	byID, err := s.labelsOf(ctx, s.entry.Row)
	if err != nil {
		return nil, err
	}
	byName := make(map[string][]string, len(byID))
	for id, values := range byID {
		if label, err := s.label(ctx, id); err != nil {
			return nil, err
		} else if label != nil {
			byName[label.Name] = values
		}
	}
	return byName, nil
}

func (l *lens) labelsOf(ctx context.Context, row store.Row) (labelling, error) {
	marks, err := l.marksOf(ctx, row.ID)
	if err != nil || row.Kind == kindCatalog {
		return marks.Labels, err
	}
	inherited, err := l.inherited(ctx, row.Key)
	all := labelling{}
	maps.Copy(all, inherited)
	maps.Copy(all, marks.Labels)
	return all, err
}

// inherited returns the labels of what holds the entry at key.
func (l *lens) inherited(ctx context.Context, key store.Key) (labelling, error) {
	if labels, known := l.passedOn[key.Parent]; known {
		return labels, nil
	}
	holder := *l.entry
	if above, has := parentKey(key); has {
		if namespace, err := l.entries(ctx, above); err != nil {
			return nil, err
		} else if namespace != nil {
			holder = namespace.Row
		}
	}
	labels, err := l.labelsOf(ctx, holder)
	if err != nil {
		return nil, err
	}
	if l.passedOn == nil {
		l.passedOn = map[string]labelling{}
	}
	l.passedOn[key.Parent] = labels
	return labels, nil
}

// label returns nil for one that has been dropped, which is final.
func (l *lens) label(ctx context.Context, id string) (*ledger.Entry, error) {
	root, err := l.line(ctx, store.Root)
	if err != nil {
		return nil, err
	}
	if l.labels == nil {
		l.labels = map[string]store.Key{}
		for row, err := range children(ctx, root.Snapshot, labelsParent(l.entry.Parent), kindLabel) {
			if err != nil {
				return nil, err
			}
			l.labels[row.ID] = row.Key
		}
	}
	if key, defined := l.labels[id]; defined {
		return root.Get(ctx, key)
	}
	return nil, nil
}
