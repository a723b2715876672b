package document

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/berth-dev/berth/internal/document/tree"
)

const (
	// maxConverted leaves room for the quotes and escapes that JSON adds.
	maxConverted = MaxBytes + 2<<20
	maxMerged    = 100
)

// converter writes YAML as canonical JSON, each part once however deep it is.
type converter struct {
	text   strings.Builder
	scalar func(*yaml.Node) tree.Value
}

// convert is for YAML that has been measured.
func convert(node *yaml.Node, scalar func(*yaml.Node) tree.Value) (tree.Value, error) {
	c := converter{scalar: scalar}
	if err := c.write(node, 0); err != nil || c.text.String() == "null" {
		return tree.Absent, err
	}
	return tree.Value(c.text.String()), nil
}

// write takes the length of the node's path.
func (c *converter) write(node *yaml.Node, path int) error {
	node = resolved(node)
	switch {
	case path > MaxName:
		return lineError(node, "the keys that lead here are longer than %d characters together; shorten them", MaxName)
	case len(node.Value) > maxText:
		return lineError(node, "this value is longer than %d MB; shorten it, or leave it out", maxText>>20)
	case node.Kind == yaml.MappingNode:
		return c.writeMapping(node, path)
	case node.Kind == yaml.SequenceNode:
		return c.writeSequence(node, path)
	}
	value := cmp.Or(c.scalar(node), "null")
	if c.text.Len()+len(value) > maxConverted {
		return lineError(node, "the document is larger than %d MB as JSON; split it", maxConverted>>20)
	}
	c.text.WriteString(string(value))
	return nil
}

func (c *converter) writeSequence(node *yaml.Node, path int) error {
	c.text.WriteByte('[')
	for i, child := range node.Content {
		if i > 0 {
			c.text.WriteByte(',')
		}
		if err := c.write(child, path); err != nil {
			return err
		}
	}
	c.text.WriteByte(']')
	return nil
}

func (c *converter) writeMapping(node *yaml.Node, path int) error {
	members, err := membersOf(node)
	if err != nil {
		return err
	}
	c.text.WriteByte('{')
	for i, name := range slices.Sorted(maps.Keys(members)) {
		if i > 0 {
			c.text.WriteByte(',')
		}
		if len(name) <= MaxName { // A longer one is about to be refused.
			c.text.WriteString(string(tree.Of(name)) + ":")
		}
		if err := c.write(members[name], path+len(name)); err != nil {
			return err
		}
	}
	c.text.WriteByte('}')
	return nil
}

// membersOf returns a mapping's own members, and those that it merges in with <<.
func membersOf(node *yaml.Node) (map[string]*yaml.Node, error) {
	members := make(map[string]*yaml.Node, len(node.Content)/2)
	var sources []*yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], resolved(node.Content[i+1])
		switch {
		case key.Kind != yaml.ScalarNode && key.Style == yaml.FlowStyle && node.Style == yaml.FlowStyle:
			return nil, lineError(key, "this is a template; render it first, as with `helm template`")
		case key.Kind != yaml.ScalarNode:
			return nil, lineError(key, "a key must be plain text; write the fields out")
		case members[key.Value] != nil:
			return nil, lineError(key, "%.100q is given twice; keep one", key.Value)
		case key.ShortTag() != "!!merge":
			members[key.Value] = value
		case value.Kind == yaml.SequenceNode:
			sources = slices.Concat(value.Content, sources)
		default:
			sources = slices.Insert(sources, 0, value)
		}
		if len(sources) > maxMerged {
			return nil, lineError(key, "this merges more than %d mappings; write the fields out", maxMerged)
		}
	}
	for _, source := range sources {
		if resolved(source).Kind != yaml.MappingNode {
			continue
		}
		merged, err := membersOf(resolved(source))
		if err != nil {
			return nil, err
		}
		for name, member := range merged {
			members[name] = cmp.Or(members[name], member) // The first to have a key wins.
		}
	}
	return members, nil
}

func asSpelt(node *yaml.Node) tree.Value {
	switch node.ShortTag() {
	case "!!null":
		return tree.Absent
	case "!!bool":
		return tree.Of(strings.EqualFold(node.Value, "true"))
	case "!!int", "!!float":
		if number, err := tree.Parse([]byte(node.Value)); err == nil {
			return number
		}
	}
	return tree.Of(node.Value)
}

// asKubectl follows YAML 1.1, where a bare yes is true and 0644 is octal.
func asKubectl(node *yaml.Node) tree.Value {
	var (
		truth bool
		whole int64
		float float64
	)
	switch tag := node.ShortTag(); {
	case tag == "!!str" && node.Style == 0 && node.Decode(&truth) == nil:
		return tree.Of(truth)
	case tag == "!!int" && node.Decode(&whole) == nil:
		return tree.Of(whole)
	case tag == "!!float" && node.Decode(&float) == nil && !math.IsInf(float, 0) && !math.IsNaN(float):
		return tree.Of(float)
	default:
		return asSpelt(node)
	}
}
