package iceberg

// AddsSnapshots reports whether the commit has an add-snapshot update.
func (c *TableCommit) AddsSnapshots() bool { return len(c.snapshots) > 0 }
