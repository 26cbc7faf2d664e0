package iceberg

// A tableUpdate holds only what was read from its request, never the request's document.
type tableUpdate func(*builder) error

// bind makes an update out of a builder's method and its argument.
func bind[B, T any](method func(B, T) error, argument T) func(B) error {
	return func(b B) error { return method(b, argument) }
}

func (c *TableCommit) readUpdate(n node) tableUpdate {
	action := n.get("action").text()
	switch action {
	case "assign-uuid":
		return bind((*builder).assignUUID, n.get("uuid").text())
	case "upgrade-format-version":
		version := n.get("format-version").integer()
		if c.formatVersion == nil {
			c.formatVersion = &version
		}
		return bind((*builder).upgrade, version)
	case "set-location":
		return bind((*builder).setLocation, n.get("location").text())
	case "set-properties":
		values := readUpdatedProperties(n)
		for key := range values {
			c.setKeys[key] = true
		}
		return func(b *builder) error { return b.note(b.properties.set(values)) }
	case "remove-properties":
		keys := readRemovedProperties(n)
		return func(b *builder) error { return b.note(b.properties.remove(keys)) }
	case "add-encryption-key":
		return bind((*builder).addEncryptionKey, readEncryptionKey(n.get("encryption-key")))
	case "remove-encryption-key":
		id := n.get("key-id").text()
		return func(b *builder) error { return b.note(b.encryptionKeys.remove(id)) }
	}
	if update := readLayoutUpdate(action, n); update != nil {
		return update
	}
	if update := c.readSnapshotUpdate(action, n); update != nil {
		return update
	}
	n.fail("Cannot apply update %q to a table", action)
	return nil
}

func readLayoutUpdate(action string, n node) tableUpdate {
	switch action {
	case "add-schema":
		return bind((*builder).addSchema, readSchema(n.get("schema")))
	case "set-current-schema":
		return bind((*builder).setCurrentSchema, n.get("schema-id").integer())
	case "remove-schemas":
		return bind((*builder).removeSchemas, list(n.get("schema-ids"), node.integer))
	case "add-spec":
		return bind((*builder).addSpec, readNumberedSpec(n.get("spec")))
	case "set-default-spec":
		return bind((*builder).setDefaultSpec, n.get("spec-id").integer())
	case "remove-partition-specs":
		return bind((*builder).removeSpecs, list(n.get("spec-ids"), node.integer))
	case "add-sort-order":
		return bind((*builder).addSortOrder, readSortOrder(n.get("sort-order")))
	case "set-default-sort-order":
		return bind((*builder).setDefaultSortOrder, n.get("sort-order-id").integer())
	}
	return nil
}

func (c *TableCommit) readSnapshotUpdate(action string, n node) tableUpdate {
	switch action {
	case "add-snapshot":
		s := readSnapshot(n.get("snapshot"))
		c.snapshots = append(c.snapshots, s)
		return bind((*builder).addSnapshot, s)
	case "remove-snapshots":
		return bind((*builder).removeSnapshots, list(n.get("snapshot-ids"), node.long))
	case "set-snapshot-ref":
		// The update is the ref itself, with two more members.
		n.get("action").drop()
		n.get("ref-name").drop()
		r := readRef(n.get("ref-name").text(), n)
		c.refs = append(c.refs, r)
		return bind((*builder).setRef, r)
	case "remove-snapshot-ref":
		name := n.get("ref-name").text()
		return func(b *builder) error { return b.note(b.removeRef(name)) }
	case "set-statistics":
		file := readStatistics(n.get("statistics"))
		return func(b *builder) error { b.statistics.put(file); return b.note(true) }
	case "remove-statistics":
		id := n.get("snapshot-id").long()
		return func(b *builder) error { return b.note(b.statistics.remove(id)) }
	case "set-partition-statistics":
		file := readPartitionStatistics(n.get("partition-statistics"))
		return func(b *builder) error { b.partitionStatistics.put(file); return b.note(true) }
	case "remove-partition-statistics":
		id := n.get("snapshot-id").long()
		return func(b *builder) error { return b.note(b.partitionStatistics.remove(id)) }
	}
	return nil
}

func readUpdatedProperties(n node) map[string]string {
	return renamedMember(n, "updates", "updated").textMap()
}

func readRemovedProperties(n node) []string {
	return list(renamedMember(n, "removals", "removed"), node.text)
}

// renamedMember also finds a member under the name that early Java clients gave it.
func renamedMember(n node, name, oldName string) node {
	if old := n.get(oldName); old.exists() && !n.get(name).exists() {
		return old
	}
	return n.get(name)
}
