package predicate

import (
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
)

// Needs is some of what an entry must be for a condition over entries to hold. An empty field needs nothing.
type Needs struct {
	Kinds                  []string
	NamePrefix, PathPrefix string
	// Properties must all be there. A nil value may be any.
	Properties map[string]*string
}

// Needs looks at the parts that && joins at the top. Where two speak of one thing, either will do.
func (e *Expression) Needs() Needs {
	needs := Needs{Properties: map[string]*string{}}
	needs.add(e.tree.Expr())
	return needs
}

func (n *Needs) add(e ast.Expr) {
	switch function, args := callOf(e); function {
	case operators.LogicalAnd:
		for _, arg := range args {
			n.add(arg)
		}
	case operators.Equals:
		n.addEquality(args[0], args[1])
		n.addEquality(args[1], args[0])
	case overloads.StartsWith:
		if prefix, ok := literal(args[1]); ok {
			n.addPrefix(args[0], prefix, "")
		}
	case operators.In:
		if key, ok := literal(args[0]); ok && spelling(args[1]) == "properties" && n.Properties[key] == nil {
			n.Properties[key] = nil
		} else if kinds, ok := literals(args[1]); ok && spelling(args[0]) == "kind" {
			n.Kinds = kinds
		}
	}
}

func (n *Needs) addEquality(left, right ast.Expr) {
	value, ok := literal(right)
	if !ok {
		return
	}
	if key, ok := propertyKey(left); ok {
		n.Properties[key] = &value
	} else if spelling(left) == "kind" {
		n.Kinds = []string{value}
	}
	n.addPrefix(left, value, ".")
}

func (n *Needs) addPrefix(of ast.Expr, prefix, afterNamespace string) {
	switch spelling(of) {
	case "name":
		n.NamePrefix = prefix
	case "path":
		n.PathPrefix = prefix
	case "namespace.path":
		n.PathPrefix = prefix + afterNamespace
	}
}

// propertyKey reads properties["key"] and properties.key.
func propertyKey(e ast.Expr) (string, bool) {
	if function, args := callOf(e); function == operators.Index && spelling(args[0]) == "properties" {
		return literal(args[1])
	}
	if e.Kind() == ast.SelectKind && spelling(e.AsSelect().Operand()) == "properties" {
		return e.AsSelect().FieldName(), true
	}
	return "", false
}

// spelling returns a variable with any fields that are selected from it, and otherwise what can be no such thing.
func spelling(e ast.Expr) string {
	if e.Kind() == ast.SelectKind {
		return spelling(e.AsSelect().Operand()) + "." + lastName(e)
	}
	return lastName(e)
}

// callOf gives a method's receiver as its first argument.
func callOf(e ast.Expr) (function string, args []ast.Expr) {
	if e.Kind() != ast.CallKind {
		return "", nil
	}
	call := e.AsCall()
	if call.IsMemberFunction() {
		args = append(args, call.Target())
	}
	return call.FunctionName(), append(args, call.Args()...)
}

func literal(e ast.Expr) (string, bool) {
	if e.Kind() != ast.LiteralKind {
		return "", false
	}
	text, ok := e.AsLiteral().Value().(string)
	return text, ok
}

func literals(e ast.Expr) (texts []string, ok bool) {
	if e.Kind() != ast.ListKind {
		return nil, false
	}
	for _, item := range e.AsList().Elements() {
		text, ok := literal(item)
		if !ok {
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, true
}
