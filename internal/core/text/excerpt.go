package text

import (
	"strings"
	"unicode"
)

// Excerpt makes a member's or a rule's words fit for a status: one line of printable characters, of at most 512 bytes.
func Excerpt(s string) string {
	const longest, ellipsis = 512, "…"
	line := strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' }), " ")
	if len(line) > longest {
		line = line[:longest-len(ellipsis)] + ellipsis
	}
	return strings.ToValidUTF8(line, "")
}
