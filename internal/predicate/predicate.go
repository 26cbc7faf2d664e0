// Package predicate compiles and evaluates users' CEL expressions over entries. It does no I/O of its own.
//
// Invariant: an expression reads a field only when it needs the value, so a
// write that depends on the result depends on no more than that.
package predicate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
)

// Error says why an expression was refused, or why it has no value for one subject. Its text is for the user.
type Error struct {
	Message string
	// Missing says that it read a key or a field that the subject does not have.
	Missing bool
}

func (e *Error) Error() string { return e.Message }

// Expression is a checked expression. It is safe for concurrent use.
type Expression struct {
	program cel.Program
	tree    *ast.AST
}

// Condition compiles an expression that is true or false.
func (s *Scope) Condition(text string) (*Expression, error) {
	return s.compile(text, cel.BoolType, "true or false")
}

// Text compiles an expression that gives a string.
func (s *Scope) Text(text string) (*Expression, error) {
	return s.compile(text, cel.StringType, "a string, as string(...) gives")
}

func (s *Scope) compile(text string, result *cel.Type, resultName string) (*Expression, error) {
	env, err := s.env()
	switch {
	case err != nil:
		return nil, err
	case strings.TrimSpace(text) == "":
		return nil, &Error{Message: "it is empty"}
	case len(text) > MaxBytes:
		return nil, &Error{Message: fmt.Sprintf("it may have at most %d bytes", MaxBytes)}
	}
	checked, issues := Compile(env, unreserve(text))
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, marked(text, first.Location, s.explain(first.Message))
	}
	tree := checked.NativeRep()
	if id, why := s.misspeltWord(tree); why != "" {
		return nil, marked(text, tree.SourceInfo().GetStartLocation(id), why)
	}
	switch {
	case !checked.OutputType().IsExactType(result):
		return nil, marked(text, tree.SourceInfo().GetStartLocation(tree.Expr().ID()), fmt.Sprintf("it must be %s, and has the type %.100s", resultName, checked.OutputType()))
	case NestsCollections(tree):
		return nil, &Error{Message: "its lists and maps cannot hold other lists and maps"}
	}
	program, err := NewProgram(env, checked)
	if err != nil {
		return nil, &Error{Message: fmt.Sprintf("%.1000v", err)}
	}
	return &Expression{program, tree}, nil
}

func (e *Expression) evaluate(ctx context.Context, of Subject) (any, error) {
	run := &evaluation{ctx: ctx}
	value, _, err := e.program.ContextEval(ctx, run.object(of))
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case run.failure != nil: // CEL's || and && would hide it.
		return nil, run.failure
	case TooCostly(err):
		return nil, &Error{Message: fmt.Sprintf("it takes more than %d steps", MaxCost)}
	case err != nil:
		// The library has no other sign of a missing key.
		return nil, &Error{fmt.Sprintf("%.300s", rereserve(err.Error())), strings.HasPrefix(err.Error(), noSuchKey)}
	}
	return value.Value(), nil
}

// Holds evaluates a condition. One that needs a key or a field which the subject lacks does not hold.
// An error is an *Error, or else the subject's own.
func (e *Expression) Holds(ctx context.Context, of Subject) (bool, error) {
	value, err := e.evaluate(ctx, of)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Missing {
		return false, nil
	}
	return value == true, err
}

// Value evaluates an expression from Text.
func (e *Expression) Value(ctx context.Context, of Subject) (string, error) {
	value, err := e.evaluate(ctx, of)
	text, _ := value.(string)
	return text, err
}

// Mentions reports whether a variable or a field of any of these names appears.
func (e *Expression) Mentions(names ...string) (found bool) {
	ast.PostOrderVisit(e.tree.Expr(), ast.NewExprVisitor(func(part ast.Expr) {
		for _, name := range names {
			found = found || lastName(part) == name
		}
	}))
	return found
}

// lastName returns the name of a variable, or of a selected field.
func lastName(e ast.Expr) string {
	switch e.Kind() {
	case ast.IdentKind:
		return rereserve(e.AsIdent())
	case ast.SelectKind:
		return rereserve(e.AsSelect().FieldName())
	default:
		return ""
	}
}
