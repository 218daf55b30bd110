package text

import (
	"regexp"
	"strings"
)

// colours are the escape sequences that programs put in their logs, whose remains would be litter.
var colours = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

// LogLine is Plain for a line of a container's log: tabs stay, and colours go whole.
func LogLine(s string) string {
	cells := strings.Split(colours.ReplaceAllString(strings.TrimRight(s, "\r\n"), ""), "\t")
	for i, cell := range cells {
		cells[i] = Plain(cell)
	}
	return strings.Join(cells, "\t")
}
