package pool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// checkNewNodes reports on what the pool will launch from now on.
func (a *assessment) checkNewNodes(c poolChange) {
	if c.created {
		a.explainEntry(c.next)
	}
	if trouble := simulate.ClassTrouble(a.after, c.next); trouble != "" {
		a.reportClass(c, trouble)
		return
	}
	a.checkDisk(c)
	a.checkStartupTaints(c)
	a.checkMinValues(c)
	if simulate.Barren(a.after, c.next) == "" {
		a.checkDaemonSets(c)
		a.checkSpot(c)
	}
}

func (a *assessment) reportClass(c poolChange, trouble string) {
	if a.before.Class(c.next) != nil && a.after.Class(c.next) == nil {
		return // checkRemovals has said that it is deleted.
	}
	var found plan.Findings
	finding := found.Add(plan.Warning, "class-unusable", "%s, so the pool %s is not Ready and launches no node.", trouble, c.next.Name)
	if a.after.Class(c.next) == nil {
		names := lists.Map(a.after.Classes, func(class *snapshot.Class) string { return class.Ref.Name })
		if nearest := words.Nearest(c.next.ClassRef().Name, names); nearest != "" {
			finding.Message += " Did you mean " + nearest + "?"
		} else {
			finding.Message += " Create the class first."
		}
	}
	if !c.created && simulate.ClassTrouble(a.before, c.old) == trouble {
		found = found.Since(found)
	}
	a.findings = append(a.findings, found...)
}

// explainEntry says how pods get onto a new pool.
func (a *assessment) explainEntry(pool *snapshot.Pool) {
	snippet := fmt.Sprintf("nodeSelector:\n  %s: %s\n", karpv1.NodePoolLabelKey, pool.Name)
	taints := lists.Filter(pool.Spec.Template.Spec.Taints, func(t corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule })
	message := "Any pod that fits may land on %s: Karpenter tries pools from the highest weight down. To keep a pod to it, add this to the pod's spec:"
	if len(taints) > 0 {
		message = "Only pods that tolerate its taints can run on %s, and a toleration alone does not send a pod there. Add both of these to the pod's spec:"
		snippet += "tolerations:\n"
	}
	for _, taint := range taints {
		snippet += fmt.Sprintf("  - {key: %s, operator: Exists, effect: %s}\n", taint.Key, taint.Effect)
	}
	a.findings.Add(plan.Info, "new-pool", message, pool.Name).Snippet = snippet
}

// checkDisk says what is left for pods, which an image family changes too. Few pods request what they use.
func (a *assessment) checkDisk(c poolChange) {
	const disk = corev1.ResourceEphemeralStorage
	was := catalogue.Of(a.before, c.old).Most[disk]
	if will, bounded := catalogue.Of(a.after, c.next).Most[disk]; bounded && will < was {
		a.findings.Add(plan.Info, "disk-shrinks", "New nodes of %s will have %s of disk for images and pods, down from %s.",
			c.next.Name, snapshot.Quantity(disk, will), snapshot.Quantity(disk, was))
	}
}

