package nessie

import "strings"

func diffV2(q *request) (any, error) {
	return diff(q, parseRefPath(q.args[0]), parseRefPath(q.args[1]))
}

// diffV1 reads FROM...TO, where each is a name, a name with "*" and a hash, or "*" and a hash.
func diffV1(q *request) (any, error) {
	var specs [2]refSpec
	from, to, both := strings.Cut(q.args[0], "...")
	if !both {
		return nil, badRequest("A diff is asked for as FROM...TO, not as %.300q", q.args[0])
	}
	for i, text := range []string{from, to} {
		if specs[i].name, specs[i].hash, _ = strings.Cut(text, "*"); specs[i].name == "" {
			specs[i].name = detached
		}
	}
	return diff(q, specs[0], specs[1])
}

type diffEntry struct {
	Key  key      `json:"key"`
	From *content `json:"from"`
	To   *content `json:"to"`
}

func diff(q *request, fromSpec, toSpec refSpec) (_ any, err error) {
	var reply struct {
		page
		Diffs []diffEntry `json:"diffs"`
		From  *reference  `json:"effectiveFromReference,omitzero"`
		To    *reference  `json:"effectiveToReference,omitzero"`
	}
	if reply.page, err = q.page(); err != nil {
		return nil, err
	}
	keys, err := q.keyRange(reply.from.Key)
	if err != nil {
		return nil, err
	}
	keep, err := q.filter(diffScope)
	if err != nil {
		return nil, err
	}
	from, err := q.resolvePage(fromSpec, `"From" hash`, reply.from.Commit)
	if err != nil {
		return nil, err
	}
	to, err := q.resolvePage(toSpec, `"To" hash`, reply.from.Other)
	if err != nil {
		return nil, err
	}
	reply.From, reply.To = q.effective(from), q.effective(to)
	for d, err := range from.DiffByPath(q.ctx, to.Branch, keys.min) {
		if err != nil {
			return nil, err
		}
		path := d.Path()
		if keys.past(path) {
			break
		}
		if !keys.holds(path) || !shown(d.Before) && !shown(d.After) {
			continue
		}
		if kept, err := keep.key(path); err != nil {
			return nil, err
		} else if !kept {
			continue
		}
		if !reply.admit(cursor{Commit: from.ref.Head, Other: to.ref.Head, Key: path}) {
			break
		}
		entry := diffEntry{Key: key{path}}
		if entry.From, _, err = q.contentOf(d.Before); err != nil {
			return nil, err
		}
		if entry.To, _, err = q.contentOf(d.After); err != nil {
			return nil, err
		}
		reply.Diffs = append(reply.Diffs, entry)
	}
	return reply, nil
}
