// Package text makes other people's words safe to print.
package text

import (
	"strings"
	"unicode"
)

// Plain returns s as one line that cannot command a terminal: line breaks and tabs become spaces,
// and other control characters, with the marks that reorder text, are dropped.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			return -1
		}
		return r
	}, s)
}
