// Package schema does, from a cluster's OpenAPI, the part of a dry run that needs no permission to write.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/snapshot"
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

// Schema describes one kind. The nil Schema finds nothing unknown or invalid.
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

// PoolChoices says what a NodePool's schema offers. What it does not list stays unknown.
func (s *Schema) PoolChoices() (choices snapshot.PoolSchema) {
	spec := tree.Of(s.root.Properties["spec"].Properties)
	requirement := spec.At("template", "properties", "spec", "properties", "requirements", "items", "properties")
	choices.Operators, _ = tree.As[[]string](requirement.At("operator", "enum"))
	choices.Policies, _ = tree.As[[]string](spec.At("disruption", "properties", "consolidationPolicy", "enum"))
	return choices
}

// Unknown lists the fields that the kind does not have, each with the nearest that it has.
func (s *Schema) Unknown(object tree.Value) []fault.Field {
	if s == nil {
		return nil
	}
	return s.unknown(s.root, tree.Member("status").Set(object, tree.Absent), "")
}

func (s *Schema) unknown(node *spec.Schema, value tree.Value, at string) (fields []fault.Field) {
	node = s.resolve(node)
	if node == nil {
		return nil
	}
	for i, item := range value.Items() {
		if node.Items != nil {
			fields = append(fields, s.unknown(node.Items.Schema, item, fmt.Sprintf("%s[%d]", at, i))...)
		}
	}
	for name, part := range value.All() {
		below := strings.TrimPrefix(at+"."+name, ".")
		if child, open := member(node, name); child != nil || open {
			fields = append(fields, s.unknown(child, part, below)...)
		} else {
			fields = append(fields, document.UnknownField(below, name, slices.Sorted(maps.Keys(node.Properties))))
		}
	}
	return fields
}

// Invalid checks types, and in a custom resource's spec also patterns and ranges. Broken has the rules in CEL.
func (s *Schema) Invalid(object tree.Value) (fields []fault.Field) {
	if s == nil {
		return nil
	}
	if s.builtIn {
		return s.undecodable(s.root, tree.Member("status").Set(object, tree.Absent), "")
	}
	of, ok := s.root.Properties["spec"]
	if !ok || object.At("spec") == tree.Absent && !slices.Contains(s.root.Required, "spec") {
		return nil
	}
	content, _ := tree.As[any](withDefaults(&of, object.At("spec"))) // A Value is valid JSON.
	for _, err := range validate.NewSchemaValidator(&of, nil, "spec", strfmt.Default).Validate(content).Errors {
		if failed, ok := errors.AsType[*openapierrors.Validation](err); ok {
			fields = append(fields, fault.Field{Path: failed.Name, Message: strings.Replace(err.Error(), " in body", "", 1) + advice(failed)})
		}
	}
	slices.SortFunc(fields, func(a, b fault.Field) int { return strings.Compare(a.Message, b.Message) })
	return slices.Compact(fields)
}

// advice is for spellings that Berth's own documents take. A manifest is read by the cluster, which does not.
func advice(failed *openapierrors.Validation) string {
	switch text := failed.Error(); {
	case strings.Contains(text, "must be of type string"):
		return "; put it in quotes"
	case strings.Contains(text, "must be of type integer") && failed.Value == "string":
		return "; take the quotes off"
	case failed.Code() == openapierrors.PatternFailCode && strings.Contains(text, "[KMGTPE]i"):
		return "; write a size without spaces, as 16Gi for powers of two or 16G for powers of ten"
	case failed.Code() == openapierrors.PatternFailCode && strings.Contains(text, "m|h"):
		return "; write a length of time without spaces and in h, m or s, as 10m or 24h"
	default:
		return ""
	}
}
