package pool

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Fix implements whatif.Fixer. It only allows more, so it drifts no node.
func (Kind) Fix(cluster *snapshot.Snapshot, name string, limits snapshot.Resources, allow []simulate.Remedy) document.Document {
	spec := Spec{Target: document.Target{Clusters: []string{cluster.Cluster}}, Pool: name, Limits: map[corev1.ResourceName]document.Scalar{}}
	for resource, amount := range limits {
		spec.Limits[resource] = document.Scalar(snapshot.Spelling(resource, amount))
	}
	have, byKey := simulate.Requirements(cluster.Pool(name)), lists.GroupBy(allow, func(r simulate.Remedy) string { return r.Key })
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		switch old := have.Get(key); {
		case key == karpv1.CapacityTypeLabelKey:
			spec.Spot = new(true)
		case old.Operator() == corev1.NodeSelectorOpIn:
			r := In(key, slices.Sorted(slices.Values(append(old.Values(), lists.Map(byKey[key], func(r simulate.Remedy) string { return r.Allow })...)))...)
			r.MinValues = old.MinValues
			spec.Requirements = append(spec.Requirements, r)
		}
	}
	// Under the pool's own name it would take the place of the override that the form keeps.
	return document.New(document.Ref{Kind: KindName, Name: name + "-room"}, tree.Of(spec))
}
