package workload

import (
	"strings"
	"unicode"
)

// Excerpt makes text from a member fit for a status: one line of printable characters, of bounded length.
func Excerpt(text string) string {
	const longest = 512
	line := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' }), " ")
	if len(line) > longest {
		line = line[:longest-len("...")] + "..."
	}
	return strings.ToValidUTF8(line, "")
}
