package script

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// search is a pattern's progress through a text.
type search struct {
	matcher
	anchored bool
	// from is where the next match may begin, and text[start:end] is the last one.
	from, start, end int
}

func (r *run) newSearch() *search {
	s := &search{matcher: matcher{run: r, text: r.state.CheckString(1)}}
	s.pattern, s.anchored = strings.CutPrefix(r.state.CheckString(2), "^")
	return s
}

// startingAt takes Lua's index, which counts from 1, or back from the end.
func (s *search) startingAt(index int) *search {
	if index < 0 {
		index += len(s.text) + 1
	}
	s.from = min(max(index, 1)-1, len(s.text))
	return s
}

func (s *search) next() bool {
	for s.from <= len(s.text) {
		s.captures = s.captures[:0]
		s.start, s.end = s.from, s.matchAt(s.from, 0)
		if s.from = max(s.from+1, s.end); s.anchored {
			s.from = len(s.text) + 1
		}
		if s.end != noMatch {
			return true
		}
	}
	return false
}

// results are the captures, or the whole match for a pattern that has none.
func (s *search) results() []lua.LValue {
	if len(s.captures) == 0 {
		return []lua.LValue{lua.LString(s.text[s.start:s.end])}
	}
	values := make([]lua.LValue, len(s.captures))
	for i := range values {
		values[i] = s.captured(i)
	}
	return values
}

func (r *run) push(values ...lua.LValue) int {
	for _, value := range values {
		r.state.Push(value)
	}
	return len(values)
}

func (r *run) find(state *lua.LState) int {
	s := r.newSearch().startingAt(state.OptInt(3, 1))
	if literal := state.CheckString(2); state.ToBool(4) || !strings.ContainsAny(literal, "^$*+?.([%-") {
		i := strings.Index(s.text[s.from:], literal)
		if i < 0 {
			return r.push(lua.LNil)
		}
		return r.push(lua.LNumber(s.from+i+1), lua.LNumber(s.from+i+len(literal)))
	}
	if !s.next() {
		return r.push(lua.LNil)
	}
	return r.push(lua.LNumber(s.start+1), lua.LNumber(s.end)) + r.push(s.results()[:len(s.captures)]...)
}

func (r *run) match(state *lua.LState) int {
	if s := r.newSearch().startingAt(state.OptInt(3, 1)); s.next() {
		return r.push(s.results()...)
	}
	return r.push(lua.LNil)
}

func (r *run) gmatch(state *lua.LState) int {
	s := r.newSearch()
	r.must(r.meter.allocate(1, tableSize))
	return r.push(state.NewFunction(func(*lua.LState) int {
		if s.next() {
			return r.push(s.results()...)
		}
		return r.push(lua.LNil)
	}))
}

func (r *run) gsub(state *lua.LState) int {
	state.CheckTypes(3, lua.LTString, lua.LTNumber, lua.LTTable, lua.LTFunction)
	s, replacement := r.newSearch(), state.Get(3)
	var out strings.Builder
	write := func(text string) {
		r.must(r.meter.step())
		r.must(r.meter.allocate(len(text), 1))
		out.WriteString(text)
	}
	count, copied := 0, 0
	for limit := state.OptInt(4, len(s.text)+1); count < limit && s.next(); count++ {
		write(s.text[copied:s.start])
		s.replace(replacement, write)
		copied = s.end
	}
	write(s.text[copied:])
	return r.push(lua.LString(out.String()), lua.LNumber(count))
}

func (s *search) replace(replacement lua.LValue, write func(string)) {
	var value lua.LValue
	switch replacement.(type) {
	case *lua.LTable:
		value = s.state.GetTable(replacement, s.results()[0])
	case *lua.LFunction:
		s.push(replacement)
		s.state.Call(s.push(s.results()...), 1)
		value = s.state.Get(-1)
		s.state.Pop(1)
	default:
		s.expand(lua.LVAsString(replacement), write)
		return
	}
	if lua.LVIsFalse(value) {
		value = lua.LString(s.text[s.start:s.end])
	}
	if !lua.LVCanConvToString(value) {
		s.state.RaiseError("invalid replacement value (a %s)", value.Type())
	}
	write(lua.LVAsString(value))
}

// expand writes a template with its %0 to %9 filled in.
func (s *search) expand(template string, write func(string)) {
	for {
		before, after, _ := strings.Cut(template, "%")
		write(before)
		switch {
		case after == "":
			return
		case !isDigit(after[0]):
			write(after[:1])
		case after[0] == '0' || after[0] == '1' && len(s.captures) == 0:
			write(s.text[s.start:s.end])
		default:
			write(lua.LVAsString(s.captured(int(after[0] - '1'))))
		}
		template = after[1:]
	}
}
