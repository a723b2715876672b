package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// definition is what a CRD says of its stored version.
type definition struct {
	namespaced bool
	openAPI    json.RawMessage
	structure  *structural.Structural
	values     validation.SchemaValidator
	rules      *cel.Validator
}

func customKind(text []byte, err error) (*kind, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := cmp.Or(err, json.Unmarshal(text, &crd)); err != nil {
		return nil, err
	}
	version := crd.Spec.Versions[slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })]
	d := &definition{namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped}
	k := &kind{
		GroupVersionKind: schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind},
		resource:         schema.GroupResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural},
		hasStatus:        version.Subresources != nil && version.Subresources.Status != nil,
		custom:           d,
	}
	var properties apiextensions.JSONSchemaProps
	err = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &properties, nil)
	if err == nil {
		d.structure, err = structural.NewStructural(&properties)
	}
	if err == nil {
		d.values, _, err = validation.NewSchemaValidator(&properties)
	}
	if err == nil {
		d.openAPI, err = json.Marshal(version.Schema.OpenAPIV3Schema)
	}
	if err != nil {
		return nil, fmt.Errorf("compile %s: %w", crd.Name, err)
	}
	d.rules = cel.NewValidator(d.structure, true, celconfig.PerCallLimit)

	model, open := d.structure.ToKubeOpenAPI(), spec.Schema{}
	open.AddExtension("x-kubernetes-preserve-unknown-fields", true)
	model.SetProperty("apiVersion", *spec.StringProperty()).SetProperty("kind", *spec.StringProperty()).SetProperty("metadata", open)
	model.AddExtension("x-kubernetes-group-version-kind", []any{map[string]any{"group": k.Group, "version": k.Version, "kind": k.Kind}})
	k.types, err = managedfields.NewTypeConverter(map[string]*spec.Schema{k.modelName(): model}, false)
	return k, err
}

// Default implements runtime.ObjectDefaulter.
func (k *kind) Default(o runtime.Object) {
	if k.custom != nil {
		defaulting.Default(o.(*object).Object, k.custom.structure)
	}
}

// prune drops the fields that the schema does not have, or if strict refuses them.
func (k *kind) prune(o *object, strict bool) error {
	if k.custom == nil {
		return nil
	}
	invalid, unknown := objectmeta.CoerceWithOptions(nil, o.Object, k.custom.structure, true, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if invalid != nil {
		return invalid
	}
	unknown = append(unknown, pruning.PruneWithOptions(o.Object, k.custom.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	defaulting.PruneNonNullableNullsWithoutDefaults(o.Object, k.custom.structure)
	if strict && len(unknown) > 0 {
		detail := `strict decoding error: unknown field "` + strings.Join(unknown, `", unknown field "`) + `"`
		return apierrors.NewInvalid(k.GroupKind(), o.GetName(), field.ErrorList{field.Invalid(field.NewPath("patch"), "", detail)})
	}
	return nil
}

func (k *kind) validate(ctx context.Context, old, next *object) error {
	if k.custom == nil {
		return nil
	}
	problems := slices.Concat(
		metavalidation.ValidateObjectMetaAccessor(next, k.custom.namespaced, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata")),
		validation.ValidateCustomResource(nil, next.Object, k.custom.values),
		listtype.ValidateListSetsAndMaps(nil, k.custom.structure, next.Object))
	var before any
	if old != nil {
		before = old.Object
	}
	if len(problems) == 0 {
		problems, _ = k.custom.rules.Validate(ctx, nil, k.custom.structure, next.Object, before, celconfig.RuntimeCELCostBudget)
	}
	if len(problems) > 0 {
		return apierrors.NewInvalid(k.GroupKind(), next.GetName(), problems)
	}
	return nil
}
