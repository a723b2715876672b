package file

import (
	"strings"
	"sync"

	karpenter "sigs.k8s.io/karpenter/pkg/apis"
	"sigs.k8s.io/yaml"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/snapshot"
)

const definitionKind = "CustomResourceDefinition"

var pools = snapshot.ResourceFor(snapshot.PoolKind, "")

// karpentersPools is the schema of the release that Berth is built with.
var karpentersPools = sync.OnceValue(func() tree.Value {
	var crd tree.Value
	_ = yaml.Unmarshal(karpenter.NodePoolCRD, &crd) // Karpenter has read it too.
	return schemaIn(crd, pools)
})

func (l *loader) addDefinition(text []byte) error {
	crd, err := tree.Parse(text)
	if r := snapshot.ResourceFor(crd.At("spec", "names", "kind").Text(), ""); r != nil && schemaIn(crd, r) != tree.Absent {
		l.definitions[r] = schemaIn(crd, r)
	}
	return err
}

func schemaIn(crd tree.Value, r *snapshot.Resource) tree.Value {
	for _, version := range crd.At("spec", "versions").Items() {
		if crd.At("spec", "group").Text()+"/"+version.At("name").Text() == r.APIVersion {
			return version.At("schema", "openAPIV3Schema")
		}
	}
	return tree.Absent
}

// definitionOf makes a CRD of a schema. The cluster's own takes a right that Berth does not have.
func definitionOf(r *snapshot.Resource, schema tree.Value) tree.Value {
	type object = map[string]tree.Value
	group, version, _ := strings.Cut(r.APIVersion, "/")
	scope := "Cluster"
	if r.Namespaced {
		scope = "Namespaced"
	}
	return tree.Of(object{
		"apiVersion": tree.Of("apiextensions.k8s.io/v1"), "kind": tree.Of(definitionKind),
		"metadata": tree.Of(object{"name": tree.Of(r.Plural + "." + group)}),
		"spec": tree.Of(object{
			"group": tree.Of(group), "scope": tree.Of(scope), "names": tree.Of(object{"kind": tree.Of(r.Kind), "plural": tree.Of(r.Plural)}),
			"versions": tree.Of([]object{{"name": tree.Of(version), "served": "true", "storage": "true", "schema": tree.Of(object{"openAPIV3Schema": schema})}}),
		}),
	})
}
