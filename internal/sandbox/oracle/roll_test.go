package oracle

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/clock"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/utils/pdb"
)

// Roll is the end of one.
type Roll struct {
	// Stuck keep their nodes from going, and Evicted were deleted with nowhere to go.
	Stuck, Evicted []*corev1.Pod
}

// Roll replaces drifted nodes, the first that can go each time, until none can.
// Karpenter chooses among equal domains by chance, and tries again every ten seconds; patience is how often it does here.
func (k *Karpenter) Roll(drifted []string, patience int) (roll Roll, err error) {
	for tries := 1; len(drifted) > 0; {
		before := len(drifted)
		for _, name := range slices.Clone(drifted) {
			results, stuck, err := k.persist(name, tries)
			if err != nil {
				return roll, err
			}
			if len(stuck) > 0 {
				continue
			}
			evicted, err := k.replace(name, results)
			if err != nil {
				return roll, err
			}
			roll.Evicted, drifted = append(roll.Evicted, evicted...), slices.DeleteFunc(drifted, func(other string) bool { return other == name })
		}
		if len(drifted) == before && tries == patience {
			break
		}
		if len(drifted) == before {
			tries = patience
		}
	}
	roll.Stuck, err = k.stuckOn(drifted, patience)
	return roll, err
}

// replace returns the pods that the plan left out, and that find no place once the node has gone.
func (k *Karpenter) replace(name string, results scheduling.Results) (evicted []*corev1.Pod, err error) {
	k.CarryOut(results)
	k.world.terminate(name)
	if err := k.sync(); err != nil {
		return nil, err
	}
	unplaced, err := k.Provision()
	for _, pod := range unplaced {
		bound, bindErr := k.bindAnywhere(pod)
		err = errors.Join(err, bindErr)
		if !bound {
			evicted = append(evicted, pod)
		}
	}
	return evicted, err
}

// bindAnywhere stands in for kube-scheduler, which takes any term of an affinity and any PreferNoSchedule taint at once.
func (k *Karpenter) bindAnywhere(pod *corev1.Pod) (bound bool, err error) {
	willing := pod.DeepCopy()
	willing.Spec.Tolerations = append(willing.Spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectPreferNoSchedule})
	pools := k.world.Pools
	k.world.Pools = map[string]*karpv1.NodePool{}
	for name, pool := range pools { // It launches nothing, and knows every zone that has a node.
		closed := pool.DeepCopy()
		closed.Spec.Limits, closed.Spec.Template.Spec.Taints, k.world.Pools[name] = karpv1.Limits{corev1.ResourceCPU: {}}, nil, closed
	}
	results, err := k.Solve([]*corev1.Pod{willing})
	k.world.Pools = pools
	if err != nil || len(results.PodErrors) > 0 {
		return false, err
	}
	k.world.Pods[pod.Name] = pod
	k.CarryOut(results)
	return true, k.sync()
}

// stuckOn lists the pods that have no place but on nodes that are stuck themselves.
func (k *Karpenter) stuckOn(nodes []string, patience int) (all []*corev1.Pod, err error) {
	for _, name := range nodes {
		full := k.world.nodes[name].DeepCopy()
		full.Status.Allocatable[corev1.ResourcePods], k.world.nodes[name] = resource.Quantity{}, full
	}
	if err := k.sync(); err != nil {
		return nil, err
	}
	for _, name := range nodes {
		_, stuck, err := k.persist(name, patience)
		if err != nil {
			return nil, err
		}
		all = append(all, stuck...)
	}
	return all, nil
}

// persist returns the best of some plans for a node.
func (k *Karpenter) persist(name string, tries int) (best scheduling.Results, fewest []*corev1.Pod, err error) {
	for try := 0; try < tries && (try == 0 || len(fewest) > 0); try++ {
		results, stuck, err := k.plan(name)
		if err != nil {
			return best, nil, err
		}
		if try == 0 || len(stuck) < len(fewest) {
			best, fewest = results, stuck
		}
	}
	return best, fewest, nil
}

// plan is what the disruption controller does for one drifted node. The node goes unless some pods are stuck.
func (k *Karpenter) plan(name string) (results scheduling.Results, stuck []*corev1.Pod, err error) {
	client, wall := reader{World: k.world}, clock.RealClock{}
	pools, types, err := disruption.BuildNodePoolMap(k.ctx, client, k.cloud)
	if err != nil {
		return results, nil, err
	}
	pdbs, err := pdb.NewLimits(k.ctx, client)
	if err != nil {
		return results, nil, err
	}
	nodes := k.state.DeepCopyNodes()
	node := nodes[slices.IndexFunc(nodes, func(n *state.StateNode) bool { return n.Name() == name })]
	queue := disruption.NewQueue(client, silence{}, k.state, wall, k.provisioner)
	candidate, err := disruption.NewCandidate(k.ctx, client, silence{}, wall, node, pdbs, pools, types, queue, disruption.EventualDisruptionClass)
	if err != nil {
		return results, nil, fmt.Errorf("%s is no candidate: %w", name, err)
	}
	results, err = disruption.SimulateScheduling(k.ctx, client, k.state, k.provisioner, wall, silence{}, nil, candidate)
	stuck = slices.Collect(maps.Keys(results.PodErrors))
	for _, claim := range results.NewNodeClaims {
		// The provisioner checks this as it creates each claim.
		if k.world.Pools[claim.NodePoolName].Spec.Limits.ExceededBy(k.state.NodePoolResourcesFor(claim.NodePoolName)) != nil {
			stuck = append(stuck, claim.Pods...)
		}
	}
	return results, stuck, err
}

// Provision finds the Pending pods their places, and takes those out of the world that have none.
func (k *Karpenter) Provision() (unplaced []*corev1.Pod, err error) {
	pending, err := k.provisioner.GetPendingPods(k.ctx)
	if err != nil || len(pending) == 0 {
		return nil, err
	}
	results, err := k.Solve(pending)
	if err != nil {
		return nil, err
	}
	k.CarryOut(results)
	for _, pod := range pending {
		if k.world.Pods[pod.Name].Spec.NodeName == "" {
			unplaced = append(unplaced, pod)
			delete(k.world.Pods, pod.Name)
		}
	}
	return unplaced, k.sync()
}

// terminate takes a node away. The pods still on it are made anew, but for those of DaemonSets.
func (w *World) terminate(node string) {
	delete(w.nodes, node)
	delete(w.claims, node)
	for _, name := range slices.Collect(maps.Keys(w.Pods)) {
		switch pod := *w.Pods[name]; {
		case pod.Spec.NodeName != node:
		case pod.OwnerReferences[0].Kind == "DaemonSet":
			delete(w.Pods, name)
		default:
			pod.Spec.NodeName, pod.Status, w.Pods[name] = "", unschedulable, &pod
		}
	}
}

// Clone returns one that can go its own way.
func (w *World) Clone() *World {
	c := *w
	c.Pools, c.Classes, c.Pods, c.VolumeClaims = maps.Clone(w.Pools), maps.Clone(w.Classes), maps.Clone(w.Pods), maps.Clone(w.VolumeClaims)
	c.nodes, c.claims, c.volumes = maps.Clone(w.nodes), maps.Clone(w.claims), maps.Clone(w.volumes)
	return &c
}
