package terminal

import (
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/text"
)

// JSON prints a snapshot, or any other report, for programs.
func JSON(report any) (string, error) {
	var encoded, b strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(report); err != nil {
		return "", err
	}
	// The encoder escapes only the control characters below the space.
	for _, r := range encoded.String() {
		if r > '~' && text.Plain(string(r)) != string(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String(), nil
}

// YAML prints what JSON does.
func YAML(s *view.Snapshot) (string, error) {
	encoded, err := JSON(s)
	if err != nil {
		return "", err
	}
	converted, err := yaml.JSONToYAML([]byte(encoded))
	return string(converted), err
}
