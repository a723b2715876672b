package whatif

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Revision is a workload before and after. Old is nil for a new one, and Next for one that is deleted.
type Revision struct {
	Old, Next *snapshot.Workload
	// Rolls is set if its template changes.
	Rolls bool
}

// Ref names the workload.
func (r Revision) Ref() snapshot.WorkloadRef { return cmp.Or(r.Next, r.Old).Ref() }

// revision is a Revision, with the scenario's say in it.
type revision struct {
	Revision
	Replicas int
	scaled   bool
	// pods are those that it has, in the order in which its controller lets them go.
	pods []*snapshot.Pod
	// ahead is how many more it will have by some document's edit.
	ahead int
}

func (s *Situation) add(r Revision) *revision {
	added := &revision{Revision: r}
	if r.Next != nil {
		added.Replicas = int(r.Next.Replicas)
	}
	s.revisions, s.byRef[r.Ref()] = append(s.revisions, added), added
	return added
}

// revise returns the revision of a workload, which may be a new one that changes nothing yet.
func (s *Situation) revise(w *snapshot.Workload) *revision {
	if r := s.byRef[w.Ref()]; r != nil {
		r.Next = w
		return r
	}
	r := s.add(Revision{Old: w, Next: w})
	if was := s.before.Workload(w.Kind, w.Namespace, w.Name); was != nil {
		r.ahead = int(w.Replicas - was.Replicas)
	}
	return r
}

func (s *Situation) revised() []*snapshot.Workload {
	return lists.Pick(s.revisions, func(r *revision) (*snapshot.Workload, bool) { return r.Next, r.Next != nil })
}

// findPods reads each namespace once, however many of its workloads are revised.
func (s *Situation) findPods() {
	for _, namespace := range lists.Distinct(lists.Map(s.revisions, func(r *revision) string { return r.Ref().Namespace })) {
		for pod := range s.after.PodsIn(namespace) {
			if r := s.byRef[s.after.WorkloadOf(pod)]; r != nil && (pod.Moves() || pod.PerNode()) {
				r.pods = append(r.pods, pod)
			}
		}
	}
	for _, r := range s.revisions {
		r.sortPods()
	}
}

// sortPods goes as a StatefulSet does, or else as a ReplicaSet: the Pending, the unready, those that share a node, the newest.
func (r *revision) sortPods() {
	if r.Ref().Kind == snapshot.StatefulSetKind {
		slices.SortFunc(r.pods, func(a, b *snapshot.Pod) int { return cmp.Compare(b.Ordinal(), a.Ordinal()) })
		return
	}
	rank := map[*snapshot.Pod]int{}
	onNode := lists.GroupBy(r.pods, func(p *snapshot.Pod) string { return p.Node })
	for _, pod := range r.pods {
		switch {
		case pod.Node == "":
			rank[pod] = 2 * len(r.pods)
		case !pod.Ready:
			rank[pod] = len(r.pods) + 1
		default:
			rank[pod] = len(onNode[pod.Node])
		}
	}
	slices.SortStableFunc(r.pods, func(a, b *snapshot.Pod) int {
		return cmp.Or(cmp.Compare(rank[b], rank[a]), cmp.Compare(b.CreatedUnix, a.CreatedUnix))
	})
}

// example is its newest pod, which shows what admission adds to a template. It is nil if there is none.
func (r *revision) example() *snapshot.Pod {
	if len(r.pods) == 0 {
		return nil
	}
	return slices.MaxFunc(r.pods, func(a, b *snapshot.Pod) int { return cmp.Compare(a.CreatedUnix, b.CreatedUnix) })
}

// shapeOf is that of the next pod of one of the revision's templates. refusal is a clause on why the API server will reject it.
func (r *revision) shapeOf(cluster *snapshot.Snapshot, w *snapshot.Workload, rolled bool) (_ *snapshot.Shape, refusal string) {
	example := r.example()
	if example != nil && !rolled && !example.PerNode() {
		return cluster.Successor(example.Shape)
	}
	shape := *w.Template
	if example != nil {
		shape = *w.Template.Completed(example.Shape)
		// What a pod asks for beyond its template is that of an injected sidecar, which the next gets too.
		was, _ := cluster.Admit(cmp.Or(r.Old, w).Template)
		for name, amount := range example.Requests {
			if had := was.Requests[name]; had > 0 && amount > had {
				shape.Requests[name] += amount - had
			}
		}
	}
	if w.Kind == snapshot.DeploymentKind {
		shape.Controller.Kind, shape.Labels = "ReplicaSet", labels.Merge(shape.Labels, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: "next"})
	}
	return cluster.Admit(&shape)
}

// rolls reports whether running pods are replaced.
func (r *revision) rolls() bool { return r.Rolls && r.Old != nil && r.Next != nil && !r.Next.Deferred }

