package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// MaxPickedCommits bounds the commits in one cherry-pick.
const MaxPickedCommits = 1000

// Choice settles the conflicts of the entry that has, or had, a path.
type Choice struct {
	Path Path
	Side Side
}

// MergeOptions steers a merge, a cherry-pick or a revert.
type MergeOptions struct {
	DryRun bool
	// ExpectedHead, if set, is the commit that the branch must be at.
	ExpectedHead string
	Choices      []Choice
	// Default settles the conflicts that no Choice does.
	Default Side
	// KeepShape leaves NamespaceGone and NamespaceNotEmpty unsettled, whatever is chosen.
	KeepShape bool
	// SkipEmpty makes no commit for a merge that changes nothing. Its conflicts then come up again.
	SkipEmpty bool
	// Resolutions are further choices, each of which must name an entry that the other side has changed.
	Resolutions []Resolution
	// StrictChoices applies nothing if a choice is Unmatched.
	StrictChoices bool
	// Appends applies only to a merge. It comes after Choices, and before Default.
	Appends AppendsMode
}

// MergeResult says what a merge, a cherry-pick or a revert did, or would do.
type MergeResult struct {
	// Applied is false after a dry run, with an unsettled conflict, and when there was nothing to do.
	Applied bool `json:"applied"`
	// Before and After are the branch's head. They differ only if it was applied.
	Before string `json:"before"`
	After  string `json:"after"`
	// Source and Base are a merge's second parent, and the common commit that it was compared with.
	Source    string       `json:"source,omitzero"`
	Base      string       `json:"base,omitzero"`
	Changes   []Difference `json:"changes"`
	Conflicts []Conflict   `json:"conflicts"`
	// Combined lists the tables that both sides have changed, and whose appends are combined.
	Combined []Combined `json:"combined,omitzero"`
	// Offered lists the paths, old and new, of the entries that the other side had changed.
	Offered []Path `json:"offered"`
	// Unmatched lists the paths of the choices that name nothing offered or in conflict.
	Unmatched []Path `json:"unmatched,omitzero"`
}

// Unsettled returns the conflicts that stop it from being applied.
func (r MergeResult) Unsettled() []Conflict {
	return slices.DeleteFunc(slices.Clone(r.Conflicts), func(c Conflict) bool { return c.Settled != "" })
}

// Merge brings in all that source has changed since the two last had a commit in common,
// as one commit. Conflicts are no error: see MergeResult.Unsettled.
func (b *Branch) Merge(ctx context.Context, source Revision, opts MergeOptions) (MergeResult, error) {
	message := fmt.Sprintf("Merge %s into %s", b.spell(source), b.rev.Ref)
	return b.combine(ctx, viaMerge, message, opts, func(c *combiner) error {
		theirs, err := b.latest(ctx, source)
		if err != nil {
			return err
		}
		bases, err := b.svc.ledger.MergeBases(ctx, c.tx.Snapshot().Point(), theirs)
		if err != nil {
			return err
		}
		if err := b.checkBases(ctx, bases, theirs); err != nil {
			return err
		}
		c.result.Source, c.result.Base = commitID(theirs), commitID(bases[0])
		c.tx.Header().Merged = theirs
		if err := c.apply(ctx, bases, theirs); err != nil {
			return err
		}
		// A merge that keeps all of our side still has to be recorded, or it could not be repeated.
		if c.offered > 0 && !opts.SkipEmpty {
			return c.mark()
		}
		return nil
	})
}

func (b *Branch) spell(rev Revision) string {
	if rev.Ref == "" && rev.Commit == "" {
		rev.Ref = b.defaultBranch
	}
	return rev.String()
}

// CherryPick makes again, in order, the changes of some commits. Each that changes
// anything becomes a commit with its author and message, and all land or none does.
func (b *Branch) CherryPick(ctx context.Context, commits []Revision, opts MergeOptions) (MergeResult, error) {
	if len(commits) == 0 || len(commits) > MaxPickedCommits {
		return MergeResult{}, refuse(ErrInvalid, "A cherry-pick takes from 1 to %d commits, and this one has %d", MaxPickedCommits, len(commits))
	}
	return b.combine(ctx, viaCherryPick, "", opts, func(c *combiner) error {
		for _, rev := range commits {
			commit, err := b.commitAt(ctx, rev)
			if err != nil {
				return err
			}
			c.tx.NextCommit()
			signature := Signature{Author: commit.Author, Message: commit.Message, Client: commit.Client}
			if len(commits) == 1 && b.signature.Message != "" {
				signature.Message = b.signature.Message
			}
			if err := firstError(signature.sign(c.tx), notePrincipal(ctx, c.tx)); err != nil {
				return err
			}
			if err := c.apply(ctx, []store.Point{commit.parent}, commit.point); err != nil || len(c.result.Unsettled()) > 0 {
				return err
			}
		}
		return nil
	})
}

