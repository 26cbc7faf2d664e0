package nessie

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

type mergeReply struct {
	Applied    bool         `json:"wasApplied"`
	Successful bool         `json:"wasSuccessful"`
	Resultant  *string      `json:"resultantTargetHash"`
	Ancestor   *string      `json:"commonAncestor"`
	Branch     string       `json:"targetBranch"`
	Effective  string       `json:"effectiveTargetHash"`
	Expected   string       `json:"expectedHash"`
	Details    []keyDetails `json:"details"`
	V1         *commitLists `json:",embed"`
}

type keyDetails struct {
	Key          key          `json:"key"`
	Behaviour    string       `json:"mergeBehavior"`
	Conflict     *conflict    `json:"conflict,omitzero"`
	ConflictType string       `json:"conflictType,omitzero"` // version 1's form of Conflict
	V1           *commitLists `json:",embed"`
}

// commitLists are always empty. Version 1's clients need them all the same.
type commitLists struct {
	Source []string `json:"sourceCommits"`
	Target []string `json:"targetCommits"`
}

var mergeConflicts = map[catalog.ConflictReason]struct{ typ, text string }{
	catalog.BothChanged:       {"VALUE_DIFFERS", "was changed on both sides"},
	catalog.BothRenamed:       {"KEY_CONFLICT", "was given another name on each side"},
	catalog.DroppedByUs:       {"KEY_DOES_NOT_EXIST", "was changed on the source and deleted on the target"},
	catalog.DroppedByThem:     {"VALUE_DIFFERS", "was deleted on the source and changed on the target"},
	catalog.NameTaken:         {"KEY_EXISTS", "holds a different content on each side"},
	catalog.NamespaceGone:     {"NAMESPACE_ABSENT", "is in a namespace that the target would not have"},
	catalog.NamespaceNotEmpty: {"NAMESPACE_NOT_EMPTY", "is a namespace that would be deleted and is not empty"},
	catalog.NotAsExpected:     {"VALUE_DIFFERS", "does not hold the expectedTargetContent"},
}

func conflictOf(c catalog.Conflict) conflict {
	known, about := mergeConflicts[c.Reason], c.Path
	if c.Reason == catalog.NamespaceGone {
		about = about.Parent()
	}
	return conflict{cmp.Or(known.typ, "UNKNOWN"), keyOf(about), fmt.Sprintf("key '%s' %s", c.Path, cmp.Or(known.text, string(c.Reason)))}
}

// report answers for a merge or a transplant. It fails only if that had conflicts, and so applied nothing.
func (q *request) report(to catalog.Ref, body combination, result catalog.MergeResult) (any, error) {
	var conflicts []conflict
	var texts []string
	paths, byKey := slices.Clone(result.Offered), map[string]*conflict{}
	for _, c := range result.Unsettled() {
		described := conflictOf(c)
		conflicts, texts = append(conflicts, described), append(texts, described.Message)
		paths, byKey[olderForm(c.Path)] = append(paths, c.Path), &described
	}
	if len(conflicts) > 0 && !body.ConflictAsResult {
		return nil, conflicting("The following keys have been changed in conflict: "+strings.Join(texts, "; "), conflicts...)
	}
	reply := mergeReply{Applied: result.Applied, Successful: len(conflicts) == 0, Branch: to.Name, Effective: result.Before, Expected: to.Head}
	if reply.Successful && !body.DryRun {
		reply.Resultant = &result.After
	}
	if result.Base != "" {
		reply.Ancestor = &result.Base
	}
	if q.v1 {
		reply.V1 = &commitLists{}
	}
	chosen := map[string]string{}
	for _, k := range body.Keys {
		chosen[olderForm(k.Key.Elements)] = cmp.Or(k.Behaviour, normal)
	}
	for _, path := range sortedKeys(paths) {
		name := olderForm(path)
		details := keyDetails{Key: key{path}, Behaviour: cmp.Or(chosen[name], body.Default, normal), V1: reply.V1}
		switch {
		case checkKey(path) != nil:
			continue
		case !q.v1:
			details.Conflict = byKey[name]
		case byKey[name] != nil:
			details.ConflictType = "UNRESOLVABLE"
		default:
			details.ConflictType = "NONE"
		}
		reply.Details = append(reply.Details, details)
	}
	return reply, nil
}
