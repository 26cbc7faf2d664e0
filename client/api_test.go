package client_test

import (
	"bytes"
	"flag"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite testdata/api.txt")

// Each line of testdata/api.txt is a promise. Add to it with "go test ./client -run API -update".
func TestAPIIsAsListed(t *testing.T) {
	const golden = "testdata/api.txt"
	var lines []string
	files := token.NewFileSet()
	for _, entry := range must(os.ReadDir("."))(t) {
		if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			file := must(parser.ParseFile(files, name, nil, 0))(t)
			ast.FileExports(file)
			for _, decl := range file.Decls {
				lines = append(lines, promises(decl)...)
			}
		}
	}
	slices.Sort(lines)
	if *update {
		ok(t, os.WriteFile(golden, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
	}
	listed := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(must(os.ReadFile(golden))(t)), "\r", "")), "\n")
	slices.Sort(listed)
	equal(t, lines, listed)
}

func source(node ast.Node) string {
	var text bytes.Buffer
	_ = printer.Fprint(&text, token.NewFileSet(), node)
	return strings.Join(strings.Fields(text.String()), " ")
}

// promises returns a line for each name that decl exports.
func promises(decl ast.Decl) (lines []string) {
	if f, is := decl.(*ast.FuncDecl); is {
		if f.Body = nil; f.Recv != nil && !ast.IsExported(strings.TrimPrefix(source(f.Recv.List[0].Type), "*")) {
			return nil
		}
		return []string{source(f)}
	}
	group := decl.(*ast.GenDecl)
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			if group.Tok == token.VAR {
				spec.Values = nil
			}
			lines = append(lines, group.Tok.String()+" "+source(spec))
		case *ast.TypeSpec:
			fields, is := spec.Type.(*ast.StructType)
			if !is {
				lines = append(lines, "type "+source(spec))
				continue
			}
			head := "type " + spec.Name.Name + " struct"
			lines = append(lines, head)
			for _, field := range fields.Fields.List {
				if field.Names == nil {
					lines = append(lines, head+", embedded "+source(field.Type))
				}
				for _, name := range field.Names {
					lines = append(lines, head+", "+name.Name+" "+source(field.Type))
				}
			}
		}
	}
	return lines
}

// A new dependency is one for every program that imports the client.
func TestLinksNoDriverAndNoServerCode(t *testing.T) {
	listed := must(exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".").Output())(t)
	equal(t, strings.Fields(string(listed)), []string{"github.com/google/uuid", "github.com/tarncatalog/tarn/client"})
}
