package kinds

import (
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"muster.dev/muster/internal/core/kinds/script"
)

// An expression may cost maxCost, where a step costs about one, and so do bytesPerCost bytes of text.
const (
	maxCost      = 50_000
	bytesPerCost = 100
	maxText      = maxCost * bytesPerCost
)

var errCost = fmt.Errorf("%w: the expression costs more than %d", script.ErrLimit, maxCost)

// sizeCosts charges calls by the size of their values. CEL's own costs go by declared types, which objects here lack.
type sizeCosts struct{}

func (sizeCosts) CallCost(function, overload string, args []ref.Val, result ref.Val) *uint64 {
	// CEL knows the cost of a match, and a comprehension appends to its own list in place.
	if _, appends := result.(traits.MutableLister); appends || function == overloads.Matches || function == overloads.Size ||
		strings.HasPrefix(overload, "conditions_") {
		return nil
	}
	cost := 1 + costOf(result)
	for _, arg := range args {
		cost += costOf(arg)
	}
	return &cost
}

// costOf goes into lists and maps, where one value may stand many times, but no further than the limit.
func costOf(value ref.Val) (cost uint64) {
	switch value := value.(type) {
	case types.String:
		return uint64(len(value)) / bytesPerCost
	case types.Bytes:
		return uint64(len(value)) / bytesPerCost
	case traits.Foldable:
		sum := &costSum{}
		value.Fold(sum)
		return sum.total
	}
	return 0
}

type costSum struct{ total uint64 }

func (c *costSum) FoldEntry(_, item any) bool {
	c.total++
	switch item := types.DefaultTypeAdapter.NativeToValue(item).(type) {
	case traits.Foldable:
		item.Fold(c)
	default:
		c.total += costOf(item)
	}
	return c.total <= maxCost
}

// boundedStringFunctions replaces the functions whose result can be vastly longer than their arguments,
// because a call is charged only once it has returned.
func boundedStringFunctions() []cel.EnvOption {
	text, list := cel.StringType, cel.ListType(cel.StringType)
	return []cel.EnvOption{
		cel.Function("replace",
			cel.MemberOverload("string_replace_string_string", []*cel.Type{text, text, text}, text, cel.FunctionBinding(boundedReplace)),
			cel.MemberOverload("string_replace_string_string_int", []*cel.Type{text, text, text, cel.IntType}, text, cel.FunctionBinding(boundedReplace))),
		cel.Function("join",
			cel.MemberOverload("list_join", []*cel.Type{list}, text, cel.UnaryBinding(func(items ref.Val) ref.Val { return boundedJoin(items, types.String("")) })),
			cel.MemberOverload("list_join_string", []*cel.Type{list, text}, text, cel.BinaryBinding(boundedJoin))),
	}
}

// boundedReplace and boundedJoin rely on CEL, which checks the arguments' types before it calls.
func boundedReplace(args ...ref.Val) ref.Val {
	text, old, replacement := string(args[0].(types.String)), string(args[1].(types.String)), string(args[2].(types.String))
	times := -1
	if len(args) > 3 {
		times = int(args[3].(types.Int))
	}
	if strings.Count(text, old)*len(replacement) > maxText {
		return types.WrapErr(errCost)
	}
	return types.String(strings.Replace(text, old, replacement, times))
}

func boundedJoin(list, separator ref.Val) ref.Val {
	var items []string
	length, between := 0, string(separator.(types.String))
	for iterator := list.(traits.Lister).Iterator(); iterator.HasNext() == types.True; {
		item, ok := iterator.Next().(types.String)
		if !ok {
			return types.NewErr("join takes a list of strings")
		}
		if length += len(item) + len(between); length > maxText {
			return types.WrapErr(errCost)
		}
		items = append(items, string(item))
	}
	return types.String(strings.Join(items, between))
}
