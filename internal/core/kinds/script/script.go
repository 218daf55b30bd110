// Package script runs users' Lua, with limits on time and memory and no way to reach a file, a process or the network.
package script

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// The limits of a script, and of each run of it.
const (
	maxSource = 256 << 10
	maxSteps  = 2_000_000
	maxMemory = 32 << 20
	// maxTime catches steps that are few and slow. It is long, so that a busy machine does not fail a good script.
	maxTime = 2 * time.Second
)

// Script is compiled Lua. It is safe for concurrent use, and no run sees what another did.
type Script struct {
	code    *lua.FunctionProto
	breaker Breaker
}

// Compile parses Lua 5.1. An error gives the line.
func Compile(source string) (script *Script, err error) {
	defer recoverInto(&err)
	if len(source) > maxSource {
		return nil, fmt.Errorf("the script is longer than %d KiB", maxSource>>10)
	}
	chunk, err := parse.Parse(strings.NewReader(source), "script")
	if err != nil {
		return nil, errors.New(strings.Join(strings.Fields(err.Error()), " "))
	}
	code, err := lua.Compile(metered(chunk), "script")
	if err != nil {
		return nil, err
	}
	dropArgTables(code)
	return &Script{code: code}, nil
}

// Module is a library that a script may require. Like a Call, it deals in decoded JSON.
type Module map[string]func(args []any) (any, error)

// Call is one run of a script. Its values are decoded JSON, which the script cannot change.
type Call struct {
	// Function is called with Args once the script has run. When it is empty the results are the script's own.
	Function string
	Args     []any
	Globals  map[string]any
	Modules  map[string]Module
	// Now is what os.time returns. Zero means the present.
	Now time.Time
}

// Run returns the call's results. A table that the script made and left empty, which could be a list or a map, is nil.
func (s *Script) Run(call Call) (results []any, err error) {
	err = s.breaker.Do(func() error {
		return s.with(call, func(r *run, values []lua.LValue) (err error) {
			if call.Function != "" {
				if values, err = r.call(r.state.GetGlobal(call.Function), r.allToLua(call.Args)...); err != nil {
					return err
				}
			}
			results, err = r.allFromLua(values)
			return err
		})
	})
	return results, err
}

// Defines returns an error unless running the script defines the call's function.
// A script that the clock stopped passes: on a busy machine a good one would be refused for good, and each run is limited anyway.
func (s *Script) Defines(call Call) error {
	err := s.with(call, func(r *run, _ []lua.LValue) error {
		if r.state.GetGlobal(call.Function).Type() != lua.LTFunction {
			return fmt.Errorf("the script does not define the function %s", call.Function)
		}
		return nil
	})
	if errors.Is(err, errClock) {
		return nil
	}
	return err
}

// with runs the script in a new interpreter, and hands that and the script's results to then.
func (s *Script) with(call Call, then func(*run, []lua.LValue) error) (err error) {
	deadline, cancel := context.WithTimeout(context.Background(), maxTime)
	defer cancel()
	r := &run{
		state: lua.NewState(lua.Options{
			SkipOpenLibs: true, CallStackSize: 200, MinimizeStackMemory: true,
			RegistrySize: 256, RegistryMaxSize: 1 << 15, RegistryGrowStep: 1024,
		}),
		meter:  &meter{Context: deadline},
		isList: map[*lua.LTable]bool{},
	}
	defer r.state.Close()
	defer func() {
		// The script may have caught the error that a limit raised.
		if r.meter.exceeded != nil {
			err = r.meter.exceeded
		}
	}()
	defer recoverInto(&err)

	r.openLibraries(call)
	for name, value := range call.Globals {
		r.state.SetGlobal(name, r.toLua(value))
	}
	r.state.SetContext(r.meter)
	values, err := r.call(r.state.NewFunctionFromProto(s.code), r.hooks()...)
	if err != nil {
		return err
	}
	return then(r, values)
}

// run is one interpreter and its allowance.
type run struct {
	state *lua.LState
	meter *meter
	// isList has the tables that came from JSON, and says which were lists.
	isList map[*lua.LTable]bool
}

func (r *run) call(function lua.LValue, args ...lua.LValue) ([]lua.LValue, error) {
	r.state.SetTop(0)
	err := r.state.CallByParam(lua.P{Fn: function, NRet: lua.MultRet, Protect: true}, args...)
	if failure, ok := errors.AsType[*lua.ApiError](err); ok {
		return nil, fmt.Errorf("%.500s", failure.Object.String()) // without the stack trace
	}
	return arguments(r.state), err
}

func arguments(state *lua.LState) []lua.LValue {
	values := make([]lua.LValue, state.GetTop())
	for i := range values {
		values[i] = state.Get(i + 1)
	}
	return values
}

func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%.500v", cause)
	}
}
