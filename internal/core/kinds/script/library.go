package script

import (
	"regexp"
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// What a script may use of the libraries that also hold ways out of the interpreter.
var (
	safeGlobals = []string{
		"_G", "_VERSION", "assert", "error", "getmetatable", "ipairs", "next", "pairs", "pcall", "rawequal", "rawget", "rawset",
		"select", "setmetatable", "tonumber", "tostring", "type", "unpack", "math", "os", "string", "table",
	}
	safeOS = []string{"date", "difftime", "time"}
)

func (r *run) openLibraries(call Call) {
	state := r.state
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenMath, lua.OpenOs, lua.OpenString, lua.OpenTable} {
		state.Push(state.NewFunction(open))
		state.Call(0, 0)
	}
	globals := state.G.Global
	library := func(name string) *lua.LTable { return globals.RawGetString(name).(*lua.LTable) }
	os, strings, tables := library("os"), library("string"), library("table")
	keepOnly(globals, safeGlobals)
	keepOnly(os, safeOS)

	state.SetFuncs(globals, map[string]lua.LGFunction{
		"print":   func(*lua.LState) int { return 0 },
		"require": func(*lua.LState) int { return r.require(call.Modules) },
		"xpcall":  r.xpcall,
	})
	state.SetFuncs(strings, map[string]lua.LGFunction{"find": r.find, "match": r.match, "gmatch": r.gmatch, "gfind": r.gmatch, "gsub": r.gsub})

	r.guard(globals, "rawset", func() { r.reserve(state.Get(1), state.Get(2)) })
	r.guard(globals, "error", func() { r.charge(state.Get(1)) })
	r.guard(strings, "rep", func() { r.must(r.meter.allocate(state.CheckInt(2), len(state.CheckString(1)))) })
	r.guard(strings, "format", r.beforeFormat)
	r.guard(tables, "concat", r.beforeConcat)
	r.guard(tables, "insert", r.beforeInsert)
	r.guard(tables, "sort", r.beforeSort)
	r.guard(os, "date", func() { r.beforeDate(call.Now) })
	for _, name := range []string{"char", "lower", "reverse", "upper"} {
		r.guard(strings, name, func() { r.must(r.meter.allocate(state.GetTop()+len(lua.LVAsString(state.Get(1))), 1)) })
	}
	r.wrap(globals, "pcall", func(pcall lua.LGFunction) int {
		results := pcall(state)
		if state.Get(-results) == lua.LFalse {
			r.charge(state.Get(-1)) // the message may quote a long string
		}
		return results
	})
	r.wrap(os, "time", func(osTime lua.LGFunction) int {
		if state.GetTop() > 0 || call.Now.IsZero() {
			return osTime(state)
		}
		state.Push(lua.LNumber(call.Now.Unix()))
		return 1
	})
}

func keepOnly(library *lua.LTable, names []string) {
	library.ForEach(func(name, _ lua.LValue) {
		if !slices.Contains(names, name.String()) {
			library.RawSet(name, lua.LNil)
		}
	})
}

func (r *run) wrap(library *lua.LTable, name string, around func(original lua.LGFunction) int) {
	if function, ok := library.RawGetString(name).(*lua.LFunction); ok {
		original := function.GFunction
		function.GFunction = func(*lua.LState) int { return around(original) }
	}
}

// guard has a library function check and charge for its arguments first.
func (r *run) guard(library *lua.LTable, name string, before func()) {
	r.wrap(library, name, func(original lua.LGFunction) int {
		before()
		return original(r.state)
	})
}

func (r *run) require(modules map[string]Module) int {
	name := r.state.CheckString(1)
	if slices.Contains([]string{"math", "os", "string", "table"}, name) {
		r.state.Push(r.state.GetGlobal(name))
		return 1
	}
	module, exists := modules[name]
	if !exists {
		r.state.RaiseError("module %.40q is not available", name)
	}
	table := r.state.NewTable()
	for name, function := range module {
		table.RawSetString(name, r.state.NewFunction(func(state *lua.LState) int {
			args, err := r.allFromLua(arguments(state))
			r.must(err)
			result, err := function(args)
			r.must(err)
			value := r.toLua(result)
			r.charge(value)
			return r.push(value)
		}))
	}
	r.charge(table)
	return r.push(table)
}

// xpcall runs the handler after the stack has unwound, which a script with no debug library cannot tell.
func (r *run) xpcall(state *lua.LState) int {
	function, handler := state.CheckFunction(1), state.CheckFunction(2)
	state.SetTop(0)
	state.Push(state.GetGlobal("pcall"))
	state.Push(function)
	state.Call(1, lua.MultRet)
	if state.Get(1) == lua.LFalse {
		state.Insert(handler, 2)
		state.Call(state.GetTop()-2, 1)
	}
	return state.GetTop()
}

// luaFormat leaves out what only Go's formatter takes: a width past 99, one from an argument, and an argument's index.
var luaFormat = regexp.MustCompile(`^(?:[^%]|%%|%[-+ #0]*\d{0,2}(?:\.\d{0,2})?[a-zA-Z])*%?$`)

func (r *run) beforeFormat() {
	const widest, longestEscape = 100, 4
	if !luaFormat.MatchString(r.state.CheckString(1)) {
		r.state.RaiseError("invalid format")
	}
	for i, arg := range arguments(r.state) {
		if !lua.LVCanConvToString(arg) {
			r.state.Replace(i+1, lua.LString(arg.String())) // or Go's formatter would print its insides
		}
		r.must(r.meter.allocate(widest+longestEscape*len(lua.LVAsString(arg)), 1))
	}
}

func (r *run) beforeConcat() {
	table, separator := r.state.CheckTable(1), r.state.OptString(2, "")
	for i := range table.Len() {
		r.must(r.meter.allocate(len(separator)+len(lua.LVAsString(table.RawGetInt(i+1))), 1))
	}
}

func (r *run) beforeInsert() {
	if r.state.GetTop() > 2 {
		r.reserve(r.state.Get(1), lua.LNumber(r.state.CheckInt(2)))
	}
}

// beforeSort supplies the default order, as a function that can be stopped.
func (r *run) beforeSort() {
	if r.state.Get(2) != lua.LNil {
		return
	}
	r.state.SetTop(1)
	r.state.Push(r.state.NewFunction(func(state *lua.LState) int {
		r.must(r.meter.step())
		state.Push(lua.LBool(state.LessThan(state.Get(1), state.Get(2))))
		return 1
	}))
}

func (r *run) beforeDate(now time.Time) {
	const longestField = 16
	if r.state.GetTop() == 0 {
		r.state.Push(lua.LString("%c"))
	}
	r.must(r.meter.allocate(tableSize+longestField*len(r.state.CheckString(1)), 1))
	if r.state.GetTop() == 1 && !now.IsZero() {
		r.state.Push(lua.LNumber(now.Unix()))
	}
}
