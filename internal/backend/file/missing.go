package file

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/snapshot"
)

// unreferred are the kinds that a cluster can have without any sign of that in its other objects.
var unreferred = []string{"ConfigMap", "Event", "HorizontalPodAutoscaler", "PodDisruptionBudget", "StorageClass"}

func isClass(r *snapshot.Resource) bool { return r.Custom() && r.Need == snapshot.Optional }

// noteGaps puts into a snapshot's health what the files lack. kubectl writes nothing for a kind that has no objects,
// so a plan warns only of the kinds that other objects refer to.
func (l *loader) noteGaps(s *snapshot.Snapshot) (missing []snapshot.Missing) {
	referred := referredKinds(s)
	for _, r := range snapshot.AllResources {
		recorded, wasRead := l.trailer.Counts[r.Plural]
		if why := l.trailer.Unserved[r.Plural]; why != "" {
			explain(&s.Health, r, why)
			continue
		}
		// What was read may have been filtered out since.
		present := l.counts[r.Plural] > 0 || l.listed[r.Plural] || wasRead && recorded == 0
		certain := referred.Has(r.Kind) || l.trailer.Counts != nil
		if present || r.Need == snapshot.Extra || isClass(r) && !certain || !s.Sees(r.Plural) {
			continue
		}
		lack := s.Health.Lacks(r.Plural)
		if r.Need == snapshot.ForKubeBlocks {
			lack = s.Health.Lacks("KubeBlocks " + r.Plural)
		}
		if version := l.versions[r]; version != "" {
			lack = fmt.Sprintf("The snapshot has %s only as %s, and Berth needs %s", r.Plural, version, r.APIVersion)
		}
		missing = append(missing, snapshot.Missing{Kind: r.Kind, Sentence: lack + ", so it is unknown " + r.Tells + ".", Doubtful: !certain})
		if r == pools || r.Need == snapshot.ForKubeBlocks {
			explain(&s.Health, r, lack+".")
		}
		switch {
		case certain && !r.Dispensable():
			s.Health.Blind = append(s.Health.Blind, r.Plural)
		case certain || slices.Contains(unreferred, r.Kind):
			s.Health.Unread = append(s.Health.Unread, r.Plural)
		}
	}
	return missing
}

func explain(health *snapshot.Health, r *snapshot.Resource, why string) {
	switch r.Need {
	case snapshot.ForKarpenter:
		health.NoKarpenter = why
	case snapshot.ForKubeBlocks:
		health.NoKubeBlocks = why
	}
}

// referredKinds lists the kinds that a cluster must have, to go by its other objects.
func referredKinds(s *snapshot.Snapshot) sets.Set[string] {
	kinds := sets.New("Node", snapshot.PodKind)
	for _, pool := range s.Pools {
		kinds.Insert(pool.ClassRef().Kind)
	}
	if slices.ContainsFunc(s.Nodes, func(n *snapshot.Node) bool { return n.Pool != "" || n.Claim != nil }) {
		kinds.Insert(snapshot.PoolKind, "NodeClaim")
	}
	for pod := range s.PodIndex.Pods() {
		kinds.Insert(pod.Owner.Kind, pod.Controller.Kind)
		for _, r := range snapshot.AllResources {
			if r.NamedBy != nil && r.NamedBy(pod) {
				kinds.Insert(r.Kind)
			}
		}
	}
	if kinds.Has("InstanceSet") {
		kinds.Insert(snapshot.DatabaseKind)
	}
	return kinds
}
