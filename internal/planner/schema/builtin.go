package schema

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
)

const quantitySchema = "io.k8s.apimachinery.pkg.api.resource.Quantity"

// undecodable finds what keeps a built-in kind from being read at all. The API server's refusal of that names no field.
// The messages have no values, since they may end up in a pull request.
func (s *Schema) undecodable(node *spec.Schema, value tree.Value, at string) (fields []fault.Field) {
	node = s.resolve(node)
	if node == nil || value == tree.Absent {
		return nil
	}
	if want := s.wanted(node, value); want != "" {
		return []fault.Field{{Path: at, Message: at + " must be " + want}}
	}
	for i, item := range value.Items() {
		if node.Items != nil {
			fields = append(fields, s.undecodable(node.Items.Schema, item, fmt.Sprintf("%s[%d]", at, i))...)
		}
	}
	for name, part := range value.All() {
		child, _ := member(node, name)
		fields = append(fields, s.undecodable(child, part, strings.TrimPrefix(at+"."+name, "."))...)
	}
	return fields
}

// wanted says what a value should be, if it is not.
func (s *Schema) wanted(node *spec.Schema, value tree.Value) string {
	switch {
	case node == s.all[quantitySchema] && !isQuantity(value):
		return "a quantity; write it without spaces or a B, as 500m, 16Gi for powers of two or 16G for powers of ten"
	case node.Type.Contains("array") && !value.IsList():
		return "a list"
	case node.Type.Contains("object") && !value.IsObject():
		return "a mapping of names to values"
	case node.Type.Contains("string") && !strings.HasPrefix(string(value), `"`):
		return "text; put it in quotes"
	default:
		return ""
	}
}

func isQuantity(value tree.Value) bool {
	_, err := tree.As[resource.Quantity](value)
	return err == nil
}
