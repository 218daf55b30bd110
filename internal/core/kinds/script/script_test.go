package script

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"
	"pgregory.net/rapid"
)

func evaluate(source string, call Call) ([]any, error) {
	script, err := Compile(source)
	if err != nil {
		return nil, err
	}
	return script.Run(call)
}

func TestLuaKeepsItsMeaning(t *testing.T) {
	for source, want := range map[string]string{
		`return "a" .. 1 .. "b"`:                                "[a1b]",
		`local t, i = {1, 2}, 1; t[i], t[i+1] = 4, 3; return t`: "[[4 3]]",
		`local n = 0; local function k() n = n + 1; return n end; local t = {}; t[k()] = 7; return t, n`: "[[7] 1]",
		`local function f(...) return {...}, select("#", ...) end; return f(1, 2)`:                       "[[1 2] 2]",
		`local function two() return "a", "b" end; return two() .. two(), {[1] = two()}`:                 "[aa [a]]",
		`local t = {}; for i = 1, 50000 do t[i] = i end; return #t`:                                      "[50000]",
		`local t = {"b", "a"}; table.sort(t); table.insert(t, 1, "c"); return table.concat(t, ",")`:      "[c,a,b]",
		`return ("%5.2f %s 100%%"):format(1.5, "x")`:                                                     "[ 1.50 x 100%]",
		`return xpcall(function() error({code = 1}) end, function(e) return e.code end)`:                 "[false 1]",
		`return pcall(function() return 1, 2 end)`:                                                       "[true 1 2]",
		`return require("os").time(), os.date("!%Y-%m-%d")`:                                              "[86400 1970-01-02]",
		`return ("a.b"):find(".", 1, true)`:                                                              "[2 2]",
		`return ("key = value"):match("^(%w+)%s*=%s*(.-)$")`:                                             "[key value]",
		`return ("f(a(b)) x"):match("%b()"), ("THE (quick) fox"):find("%f[%a]%l+")`:                      "[(a(b)) 6 10]",
		`return ("abab"):match("(ab)%1"), ("hello"):match("()ll()")`:                                     "[ab 3 5]",
		`return ("a b"):gsub("(%w)", "<%1%%>")`:                                                          "[<a%> <b%> 2]",
		`return ("a b"):gsub("%w", {a = "x"}), ("ab"):gsub("", "-"), ("ab"):gsub(".", string.upper, 1)`:  "[x b -a-b- Ab 1]",
		`local t = {}; for k, v in ("a=1, b=2"):gmatch("(%w+)=(%w+)") do t[k] = v end; return t`:         "[map[a:1 b:2]]",
	} {
		got, err := evaluate(source, Call{Now: time.Unix(86400, 0)})
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s\ngave %v, %v; want %s", source, got, err, want)
		}
	}
}

func TestPatternsAgreeWithTheInterpreters(t *testing.T) {
	state := lua.NewState()
	defer state.Close()
	item := rapid.StringMatching(`(a|b|\.|%d|%A|\[ab\]|\[\^a\]|\[0-9b\])[*+?-]?`)
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`\^?`).Draw(t, "anchor") + item.Draw(t, "first") + "(" + item.Draw(t, "captured") + ")" +
			item.Draw(t, "last") + rapid.StringMatching(`\$?`).Draw(t, "end")
		source := fmt.Sprintf(`local a, b, c = string.find(%q, %q); return tostring(a) .. tostring(b) .. tostring(c)`,
			rapid.StringMatching(`[ab1 ]{1,6}`).Draw(t, "text"), pattern)
		if err := state.DoString(source); err != nil {
			t.Fatal(err)
		}
		want := state.Get(-1).String()
		state.SetTop(0)
		if got, err := evaluate(source, Call{}); err != nil || got[0] != want {
			t.Fatalf("%s gave %v, %v; want %s", source, got, err, want)
		}
	})
}