// Revert undoes the changes of one commit, in a new commit.
func (b *Branch) Revert(ctx context.Context, rev Revision, opts MergeOptions) (MergeResult, error) {
	return b.combine(ctx, viaRevert, "", opts, func(c *combiner) error {
		commit, err := b.commitAt(ctx, rev)
		if err != nil {
			return err
		}
		if subject, _, _ := strings.Cut(commit.Message, "\n"); b.signature.Message == "" {
			c.tx.Header().Message = fmt.Sprintf("Revert %.12s: %.200s", commit.ID, subject)
		}
		return c.apply(ctx, []store.Point{commit.point}, commit.parent)
	})
}

func (c Catalog) commitAt(ctx context.Context, rev Revision) (Commit, error) {
	p, err := c.latest(ctx, rev)
	if err != nil {
		return Commit{}, err
	}
	log, err := c.log(ctx, p, 1)
	if err != nil {
		return Commit{}, err
	}
	if len(log) == 0 {
		return Commit{}, refuse(ErrInvalid, "The empty commit changes nothing")
	}
	return log[0], nil
}

// combine runs one of the operations above as a transaction on the branch.
func (b *Branch) combine(ctx context.Context, via, message string, opts MergeOptions, run func(*combiner) error) (MergeResult, error) {
	choices, err := indexChoices(opts.withResolutions())
	if err != nil {
		return MergeResult{}, err
	}
	var wanted []need
	for _, r := range opts.Resolutions {
		if r.Expected != nil {
			wanted = append(wanted, needs("", r.Path, auth.Write)...)
		}
	}
	result, landed, err := writeKeys(ctx, b, ledger.Request{Message: message, Keys: []store.Key{historyKey}}, wanted, func(tx *ledger.Tx) (MergeResult, error) {
		tx.Cause = via
		head := tx.Snapshot().Point()
		c := &combiner{Branch: b, tx: tx, opts: opts, choices: choices, result: MergeResult{Before: commitID(head), After: commitID(head)}}
		if err := checkHead(BranchRef, b.rev.Ref, head, opts.ExpectedHead); err != nil {
			return c.result, err
		}
		if opts.ExpectedHead != "" {
			tx.RequireHead()
		}
		if err := c.holdHorizon(ctx); err != nil {
			return c.result, err
		}
		if err := run(c); err != nil {
			return c.result, err
		}
		c.result.Unmatched = c.result.unmatched(opts.Choices)
		if err := c.resolve(ctx); err != nil {
			return c.result, err
		}
		if len(c.result.Unsettled()) > 0 || opts.StrictChoices && len(c.result.Unmatched) > 0 {
			tx.Discard()
		} else if opts.DryRun { // It is refused as a real run would be.
			if err := b.enforceRules(ctx, tx, nil); err != nil {
				return c.result, err
			}
			tx.Discard()
		}
		c.result.Applied = len(tx.Staged()) > 0
		return c.result, nil
	})
	if err == nil && result.Applied {
		result.Before, result.After = landed.Parent, landed.Commit
	}
	return result, err
}

func indexChoices(opts MergeOptions) (map[store.Key]Side, error) {
	choices := map[store.Key]Side{}
	for _, choice := range append([]Choice{{Side: opts.Default}}, opts.Choices...) {
		if !slices.Contains([]Side{"", Ours, Theirs, Ignore, neither}, choice.Side) {
			return nil, refuse(ErrInvalid, "Invalid side %.50q: use %s or %s", choice.Side, Ours, Theirs)
		}
	}
	for _, choice := range opts.Choices {
		if choice.Path.check(Namespace) != nil && choice.Path.check(Table) != nil {
			return nil, refuse(ErrInvalid, "Invalid name %.200q in a choice", choice.Path)
		}
		if side, twice := choices[choice.Path.key()]; twice && side != choice.Side {
			return nil, refuse(ErrInvalid, "Both sides were chosen for %s", choice.Path)
		}
		choices[choice.Path.key()] = choice.Side
	}
	return choices, nil
}
