package manual

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLinksLeadSomewhere(t *testing.T) {
	pages := readManual(t)
	reached := map[string]bool{"README.md": true}
	for _, p := range pages {
		for _, link := range p.links {
			target, err := follow(pages, p.name, link)
			if err != nil {
				t.Errorf("%s: link to %s: %v", p.name, link, err)
			}
			reached[target] = reached[target] || p.name == "README.md" || strings.HasPrefix(target, "docs/engines/")
		}
	}
	for _, p := range pages {
		if !reached[p.name] {
			t.Errorf("the README does not lead to %s", p.name)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	pages := []page{parsePage("docs/a.md", []byte("# Tarn's `gc`\n## Twice\n## Twice\n```sh\n# comment\n```\n"))}
	for link, good := range map[string]bool{
		"#tarns-gc": true, "a.md#twice-1": true, "../LICENSE": true, "https://example.com/x#y": true,
		"#comment": false, "a.md#twice-2": false, "none.md": false, "/LICENSE": false,
	} {
		if _, err := follow(pages, "docs/a.md", link); (err == nil) != good {
			t.Errorf("%s: %v, want good = %v", link, err, good)
		}
	}
}

// follow returns the file that a relative link leads to. It opens no other link.
func follow(pages []page, from, link string) (target string, err error) {
	u, err := url.Parse(link)
	switch {
	case err != nil || u.IsAbs():
		return "", err
	case path.IsAbs(u.Path):
		return "", errors.New("it is not relative")
	case u.Path == "":
		target = from
	default:
		target = path.Join(path.Dir(from), u.Path)
	}
	at := slices.IndexFunc(pages, func(p page) bool { return p.name == target })
	if at < 0 {
		_, err = os.Stat(filepath.Join(root, target))
	} else if u.Fragment != "" && !pages[at].anchors[u.Fragment] {
		err = fmt.Errorf("%s has no such heading", target)
	}
	return target, err
}
