package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
	"github.com/berth-dev/berth/internal/words"
)

func (p Prospect) besidesLimit() []Obstacle {
	return lists.Filter(p.Obstacles, func(o Obstacle) bool { return o.Barrier != Limit })
}

// mendable reports whether Berth can tell what a pool would launch once some obstacles are gone.
func mendable(obstacles []Obstacle) bool {
	return !slices.ContainsFunc(obstacles, func(o Obstacle) bool {
		return !o.Mismatch() && o.Barrier != Size && o.Barrier != Spread && o.Barrier != NotReady
	})
}

func hasBarrier(obstacles []Obstacle, barriers ...Barrier) bool {
	return slices.ContainsFunc(obstacles, func(o Obstacle) bool { return slices.Contains(barriers, o.Barrier) })
}

// addLaterLimit adds the limit that some pods would meet once their other obstacles, all mendable, are gone.
func (h *Headroom) addLaterLimit(p *Prospect, others []Obstacle, pods []*snapshot.Pod) {
	has := func(barriers ...Barrier) bool { return hasBarrier(others, barriers...) }
	l, redirect := h.launcher(p.Pool), has(Selector, Volume)
	pods = l.matched(pods, redirect)

	limits, fix, needless := snapshot.Resources{}, "", true
	try := func(cluster *snapshot.Snapshot, mended []*snapshot.Pod, start string) {
		r := h.sizeMended(cluster, p.Pool, among(h.waiting, mended), redirect)
		needless = needless && r.needless(mended)
		switch {
		case !r.helps(mended):
		case fix == "":
			limits, fix = r.limits, r.fix(start+" the limit too,")
		default:
			limits, fix = greater(limits, r.limits), fix+" "+start+" it"+r.atLeast()+"."
		}
	}
	lacking, softened := lists.Find(others, func(o Obstacle) bool { return o.Barrier == Spread }).lacking, pods
	if has(Spread) {
		softened = reshaped(pods, soften)
	}
	switch {
	case has(Size):
		p.Obstacles = others // A limit that was set against the request as it is says nothing of either fix.
		d := h.s.demand(pods[0].Shape, pods[0].AllClaims())
		try(h.cluster, l.trimmed(softened, d), "With the smaller request, raise")
		if next := l.nextSize(d.Requests); next != nil {
			try(l.allowing(next.Labels), softened, "With larger instances such as "+next.Name+", raise")
		}
	case lacking.values != nil:
		try(l.allowing(map[string][]string{lacking.key: lacking.values}), pods, "With "+words.And(lacking.values)+" allowed, raise")
		try(h.cluster, softened, "With a preference, raise")
	default:
		try(h.cluster, softened, "Raise")
	}
	if needless { // The nodes that run have room, though the pool could launch no more.
		p.Obstacles = others
	}
	if fix == "" {
		return
	}
	p.Obstacles = append(others, Obstacle{
		Barrier: Limit, Why: "The pool would also exceed its limit of " + quantities(l.limitsOn(limits), snapshot.QuantityDown) + ".",
		Fix: fix, Remedy: &Remedy{Limits: limits}, remoteness: aside,
	})
}

// sizeMended is size for a cluster that may have an edited pool. The pool is taken to be ready.
func (h *Headroom) sizeMended(cluster *snapshot.Snapshot, pool string, pods []*snapshot.Pod, newNodesOnly bool) raise {
	if cluster != h.cluster || h.launcher(pool).trouble != "" {
		h.sized++
		ready := *cluster.Pool(pool)
		ready.Status.Conditions = nil
		h = NewHeadroom(withPool(cluster, &ready), nil)
		h.launcher(pool).trouble = ""
	}
	defer h.s.rollBack(h.s.mark())
	if newNodesOnly { // The pool may be the one to change, and then its present nodes are of no use.
		for _, host := range h.s.hosts {
			h.s.close(host)
		}
	}
	return h.size(h.launcher(pool), pods)
}

// among adds some pods to those that wait, in place of any of the same name.
func among(waiting, pods []*snapshot.Pod) []*snapshot.Pod {
	own := sets.New(lists.Map(pods, (*snapshot.Pod).Key)...)
	return append(lists.Filter(waiting, func(pod *snapshot.Pod) bool { return !own.Has(pod.Key()) }), pods...)
}

// reshaped copies pods with an edit of their shape. Like pods keep sharing one.
func reshaped(pods []*snapshot.Pod, edit func(*snapshot.Shape)) []*snapshot.Pod {
	shapes := map[*snapshot.Shape]*snapshot.Shape{}
	return lists.Map(pods, func(pod *snapshot.Pod) *snapshot.Pod {
		if shapes[pod.Shape] == nil {
			shapes[pod.Shape] = new(*pod.Shape)
			edit(shapes[pod.Shape])
		}
		edited := *pod
		edited.Shape = shapes[pod.Shape]
		return &edited
	})
}

// tolerate gives a shape the tolerations for some taints.
func tolerate(shape *snapshot.Shape, taints []corev1.Taint) {
	shape.Tolerations = slices.Concat(shape.Tolerations, lists.Map(taints, func(t corev1.Taint) corev1.Toleration {
		return corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpExists}
	}))
}

// matched copies pods so that they tolerate the pool, and with redirect select it and nothing else.
func (l *launcher) matched(pods []*snapshot.Pod, redirect bool) []*snapshot.Pod {
	pods = reshaped(pods, func(shape *snapshot.Shape) {
		tolerate(shape, l.taints)
		if redirect {
			_, near, apart := affinityOf(shape)
			shape.NodeSelector = map[string]string{karpv1.NodePoolLabelKey: l.pool.Name}
			shape.Affinity = &corev1.Affinity{PodAffinity: &near, PodAntiAffinity: &apart}
		}
	})
	if redirect {
		for _, pod := range pods {
			pod.VolumeClaims = nil
		}
	}
	return pods
}

// trimmed copies pods of one demand, with their requests cut down as sizeFix advises.
func (l *launcher) trimmed(pods []*snapshot.Pod, d *demand) []*snapshot.Pod {
	o, requests := l.whole(), d.Requests.Clone()
	if len(d.terms) > 0 && o.with(d.terms[0]).usable(true) {
		o = o.with(d.terms[0])
	}
	for name, amount := range requests {
		if room := l.roomFor(name).most(o.possible); room > 0 {
			requests[name] = min(amount, room)
		}
	}
	return reshaped(pods, func(shape *snapshot.Shape) { shape.Requests = requests })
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

// allowing is the cluster with the pool's requirements widened to some labels: a list gains their values, and a bound that they break goes.
func (l *launcher) allowing(labels map[string][]string) *snapshot.Snapshot {
	pool := *l.pool
	pool.Spec.Template.Spec.Requirements = nil
	for _, r := range l.pool.Spec.Template.Spec.Requirements {
		key := provider.Normalize(r.Key)
		values, told := labels[key]
		switch {
		case !told || meets(values, l.stated.Get(key)):
		case r.Operator == corev1.NodeSelectorOpIn:
			r.Values = slices.Concat(r.Values, values)
		default:
			continue
		}
		pool.Spec.Template.Spec.Requirements = append(pool.Spec.Template.Spec.Requirements, r)
	}
	return withPool(l.cluster, &pool)
}

// withPool is a cluster with one of its pools replaced.
func withPool(cluster *snapshot.Snapshot, pool *snapshot.Pool) *snapshot.Snapshot {
	edited := *cluster
	edited.Pools = slices.Clone(cluster.Pools)
	edited.Pools[slices.Index(cluster.Pools, cluster.Pool(pool.Name))] = pool
	return &edited
}
