package manual

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const root = "../.."

// page is what the checks need of one Markdown file.
type page struct {
	name    string // its path from the root, with slashes
	blocks  []block
	spans   []string // the inline code
	links   []string // of images too
	anchors map[string]bool
}

type block struct {
	line     int
	heading  string // the nearest of level 2 above it
	language string
	code     string
}

// readManual returns the Markdown files at the root, and all of those in docs.
func readManual(t *testing.T) (pages []page) {
	t.Helper()
	tree := os.DirFS(root)
	names, err := fs.Glob(tree, "*.md")
	must(t, err)
	must(t, fs.WalkDir(tree, "docs", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".md") {
			names = append(names, name)
		}
		return err
	}))
	for _, name := range names {
		pages = append(pages, readPage(t, name))
	}
	return pages
}

func readPage(t *testing.T, name string) page {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(root, name))
	must(t, err)
	return parsePage(name, source)
}

func parsePage(name string, source []byte) page {
	p := page{name: name, anchors: map[string]bool{}}
	var heading string
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // It returns only our own errors.
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			title := plainText(node, source)
			id := anchor(title)
			for n := 1; p.anchors[id]; n++ {
				id = fmt.Sprintf("%s-%d", anchor(title), n)
			}
			p.anchors[id] = true
			if node.Level == 2 {
				heading = title
			}
		case *ast.FencedCodeBlock:
			if lines := node.Lines(); lines.Len() > 0 {
				line := bytes.Count(source[:lines.At(0).Start], []byte("\n"))
				p.blocks = append(p.blocks, block{line, heading, string(node.Language(source)), string(lines.Value(source))})
			}
		case *ast.CodeSpan:
			p.spans = append(p.spans, plainText(node, source))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		}
		return ast.WalkContinue, nil
	})
	return p
}

func plainText(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(plainText(child, source))
	}
	return all.String()
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// anchor is the id that GitHub gives a heading.
func anchor(title string) string {
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
