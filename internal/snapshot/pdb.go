package snapshot

import (
	"maps"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// PodDisruptionBudgets, as the API names them.
const (
	PDBKind     = "PodDisruptionBudget"
	PDBResource = "poddisruptionbudgets"
)

// PDB is a PodDisruptionBudget.
type PDB struct {
	Namespace, Name string
	Spec            policyv1.PodDisruptionBudgetSpec
	Selector        labels.Selector
	Allowed         int32 // evictions, right now
	// Permanent is set when it allows none although all its pods are healthy, so waiting will not help.
	Permanent bool
	// BlocksAll is set when its spec alone allows none. Karpenter then plans a node's end without its pods.
	BlocksAll bool
	// FreesUnhealthy is set when pods that are not Ready may always be evicted.
	FreesUnhealthy bool

	// key and value are one of the labels that Selector asks for, or empty. They rule most pods out at little cost.
	key, value string
}

// TrimPDB keeps what Berth needs of a PodDisruptionBudget.
func TrimPDB(pdb *policyv1.PodDisruptionBudget) *PDB {
	selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	if err != nil {
		selector = labels.Nothing() // as the eviction API reads it
	}
	var key, value string
	if by := pdb.Spec.Selector; by != nil && len(by.MatchLabels) > 0 {
		key = slices.Max(slices.Collect(maps.Keys(by.MatchLabels)))
		value = by.MatchLabels[key]
	}
	policy, status := pdb.Spec.UnhealthyPodEvictionPolicy, pdb.Status
	is := func(amount *intstr.IntOrString, texts ...string) bool {
		return amount != nil && slices.Contains(texts, amount.String())
	}
	return &PDB{
		Namespace:      pdb.Namespace,
		Name:           pdb.Name,
		Spec:           pdb.Spec,
		Selector:       selector,
		Allowed:        status.DisruptionsAllowed,
		Permanent:      status.DisruptionsAllowed == 0 && status.DesiredHealthy >= status.ExpectedPods,
		BlocksAll:      is(pdb.Spec.MaxUnavailable, "0", "0%") || is(pdb.Spec.MinAvailable, "100%"),
		FreesUnhealthy: policy != nil && *policy == policyv1.AlwaysAllow,
		key:            key,
		value:          value,
	}
}

// PDBFor is TrimPDB with the status that the controller would work out, where so many pods are expected and so many Ready.
func PDBFor(namespace, name string, spec policyv1.PodDisruptionBudgetSpec, expected, ready int) *PDB {
	// The API server refuses an amount that cannot be read.
	desired, _ := intstr.GetScaledValueFromIntOrPercent(spec.MinAvailable, expected, true)
	if spec.MaxUnavailable != nil {
		spare, _ := intstr.GetScaledValueFromIntOrPercent(spec.MaxUnavailable, expected, true)
		desired = max(0, expected-spare)
	}
	//nolint:gosec // They count pods.
	status := policyv1.PodDisruptionBudgetStatus{ExpectedPods: int32(expected), DesiredHealthy: int32(desired), DisruptionsAllowed: int32(max(0, ready-desired))}
	return TrimPDB(&policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec, Status: status})
}

// PDBsIn lists those of a namespace.
func (s *Snapshot) PDBsIn(namespace string) []*PDB { return s.pdbs[namespace] }

// PDBNamespaces lists those that have some.
func (s *Snapshot) PDBNamespaces() []string { return slices.Sorted(maps.Keys(s.pdbs)) }

// WithPDBs returns the snapshot as it would be with these in some namespaces, and no others there.
func (s *Snapshot) WithPDBs(byNamespace map[string][]*PDB) *Snapshot {
	next := *s
	next.pdbs = map[string][]*PDB{}
	maps.Copy(next.pdbs, s.pdbs)
	maps.Copy(next.pdbs, byNamespace)
	return &next
}

// PDBsOf lists the disruption budgets that cover a pod.
func (s *Snapshot) PDBsOf(pod *Pod) (covering []*PDB) {
	var key, value string // A namespace's budgets mostly go by the same label.
	for _, pdb := range s.pdbs[pod.Namespace] {
		if pdb.key != key {
			key, value = pdb.key, pod.Labels[pdb.key]
		}
		if pdb.value == value && pdb.Selector.Matches(pod.Labels) {
			covering = append(covering, pdb)
		}
	}
	return covering
}
