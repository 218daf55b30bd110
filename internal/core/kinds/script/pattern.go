package script

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// matcher matches Lua's patterns and counts its steps. The interpreter's own matcher backtracks and cannot be stopped.
type matcher struct {
	*run
	text, pattern string
	captures      []capture
	depth         int
}

// capture is text[start:end], or has one of the marks below as its end.
type capture struct{ start, end int }

const (
	unclosed = -1
	position = -2
	noMatch  = -1

	maxCaptures = 32
)

// matchAt returns where pattern[p:], matched from text[t], ends.
func (m *matcher) matchAt(t, p int) int {
	if m.depth++; m.depth > maxDepth {
		m.state.RaiseError("pattern too complex")
	}
	defer func() { m.depth-- }()
	for t != noMatch && p < len(m.pattern) {
		m.must(m.meter.step())
		switch rest := m.pattern[p:]; {
		case strings.HasPrefix(rest, "()"):
			return m.open(t, p+2, position)
		case rest[0] == '(':
			return m.open(t, p+1, unclosed)
		case rest[0] == ')':
			return m.close(t, p+1)
		case rest == "$":
			return matchedIf(t == len(m.text), t)
		case strings.HasPrefix(rest, "%b"):
			t, p = m.balanced(t, rest[2:]), p+4
		case strings.HasPrefix(rest, "%f["):
			set := m.class(p + 2)
			t, p = matchedIf(!inClass(set, m.byteAt(t-1)) && inClass(set, m.byteAt(t)), t), p+2+len(set)
		case len(rest) > 1 && rest[0] == '%' && isDigit(rest[1]):
			earlier := lua.LVAsString(m.captured(int(rest[1] - '1')))
			t, p = matchedIf(strings.HasPrefix(m.text[t:], earlier), t+len(earlier)), p+2
		default:
			class := m.class(p)
			if p += len(class); p < len(m.pattern) && strings.IndexByte("?*+-", m.pattern[p]) >= 0 {
				return m.repeat(t, class, p)
			}
			t = matchedIf(m.accepts(class, t), t+1)
		}
	}
	return t
}

func matchedIf(matched bool, end int) int {
	if matched {
		return end
	}
	return noMatch
}

// repeat matches a class under the quantifier at pattern[p], and then the rest.
func (m *matcher) repeat(t int, class string, p int) int {
	quantifier, most := m.pattern[p], t
	for m.accepts(class, most) && (quantifier != '?' || most == t) {
		m.must(m.meter.step())
		if quantifier == '-' {
			if end := m.matchAt(most, p+1); end != noMatch {
				return end
			}
			t++
		}
		most++
	}
	if quantifier == '+' {
		t++
	}
	for ; most >= t; most-- {
		if end := m.matchAt(most, p+1); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *matcher) open(t, p, mark int) int {
	if len(m.captures) == maxCaptures {
		m.state.RaiseError("too many captures")
	}
	m.captures = append(m.captures, capture{t, mark})
	end := m.matchAt(t, p)
	if end == noMatch {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

func (m *matcher) close(t, p int) int {
	for i, c := range slices.Backward(m.captures) {
		if c.end == unclosed {
			m.captures[i].end = t
			end := m.matchAt(t, p)
			if end == noMatch {
				m.captures[i].end = unclosed
			}
			return end
		}
	}
	m.state.RaiseError("invalid pattern capture")
	return noMatch
}

func (m *matcher) captured(i int) lua.LValue {
	if i >= len(m.captures) || m.captures[i].end == unclosed {
		m.state.RaiseError("invalid capture index")
	}
	if c := m.captures[i]; c.end != position {
		return lua.LString(m.text[c.start:c.end])
	}
	return lua.LNumber(m.captures[i].start + 1)
}

func (m *matcher) balanced(t int, pair string) int {
	if len(pair) < 2 {
		m.state.RaiseError("unbalanced pattern")
	}
	if t == len(m.text) || m.text[t] != pair[0] {
		return noMatch
	}
	for depth := 1; t+1 < len(m.text); {
		m.must(m.meter.step())
		switch t++; m.text[t] {
		case pair[1]:
			if depth--; depth == 0 {
				return t + 1
			}
		case pair[0]:
			depth++
		}
	}
	return noMatch
}

func (m *matcher) byteAt(t int) byte {
	if t < 0 || t >= len(m.text) {
		return 0
	}
	return m.text[t]
}

func (m *matcher) accepts(class string, t int) bool {
	return t < len(m.text) && inClass(class, m.text[t])
}

// class returns the item at pattern[p] that matches one byte: "a", ".", "%d" or "[a-z]".
func (m *matcher) class(p int) string {
	rest := m.pattern[p:]
	switch {
	case rest[0] == '%' && len(rest) > 1:
		return rest[:2]
	case rest[0] != '%' && rest[0] != '[':
		return rest[:1]
	}
	first := len(rest) - len(strings.TrimPrefix(rest[1:], "^"))
	for i := first; i < len(rest); i++ {
		if rest[i] == ']' && i > first {
			return rest[:i+1]
		}
		if rest[i] == '%' {
			i++
		}
	}
	m.state.RaiseError("malformed pattern")
	return ""
}

func inClass(class string, c byte) bool {
	switch class[0] {
	case '.':
		return true
	case '%':
		return inNamedClass(class[1], c)
	case '[':
		set, negated := strings.CutPrefix(class[1:len(class)-1], "^")
		return inSet(set, c) != negated
	}
	return class[0] == c
}

func inSet(set string, c byte) bool {
	for found := false; set != ""; {
		switch {
		case set[0] == '%' && len(set) > 1:
			found, set = inNamedClass(set[1], c), set[2:]
		case len(set) > 2 && set[1] == '-':
			found, set = set[0] <= c && c <= set[2], set[3:]
		default:
			found, set = set[0] == c, set[1:]
		}
		if found {
			return true
		}
	}
	return false
}

var namedSets = map[byte]string{
	'a': "a-zA-Z", 'c': "\x00-\x1f\x7f", 'd': "0-9", 'l': "a-z", 'p': "!-/:-@[-`{-~", 's': "\t-\r ",
	'u': "A-Z", 'w': "a-zA-Z0-9", 'x': "0-9a-fA-F", 'z': "\x00",
}

// inNamedClass takes a capital for the complement, and any other name for itself.
func inNamedClass(name, c byte) bool {
	if set, ok := namedSets[name]; ok {
		return inSet(set, c)
	}
	if set, ok := namedSets[name+'a'-'A']; ok {
		return !inSet(set, c)
	}
	return name == c
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
