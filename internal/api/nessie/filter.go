package nessie

import (
	"context"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"github.com/maypok86/otter/v2"

	"github.com/tarncatalog/tarn/internal/cache"
	"github.com/tarncatalog/tarn/internal/predicate"
)

const (
	// maxCostInRequest is a limit beside those of package predicate.
	maxCostInRequest = 5_000_000
	cachedFilters    = 512
)

// scope is the variables that one kind of listing gives its filter.
type scope struct {
	env func() (*cel.Env, error)
}

func newScope(variables ...cel.EnvOption) *scope {
	return &scope{sync.OnceValues(func() (*cel.Env, error) {
		return predicate.NewEnv(append([]cel.EnvOption{filterTypes()}, variables...)...)
	})}
}

type filterKey struct {
	scope *scope
	text  string
}

type filterCache = cache.Cache[filterKey, cel.Program]

func newFilterCache() filterCache {
	return otter.Must(&otter.Options[filterKey, cel.Program]{MaximumSize: cachedFilters})
}

// filter is one request's use of a program. The nil filter keeps everything.
type filter struct {
	ctx     context.Context
	program cel.Program
	spent   uint64
}

func (q *request) filter(s *scope) (*filter, error) {
	k := filterKey{s, q.query.Get("filter")}
	if k.text == "" {
		return nil, nil
	}
	program, known := q.filters.GetIfPresent(k)
	if !known {
		var err error
		if program, err = s.compile(k.text); err != nil {
			return nil, err
		}
		q.filters.Set(k, program)
	}
	return &filter{ctx: q.ctx, program: program}, nil
}

func (s *scope) compile(text string) (cel.Program, error) {
	if len(text) > predicate.MaxBytes {
		return nil, badRequest("The filter is too long: it may have at most %d bytes", predicate.MaxBytes)
	}
	env, err := s.env()
	if err != nil {
		return nil, err
	}
	checked, issues := predicate.Compile(env, text)
	switch {
	case issues.Err() != nil:
		return nil, badRequest("Invalid filter: %.1000s", issues.Errors()[0].Message)
	case !checked.OutputType().IsExactType(cel.BoolType):
		return nil, badRequest("Invalid filter: it must be true or false, and this one gives a %.100s", checked.OutputType())
	case predicate.NestsCollections(checked.NativeRep()):
		return nil, badRequest("The filter is too costly: its lists and maps cannot hold other lists and maps")
	}
	program, err := predicate.NewProgram(env, checked)
	if err != nil {
		return nil, badRequest("Invalid filter: %.1000v", err)
	}
	return program, nil
}

func (f *filter) test(variables map[string]any) (bool, error) {
	value, details, err := f.program.ContextEval(f.ctx, variables)
	if f.ctx.Err() != nil {
		return false, context.Cause(f.ctx)
	}
	if predicate.TooCostly(err) {
		return false, badRequest("The filter is too costly: it may take at most %d steps for one item", predicate.MaxCost)
	} else if err != nil {
		return false, badRequest("The filter failed on an item: %.1000v", err)
	}
	if cost := details.ActualCost(); cost != nil {
		f.spent += *cost
	}
	if f.spent > maxCostInRequest {
		return false, badRequest("The filter is too costly: it may take at most %d steps in one request. "+
			"Simplify it, or ask for smaller pages or a narrower range", maxCostInRequest)
	}
	return value == types.True, nil
}
