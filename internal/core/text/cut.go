package text

// Cut shortens s to at most longest characters, the last of which is then an ellipsis.
func Cut(s string, longest int) string {
	if len(s) <= longest {
		return s
	}
	if runes := []rune(s); len(runes) > longest {
		return string(runes[:max(longest-1, 0)]) + "…"
	}
	return s
}
