package pool

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// A wait beyond longWait is worth shortening, to shortWait.
const longWait, shortWait = 5 * time.Minute, "30s"

// Ideas implements plan.Saver. Each only allows more, so none drifts a node: consolidation takes up what is cheaper.
func (Kind) Ideas(cluster *snapshot.Snapshot) (ideas []plan.Idea) {
	replicas := cluster.OnNodes()
	for _, pool := range cluster.Pools {
		nodes := cluster.NodesOf(pool.Name)
		if pool.Static() || pool.DeletionTimestamp != nil || len(nodes) == 0 {
			continue
		}
		t := newThinker(cluster, pool)
		t.consolidation()
		t.families()
		t.sizes(nodes)
		t.arm64()
		t.spot(nodes, replicas)
		ideas = append(ideas, t.ideas...)
	}
	return ideas
}

// thinker gathers one pool's ideas.
type thinker struct {
	widener
	// base has the pool consolidate, without which nothing that is allowed is taken up.
	base  Spec
	ideas []plan.Idea
}

func newThinker(cluster *snapshot.Snapshot, pool *snapshot.Pool) *thinker {
	return &thinker{widener: newWidener(cluster, pool), base: Spec{Target: document.Target{Clusters: []string{cluster.Cluster}}, Pool: pool.Name}}
}

func (t *thinker) add(sort, title string, spec Spec, level plan.RiskLevel, why string) {
	idea := plan.Idea{ID: sort + "/" + t.pool.Name, Title: title, Pool: t.pool.Name, Risk: plan.Risk{Level: level, Why: why}}
	// Under the pool's own name it would take the place of the override that the form keeps.
	idea.Document = new(document.New(document.Ref{Kind: KindName, Name: t.pool.Name + "-" + sort}, tree.Of(spec)))
	if len(t.ideas) > 0 && !t.base.Empty() {
		idea.Title, idea.Includes = title+", and consolidate it", t.ideas[0].ID
	}
	t.ideas = append(t.ideas, idea)
}

func (t *thinker) allow(sort, what string, requirements []Requirement, level plan.RiskLevel, why string) {
	if len(requirements) > 0 {
		spec := t.base
		spec.Requirements = requirements
		t.add(sort, "Allow "+what+" in "+t.pool.Name, spec, level, why)
	}
}

func (t *thinker) consolidation() {
	disruption, title := t.pool.Spec.Disruption, "Consolidate "+t.pool.Name
	if wait := disruption.ConsolidateAfter.Duration; wait == nil || *wait > longWait {
		t.base.ConsolidateAfter = shortWait
		if wait != nil {
			title += " after " + shortWait + ", not " + words.Duration(*wait)
		}
	}
	if disruption.ConsolidationPolicy == karpv1.ConsolidationPolicyWhenEmpty {
		t.base.ConsolidationPolicy, title = string(karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized), "Consolidate underused nodes of "+t.pool.Name
	}
	if !t.base.Empty() {
		t.add("consolidate", title, t.base, plan.LowRisk, "From then on Karpenter moves pods whenever that saves money, within the pool's budgets and the PDBs.")
	}
}

func (t *thinker) families() {
	requirements, names := t.admit(t.thrifty(t.hasArchitecture))
	t.allow("families", words.And(names), requirements, plan.LowRisk, "Pods may run on other processors of the same architecture, at another speed.")
}

func (t *thinker) arm64() {
	if t.hasArchitecture(karpv1.ArchitectureArm64) {
		return
	}
	types := t.thrifty(func(arch string) bool { return arch == karpv1.ArchitectureArm64 })
	requirements, _ := t.admit(types)
	t.allow("arm64", "arm64", requirements, plan.HighRisk,
		"Every image that runs there, the DaemonSets' too, must be built for arm64. Berth cannot see that, and a pod without one crashes.")
}

// sizes is for a pool in which a good share of what is requested is paid once for each node.
func (t *thinker) sizes(nodes []*snapshot.Node) {
	var daemons, all int64
	for _, node := range nodes {
		for _, pod := range node.Pods {
			all += pod.Requests[corev1.ResourceCPU]
			if pod.PerNode() {
				daemons += pod.Requests[corev1.ResourceCPU]
			}
		}
	}
	if daemons > 0 && daemons*20 >= all {
		requirements, _ := t.admit(t.larger())
		t.allow("sizes", "larger nodes", requirements, plan.MediumRisk, "Fewer nodes run fewer DaemonSet pods, and the loss of one takes more pods with it.")
	}
}

func (t *thinker) spot(nodes []*snapshot.Node, replicas map[snapshot.WorkloadRef]int) {
	fragile := func(pod *snapshot.Pod) bool {
		replicated := pod.Controller.Kind == "ReplicaSet" && replicas[snapshot.ParseWorkloadRef(pod.Workload())] > 1
		keptOff := pod.NodeSelector[karpv1.CapacityTypeLabelKey] == karpv1.CapacityTypeOnDemand
		return pod.Moves() && !keptOff && (!replicated || len(pod.VolumeClaims) > 0 || pod.DoNotDisrupt != "")
	}
	allowed := t.requirements.Get(karpv1.CapacityTypeLabelKey)
	if allowed.Has(karpv1.CapacityTypeSpot) || slices.ContainsFunc(nodes, func(n *snapshot.Node) bool { return slices.ContainsFunc(n.Pods, fragile) }) {
		return
	}
	spec := t.base
	spec.Spot = new(true)
	t.add("spot", "Allow spot in "+t.pool.Name, spec, plan.MediumRisk,
		"The cloud can take a spot node back at short notice. The pods that would run there are replicated and have no volumes.")
}
