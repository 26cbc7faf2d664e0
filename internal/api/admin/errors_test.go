package admin

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// A refusal without a status would be sent as a 500, which tells a client that it may have been applied.
func TestEveryRefusalHasAStatus(t *testing.T) {
	sources, err := filepath.Glob("../../catalog/*.go")
	if err != nil {
		t.Fatal(err)
	}
	declared := 0
	for _, source := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || len(spec.Values) == 0 {
				continue
			}
			if typ, ok := spec.Type.(*ast.Ident); !ok || typ.Name != "Refusal" {
				continue
			}
			declared++
			kind, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
			if reply := refusals.Translate(&catalog.Error{Kind: catalog.Refusal(kind)}, error.Error); reply.Code/100 != 4 || reply.Type == "" {
				t.Errorf("%s is sent as %d %q", spec.Names[0], reply.Code, reply.Type)
			}
		}
	}
	if declared != len(refusals) {
		t.Errorf("found %d refusals in package catalog, and %d have a status", declared, len(refusals))
	}
}
