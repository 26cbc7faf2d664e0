package iceberg

// statistics holds the files of one kind for one snapshot. A commit sets exactly
// one, but a file from elsewhere may list several; raw then joins them with commas.
type statistics struct {
	part
	snapshotID int64
	paths      []string
}

func (s *statistics) key() int64 { return s.snapshotID }

func readPartitionStatistics(n node) *statistics {
	n.get("file-size-in-bytes").long()
	s := &statistics{snapshotID: n.get("snapshot-id").long(), paths: []string{n.get("statistics-path").text()}}
	s.raw = n.keep()
	return s
}

func readStatistics(n node) *statistics {
	n.get("file-footer-size-in-bytes").long()
	if key, ok := n.optional("key-metadata"); ok {
		key.text()
	}
	for blob := range n.get("blob-metadata").elements() {
		blob.get("type").text()
		blob.get("snapshot-id").long()
		blob.get("sequence-number").long()
		list(blob.get("fields"), node.integer)
		if properties, ok := blob.omittable("properties"); ok {
			properties.textMap()
		}
	}
	return readPartitionStatistics(n)
}

// groupStatistics merges the newly read entries that share a snapshot.
func groupStatistics(files []*statistics) []*statistics {
	var groups []*statistics
	bySnapshot := map[int64]*statistics{}
	for _, file := range files {
		if group := bySnapshot[file.snapshotID]; group != nil {
			group.raw = append(append(group.raw, ','), file.raw...) // Never writes into the document: raw has no spare capacity there.
			group.paths = append(group.paths, file.paths...)
			continue
		}
		bySnapshot[file.snapshotID] = file
		groups = append(groups, file)
	}
	return groups
}
