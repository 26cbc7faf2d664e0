package iceberg

import "bytes"

// Edits change what keep returns. They never change what the readers see.

func (n node) replace(value []byte) {
	if !n.exists() {
		return
	}
	if n.doc.replaced == nil {
		n.doc.replaced = map[int32][]byte{}
	}
	if bytes.Equal(n.raw(), value) {
		delete(n.doc.replaced, n.at)
	} else {
		n.doc.replaced[n.at] = value
	}
}

// drop removes a member from its object.
func (n node) drop() { n.replace(nil) }

// set replaces a member of an object, or adds it. An absent member may be set only once.
func (n node) set(name string, value []byte) {
	if member := n.get(name); member.exists() {
		member.replace(value)
		return
	}
	if n.doc.appended == nil {
		n.doc.appended = map[int32][]byte{}
	}
	n.doc.appended[n.at] = appendMember(n.doc.appended[n.at], name, value)
}

// appendMember writes a comma, then the member.
func appendMember(dst []byte, name string, value []byte) []byte {
	dst = appendQuoted(append(dst, ','), name)
	return append(append(dst, ':'), value...)
}

// keep returns the value with its edits, to be spliced into files.
func (n node) keep() []byte {
	if n.failed() || !n.exists() {
		return nil
	}
	if n.doc.tokens[n.at].height > maxPartDepth {
		n.fail("Cannot parse %s: nested more than %d levels deep", n.name, maxPartDepth)
		return nil
	}
	if len(n.doc.replaced)+len(n.doc.appended) == 0 {
		return n.raw()
	}
	return n.doc.appendEdited(make([]byte, 0, len(n.raw())), n.at)
}

func (d *document) appendEdited(dst []byte, at int32) []byte {
	if value, ok := d.replaced[at]; ok {
		return append(dst, value...)
	}
	t := d.tokens[at]
	if t.height == 0 {
		return append(dst, d.data[t.start:t.end]...)
	}
	// Each child is written after a comma; the first comma then becomes the opening bracket.
	open := len(dst)
	for i := at + 1; i < t.next; i = d.tokens[i].next {
		if d.data[t.start] == '[' {
			dst = d.appendEdited(append(dst, ','), i)
			continue
		}
		name := d.tokens[i]
		i++
		if value, ok := d.replaced[i]; !ok || value != nil {
			dst = append(append(dst, ','), d.data[name.start:name.end+1]...)
			dst = d.appendEdited(dst, i)
		}
	}
	if dst = append(dst, d.appended[at]...); len(dst) == open {
		dst = append(dst, ',')
	}
	dst[open] = d.data[t.start]
	return append(dst, d.data[t.end-1])
}

// rewrite returns an edited copy of a part that was kept earlier.
func rewrite(part []byte, edit func(node)) []byte {
	n := parse("part", part, fromFile)
	edit(n)
	return n.keep()
}

// unknownMembers returns the members of an object that known does not name, each after a comma.
func unknownMembers(n node, known map[string]bool) []byte {
	var members []byte
	for member := range n.members() {
		if !known[member.name] {
			members = appendMember(members, member.name, member.keep())
		}
	}
	return members
}

func setOf(names ...string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
