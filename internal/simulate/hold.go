package simulate

import (
	"fmt"
	"time"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Hold is how a pod keeps its node from being drained. It is zero if the pod does not.
type Hold struct {
	By BlockerKind
	// Why is a clause, and Fix a sentence.
	Why, Fix string
	// Lasting is set if waiting will not clear it.
	Lasting bool
}

// HoldOf is for a drain by Karpenter.
func HoldOf(cluster *snapshot.Snapshot, pod *snapshot.Pod, now time.Time) Hold {
	protected, until := cluster.Protected(pod, now)
	if !protected || pod.Terminating {
		return BudgetHoldOf(cluster, pod)
	}
	h := Hold{By: ByPod, Why: "pod " + pod.Key() + " has the do-not-disrupt annotation", Lasting: until.IsZero()}
	h.Fix = "Remove the annotation during the drain, or delete the pod at a convenient time."
	if !h.Lasting {
		h.Why += " until " + words.UTC(until)
	}
	return h
}

// BudgetHoldOf is for a drain by kubectl or a cloud, which mind only PDBs.
func BudgetHoldOf(cluster *snapshot.Snapshot, pod *snapshot.Pod) Hold {
	pdbs := cluster.PDBsOf(pod)
	switch {
	case len(pdbs) == 0, len(pdbs) == 1 && (pdbs[0].Allowed > 0 || pdbs[0].FreesUnhealthy && !pod.Ready), !pod.Evicted():
		return Hold{}
	case len(pdbs) > 1:
		why := fmt.Sprintf("pod %s is under %d PDBs (%s, %s), and such a pod cannot be evicted", pod.Key(), len(pdbs), pdbs[0].Name, pdbs[1].Name)
		return Hold{By: ByPDB, Why: why, Fix: "Narrow their selectors, so that only one covers it.", Lasting: true}
	}
	h := Hold{By: ByPDB, Why: fmt.Sprintf("PDB %s/%s allows no eviction of pod %s", pod.Namespace, pdbs[0].Name, pod.Name), Lasting: pdbs[0].Permanent}
	switch {
	case !h.Lasting:
		h.Why, h.Fix = h.Why+" until more of its pods are Ready", "Fix the pods that are not Ready."
	case pdbs[0].BlocksAll:
		h.Fix = "Give the PDB maxUnavailable: 1."
	default:
		h.Fix = "Add a replica, or give the PDB maxUnavailable: 1."
	}
	return h
}
