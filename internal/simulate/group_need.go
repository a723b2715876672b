package simulate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// groupNeed is what a node group would have to add for the waiting pods that suit it. It is zero if that was not worked out.
type groupNeed struct {
	// nodes has the model of each.
	nodes  []*snapshot.Node
	helped map[*snapshot.Pod]bool
}

// needFor is zero unless a maximum is in the way of some pods, and beside it at most a taint or a spread.
func (j groupJudge) needFor(pods []*snapshot.Pod, misfits []Obstacle) (need groupNeed) {
	switch {
	case !j.capped() || len(j.waiting) > mostWaiting:
	case len(misfits) == 0 && slices.Contains(j.waiting, pods[0]):
		need = j.need()
	case len(misfits) == 0:
		need = j.needOf(among(j.waiting, pods))
	case len(misfits) == 1 && misfits[0].Barrier == Taint:
		pods = reshaped(pods, func(shape *snapshot.Shape) { tolerate(shape, j.twins[0].taints) })
		need = j.needOf(among(j.waiting, pods))
	case len(misfits) == 1 && misfits[0].Barrier == Spread:
		pods = reshaped(pods, soften)
		need = j.needOf(among(j.waiting, pods))
	}
	if !need.helped[pods[0]] {
		return groupNeed{}
	}
	return need
}

// capped reports whether a maximum keeps the group from adding one more node, and none is on its way.
func (j groupJudge) capped() bool {
	return j.Coming == 0 && (j.Max >= 0 && j.Size >= j.Max || slices.ContainsFunc(j.Ceilings, j.reaches))
}

func (j groupJudge) reaches(c Ceiling) bool {
	allowed := func(node *snapshot.Node) bool { return c.takenBy(node) <= c.Left }
	return !slices.ContainsFunc(j.models, allowed) && (len(j.models) > 0 || c.Left <= 0)
}

// needOf packs the pods onto new nodes, the largest pod first as the autoscaler does. It takes the smallest type, since the cloud may.
func (j groupJudge) needOf(waiting []*snapshot.Pod) groupNeed {
	if len(waiting) > mostWaiting || *j.sized >= mostSized {
		return groupNeed{}
	}
	*j.sized++
	defer j.rollBack(j.mark())
	for _, h := range j.hosts {
		j.close(h)
	}
	tenants := lists.Map(waiting, func(pod *snapshot.Pod) tenant { return tenant{pod, j.demand(pod.Shape, pod.AllClaims())} })
	j.queue(tenants)
	models := slices.SortedStableFunc(slices.Values(j.models), func(a, b *snapshot.Node) int { return compareSize(a.Allocatable, b.Allocatable) })

	need, failed := groupNeed{helped: map[*snapshot.Pod]bool{}}, map[*demand]bool{}
	for _, t := range tenants {
		if failed[t.demand] || t.rejected != "" || t.Priority < j.Cutoff {
			continue
		}
		a := j.required(t.demand)
		g := j.gate(a)
		h := j.findHost(a, g)
		if h == nil {
			twin, model := j.firstTwin(models, a, g)
			if twin == nil {
				failed[t.demand] = true
				continue
			}
			j.enter(twin)
			h, need.nodes = twin, append(need.nodes, model)
		}
		j.settle(t, h)
		need.helped[t.pod] = true
	}
	return need
}

// fix says what the group's maximum has to become, and where that is set.
func (n groupNeed) fix(g Growth) string {
	if len(n.nodes) == 0 {
		return g.Raise
	}
	return fmt.Sprintf("The group needs a maximum of at least %d, for %s. %s", g.Size+len(n.nodes), heldBack(len(n.helped)), g.Raise)
}

// beyond is how far the nodes would take the cluster past a ceiling.
func (n groupNeed) beyond(c Ceiling) int64 {
	if len(n.nodes) == 0 {
		return 0
	}
	short := -c.Left
	for _, node := range n.nodes {
		short += c.takenBy(node)
	}
	return max(0, short)
}

func (c Ceiling) takenBy(node *snapshot.Node) int64 {
	if c.Resource == snapshot.Nodes {
		return 1
	}
	return cmp.Or(node.Capacity[c.Resource], node.Allocatable[c.Resource])
}

// spell writes an amount in the flag's unit, rounded up.
func (c Ceiling) spell(amount int64) string {
	switch c.Resource {
	case corev1.ResourceCPU:
		return words.Count(int((amount+999)/1000), "core")
	case corev1.ResourceMemory:
		return fmt.Sprint((amount+1<<30-1)>>30, " GiB")
	default:
		return words.Count(int(amount), "node")
	}
}
