package script

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

const maxDepth = 200

func (r *run) allToLua(values []any) []lua.LValue {
	converted := make([]lua.LValue, len(values))
	for i, value := range values {
		converted[i] = r.toLua(value)
	}
	return converted
}

func (r *run) toLua(value any) lua.LValue {
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case []any:
		table := r.state.CreateTable(len(value), 0)
		for _, item := range value {
			table.Append(r.toLua(item))
		}
		r.isList[table] = true
		return table
	case map[string]any:
		table := r.state.CreateTable(0, len(value))
		// pairs follows this order, and a message that changed from run to run would be written to the hub each time.
		for _, name := range slices.Sorted(maps.Keys(value)) {
			table.RawSetString(name, r.toLua(value[name]))
		}
		r.isList[table] = false
		return table
	}
	return lua.LNil
}

func (r *run) allFromLua(values []lua.LValue) ([]any, error) {
	converted := make([]any, len(values))
	for i, value := range values {
		var err error
		if converted[i], err = r.fromLua(value, 0); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

// fromLua charges for what it reads, because a table that is shared within a value is copied each time.
func (r *run) fromLua(value lua.LValue, depth int) (any, error) {
	if err := r.meter.allocate(1, 2*slotSize); err != nil {
		return nil, err
	}
	switch value := value.(type) {
	case *lua.LNilType:
		return nil, nil
	case lua.LBool:
		return bool(value), nil
	case lua.LString:
		return string(value), r.meter.allocate(len(value), 1)
	case lua.LNumber:
		switch number := float64(value); {
		case math.IsNaN(number) || math.IsInf(number, 0):
			return nil, fmt.Errorf("the script returned %v, which JSON cannot hold", number)
		case number == math.Trunc(number) && math.Abs(number) < math.MaxInt64:
			return int64(number), nil
		default:
			return number, nil
		}
	case *lua.LTable:
		return r.fromTable(value, depth+1)
	}
	return nil, fmt.Errorf("the script returned a %s, which JSON cannot hold", value.Type())
}

func (r *run) fromTable(table *lua.LTable, depth int) (any, error) {
	if depth > maxDepth {
		return nil, errors.New("the script returned a table that contains itself, or is nested too deeply")
	}
	list, object := []any{}, map[string]any{}
	for key, item := table.Next(lua.LNil); key != lua.LNil; key, item = table.Next(key) {
		value, err := r.fromLua(item, depth)
		name, isName := key.(lua.LString)
		switch {
		case err != nil:
			return nil, err
		case value == nil:
		case isName:
			object[string(name)] = value
		default:
			list = append(list, value)
		}
		if err := errors.Join(r.meter.allocate(len(name), 1), r.meter.step()); err != nil {
			return nil, err
		}
	}
	switch wasList, fromJSON := r.isList[table]; {
	case len(list) > 0 && len(object) > 0:
		return nil, errors.New("the script returned a table that is both a list and a map")
	case len(object) > 0:
		return object, nil
	case len(list) > 0 || wasList:
		return list, nil
	case fromJSON:
		return object, nil
	}
	return nil, nil
}
