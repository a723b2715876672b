package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// limitOnceMatched adds the limit that some pods would meet once their selectors, tolerations and volumes suit the pool.
func (h *Headroom) limitOnceMatched(p *Prospect, others []Obstacle, pods []*snapshot.Pod) {
	l, onlyTaints := h.launcher(p.Pool), !slices.ContainsFunc(others, func(o Obstacle) bool { return o.Barrier != Taint })
	defer h.s.rollBack(h.s.mark())
	if !onlyTaints { // The pool may be the one to change, and then its present nodes are of no use.
		for _, host := range h.s.hosts {
			h.s.close(host)
		}
	}
	matched := lists.Map(pods, matching(l, onlyTaints))
	own := sets.New(pods...)
	rest := lists.Filter(h.waiting, func(pod *snapshot.Pod) bool { return !own.Has(pod) })
	r := h.size(l, append(rest, matched...))
	if r.helps(matched) {
		p.Obstacles = append(others, l.laterLimit(r.obstacle("Raise the limit too,")))
	}
}

// matching copies pods so that only a pool takes them. Like pods keep sharing a shape.
func matching(l *launcher, keepSelectors bool) func(*snapshot.Pod) *snapshot.Pod {
	shapes := map[*snapshot.Shape]*snapshot.Shape{}
	return func(pod *snapshot.Pod) *snapshot.Pod {
		if shapes[pod.Shape] == nil {
			shape := *pod.Shape
			shape.Tolerations = slices.Concat(shape.Tolerations, lists.Map(l.taints, func(t corev1.Taint) corev1.Toleration {
				return corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpExists}
			}))
			if !keepSelectors {
				_, near, apart := affinityOf(&shape)
				shape.NodeSelector = map[string]string{karpv1.NodePoolLabelKey: l.pool.Name}
				shape.Affinity = &corev1.Affinity{PodAffinity: &near, PodAntiAffinity: &apart}
			}
			shapes[pod.Shape] = &shape
		}
		matched := *pod
		matched.Shape = shapes[pod.Shape]
		if !keepSelectors {
			matched.VolumeClaims = nil
		}
		return &matched
	}
}

// limitForLarger is the limit that some pods would meet once the pool allows the next size up, each on a node of its own.
// There is none if no known type would hold them: the fix is then to request less.
func (l *launcher) limitForLarger(pods []*snapshot.Pod) []Obstacle {
	next := l.nextSize(pods[0].Requests)
	if next == nil {
		return nil
	}
	used := l.used.Clone()
	for range pods {
		used.Add(next.Capacity)
	}
	used[snapshot.Nodes] = l.used[snapshot.Nodes] + int64(len(pods))
	over := beyond(used, l.limits)
	if len(over) == 0 {
		return nil
	}
	fix := "For larger instances, raise the limit too, to at least " + quantities(over, snapshot.QuantityUp) + ": " +
		words.Count(len(pods), "node") + " like " + next.Name + "."
	return []Obstacle{l.laterLimit(Obstacle{Barrier: Limit, Fix: fix, Remedy: &Remedy{Limits: over}})}
}

// nextSize is the smallest type that holds some requests, of the pool's own families if one of them has such a size. It is nil if none does.
func (l *launcher) nextSize(requests snapshot.Resources) *catalogue.Type {
	needed, x := amountsOf(requests).plus(l.leastOverhead()).resources(), l.types()
	fitting := lists.Filter(x.Types, func(t *catalogue.Type) bool { return t.Allocatable.Holds(needed) })
	families := l.own.Get(l.provider.FamilyKey)
	if own := lists.Filter(fitting, func(t *catalogue.Type) bool { return slices.ContainsFunc(t.Labels[families.Key], families.Has) }); len(own) > 0 {
		fitting = own
	}
	if len(fitting) == 0 {
		return nil
	}
	return slices.MinFunc(fitting, func(a, b *catalogue.Type) int { return compareSize(a.Capacity, b.Capacity) })
}

// laterLimit makes a limit's obstacle one that comes after others.
func (l *launcher) laterLimit(o Obstacle) Obstacle {
	o.Why, o.remoteness = "The pool would also exceed its limit of "+quantities(l.limitsOn(o.Remedy.Limits), snapshot.QuantityDown)+".", aside
	return o
}