// checkStartupTaints warns of those that no node has been seen to lose. Karpenter counts on something else to remove them.
func (a *assessment) checkStartupTaints(c poolChange) {
	has := func(pool *snapshot.Pool, taint corev1.Taint) bool {
		return slices.ContainsFunc(pool.Spec.Template.Spec.StartupTaints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
	}
	for _, taint := range c.next.Spec.Template.Spec.StartupTaints {
		lost := slices.ContainsFunc(a.before.Pools, func(pool *snapshot.Pool) bool {
			if !has(pool, taint) {
				return false
			}
			current := newStandard(pool, pool)
			return slices.ContainsFunc(a.before.NodesOf(pool.Name), func(n *snapshot.Node) bool {
				return n.Claim != nil && n.Claim.Initialized && !current.templateDiffers(n.Claim)
			})
		})
		rolls := slices.ContainsFunc(a.impact.Nodes, func(n plan.NodeImpact) bool { return n.Pool == c.next.Name })
		if !lost && (c.created || rolls || !has(c.old, taint)) {
			a.findings.Add(plan.Warning, "startup-taint",
				"Berth has not seen the startup taint %s removed from any node. "+
					"Unless an agent that tolerates it removes it, new nodes of %s take no pods and a rollout stalls.",
				taint.ToString(), c.next.Name)
		}
	}
}

// checkMinValues warns of a minimum of zones, which no node can have once a pod needs one zone.
func (a *assessment) checkMinValues(c poolChange) {
	least := func(pool *snapshot.Pool) int {
		return ptr.Deref(simulate.Requirements(pool).Get(corev1.LabelTopologyZone).MinValues, 1)
	}
	if least(c.next) > 1 && (c.created || least(c.next) > least(c.old)) {
		a.findings.Add(plan.Warning, "zone-min-values",
			"%s needs %d choices of zone (minValues). A zone spread or a zonal volume leaves a node one, and the API server then rejects its NodeClaim. "+
				"Remove minValues from the zones.", c.next.Name, least(c.next)).Setting = string(RequirementSetting(corev1.LabelTopologyZone))
	}
}

// checkDaemonSets names those that run on the pool's nodes, and will run on none of its new ones.
func (a *assessment) checkDaemonSets(c poolChange) {
	running := map[string]*snapshot.Pod{}
	for _, node := range c.nodes {
		for _, pod := range node.Pods {
			if pod.Owner.Kind == snapshot.DaemonSetKind {
				running[pod.Namespace+"/"+pod.Owner.Name] = pod
			} else if pod.ForeignDaemon() {
				running[pod.Workload()] = pod
			}
		}
	}
	if len(running) == 0 {
		return
	}
	did, will := simulate.Admits(a.before, c.old, nil), simulate.Admits(a.after, c.next, nil)
	var dropped []string
	for _, name := range slices.Sorted(maps.Keys(running)) {
		pod := running[name]
		if set := a.after.Workload(pod.Owner.Kind, pod.Namespace, pod.Owner.Name); set != nil {
			admitted, _ := a.after.Admit(set.Template) // Its pods have lost their affinity, which names their node.
			pod = &snapshot.Pod{Shape: cmp.Or(admitted, set.Template)}
		}
		if !did(pod) || will(pod) {
			continue
		}
		if taint, untolerated := pod.Untolerated(c.next.Spec.Template.Spec.Taints); untolerated {
			dropped = append(dropped, name+" does not tolerate the taint "+taint.ToString())
		} else {
			dropped = append(dropped, name+" selects labels that new nodes will not have")
		}
	}
	a.findings.List(dropped, plan.Warning, "daemonset-dropped",
		"%s will run on no new node of %s. Pods that depend on one, such as a storage or network driver, will not start there. Change them first.",
		words.Count(len(dropped), "DaemonSet"), c.next.Name)
}

// checkSpot notes the pods on on-demand nodes that the pool may now put on spot, or must.
func (a *assessment) checkSpot(c poolChange) {
	was, will := simulate.Requirements(c.old).Get(karpv1.CapacityTypeLabelKey), simulate.Requirements(c.next).Get(karpv1.CapacityTypeLabelKey)
	newlyAllowed := !was.Has(karpv1.CapacityTypeSpot)
	newlyForced := was.Has(karpv1.CapacityTypeOnDemand) && !will.Has(karpv1.CapacityTypeOnDemand)
	if !will.Has(karpv1.CapacityTypeSpot) || !newlyAllowed && !newlyForced {
		return
	}
	admits := simulate.Admits(a.after, c.next, map[string]string{karpv1.CapacityTypeLabelKey: karpv1.CapacityTypeSpot})
	for _, node := range lists.Filter(c.nodes, func(n *snapshot.Node) bool { return !n.Spot() }) {
		a.toSpot = append(a.toSpot, lists.Filter(node.Pods, func(pod *snapshot.Pod) bool { return pod.Moves() && admits(pod) })...)
	}
}

// reportSpot names the workloads that an interruption would hurt most.
func (a *assessment) reportSpot(launched []simulate.Launch) {
	for _, launch := range launched {
		for _, pod := range launch.Pods {
			if from := a.after.Node(pod.Node); launch.CapacityType == karpv1.CapacityTypeSpot && from != nil && !from.Spot() && from.Pool != launch.Pool {
				a.toSpot = append(a.toSpot, pod)
			}
		}
	}
	if len(a.toSpot) == 0 {
		return
	}
	running, fragile := a.after.OnNodes(), sets.New[string]()
	for _, pod := range a.toSpot {
		switch name, kind := pod.Workload(), snapshot.BareKind(pod.Owner.Kind); {
		case name == "" || kind == "Job" || pod.PerNode():
		case kind == snapshot.StatefulSetKind || len(pod.VolumeClaims) > 0:
			fragile.Insert(name + " is stateful")
		case running[snapshot.ParseWorkloadRef(name)] == 1:
			fragile.Insert(name + " has one replica")
		}
	}
	if fragile.Len() > 0 {
		finding := a.findings.Add(plan.Warning, "moves-to-spot",
			"%s may move from on-demand to spot nodes, which the cloud takes back at short notice, whatever PDBs say. "+
				"To keep one off them, give it the node selector %s: %s.",
			words.Count(fragile.Len(), "stateful or single-replica workload"), karpv1.CapacityTypeLabelKey, karpv1.CapacityTypeOnDemand)
		finding.Details = sets.List(fragile)
	}
}
