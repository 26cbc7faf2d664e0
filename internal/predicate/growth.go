package predicate

import (
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/overloads"
)

// The type checker cannot be interrupted, and takes time by the size of the types that it meets. The type of
// [x] is one level deeper than that of x, and the type of {x: x} is twice its size: 200 bytes could take minutes.
const (
	maxDeepening = 20
	maxDoubling  = 3
)

// Compile is env.Compile, except that it first refuses an expression whose types could grow large.
func Compile(env *cel.Env, text string) (*cel.Ast, *cel.Issues) {
	parsed, issues := env.Parse(text)
	if issues.Err() != nil {
		return nil, issues
	}
	tree, deepening, doubling := parsed.NativeRep(), 0, 0
	issues = cel.NewIssuesWithSourceInfo(common.NewErrors(parsed.Source()), tree.SourceInfo())
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		deepens, doubles := growth(e)
		if deepens {
			if deepening++; deepening == maxDeepening+1 {
				issues.ReportErrorAtID(e.ID(), "at most %d lists and maps may be empty or computed", maxDeepening)
			}
		}
		if doubles {
			if doubling++; doubling == maxDoubling+1 {
				issues.ReportErrorAtID(e.ID(), "at most %d maps may be empty or have computed keys", maxDoubling)
			}
		}
	}))
	if issues.Err() != nil {
		return nil, issues
	}
	return env.Check(parsed)
}

// growth says what e's type may make of others. An empty list or map takes its type from how it is used.
func growth(e ast.Expr) (deepens, doubles bool) {
	open := func(items []ast.Expr) bool {
		return len(items) == 0 || slices.ContainsFunc(items, func(item ast.Expr) bool { return item.Kind() != ast.LiteralKind })
	}
	switch e.Kind() {
	case ast.ListKind:
		return open(e.AsList().Elements()), false
	case ast.MapKind:
		var keys, values []ast.Expr
		for _, entry := range e.AsMap().Entries() {
			keys, values = append(keys, entry.AsMapEntry().Key()), append(values, entry.AsMapEntry().Value())
		}
		return open(keys) || open(values), open(keys)
	default:
		function, _ := callOf(e)
		return function == overloads.TypeConvertType, false
	}
}
