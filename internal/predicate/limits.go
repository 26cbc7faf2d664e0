package predicate

import (
	"errors"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"
)

// Limits on any CEL that a user sends. A unit of cost is about one comparison, and most conditions take under 20.
const (
	MaxBytes     = 8192
	MaxCost      = 100_000 // of one evaluation
	maxDepth     = 32
	maxLoopDepth = 3
	maxRegexSize = 1000 // instructions
)

// NewEnv returns an environment that holds expressions to the limits.
func NewEnv(options ...cel.EnvOption) (*cel.Env, error) {
	return cel.NewEnv(append([]cel.EnvOption{
		cel.ParserRecursionLimit(maxDepth), cel.RegexProgramSizeLimit(maxRegexSize),
		cel.ASTValidators(cel.ValidateComprehensionNestingLimit(maxLoopDepth), cel.ValidateRegexLiterals(),
			cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	}, options...)...)
}

// NewProgram returns a program that stops at MaxCost, or when its context ends.
func NewProgram(env *cel.Env, checked *cel.Ast) (cel.Program, error) {
	return env.Program(checked, cel.CostLimit(MaxCost), cel.CostTracking(callCosts{}), cel.EvalOptions(cel.OptOptimize), cel.InterruptCheckFrequency(100))
}

// TooCostly reports whether an evaluation stopped at MaxCost.
func TooCostly(err error) bool {
	stop, ok := errors.AsType[interpreter.EvalCancelledError](err)
	return ok && stop.Cause == interpreter.CostLimitExceeded
}

// NestsCollections finds what the cost limit cannot stop. A list of lists can double in size at each
// step for one unit of cost, and comparing two is charged by their outer length, once it is over.
func NestsCollections(checked *ast.AST) (found bool) {
	ast.PostOrderVisit(checked.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		var held []ast.Expr
		switch e.Kind() {
		case ast.ListKind:
			held = e.AsList().Elements()
		case ast.MapKind:
			for _, entry := range e.AsMap().Entries() {
				held = append(held, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
			}
		case ast.StructKind:
			found = true
		default:
		}
		for _, item := range held {
			kind := checked.GetType(item.ID()).Kind()
			found = found || kind == types.ListKind || kind == types.MapKind || kind == types.DynKind
		}
	}))
	return found
}
