package catalog

import (
	"context"
	"fmt"
	"strings"

	"github.com/tarncatalog/tarn/internal/store"
)

// ClashReason says why an operation cannot be applied at a branch's head.
type ClashReason string

// The reasons for a clash. Each reads on from a path.
const (
	PathTaken            ClashReason = "already exists"
	PathGone             ClashReason = "does not exist"
	KindDiffers          ClashReason = "now holds another kind of content"
	IDDiffers            ClashReason = "now holds a content with another id"
	ValueDiffers         ClashReason = "has another value than was expected"
	DocumentationDiffers ClashReason = "has other documentation than was expected"
	ParentAbsent         ClashReason = "is a namespace that must exist"
	ParentNotNamespace   ClashReason = "is not a namespace"
	NotEmptied           ClashReason = "is a namespace that is not empty"
)

// Clash is one path that stops a commit of contents.
type Clash struct {
	Path   Path
	Reason ClashReason
}

func (c Clash) String() string { return fmt.Sprintf("key '%s' %s", c.Path, c.Reason) }

// ClashError is an ErrConflict that names each path.
type ClashError struct{ Clashes []Clash }

func (e *ClashError) Unwrap() error { return &Error{ErrConflict, e.Error()} }

func (e *ClashError) Error() string {
	const shown = 20
	var texts []string
	for _, clash := range e.Clashes[:min(shown, len(e.Clashes))] {
		texts = append(texts, clash.String())
	}
	if len(e.Clashes) > shown {
		texts = append(texts, fmt.Sprintf("and %d more", len(e.Clashes)-shown))
	}
	return "The commit conflicts with the branch: " + strings.Join(texts, "; ")
}

// compare judges by value, so a path that has changed and changed back passes.
func (c *committer) compare() error {
	seen := map[store.Key]bool{}
	for i, op := range c.ops {
		if seen[op.Path.key()] { // A replacement stands or falls with its delete.
			continue
		}
		seen[op.Path.key()] = true
		reason, err := clashOf(op, c.then[i], c.now[i])
		if err != nil {
			return err
		}
		if reason != "" {
			c.clashes = append(c.clashes, Clash{op.Path, reason})
		}
	}
	return nil
}

func clashOf(op Operation, then, now *Entry) (ClashReason, error) {
	switch {
	case now == nil && (then != nil || op.Delete):
		return PathGone, nil
	case then == now:
		return "", nil
	case then == nil:
		return PathTaken, nil
	}
	expected, err := then.Content()
	if err != nil {
		return "", err
	}
	actual, err := now.Content()
	if err != nil {
		return "", err
	}
	reason := actual.differsFrom(&expected)
	if a, b := expected.Documentation, actual.Documentation; reason == "" && op.Put != nil && op.Put.Documentation != nil &&
		a != b && (a == nil || b == nil || *a != *b) {
		reason = DocumentationDiffers
	}
	return reason, nil
}

func (c *Content) differsFrom(expected *Content) ClashReason {
	switch {
	case c.Kind != expected.Kind:
		return KindDiffers
	case c.ID != expected.ID:
		return IDDiffers
	case !c.sameValue(expected):
		return ValueDiffers
	}
	return ""
}

// checkShape runs once the deletes are staged. A namespace that goes, even to be
// replaced, must be empty, and whatever comes to a new path needs its namespace.
func (c *committer) checkShape(ctx context.Context) error {
	coming := map[store.Key]Kind{}
	for i, op := range c.ops {
		if op.Put != nil {
			coming[op.Path.key()] = op.Put.Kind
		}
		if op.Delete && c.now[i].Kind == Namespace {
			if child, err := c.tx.AnyChild(ctx, op.Path.asParent()); err != nil {
				return err
			} else if child != nil {
				c.clashes = append(c.clashes, Clash{op.Path, NotEmptied})
			}
		}
	}
	judged := map[store.Key]bool{}
	for _, op := range c.ops {
		// Each missing level is reported. One that exists has its own parents, or is a put that is judged in its turn.
		for parent := op.Path.Parent(); op.Put != nil && len(parent) > 0 && !judged[parent.key()]; parent = parent.Parent() {
			judged[parent.key()] = true
			kind, found := coming[parent.key()]
			if !found {
				entry, err := c.tx.Parent(ctx, parent.key())
				if err != nil {
					return err
				} else if entry == nil {
					c.clashes = append(c.clashes, Clash{parent, ParentAbsent})
					continue
				}
				kind = entry.Kind
			}
			if kind != Namespace {
				c.clashes = append(c.clashes, Clash{parent, ParentNotNamespace})
			}
			break
		}
	}
	return nil
}