// rollout is its way to so many replicas.
func (r *revision) rollout(cluster *snapshot.Snapshot, replicas int) simulate.Rollout {
	switch {
	case r.Next == nil:
		return simulate.Rollout{Old: r.pods}
	case r.Next.Kind == snapshot.StatefulSetKind:
		return r.byOrdinal(cluster, replicas)
	}
	more := replicas - len(r.pods) - r.ahead
	if !r.rolls() {
		// A paused Deployment scales the pods that it has.
		made := r.newcomers(cluster, cmp.Or(r.Old, r.Next), false, "new", max(0, more))
		return simulate.Rollout{Old: r.pods[:min(len(r.pods), max(0, -more))], New: made, Most: len(made)}
	}
	surge, unavailable := r.Next.Pace(replicas)
	return simulate.Rollout{
		Old: r.pods, Interim: r.newcomers(cluster, r.Old, false, "interim", max(0, more)), New: r.newcomers(cluster, r.Next, true, "new", replicas),
		Most: replicas + surge, Floor: max(0, replicas-unavailable), Loose: true,
	}
}

func (r *revision) newcomers(cluster *snapshot.Snapshot, w *snapshot.Workload, rolled bool, infix string, count int) (all []simulate.Newcomer) {
	shape, refusal := r.shapeOf(cluster, w, rolled)
	for n := range count {
		all = append(all, simulate.Newcomer{
			Name: fmt.Sprintf("%s-%s-%d", w.Name, infix, n+1), Shape: shape, Refusal: refusal, VolumeClaims: w.Claims, Within: namedNode(cluster, w),
		})
	}
	return all
}

// namedNode keeps pods to the node that their template names, if it names one.
func namedNode(cluster *snapshot.Snapshot, w *snapshot.Workload) []*corev1.NodeSelector {
	if w.NodeName == "" {
		return nil
	}
	hostname := w.NodeName
	if node := cluster.Node(hostname); node != nil {
		hostname = cmp.Or(node.Labels[corev1.LabelHostname], hostname)
	}
	only := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{hostname}}
	return []*corev1.NodeSelector{{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{only}}}}}
}

// byOrdinal makes the missing pods from the lowest up, deletes the spare ones from the highest down, and then rolls from the highest down.
func (r *revision) byOrdinal(cluster *snapshot.Snapshot, replicas int) simulate.Rollout {
	w, first := r.Next, int(r.Next.FirstOrdinal)
	shape, refusal := r.shapeOf(cluster, w, r.Rolls)
	newcomer := func(ordinal int) simulate.Newcomer {
		n := simulate.Newcomer{Name: fmt.Sprintf("%s-%d", w.Name, ordinal), Shape: shape, Refusal: refusal, VolumeClaims: slices.Clone(w.Claims)}
		n.Within = namedNode(cluster, w)
		for _, template := range w.ClaimTemplates {
			name, class := template.Name+"-"+n.Name, cluster.StorageClass(ptr.Deref(template.Spec.StorageClassName, ""))
			if claim := cluster.VolumeClaim(w.Namespace, name); claim != nil && claim.Volume != "" {
				n.VolumeClaims = append(n.VolumeClaims, name)
			} else if class != nil && class.Allowed != nil {
				n.Within = append(n.Within, class.Allowed)
			}
		}
		return n
	}
	rollout, exists := simulate.Rollout{Patient: w.Ordered}, map[int]bool{}
	for _, pod := range r.pods {
		exists[pod.Ordinal()] = true
	}
	for ordinal := first; ordinal < first+replicas; ordinal++ {
		byDocument := r.ahead > 0 && ordinal >= first+int(w.Replicas)-r.ahead && ordinal < first+int(w.Replicas)
		if !exists[ordinal] && !byDocument {
			rollout.New = append(rollout.New, newcomer(ordinal))
		}
	}
	for _, pod := range r.pods {
		switch ordinal := pod.Ordinal(); {
		case ordinal >= first+replicas:
			rollout.Old = append(rollout.Old, pod)
		case r.rolls() && ordinal >= first+int(w.Partition):
			rollout.Old, rollout.New = append(rollout.Old, pod), append(rollout.New, newcomer(ordinal))
		}
	}
	rollout.Most = len(rollout.New)
	if r.rolls() {
		rollout.Floor = max(0, rollout.Most-1)
	}
	return rollout
}

func (r *revision) daemonRoll(cluster *snapshot.Snapshot) simulate.DaemonRoll {
	roll := simulate.DaemonRoll{WorkloadRef: r.Ref(), Unranked: len(r.pods) == 0}
	if r.Next == nil {
		return roll
	}
	roll.Next, _ = r.shapeOf(cluster, r.Next, true) // A refusal is a finding.
	if !r.Next.Deferred {
		_, roll.AtOnce = r.Next.Pace(len(r.pods))
	}
	return roll
}
