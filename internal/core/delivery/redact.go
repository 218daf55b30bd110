package delivery

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Redact takes a Secret's values out of a message, since a member or its webhooks may quote what they refuse.
// It leaves messages about other kinds as they are.
func Redact(message string, manifest *unstructured.Unstructured) string {
	if manifest.GetAPIVersion() != "v1" || manifest.GetKind() != "Secret" {
		return message
	}
	const shortestSecret = 4 // replacing less would garble the message, and give the value away by doing so
	var secrets []string
	for _, field := range []string{"data", "stringData"} {
		values, _ := manifest.Object[field].(map[string]any)
		for value := range maps.Values(values) {
			text, _ := value.(string)
			decoded, _ := base64.StdEncoding.DecodeString(text)
			secrets = append(secrets, text, string(decoded))
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			message = strings.ReplaceAll(message, secret, "[redacted]")
		}
	}
	return message
}
