package catalog

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// EmptyCommit is the id of the commit from which every history starts. It is the one that Nessie's clients expect.
const EmptyCommit = "2e1cfa82b035c26cbbbdae632cea070514eb8b773f616aaeaf668e2f0be8f10d"

// Limits on what names a commit.
const (
	MaxRefNameBytes = 255
	maxSteps        = 32
	minHashDigits   = 8
)

// Revision names a commit: a ref's head or a commit's id, and steps back from there.
// The zero Revision is the head of the default branch.
type Revision struct {
	Ref string // if Commit is set too, it must be in this ref's history
	// Commit is an id, or at least its first eight digits.
	Commit string
	Steps  []Step
}

// Step is one move back through history. One of its fields is set.
type Step struct {
	Back   int64     // this many first parents
	Merged bool      // to the second parent
	AsOf   time.Time // to the newest commit that was made no later
}

// ParseRevision reads REF, COMMIT or REF@COMMIT, or nothing for the default branch,
// followed by any number of ~N, ^1, ^2 and *TIME. A time is in RFC 3339, or is milliseconds since 1970.
func ParseRevision(text string) (Revision, error) {
	rev, err := parseRevision(text)
	if err != nil {
		return rev, refuse(ErrInvalid, "Invalid ref %.300q: %v", text, err)
	}
	return rev, nil
}

func parseRevision(text string) (rev Revision, err error) {
	start, steps := cutAtStep(text)
	ref, commit, both := strings.Cut(start, "@")
	if !both && isHash(ref) {
		ref, commit = "", ref
	}
	if ref != "" {
		if err := checkRefName(ref); err != nil {
			return rev, err
		}
	}
	if commit != "" && !isHash(commit) {
		return rev, fmt.Errorf("a commit is %d to 64 hexadecimal digits", minHashDigits)
	}
	for rev = (Revision{Ref: ref, Commit: strings.ToLower(commit)}); steps != ""; {
		mark := steps[0]
		var operand string
		operand, steps = cutAtStep(steps[1:])
		step, err := parseStep(mark, operand)
		if err != nil {
			return rev, err
		}
		if rev.Steps = append(rev.Steps, step); len(rev.Steps) > maxSteps {
			return rev, fmt.Errorf("it may take at most %d steps", maxSteps)
		}
	}
	return rev, nil
}

func cutAtStep(text string) (before, rest string) {
	if i := strings.IndexAny(text, "~^*"); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

func parseStep(mark byte, operand string) (Step, error) {
	n, err := strconv.ParseUint(operand, 10, 62)
	switch {
	case mark == '*' && err == nil && n < 1<<52:
		return Step{AsOf: time.UnixMilli(int64(n))}, nil
	case mark == '*':
		t, err := time.Parse(time.RFC3339Nano, operand)
		if err != nil || t.IsZero() {
			return Step{}, errors.New("after * comes a time such as 2030-01-31T12:00:00Z, or milliseconds since 1970")
		}
		return Step{AsOf: t}, nil
	case operand == "", mark == '^' && operand == "1":
		return Step{Back: 1}, nil
	case mark == '^' && operand == "2":
		return Step{Merged: true}, nil
	case mark == '~' && err == nil:
		return Step{Back: int64(n)}, nil
	}
	return Step{}, errors.New("~ takes a number of commits, and ^ takes 1 or 2")
}

// String writes the revision as ParseRevision reads it.
func (r Revision) String() string {
	text := r.Ref
	if r.Ref != "" && r.Commit != "" {
		text += "@"
	}
	text += r.Commit
	for _, step := range r.Steps {
		switch {
		case step.Merged:
			text += "^2"
		case !step.AsOf.IsZero():
			text += "*" + step.AsOf.UTC().Format(time.RFC3339Nano)
		default:
			text += "~" + strconv.FormatInt(step.Back, 10)
		}
	}
	return text
}

func isHash(text string) bool {
	return len(text) >= minHashDigits && len(text) <= 64 && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

// checkRefName has Nessie's rules, whose clients fail on a listing that holds any other name.
func checkRefName(name string) error {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	switch {
	case len(name) > MaxRefNameBytes:
		return fmt.Errorf("a ref's name may have at most %d characters", MaxRefNameBytes)
	case name == "" || !strings.Contains(letters, name[:1]) || strings.Trim(name, letters+"0123456789./_-") != "":
		return errors.New("a ref's name starts with an ASCII letter, and goes on with ASCII letters, digits and . / _ -")
	case strings.Contains(name, "..") || strings.HasSuffix(name, ".") || strings.HasSuffix(name, "/"):
		return errors.New(`a ref's name cannot hold "..", or end in "." or "/"`)
	case isHash(name):
		return errors.New("a ref's name cannot look like a commit's id")
	case strings.EqualFold(name, "HEAD") || strings.EqualFold(name, "DETACHED"):
		return errors.New("that name is reserved")
	}
	return nil
}
