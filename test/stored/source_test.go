package stored

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const internal = "github.com/tarncatalog/tarn/internal/"

// source is the type-checked code of the packages that can give the store a body.
type source struct {
	t     *testing.T
	fset  *token.FileSet
	info  *types.Info
	calls map[string][]*ast.CallExpr // by the function's full name
	// params and typeParams say where each function's own are declared.
	params     map[types.Object]slot
	typeParams map[*types.TypeParam]slot
	carried    []types.Type
}

// slot is one parameter of a function.
type slot struct {
	function string
	index    int
}

// makesBodies leaves out the layers to which a body is only bytes.
func makesBodies(path string, imports []string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(path, internal), "/")
	return strings.HasPrefix(path, internal) && !slices.Contains([]string{"store", "ledger", "dump"}, name) &&
		(slices.Contains(imports, internal+"store") || slices.Contains(imports, internal+"ledger"))
}

func loadSource(t *testing.T) *source {
	var stderr bytes.Buffer
	list := exec.Command("go", "list", "-export", "-deps", "-json=ImportPath,Dir,Export,GoFiles,Imports", internal+"server")
	list.Stderr, list.Env = &stderr, append(os.Environ(), "CGO_ENABLED=0")
	listed, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &stderr)
	}
	s := &source{t: t, fset: token.NewFileSet(), calls: map[string][]*ast.CallExpr{}, params: map[types.Object]slot{}, typeParams: map[*types.TypeParam]slot{}}
	s.info = &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
	}
	exports := map[string]string{}
	config := types.Config{Importer: importer.ForCompiler(s.fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	for packages := json.NewDecoder(bytes.NewReader(listed)); packages.More(); {
		var p struct {
			ImportPath, Dir, Export string
			GoFiles, Imports        []string
		}
		must(t, packages.Decode(&p))
		if exports[p.ImportPath] = p.Export; strings.HasPrefix(p.ImportPath, internal) {
			_, err := os.ReadDir(p.Dir) // So that "go test" does not report a cached pass for changed code.
			must(t, err)
		}
		if !makesBodies(p.ImportPath, p.Imports) && carried[p.ImportPath] == nil {
			continue
		}
		files := make([]*ast.File, len(p.GoFiles))
		for i, name := range p.GoFiles {
			files[i], err = parser.ParseFile(s.fset, filepath.Join(p.Dir, name), nil, 0)
			must(t, err)
		}
		if names := carried[p.ImportPath]; names != nil {
			checked, err := config.Check(p.ImportPath, s.fset, files, nil)
			must(t, err)
			for _, name := range names {
				if found := checked.Scope().Lookup(name); found != nil { // Else its lines are reported as gone.
					s.carried = append(s.carried, found.Type())
				}
			}
			continue
		}
		_, err := config.Check(p.ImportPath, s.fset, files, s.info)
		must(t, err)
		for _, file := range files {
			ast.Inspect(file, s.index)
		}
	}
	return s
}

func (s *source) index(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.FuncDecl:
		f := s.info.Defs[node.Name].(*types.Func)
		for i, param := range slices.Collect(f.Signature().Params().Variables()) {
			s.params[param] = slot{f.FullName(), i}
		}
		for param := range f.Signature().TypeParams().TypeParams() {
			s.typeParams[param] = slot{f.FullName(), param.Index()}
		}
	case *ast.CallExpr:
		if f, ok := s.info.Uses[callee(node.Fun)].(*types.Func); ok {
			s.calls[f.Origin().FullName()] = append(s.calls[f.Origin().FullName()], node)
		}
	}
	return true
}

func callee(e ast.Expr) *ast.Ident {
	switch e := e.(type) {
	case *ast.IndexExpr:
		return callee(e.X)
	case *ast.IndexListExpr:
		return callee(e.X)
	case *ast.SelectorExpr:
		return e.Sel
	}
	name, _ := e.(*ast.Ident)
	return name
}

// passed returns the types of what is passed to a parameter, through any number of functions that take an "any".
func (s *source) passed(to slot) (all []types.Type) {
	for _, call := range s.calls[to.function] {
		arg := call.Args[to.index]
		if _, dynamic := types.Unalias(s.info.TypeOf(arg)).(*types.Interface); !dynamic {
			all = append(all, s.concrete(s.info.TypeOf(arg))...)
		} else if name, _ := arg.(*ast.Ident); s.params[s.info.Uses[name]] != (slot{}) {
			all = append(all, s.passed(s.params[s.info.Uses[name]])...)
		} else {
			s.t.Fatalf("%s: this may be stored, and its type cannot be told. Pass a struct", s.fset.Position(arg.Pos()))
		}
	}
	return all
}

// concrete returns a type; or, for a type parameter, each type that it stands for.
func (s *source) concrete(t types.Type) (all []types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return s.concrete(t.Elem())
	case *types.Named:
		for arg := range t.TypeArgs().Types() {
			all = append(all, s.concrete(arg)...)
		}
		return append(all, t.Origin())
	case *types.TypeParam:
		of, known := s.typeParams[t]
		if !known {
			s.t.Fatalf("%s: this may be stored, and its type cannot be told", s.fset.Position(t.Obj().Pos()))
		}
		for _, call := range s.calls[of.function] {
			all = append(all, s.concrete(s.info.Instances[callee(call.Fun)].TypeArgs.At(of.index))...)
		}
		return all
	}
	return []types.Type{t}
}

// constants returns each constant string of a named type that the code mentions.
func (s *source) constants(name string) (all []string) {
	note := func(t types.Type, value constant.Value) {
		if value != nil && value.Kind() == constant.String && constant.StringVal(value) != "" && nameOf(t) == name {
			all = append(all, value.ExactString())
		}
	}
	for _, e := range s.info.Types {
		note(e.Type, e.Value)
	}
	for _, object := range s.info.Defs {
		if c, ok := object.(*types.Const); ok {
			note(c.Type(), c.Val())
		}
	}
	return all
}

func nameOf(t types.Type) string {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Name() + "." + named.Obj().Name()
	}
	return types.TypeString(t, (*types.Package).Name)
}
