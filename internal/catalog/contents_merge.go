package catalog

import (
	"cmp"
	"context"
	"slices"
)

// NotAsExpected is the conflict of an entry that does not have the value that a Resolution expects.
const NotAsExpected ConflictReason = "not-as-expected"

// Resolution is a Choice that a client made after looking at our side. MergeOptions.Default never applies to its entry.
type Resolution struct {
	Choice
	// Expected, if set, is what our side must have at the path. Given that, theirs wins unless Side says otherwise.
	Expected *Content
	// Resolved, if set, takes the place of both sides' values. It needs Expected.
	Resolved *Content
}

func (opts MergeOptions) withResolutions() MergeOptions {
	opts.Choices = slices.Clip(opts.Choices)
	for _, r := range opts.Resolutions {
		if r.Expected != nil && r.Side == "" {
			r.Side = Theirs
		}
		r.Side = cmp.Or(r.Side, neither)
		opts.Choices = append(opts.Choices, r.Choice)
	}
	return opts
}

// resolve runs when the two sides have been combined.
func (c *combiner) resolve(ctx context.Context) error {
	if len(c.opts.Resolutions) == 0 {
		return nil
	}
	// A cherry-pick that a conflict has stopped may not have reached every commit.
	if unused := c.result.unmatched(c.opts.withResolutions().Choices[len(c.opts.Choices):]); len(unused) > 0 && len(c.result.Unsettled()) == 0 {
		return refuse(ErrInvalid, "The behaviour for key '%s' is unused: the source has not changed it", unused[0])
	}
	for _, r := range c.opts.Resolutions {
		switch {
		case r.Resolved != nil && (r.Expected == nil || r.Side != ""):
			return refuse(ErrInvalid, "The resolved content for %s needs the content that is expected there, and no other way to settle it", r.Path)
		case r.Expected != nil:
			if err := c.checkExpected(ctx, r); err != nil {
				return err
			}
		}
	}
	if len(c.result.Unsettled()) > 0 {
		return nil
	}
	for _, r := range c.opts.Resolutions {
		if r.Resolved != nil {
			if err := c.putResolved(ctx, r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *combiner) checkExpected(ctx context.Context, r Resolution) error {
	c.tx.Watch(r.Path.key())
	ours, err := entriesAt(ctx, c.tx.Snapshot(), []Path{r.Path})
	if err != nil {
		return err
	}
	if ours[0] != nil {
		if content, err := ours[0].Content(); err != nil || content.differsFrom(r.Expected) == "" {
			return err
		}
	}
	c.result.Conflicts = append(c.result.Conflicts, Conflict{Path: r.Path, Reason: NotAsExpected, Ours: ours[0]})
	return nil
}

// putResolved is a put over our side's entry, so a pointer gets the checks that any commit's does.
func (c *combiner) putResolved(ctx context.Context, r Resolution) error {
	if err := r.Resolved.check(r.Path); err != nil {
		return err
	}
	ours, err := c.tx.Snapshot().Get(ctx, r.Path.key())
	if err != nil {
		return err
	}
	merged, err := c.tx.Get(ctx, r.Path.key())
	if err != nil {
		return err
	}
	if merged == nil || merged.ID != ours.ID || r.Resolved.ID != ours.ID || r.Resolved.Kind != ours.Kind {
		return refuse(ErrInvalid, "The resolved content for %s must be the %s with id %s, which both sides must have there", r.Path, ours.Kind, ours.ID)
	}
	if _, err := c.putContent(ctx, c.tx, r.Path, ours, r.Resolved); err != nil {
		return err
	}
	resolved, err := c.tx.Get(ctx, r.Path.key())
	if err != nil {
		return err
	}
	c.result.Changes = slices.DeleteFunc(c.result.Changes, func(d Difference) bool { return d.After != nil && d.After.ID == ours.ID })
	c.result.Changes = append(c.result.Changes, Difference{entryOf(&ours.Row), entryOf(&resolved.Row)})
	return c.mark()
}

// CheckHolds refuses a commit that is not in the branch's history.
func (b *Branch) CheckHolds(ctx context.Context, commit *Branch) error {
	p, err := commit.point(ctx)
	if err != nil {
		return err
	}
	head, err := b.latest(ctx, b.rev)
	if err != nil {
		return err
	}
	return b.checkInHistory(ctx, p, head)
}
