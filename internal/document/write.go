package document

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/berth-dev/berth/internal/document/tree"
)

// YAML writes any value for people to read, such that it reads back the same.
func YAML(value tree.Value) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if value == tree.Absent || encoder.Encode(toNode(value)) != nil {
		return string(value)
	}
	return text.String()
}

// toNode does not go through Go values, which would turn 1.10 into 1.1. Only lists of plain values stay on one line.
func toNode(value tree.Value) *yaml.Node {
	switch {
	case value.IsObject():
		node, members := &yaml.Node{Kind: yaml.MappingNode}, value.Members()
		for _, name := range slices.Sorted(maps.Keys(members)) {
			node.Content = append(node.Content, textNode(name), toNode(members[name]))
		}
		return node
	case value.IsList():
		node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, item := range value.Items() {
			node.Content = append(node.Content, toNode(item))
			if item.IsObject() || item.IsList() {
				node.Style = 0
			}
		}
		return node
	case value == tree.Absent:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case strings.HasPrefix(string(value), `"`):
		return textNode(value.Text())
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: string(value)}
	}
}

// fragile is text that the encoder, left to itself, writes in a form that does not read back.
var fragile = regexp.MustCompile(`^<<$|(?s)^\s.*\n|^\n|[\x{85}\x{2028}\x{2029}]`)

// textNode quotes only what needs it, here or for kubectl, to which a bare no is false.
func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if fragile.MatchString(text) || asKubectl(node) != tree.Of(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
