package predicate

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// Subject has the values of a scope's variables, or of an object's fields.
type Subject interface {
	// Field returns a string, an int64, a time, a map or a Subject; or nil, if there is no value.
	Field(ctx context.Context, name string) (any, error)
}

// Fields is a Subject whose values are at hand.
type Fields map[string]any

// Field implements Subject.
func (f Fields) Field(_ context.Context, name string) (any, error) { return f[name], nil }

const noSuchKey = "no such key: "

type evaluation struct {
	ctx     context.Context
	failure error // the first from a Subject
}

// object is a Subject as CEL sees it: as an activation, or as a value.
type object struct {
	subject Subject
	*evaluation
	// known has the fields that were read. Reading one is charged one step, whatever it takes, and a loop may ask again and again.
	known map[string]any
}

func (run *evaluation) object(of Subject) object { return object{of, run, map[string]any{}} }

func (o object) field(name string) (any, error) {
	if value, read := o.known[name]; read {
		return value, nil
	}
	value, err := o.subject.Field(o.ctx, name)
	if err != nil && o.failure == nil {
		o.failure = err
	} else if err == nil && value == nil {
		err = errors.New(noSuchKey + name)
	}
	if inner, ok := value.(Subject); ok {
		value = o.object(inner)
	}
	if err == nil {
		o.known[name] = value
	}
	return value, err
}

func (o object) ResolveName(name string) (any, bool) {
	value, err := o.field(rereserve(name))
	if err != nil {
		return types.WrapErr(err), true
	}
	return value, true
}

func (object) Parent() interpreter.Activation { return nil }

var errWhole = errors.New("only an entry's fields can be compared or converted")

func (object) ConvertToNative(reflect.Type) (any, error) { return nil, errWhole }
func (object) ConvertToType(ref.Type) ref.Val            { return types.WrapErr(errWhole) }
func (object) Equal(ref.Val) ref.Val                     { return types.WrapErr(errWhole) }
func (object) Type() ref.Type                            { return entryType }
func (o object) Value() any                              { return o }

// provider tells the checker and the interpreter about objectTypes.
type provider struct{ types.Provider }

func (p provider) FindStructType(name string) (*types.Type, bool) {
	if objectTypes[name] == nil {
		return p.Provider.FindStructType(name)
	}
	return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
}

func (provider) FindStructFieldNames(name string) ([]string, bool) {
	return slices.Sorted(maps.Keys(objectTypes[name])), objectTypes[name] != nil
}

func (provider) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	get := func(from any) (any, error) {
		if o, ok := from.(object); ok {
			return o.field(field)
		}
		return nil, errWhole
	}
	isSet := func(from any) bool {
		_, err := get(from)
		return err == nil
	}
	t := objectTypes[name][field]
	return &types.FieldType{Type: t, IsSet: isSet, GetFrom: get}, t != nil
}
