// Package schema does, from a cluster's OpenAPI, the part of a dry run that needs no permission to write.
package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/tree"
)

// Schemas are those of one API group and version, by name.
type Schemas map[string]*spec.Schema

// Parse reads what /openapi/v3/apis/GROUP/VERSION answers.
func Parse(text []byte) (Schemas, error) {
	var openAPI struct {
		Components struct{ Schemas Schemas }
	}
	err := json.Unmarshal(text, &openAPI)
	return openAPI.Components.Schemas, err
}

// Schema describes one kind.
type Schema struct {
	all  Schemas
	root *spec.Schema
	// builtIn kinds get their defaults from code, so the schema does not have them.
	builtIn bool
}

// Of returns a kind's schema, or nil.
func (all Schemas) Of(apiVersion, kind string) *Schema {
	for name, root := range all {
		if strings.HasSuffix(name, "."+path.Base(apiVersion)+"."+kind) {
			return &Schema{all: all, root: root, builtIn: strings.HasPrefix(name, "io.k8s.api.")}
		}
	}
	return nil
}

func (s *Schema) resolve(node *spec.Schema) *spec.Schema {
	if node != nil && len(node.AllOf) == 1 && node.AllOf[0].Ref.String() != "" {
		node = &node.AllOf[0]
	}
	if node != nil && node.Ref.String() != "" {
		return s.all[path.Base(node.Ref.String())]
	}
	return node
}

// member returns the schema of an object's member. It is nil if there is none, and then open says whether anything may be there.
func member(node *spec.Schema, name string) (_ *spec.Schema, open bool) {
	if property, ok := node.Properties[name]; ok {
		return &property, false
	}
	if node.AdditionalProperties != nil {
		return node.AdditionalProperties.Schema, true
	}
	preserves, _ := node.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	return nil, preserves || len(node.Properties) == 0
}

// Unknown lists the fields that the kind does not have, each with the nearest that it has.
func (s *Schema) Unknown(object tree.Value) []fault.Field {
	return s.unknown(s.root, tree.Member("status").Set(object, tree.Absent), "")
}

func (s *Schema) unknown(node *spec.Schema, value tree.Value, at string) (fields []fault.Field) {
	if node = s.resolve(node); node == nil {
		return nil
	}
	for i, item := range value.Items() {
		if node.Items != nil {
			fields = append(fields, s.unknown(node.Items.Schema, item, fmt.Sprintf("%s[%d]", at, i))...)
		}
	}
	members := value.Members()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		below := strings.TrimPrefix(at+"."+name, ".")
		if child, open := member(node, name); child != nil || open {
			fields = append(fields, s.unknown(child, members[name], below)...)
		} else {
			fields = append(fields, document.UnknownField(below, name, slices.Sorted(maps.Keys(node.Properties))))
		}
	}
	return fields
}

// Invalid checks a custom resource's spec against types, patterns and ranges. Rules in CEL, and webhooks, are the server's alone.
func (s *Schema) Invalid(object tree.Value) (messages []string) {
	of, ok := s.root.Properties["spec"]
	if s.builtIn || !ok {
		return nil
	}
	content, _ := tree.As[any](object.At("spec")) // A Value is valid JSON.
	for _, err := range validate.NewSchemaValidator(&of, nil, "spec", strfmt.Default).Validate(content).Errors {
		messages = append(messages, strings.Replace(err.Error(), " in body", "", 1))
	}
	slices.Sort(messages)
	return slices.Compact(messages)
}
