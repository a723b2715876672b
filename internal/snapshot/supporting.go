package snapshot

import (
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// PDB is a PodDisruptionBudget.
type PDB struct {
	Namespace, Name string
	Selector        labels.Selector
	Allowed         int32 // evictions, right now
	// Permanent is set when it allows none although all its pods are healthy, so waiting will not help.
	Permanent bool
	// FreesUnhealthy is set when pods that are not Ready may always be evicted.
	FreesUnhealthy bool
}

// TrimPDB keeps what Berth needs of a PodDisruptionBudget.
func TrimPDB(pdb *policyv1.PodDisruptionBudget) *PDB {
	selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	if err != nil {
		selector = labels.Nothing() // as the eviction API reads it
	}
	policy, status := pdb.Spec.UnhealthyPodEvictionPolicy, pdb.Status
	return &PDB{
		Namespace:      pdb.Namespace,
		Name:           pdb.Name,
		Selector:       selector,
		Allowed:        status.DisruptionsAllowed,
		Permanent:      status.DisruptionsAllowed == 0 && status.DesiredHealthy >= status.ExpectedPods,
		FreesUnhealthy: policy != nil && *policy == policyv1.AlwaysAllow,
	}
}