func TestRunawayScriptsAreStopped(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for time limits to pass")
	}
	const big = `local s = ("x"):rep(1e6); local t = {}; `
	for _, source := range []string{
		`while true do end`,
		`while true do pcall(function() while true do end end) end`,
		`local function f() return f() end; f()`,
		`local s = "x"; while true do s = s .. s end`,
		`return ("x"):rep(1e12)`,
		`pcall(string.rep, "x", 1e12); return true`,
		`local t = {}; while true do t[#t + 1] = {a = 1} end`,
		`local t = {}; t[6e7] = 1`,
		`return {[6e7] = 1}`,
		`rawset({}, 6e7, 1)`,
		`table.insert({}, 6e7, 1)`,
		`return ("a"):rep(40):find(("a*"):rep(40) .. "b")`,
		`local t = {1}; for i = 1, 60 do t = {t, t} end; return t`,
		big + `return s:gsub(".", s)`,
		big + `for i = 1, 1e4 do t[i] = s end; return table.concat(t)`,
		big + `for i = 1, 1e4 do t[i] = s:upper() end`,
		big + `for i = 1, 1e4 do t[i] = ("%s"):format(s) end`,
		big + `for i = 1, 1e4 do t[i] = select(2, pcall(error, s)) end`,
		big + `for i = 1, 1e4 do t[i] = {s:byte(1, 2e4)} end`,
		big + `for i = 1, 1e5 do t[i] = s end; table.sort(t)`,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := evaluate(source, Call{})
		runtime.ReadMemStats(&after)
		if !errors.Is(err, ErrLimit) {
			t.Errorf("%s\ngave %v, want a limit", source, err)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8*maxMemory {
			t.Errorf("%s\nallocated %d MiB", source, allocated>>20)
		}
	}
}

func TestFaultsAreErrors(t *testing.T) {
	for source, want := range map[string]string{
		"local a = 1\nif a then":                     "EOF",
		"local a = 1\nlocal = 2":                     "line:2",
		"local t = {}\n\nt[1] = 'a' .. t.b":          "script:3",
		`local function f() return 1 + f() end; f()`: "overflow",
		`local t = {}; t.t = t; return t`:            "contains itself",
		`return {1, a = 2}`:                          "both a list and a map",
		`return 0/0`:                                 "NaN",
		`return print`:                               "function",
		`return ("%999999d"):format(1)`:              "invalid format",
		`return ("a"):find("[a")`:                    "malformed pattern",
		`return require("io")`:                       "not available",
	} {
		if _, err := evaluate(source, Call{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", source, err, want)
		}
	}
}

func TestNothingLeadsOutOfTheInterpreter(t *testing.T) {
	got, err := evaluate(`return {io, debug, package, coroutine, channel, load, loadstring, loadfile, dofile, module,
		getfenv, setfenv, collectgarbage, os.execute, os.exit, os.getenv, os.remove, os.rename, os.setenv, os.tmpname}`, Call{})
	if err != nil || got[0] != nil {
		t.Errorf("found %v, %v", got, err)
	}
}

func TestValuesComeBackAsTheyWent(t *testing.T) {
	value := func() any {
		return map[string]any{"list": []any{}, "map": map[string]any{}, "text": "{}", "numbers": []any{int64(1), 1.5}, "no": false}
	}
	input := value()
	got, err := evaluate(`function F(v) v.added = {}; seen = (seen or 0) + 1; return v end`, Call{Function: "F", Args: []any{input}})
	if err != nil || !reflect.DeepEqual(got[0], value()) || !reflect.DeepEqual(input, value()) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestBreakerRestsOnlyWhatWastesTime(t *testing.T) {
	var breaker Breaker
	runs := 0
	for range 100 {
		_ = breaker.Do(func() error { runs++; return errors.New("an ordinary fault") })
	}
	for range 100 {
		err := breaker.Do(func() error { runs++; time.Sleep(100 * time.Millisecond); return errTime })
		if !errors.Is(err, errTime) {
			t.Fatalf("got %v", err)
		}
	}
	if runs <= 100 || runs > 110 {
		t.Errorf("ran %d times, want every ordinary fault and a few overruns", runs)
	}
}

func TestAStallOfTheMachineCostsARuleOneShortRest(t *testing.T) {
	for ago, want := range map[time.Duration]error{time.Second: errClock, longestRest + time.Second: nil} {
		breaker, end := Breaker{last: errClock}, time.Now().Add(-ago)
		for range 8 {
			breaker.charge(end.Add(-time.Hour), end)
		}
		if err := breaker.Do(func() error { return nil }); !errors.Is(err, want) {
			t.Errorf("%s after a stall of an hour: got %v, want %v", ago, err, want)
		}
	}
}

func TestAStallWhileAScriptIsCheckedDoesNotRefuseIt(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for time limits to pass")
	}
	t.Parallel()
	compiled, err := Compile(`require("machine").stall() function F() end`)
	if err != nil {
		t.Fatal(err)
	}
	machine := Module{"stall": func([]any) (any, error) { time.Sleep(maxTime + 100*time.Millisecond); return nil, nil }} //nolint:unparam // a module's function
	if err := compiled.Defines(Call{Function: "F", Modules: map[string]Module{"machine": machine}}); err != nil {
		t.Error(err)
	}
}
