package schema

import (
	"encoding/json"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/berth-dev/berth/internal/document/tree"
)

// Definition writes a custom resource's schema as its CRD has it, less the descriptions.
func (s *Schema) Definition() tree.Value {
	definition := tree.Member("x-kubernetes-group-version-kind").Set(undescribed(tree.Of(s.root)), tree.Absent)
	if metadata := tree.Member("properties", "metadata"); metadata.Get(definition) != tree.Absent {
		return metadata.Set(definition, `{"type":"object"}`)
	}
	return definition
}

func undescribed(node tree.Value) tree.Value {
	if !node.IsObject() {
		return node
	}
	members := node.Members()
	for name, member := range members {
		members[name] = undescribed(member)
	}
	if !members["description"].IsObject() { // That would be a field of this name.
		delete(members, "description")
	}
	return tree.Object(members)
}

// OfDefinition reads a CRD's openAPIV3Schema.
func OfDefinition(definition tree.Value) (*Schema, error) {
	s := &Schema{all: Schemas{}, root: &spec.Schema{}}
	if err := json.Unmarshal([]byte(definition), s.root); err != nil {
		return nil, err
	}
	if len(s.root.Properties) > 0 { // The API server adds these.
		s.root.SetProperty("apiVersion", *spec.StringProperty()).SetProperty("kind", *spec.StringProperty())
		s.root.SetProperty("metadata", *ofType(reflect.TypeFor[metav1.ObjectMeta]()))
	}
	return s, nil
}

// OfBuiltIn describes one of Kubernetes' own kinds as the release that Berth is built with has it.
func OfBuiltIn(kind runtimeschema.GroupVersionKind) (*Schema, error) {
	object, err := scheme.Scheme.New(kind)
	if err != nil {
		return nil, err
	}
	s := &Schema{all: Schemas{quantitySchema: {}}, builtIn: true}
	s.root = ofType(reflect.TypeOf(object))
	return s, nil
}

func ofType(t reflect.Type) *spec.Schema {
	switch {
	case t.Kind() == reflect.Pointer:
		return ofType(t.Elem())
	case t == reflect.TypeFor[resource.Quantity]():
		return spec.RefSchema("#/" + quantitySchema)
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return &spec.Schema{}
	case t.Kind() == reflect.String:
		return spec.StringProperty()
	case t.Kind() == reflect.Slice:
		return spec.ArrayProperty(ofType(t.Elem()))
	case t.Kind() == reflect.Map:
		return spec.MapProperty(ofType(t.Elem()))
	case t.Kind() != reflect.Struct:
		return &spec.Schema{}
	}
	object := new(spec.Schema).Typed("object", "")
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		member := ofType(field.Type)
		if name != "" {
			object.SetProperty(name, *member)
			continue
		}
		for name, inlined := range member.Properties {
			object.SetProperty(name, inlined)
		}
	}
	return object
}
