package kinds

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"

	"muster.dev/muster/internal/core/kinds/script"
)

var celEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true),
		ext.Strings(), ext.Sets(), ext.Bindings(), ext.Encoders(), ext.TwoVarComprehensions(),
		cel.Variable("apiVersion", cel.StringType), cel.Variable("kind", cel.StringType), cel.Variable("now", cel.TimestampType),
		conditionFunction("condition", cel.MapType(cel.StringType, cel.StringType), func(c condition) any {
			return map[string]string{"type": c.name, "status": c.status, "reason": c.reason, "message": c.message}
		}),
		conditionFunction("isTrue", cel.BoolType, func(c condition) any { return c.status == isTrue }),
		conditionFunction("isFalse", cel.BoolType, func(c condition) any { return c.status == isFalse }),
	}
	for _, name := range []string{"self", "metadata", "spec", "status", "data"} {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	return cel.NewEnv(append(options, boundedStringFunctions()...)...)
})

// conditionFunction declares holder.name(type), where the holder is anything that has conditions.
func conditionFunction(name string, result *cel.Type, answer func(condition) any) cel.EnvOption {
	return cel.Function(name, cel.MemberOverload("conditions_"+name, []*cel.Type{cel.DynType, cel.StringType}, result,
		cel.BinaryBinding(func(holder, conditionType ref.Val) ref.Val {
			object, _ := holder.Value().(map[string]any)
			wanted, _ := conditionType.Value().(string)
			return types.DefaultTypeAdapter.NativeToValue(answer(conditionsOf(fields(object).list("conditions")).named(wanted)))
		})))
}

// ResolveName gives CEL its variables.
func (s *subject) ResolveName(name string) (any, bool) {
	switch name {
	case "self":
		return map[string]any(s.object), true
	case "now":
		return s.now, true
	case "apiVersion", "kind":
		return s.object.text(name), true
	}
	if value := s.object[name]; value != nil {
		return value, true
	}
	return map[string]any{}, true
}

// Parent completes cel.Activation.
func (*subject) Parent() cel.Activation { return nil }

// expression is compiled CEL.
type expression struct {
	field   string
	program cel.Program
	// breaker is shared by the expressions of a rule.
	breaker *script.Breaker
}

// compiler collects the faults in a rule's expressions.
type compiler struct {
	breaker script.Breaker
	faults  []error
}

func (c *compiler) fail(field, format string, args ...any) {
	c.faults = append(c.faults, fmt.Errorf(field+": "+format, args...))
}

// compile returns nil for an empty source, and after a fault.
func (c *compiler) compile(field, source string, result *cel.Type) *expression {
	if source == "" {
		return nil
	}
	env, err := celEnvironment()
	if err != nil {
		c.fail(field, "%w", err)
		return nil
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		c.fail(field, "line %d, column %d: %s", max(first.Location.Line(), 1), max(first.Location.Column(), 0)+1, first.Message)
		return nil
	}
	if got := checked.OutputType(); !got.IsExactType(cel.DynType) && !result.IsAssignableType(got) {
		c.fail(field, "must give %s, not %s", result, got)
		return nil
	}
	program, err := env.Program(checked, cel.CostLimit(maxCost), cel.CostTracking(sizeCosts{}))
	if err != nil {
		c.fail(field, "%w", err)
		return nil
	}
	return &expression{field: field, program: program, breaker: &c.breaker}
}

func (e *expression) value(s *subject) (value ref.Val, err error) {
	err = e.breaker.Do(func() (err error) {
		value, _, err = e.program.Eval(s)
		if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled {
			err = errCost
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.field, err)
		}
		return nil
	})
	return value, err
}

func evaluate[T bool | int64 | string](e *expression, s *subject) (result T, err error) {
	value, err := e.value(s)
	if err != nil {
		return result, err
	}
	result, ok := value.Value().(T)
	if !ok {
		return result, fmt.Errorf("%s: gave %s, not %T", e.field, value.Type().TypeName(), result)
	}
	return result, nil
}

// orZero is evaluate for an expression that may read an absent field.
func orZero[T bool | int64 | string](e *expression, s *subject) (T, error) {
	result, err := evaluate[T](e, s)
	if readAbsentField(err) {
		return result, nil
	}
	return result, err
}

// readAbsentField goes by the words of CEL and of Lua, as neither has a type for this error.
func readAbsentField(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "no such key") || strings.Contains(err.Error(), "non-table object(nil)"))
}
