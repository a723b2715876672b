package snapshot

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Pod is what is particular to one pod. There may be 150,000, so the rest lives in a shared Shape.
type Pod struct {
	*Shape
	Name string
	Node string // empty while Pending
	// CreatedUnix is in seconds, which take a third of a Time's room.
	CreatedUnix int64
	// VolumeClaims are the names of its PersistentVolumeClaims.
	VolumeClaims []string
	// Unschedulable is the scheduler's own message.
	Unschedulable string

	diagnosis   *Diagnosis // nil for most
	started     int64      // Unix seconds; 0 if not yet
	overdue     int64      // Unix seconds after which it counts as stuck terminating; 0 if it is not
	Restarts    int32
	BackingOff  bool // a container keeps failing
	Ready       bool
	Terminating bool
	// Disrupted is set once it has been evicted or preempted. A pod that its own controller deletes is not.
	Disrupted bool
}

// TrimPod keeps what Berth needs of a pod. A finished pod holds no resources and gives nil.
func TrimPod(pod *corev1.Pod) *Pod {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	p := &Pod{
		Shape:        shapeOf(pod),
		Name:         pod.Name,
		Node:         unique.Make(pod.Spec.NodeName).Value(),
		CreatedUnix:  pod.CreationTimestamp.Unix(),
		VolumeClaims: claimsOf(pod.Spec),
		Terminating:  pod.DeletionTimestamp != nil,
	}
	if pod.Status.StartTime != nil {
		p.started = pod.Status.StartTime.Unix()
	}
	if p.Terminating {
		const slack = 30 // seconds, as the cluster-autoscaler allows
		p.overdue = pod.DeletionTimestamp.Unix() + p.GraceSeconds + slack
	}
	p.readContainers(pod)
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == corev1.PodReady:
			p.Ready = condition.Status == corev1.ConditionTrue
		case condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse:
			p.Unschedulable = condition.Message
		case condition.Type == corev1.DisruptionTarget:
			p.Disrupted = condition.Status == corev1.ConditionTrue
		}
	}
	return p
}

func claimsOf(spec corev1.PodSpec) (names []string) {
	for _, volume := range spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			names = append(names, claim.ClaimName)
		}
	}
	return names
}

// AllClaims adds to VolumeClaims those of its ephemeral volumes, which end with it.
func (p *Pod) AllClaims() []string {
	claims := slices.Clip(p.VolumeClaims)
	for _, volume := range p.Ephemeral {
		claims = append(claims, p.Name+"-"+volume)
	}
	return claims
}

// Key is namespace/name.
func (p *Pod) Key() string { return p.Namespace + "/" + p.Name }

// Compare orders by namespace and name.
func (p *Pod) Compare(other *Pod) int {
	if p.Namespace != other.Namespace {
		return strings.Compare(p.Namespace, other.Namespace)
	}
	return strings.Compare(p.Name, other.Name)
}

// StuckTerminating reports whether the pod has outlasted its grace period by some way.
func (p *Pod) StuckTerminating(now time.Time) bool { return p.Terminating && now.Unix() > p.overdue }

// Moves reports whether the pod needs a place elsewhere when its node goes.
func (p *Pod) Moves() bool {
	return !p.PerNode() && (!p.Terminating || p.Owner.Kind == "StatefulSet")
}

// Reschedulable reports whether Karpenter wants a place for the pod before it lets the node go.
func (p *Pod) Reschedulable() bool { return p.Moves() || p.ForeignDaemon() && !p.Terminating }

// Protected reports whether a pod's do-not-disrupt annotation is in force, and until when if it will lapse.
func (s *Snapshot) Protected(p *Pod, now time.Time) (protected bool, until time.Time) {
	if p.DoNotDisrupt == "" || p.DoNotDisrupt == "true" {
		return p.DoNotDisrupt != "", time.Time{}
	}
	length, err := time.ParseDuration(p.DoNotDisrupt)
	switch {
	case err != nil || length <= 0 || !s.Karpenter.Since(12): // Earlier releases know only "true".
		return false, time.Time{}
	case p.started == 0:
		return true, time.Time{}
	}
	until = time.Unix(p.started, 0).Add(length)
	return now.Before(until), until
}

// Evicted reports whether a drain evicts the pod through the API, where PDBs have a say.
func (p *Pod) Evicted() bool {
	_, untolerated := p.Untolerated([]corev1.Taint{karpv1.DisruptedNoScheduleTaint})
	return untolerated && !p.Terminating && p.Owner.Kind != "Node"
}

// PodState sums a pod up.
type PodState string

// The states of a pod.
const (
	PodReady       PodState = "ready"
	PodPending     PodState = "pending"
	PodUnready     PodState = "not-ready"
	PodCrashing    PodState = "crashing"
	PodTerminating PodState = "terminating"
)

// PodStates lists them.
var PodStates = []PodState{PodReady, PodPending, PodUnready, PodCrashing, PodTerminating}

// State sums the pod up.
func (p *Pod) State() PodState {
	switch {
	case p.Terminating:
		return PodTerminating
	case p.Node == "":
		return PodPending
	case p.BackingOff:
		return PodCrashing
	case p.Ready:
		return PodReady
	default:
		return PodUnready
	}
}

// StateOf is the pod's State, but not Ready if its node is gone: no kubelet is left to say so.
func (s *Snapshot) StateOf(pod *Pod) PodState {
	state := pod.State()
	if state == PodReady && len(s.orphansOf(pod.Node)) > 0 && s.Sees("nodes") {
		return PodUnready
	}
	return state
}

// Created is when the pod was made.
func (p *Pod) Created() time.Time { return time.Unix(p.CreatedUnix, 0).UTC() }

// Revision tells which of its StatefulSet's or DaemonSet's templates it was made from.
func (p *Pod) Revision() string { return p.Labels[appsv1.ControllerRevisionHashLabelKey] }

// Ordinal is for a StatefulSet's pod, whose name ends in it.
func (p *Pod) Ordinal() int {
	ordinal, _ := strconv.Atoi(p.Name[strings.LastIndex(p.Name, "-")+1:])
	return ordinal
}
