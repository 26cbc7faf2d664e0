package stored

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

var add = flag.Bool("add", false, "add what is new to golden.txt")

const rule = `Two releases share a store during an upgrade, and old rows are read for ever. So what is stored
never changes its name, its type or its meaning, and is never removed. Put it back, and add a new field, column
or function beside it. If no release has stored it yet, or only a Go type was renamed, delete these lines
from test/stored/golden.txt by hand. See "Changing what is stored" in docs/upgrading.md.`

const ruleForAdditions = `An older node will ignore these, and keep a field unchanged when it rewrites the body.
If that is safe, run "make golden". If an older node would misread or fail to enforce them, they
need a new format as well. See "Changing what is stored" in docs/upgrading.md.`

const ruleForClosed = `An older node would lose these when it rewrites the body, because the object that holds
them does not keep unknown fields. Put them in one that does.`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestGolden(t *testing.T) {
	content, err := os.ReadFile("golden.txt")
	must(t, err)
	var header, pinned []string
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			header = append(header, line)
		} else if line != "" {
			pinned = append(pinned, line)
		}
	}
	now := slices.Concat(postgresSchema(t), sqliteSchema(t), bodies(t))
	now = slices.Compact(slices.Sorted(slices.Values(now)))

	gone, added, lossy := judge(pinned, now)
	if len(gone) > 0 {
		t.Errorf("These have changed or gone:\n\t%s\n%s", strings.Join(gone, "\n\t"), rule)
	}
	if len(lossy) > 0 {
		t.Errorf("These cannot be added:\n\t%s\n%s", strings.Join(lossy, "\n\t"), ruleForClosed)
	}
	if *add && !t.Failed() {
		must(t, os.WriteFile("golden.txt", []byte(strings.Join(append(header, now...), "\n")+"\n"), 0o644))
	} else if len(added) > 0 {
		t.Errorf("These are new:\n\t%s\n%s", strings.Join(added, "\n\t"), ruleForAdditions)
	}
}

// judge returns the pinned lines that are gone, the new ones that may be added, and those that may not.
func judge(pinned, now []string) (gone, added, lossy []string) {
	for _, line := range pinned {
		if !slices.Contains(now, line) {
			gone = append(gone, line)
		}
	}
	for _, line := range now {
		if slices.Contains(pinned, line) {
			continue
		}
		name, _, _ := strings.Cut(line, ": ")
		holder := name[:max(0, strings.LastIndex(name, "."))]
		if slices.Contains(pinned, holder+": "+closed) {
			lossy = append(lossy, line)
		} else {
			added = append(added, line)
		}
	}
	return gone, added, lossy
}

func TestOnlySafeAdditionsPass(t *testing.T) {
	pinned := []string{"entry a.b $: " + open, "entry a.b $.owner: " + closed, "entry a.b $.size: int"}
	gone, added, lossy := judge(pinned, []string{pinned[0], pinned[1], "entry a.b $.owner.mail: string", "entry a.b $.size: string"})
	if !slices.Equal(gone, pinned[2:]) || !slices.Equal(added, []string{"entry a.b $.size: string"}) || !slices.Equal(lossy, []string{"entry a.b $.owner.mail: string"}) {
		t.Errorf("gone %q, added %q, lossy %q", gone, added, lossy)
	}
}
