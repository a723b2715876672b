package document

import (
	"maps"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/berth-dev/berth/internal/tree"
)

// convert turns YAML that has been measured into JSON.
func convert(node *yaml.Node, scalar func(*yaml.Node) tree.Value) (tree.Value, error) {
	switch node = resolved(node); node.Kind {
	case yaml.MappingNode:
		return convertMapping(node, scalar)
	case yaml.SequenceNode:
		items := make([]tree.Value, len(node.Content))
		for i, child := range node.Content {
			var err error
			if items[i], err = convert(child, scalar); err != nil {
				return tree.Absent, err
			}
		}
		return tree.List(items), nil
	default:
		return scalar(node), nil
	}
}

func convertMapping(node *yaml.Node, scalar func(*yaml.Node) tree.Value) (tree.Value, error) {
	own, merged := map[string]tree.Value{}, map[string]tree.Value{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		value, err := convert(node.Content[i+1], scalar)
		_, repeated := own[key.Value]
		switch {
		case err != nil:
			return tree.Absent, err
		case key.Kind != yaml.ScalarNode && key.Style == yaml.FlowStyle && node.Style == yaml.FlowStyle:
			return tree.Absent, lineError(key, "this is a template; render it first, as with `helm template`")
		case key.Kind != yaml.ScalarNode:
			return tree.Absent, lineError(key, "a key must be plain text; write the fields out")
		case repeated:
			return tree.Absent, lineError(key, "%q is given twice; keep one", key.Value)
		case key.ShortTag() != "!!merge":
			own[key.Value] = value
			continue
		}
		for _, source := range slices.Backward(append(value.Items(), value)) { // The first to have a key wins.
			maps.Copy(merged, source.Members())
		}
	}
	maps.Copy(merged, own)
	return tree.Object(merged), nil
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
