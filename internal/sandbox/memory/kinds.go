package memory

import (
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/yaml"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/snapshot"
)

// kind is immutable, and shared between servers.
type kind struct {
	schema.GroupVersionKind
	resource  schema.GroupResource
	hasStatus bool // as a subresource
	types     managedfields.TypeConverter
	custom    *definition // nil for a built-in kind
}

// standardKinds compiles Karpenter's CRDs once for the process.
var standardKinds = sync.OnceValues(func() (kinds []*kind, err error) {
	builtIn := lists.Pick(snapshot.AllResources, func(r *snapshot.Resource) (schema.GroupVersionKind, bool) { return r.GroupVersionKind(), !r.Custom() })
	// Berth does not watch these two, but tests put them.
	builtIn = append(builtIn, schema.FromAPIVersionAndKind("v1", "Namespace"), schema.FromAPIVersionAndKind("apiextensions.k8s.io/v1", "CustomResourceDefinition"))
	for _, gvk := range lists.Distinct(builtIn) {
		plural, _ := meta.UnsafeGuessKindToResource(gvk)
		kinds = append(kinds, &kind{GroupVersionKind: gvk, resource: plural.GroupResource(), hasStatus: true, types: managedfields.NewDeducedTypeConverter()})
	}
	for _, crd := range sandbox.KarpenterCRDs {
		defined, crdErr := customKind(yaml.YAMLToJSON(crd))
		kinds, err = append(kinds, defined), errors.Join(err, crdErr)
	}
	return kinds, err
})

func (k *kind) prefix() string {
	if k.Group == "" {
		return "/api/" + k.Version
	}
	return path.Join("/apis", k.Group, k.Version)
}

// modelName is the kind's name in OpenAPI, such as sh.karpenter.v1.NodePool.
func (k *kind) modelName() string {
	parts := strings.Split(k.Group, ".")
	slices.Reverse(parts)
	return strings.Join(append(parts, k.Version, k.Kind), ".")
}

// merge returns the next state of an object, with its defaults and its managed fields.
func (k *kind) merge(old, sent *object, subresource, manager string, applies, strict bool) (*object, error) {
	ignored := fieldpath.NewSet()
	if subresource != "" {
		ignored = fieldpath.NewSet(fieldpath.MakePathOrDie("metadata"), fieldpath.MakePathOrDie("spec"))
	} else if k.hasStatus {
		ignored = fieldpath.NewSet(fieldpath.MakePathOrDie("status"))
	}
	filter := fieldpath.NewExcludeFilterSetMap(map[fieldpath.APIVersion]*fieldpath.Set{fieldpath.APIVersion(k.GroupVersion().String()): ignored})
	fields, err := managedfields.NewDefaultCRDFieldManager(k.types, oneVersion{}, k, k, k.GroupVersionKind, k.GroupVersion(), subresource, filter)
	if err != nil {
		return nil, err
	}
	live, _ := k.New(k.GroupVersionKind)
	if old != nil {
		live = old.DeepCopy()
	}
	if applies {
		merged, err := fields.Apply(live, sent, manager, true)
		next, _ := merged.(*object)
		return next, err
	}
	if err := k.prune(sent, strict); err != nil {
		return nil, err
	}
	k.Default(sent)
	return fields.UpdateNoErrors(live, sent, manager).(*object), nil
}

// New implements runtime.ObjectCreater.
func (k *kind) New(gvk schema.GroupVersionKind) (runtime.Object, error) {
	blank := &object{}
	blank.SetGroupVersionKind(gvk)
	return blank, nil
}

// oneVersion converts nothing, since each kind is served in one version.
type oneVersion struct{ runtime.ObjectConvertor }

func (oneVersion) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}
