package predicate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

type fields map[string]*types.Type

var (
	entryType   = types.NewObjectType("tarn.entry")
	summaryType = types.NewObjectType("tarn.summary")

	entryFields = fields{
		"kind": types.StringType, "name": types.StringType, "path": types.StringType, "comment": types.StringType, "owner": types.StringType,
		"properties": types.NewMapType(types.StringType, types.StringType),
		"labels":     types.NewMapType(types.StringType, types.NewListType(types.StringType)),
		"created":    types.TimestampType, "updated": types.TimestampType,
		"summary": summaryType, reserved: entryType, "catalog": entryType,
	}
	objectTypes = map[string]fields{
		entryType.TypeName():   entryFields,
		summaryType.TypeName(): {"format_version": types.IntType, "snapshots": types.IntType, "rows": types.IntType, "bytes": types.IntType},
	}
)

// Words has, for some variables and fields that are strings, every value that they can have.
// Comparing one with any other is a mistake, which would silently match nothing or everything.
type Words map[string][]string

// Scope is the variables that one use of expressions has. Each has now, too.
type Scope struct {
	variables fields
	words     Words
	env       func() (*cel.Env, error)
}

// OverEntries returns the scope whose variables are an entry's fields.
func OverEntries(words Words) *Scope { return newScope(maps.Clone(entryFields), words) }

// OverChanges returns the scope of a rule.
func OverChanges(words Words) *Scope {
	return newScope(fields{
		"old": entryType, "new": entryType,
		"operation": types.StringType, "via": types.StringType, "ref": types.StringType, "principal": types.StringType,
	}, words)
}

func newScope(variables fields, words Words) *Scope {
	variables["now"] = types.TimestampType
	return &Scope{variables, words, sync.OnceValues(func() (*cel.Env, error) {
		registry, err := types.NewRegistry()
		if err != nil {
			return nil, err
		}
		options := []cel.EnvOption{cel.CustomTypeProvider(provider{registry})}
		for name, t := range variables {
			options = append(options, cel.Variable(unreserve(name), t))
		}
		return NewEnv(options...)
	})}
}

// explain adds to the checker's message what the user could have meant.
func (s *Scope) explain(message string) string {
	message = strings.Replace(rereserve(message), " (in container '')", "", 1)
	if strings.HasPrefix(message, "undeclared reference") {
		message += ". Text goes in quotes, and the variables are " + strings.Join(slices.Sorted(maps.Keys(s.variables)), ", ")
	}
	return message
}

// misspeltWord finds a literal that is compared with something that can never be it.
func (s *Scope) misspeltWord(tree *ast.AST) (id int64, why string) {
	check := func(named, value ast.Expr) {
		if named.Kind() == ast.SelectKind && tree.GetType(named.AsSelect().Operand().ID()).Kind() != types.StructKind {
			return // It is a map's key.
		}
		name := lastName(named)
		if word, ok := literal(value); ok && s.words[name] != nil && !slices.Contains(s.words[name], word) {
			id, why = value.ID(), fmt.Sprintf("%s is one of %s, and never %.50q", name, strings.Join(s.words[name], ", "), word)
			for other, words := range s.words {
				if slices.Contains(words, word) {
					why += ", which is a value of " + other
				}
			}
		}
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch function, args := callOf(e); {
		case function == operators.Equals, function == operators.NotEquals:
			check(args[0], args[1])
			check(args[1], args[0])
		case function == operators.In && args[1].Kind() == ast.ListKind:
			for _, value := range args[1].AsList().Elements() {
				check(args[0], value)
			}
		}
	}))
	return id, why
}
