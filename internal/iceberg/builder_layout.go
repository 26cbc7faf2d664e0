package iceberg

import (
	"math"
	"slices"
)

func (b *builder) noteLayout(changed bool) error {
	b.layoutChanged = b.layoutChanged || changed
	return b.note(changed)
}

func (b *builder) addSchema(s *schema) error {
	if s.needsV3 != "" && b.next.formatVersion < 3 {
		return invalid("Invalid schema for v%d:\n- %s is not supported until v3", b.next.formatVersion, s.needsV3)
	}
	isNew, err := b.schemas.add(s.fingerprint, 0, func(id int) (*schema, error) { return s.withID(id), s.checkIDs() })
	if err != nil {
		return err
	}
	raised := s.highestID > b.next.lastColumnID
	b.next.lastColumnID = max(b.next.lastColumnID, s.highestID)
	return b.note(isNew || raised)
}

func (b *builder) setCurrentSchema(id int) error {
	id, err := b.schemas.resolve(id, "schema")
	if err != nil || id == b.next.schemaID {
		return err
	}
	if b.schemas.get(id) == nil {
		return invalid("Cannot set current schema to unknown schema: %d", id)
	}
	b.next.schemaID = id
	return b.noteLayout(true)
}

func (b *builder) removeSchemas(ids []int) error {
	if slices.Contains(ids, b.next.schemaID) {
		return invalid("Cannot remove the current schema")
	}
	b.schemas.discard(ids)
	return b.note(len(ids) > 0)
}

func (b *builder) addSpec(s *spec) error {
	current := b.schemas.get(b.next.schemaID)
	if current == nil {
		return invalid("Attempting to add a partition spec before a schema is added")
	}
	if err := s.checkWritable(current); err != nil {
		return err
	}
	isNew, err := b.specs.add(s.fingerprint, 0, func(id int) (*spec, error) {
		fields := s.fields
		if s.unnumbered > 0 && b.next.formatVersion > 1 {
			fields = b.numberPartitionFields(fields)
		}
		if err := b.checkPartitionIDs(fields); err != nil {
			return nil, err
		}
		added := s.with(id, fields)
		b.next.lastPartitionID = max(b.next.lastPartitionID, added.lastFieldID())
		b.rememberPartitionIDs(added)
		return added, nil
	})
	if err != nil {
		return err
	}
	return b.noteLayout(isNew)
}

func (b *builder) checkPartitionIDs(fields []partitionField) error {
	seen := map[int]bool{}
	for i, f := range fields {
		switch {
		case b.next.formatVersion == 1 && f.id != firstPartitionFieldID+i:
			return invalid("Spec does not use sequential IDs that are required in v1: %s", f)
		case f.id < 0 || f.id > math.MaxInt32:
			return invalid("Invalid partition field id: %s", f)
		case seen[f.id]:
			return invalid("Cannot use partition field id more than once: %s", f)
		case f.sourceID < 0 || f.sourceID > b.next.lastColumnID:
			return invalid("Cannot partition by a column that the table has never had: %s", f)
		case b.next.formatVersion > 1 && f.transform.family != "void" && b.hasOtherSource(f):
			return invalid("Cannot reuse a partition field id for another column: %s", f)
		}
		seen[f.id] = true
	}
	return nil
}

// hasOtherSource reports whether f's id is in use, and only for other columns.
// A table that began in v1 may have one id for several.
func (b *builder) hasOtherSource(f partitionField) bool {
	b.surveyPartitionIDs()
	sources := b.partitionSources[f.id]
	return len(sources) > 0 && !sources[f.sourceID]
}

func (b *builder) surveyPartitionIDs() {
	if b.partitionIDs == nil {
		b.partitionIDs, b.partitionSources = map[partitionSource]int{}, map[int]map[int]bool{}
		for _, s := range b.specs.result() {
			b.rememberPartitionIDs(s)
		}
	}
}

type partitionSource struct {
	sourceID  int
	transform transform
}

// numberPartitionFields gives each field the id that its source and transform
// have had before, or a new one. From v2 on, one id never means two things.
func (b *builder) numberPartitionFields(fields []partitionField) []partitionField {
	b.surveyPartitionIDs()
	fields = slices.Clone(fields)
	last := max(b.next.lastPartitionID, firstPartitionFieldID-1)
	for i, f := range fields {
		id, ok := b.partitionIDs[partitionSource{f.sourceID, f.transform}]
		if !ok || f.transform.family == "void" {
			last++
			id = last
		}
		fields[i].id = id
	}
	return fields
}

func (b *builder) rememberPartitionIDs(s *spec) {
	if b.partitionIDs != nil {
		for _, f := range s.fields {
			b.partitionIDs[partitionSource{f.sourceID, f.transform}] = f.id
			if b.partitionSources[f.id] == nil {
				b.partitionSources[f.id] = map[int]bool{}
			}
			b.partitionSources[f.id][f.sourceID] = true
		}
	}
}

func (b *builder) setDefaultSpec(id int) error {
	id, err := b.specs.resolve(id, "spec")
	if err != nil || id == b.next.specID {
		return err
	}
	b.next.specID = id
	return b.noteLayout(true)
}

func (b *builder) removeSpecs(ids []int) error {
	if slices.Contains(ids, b.next.specID) {
		return invalid("Cannot remove the default partition spec")
	}
	b.specs.discard(ids)
	return b.note(len(ids) > 0)
}

func (b *builder) addSortOrder(o *sortOrder) error {
	current := b.schemas.get(b.next.schemaID)
	if current == nil && len(o.fields) > 0 {
		return invalid("Attempting to add a sort order before a schema is added")
	}
	if err := o.checkWritable(current); err != nil {
		return err
	}
	isNew, err := b.sortOrders.add(o.fingerprint, unsortedID+1, func(id int) (*sortOrder, error) {
		if len(o.fields) == 0 {
			id = unsortedID
		}
		return o.with(id, o.fields), nil
	})
	if err != nil {
		return err
	}
	return b.note(isNew)
}

func (b *builder) setDefaultSortOrder(id int) error {
	id, err := b.sortOrders.resolve(id, "sort order")
	if err != nil || id == b.next.sortOrderID {
		return err
	}
	b.next.sortOrderID = id
	return b.noteLayout(true)
}
