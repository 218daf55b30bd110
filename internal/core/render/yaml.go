package render

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
	sigsyaml "sigs.k8s.io/yaml"

	"muster.dev/muster/api/karmada/policy"
)

// patchYAML edits the syntax tree. A round trip through JSON would lose comments and order, and turn 1.10 into 1.1.
func patchYAML(text []byte, operations []operation) ([]byte, error) {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) // the parser takes a comment's CRLF for two line breaks
	var document *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var next yaml.Node
		err := decoder.Decode(&next)
		if errors.Is(err, io.EOF) {
			break
		}
		switch {
		case err != nil:
			return nil, errors.New("the value is not YAML") // the parser's message may quote a Secret
		case next.Content[0].Tag == "!!null":
		case document != nil:
			return nil, errors.New("the value holds more than one YAML document")
		default:
			document = &next
		}
	}
	if document == nil {
		document = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	for _, o := range operations {
		if err := patchNode(document.Content[0], o); err != nil {
			return nil, err
		}
	}
	var patched bytes.Buffer
	encoder := yaml.NewEncoder(&patched)
	encoder.SetIndent(2)
	if errors.Join(encoder.Encode(document), encoder.Close()) != nil || yaml.Unmarshal(patched.Bytes(), &yaml.Node{}) != nil {
		return nil, errors.New("the result is not YAML; was an anchor removed that is still in use?")
	}
	return patched.Bytes(), nil
}

func patchNode(parent *yaml.Node, o operation) error {
	path := steps(o.Path)
	if len(path) == 0 {
		return failure(o)
	}
	last := path[len(path)-1]
	for _, step := range path[:len(path)-1] {
		i := position(parent, step)
		if i < 0 || i == len(parent.Content) {
			return failure(o)
		}
		if parent = parent.Content[i]; parent.Kind == yaml.AliasNode {
			return fmt.Errorf("cannot %s %s: the path leads through an alias; change its anchor, or replace the alias", o.Operator, o.Path)
		}
	}
	value, err := nodeOf(valueOf(o))
	if err != nil {
		return fmt.Errorf("cannot %s %s: the new value cannot be written as YAML", o.Operator, o.Path)
	}
	i, isMap := position(parent, last), parent.Kind == yaml.MappingNode
	switch {
	case o.Operator == policy.Add && isMap && i < 0:
		key := &yaml.Node{}
		key.SetString(last)
		parent.Content = append(parent.Content, key, value)
	case o.Operator == policy.Add && !isMap && i >= 0:
		parent.Content = slices.Insert(parent.Content, i, value)
	case i < 0 || i == len(parent.Content):
		return failure(o)
	case o.Operator != policy.Remove:
		old := parent.Content[i]
		value.Anchor, value.HeadComment, value.LineComment = old.Anchor, old.HeadComment, old.LineComment
		*old = *value
	case isMap:
		parent.Content = slices.Delete(parent.Content, i-1, i+1)
	default:
		parent.Content = slices.Delete(parent.Content, i, i+1)
	}
	return nil
}

// position finds a step in a node's Content: the value of a key, or a place in a list up to its end. Else it is -1.
func position(node *yaml.Node, step string) int {
	if node.Kind == yaml.MappingNode {
		for i := 0; i < len(node.Content); i += 2 {
			if node.Content[i].Value == step {
				return i + 1
			}
		}
	}
	if node.Kind != yaml.SequenceNode {
		return -1
	}
	if step == "-" {
		return len(node.Content)
	}
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i <= len(node.Content) {
		return i
	}
	return -1
}

func nodeOf(json []byte) (*yaml.Node, error) {
	text, err := sigsyaml.JSONToYAML(json)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	return document.Content[0], nil
}
