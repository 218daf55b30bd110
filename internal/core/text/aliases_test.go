package text_test

import (
	"errors"
	"strings"
	"testing"

	"muster.dev/muster/internal/core/text"
)

func TestAliasesAreBoundedInBytes(t *testing.T) {
	value := strings.Repeat("x", 1<<20)
	aliased := func(times int) string { return "a: &big " + value + "\nb: [" + strings.Repeat("*big,", times) + "]\n" }
	levels := []string{"l0: &l0 [x]"}
	for _, level := range "12345678" {
		levels = append(levels, "l"+string(level)+": &l"+string(level)+" ["+strings.Repeat("*l"+string(level-1)+",", 9)+"]")
	}
	nested := strings.Join(levels, "\n")
	for name, c := range map[string]struct {
		source  string
		refused bool
	}{
		"a few":             {aliased(3), false},
		"many":              {aliased(10_000), true},
		"nested":            {nested, true},
		"over documents":    {strings.Repeat(aliased(6)+"---\n", 3), true},
		"after JSON":        {"{}\n" + aliased(100), true},
		"in flow style":     {"{a: &big " + value + ", b: [" + strings.Repeat("*big,", 100) + "]}", true},
		"only in strings":   {`{"a": "x && y * z"}`, false},
		"within its anchor": {"a: &a [*a]", false},
	} {
		if err := new(text.Aliases).Add([]byte(c.source)); errors.Is(err, text.ErrAliases) != c.refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}
