package predicate

import (
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// bytesPerStep is how much text a call may read for one step.
const bytesPerStep = 100

// callCosts charges each call for the values that it reads. The library charges by the overload that
// was found at compile time, so dyn(a) + dyn(a) would cost one step, as would size(a), however long a is.
type callCosts struct{}

func (callCosts) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	steps := uint64(1)
	if function == overloads.Matches { // Each byte may pass through the whole pattern.
		steps += uint64((1 + textBytes(args[0])/10) * (1 + textBytes(args[1])/4))
		return &steps
	}
	compares := function == operators.Equals || function == operators.NotEquals || function == operators.In
	for _, arg := range args {
		steps += uint64(textBytes(arg) / bytesPerStep)
		if list, ok := arg.(traits.Lister); ok && compares {
			for items := list.Iterator(); items.HasNext() == types.True && steps <= MaxCost; {
				steps += uint64(1 + textBytes(items.Next())/bytesPerStep)
			}
		} else if m, ok := arg.(traits.Mapper); ok && compares && function != operators.In {
			size, _ := m.Size().(types.Int)
			steps += uint64(size)
		}
	}
	return &steps
}

func textBytes(value ref.Val) int {
	switch text := value.(type) {
	case types.String:
		return len(text)
	case types.Bytes:
		return len(text)
	}
	return 0
}
