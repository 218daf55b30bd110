package text

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// MaxAliasBytes is the most that YAML aliases may add to one input. The parsers limit only their number.
const MaxAliasBytes = 16 << 20

// ErrAliases refuses an input past that limit.
var ErrAliases = fmt.Errorf("its YAML aliases expand to more than %d MiB; write the values out, or use fewer", MaxAliasBytes>>20)

// Aliases sums what the aliases in the documents of one input expand to, without expanding any.
type Aliases struct{ bytes int }

// Add returns ErrAliases once the sum is past the limit. Text that is not YAML is left for its parser to refuse.
func (a *Aliases) Add(source []byte) error {
	if !bytes.ContainsRune(source, '&') || !bytes.ContainsRune(source, '*') {
		return nil
	}
	// Kubernetes' decoder goes on with YAML after a value in JSON.
	if first := json.NewDecoder(bytes.NewReader(source)); bytes.HasPrefix(bytes.TrimSpace(source), []byte("{")) && first.Decode(new(json.RawMessage)) == nil {
		source = source[first.InputOffset():]
	}
	anchors := map[*yaml.Node]int{}
	for documents := yaml.NewDecoder(bytes.NewReader(source)); a.bytes <= MaxAliasBytes; {
		var document yaml.Node
		if documents.Decode(&document) != nil {
			return nil //nolint:nilerr // the end, or a fault that the caller's parser reports
		}
		a.measure(&document, anchors)
	}
	return ErrAliases
}

// measure returns a node's size once expanded. An anchor comes before its aliases, so its size is known by then.
func (a *Aliases) measure(node *yaml.Node, anchors map[*yaml.Node]int) (size int) {
	const perNode = 16
	if node.Kind == yaml.AliasNode {
		a.bytes = min(a.bytes+anchors[node.Alias], MaxAliasBytes+1)
		return anchors[node.Alias]
	}
	size = perNode + len(node.Value)
	for _, child := range node.Content {
		size = min(size+a.measure(child, anchors), MaxAliasBytes+1)
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}
