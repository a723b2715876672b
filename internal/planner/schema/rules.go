package schema

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
)

// Broken lists the CEL rules of a custom resource that an object with its defaults breaks, by the API server's own validator.
// The messages are the CRD's, and have no values. A schema that the validator cannot take breaks none.
func (s *Schema) Broken(ctx context.Context, live, object tree.Value) (fields []fault.Field) {
	if s.builtIn {
		return nil
	}
	var internal apiextensions.JSONSchemaProps
	definition, err := tree.As[apiextensionsv1.JSONSchemaProps](s.Definition())
	if err != nil || apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&definition, &internal, nil) != nil {
		return nil
	}
	root, err := structural.NewStructural(&internal)
	if err != nil {
		return nil
	}
	validator := cel.NewValidator(root, true, celconfig.PerCallLimit)
	broken, _ := validator.Validate(ctx, nil, root, generic(object), generic(live), celconfig.RuntimeCELCostBudget)
	for _, rule := range broken {
		fields = append(fields, fault.Field{Path: rule.Field, Message: rule.Field + ": " + rule.Detail})
	}
	return fields
}

// generic has whole numbers as int64, which the validator needs. It is nil for Absent.
func generic(value tree.Value) (content any) {
	_ = utiljson.Unmarshal([]byte(value), &content) // A Value is valid JSON.
	return content
}
