package snapshot

import (
	"cmp"
	"iter"
	"strings"
)

// PodKind is the kind of the workload that a bare or static pod is by itself.
const PodKind = "Pod"

// WorkloadRef names what people think of a pod as belonging to, of whatever kind.
type WorkloadRef struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
}

// ParseWorkloadRef reads what String wrote.
func ParseWorkloadRef(text string) (ref WorkloadRef) {
	ref.Namespace, text, _ = strings.Cut(text, "/")
	ref.Kind, ref.Name, _ = strings.Cut(text, "/")
	return ref
}

// String is namespace/Kind/name.
func (r WorkloadRef) String() string { return r.Namespace + "/" + r.Kind + "/" + r.Name }

// Compare orders by namespace, name and kind.
func (r WorkloadRef) Compare(other WorkloadRef) int {
	if r.Namespace != other.Namespace {
		return strings.Compare(r.Namespace, other.Namespace)
	}
	return cmp.Or(strings.Compare(r.Name, other.Name), strings.Compare(r.Kind, other.Kind))
}

// Solitary reports whether each pod of the shape is a workload by itself.
func (s *Shape) Solitary() bool { return s.Owner.Kind == "" || s.Owner.Kind == "Node" }

// WorkloadOf names a pod's workload. The runs of a CronJob count as one.
func (s *Snapshot) WorkloadOf(pod *Pod) WorkloadRef {
	if pod.Solitary() {
		return WorkloadRef{pod.Namespace, PodKind, pod.Name}
	}
	if pod.Owner.Kind == "Job" {
		// A CronJob names its Jobs after the minute that they are for.
		name, run := strings.CutSuffix(strings.TrimRight(pod.Owner.Name, "0123456789"), "-")
		if run && s.Workload("CronJob", pod.Namespace, name) != nil && s.Workload("Job", pod.Namespace, pod.Owner.Name) == nil {
			return WorkloadRef{pod.Namespace, "CronJob", name}
		}
	}
	return WorkloadRef{pod.Namespace, pod.Owner.Kind, pod.Owner.Name}
}

// Owns reports whether a pod is of a workload. It is cheap for the pods that are not.
func (s *Snapshot) Owns(ref WorkloadRef, pod *Pod) bool {
	return pod.Namespace == ref.Namespace && (ref.Kind == PodKind || strings.HasPrefix(pod.Owner.Name, ref.Name)) && s.WorkloadOf(pod) == ref
}

// AllWorkloads yields those of WorkloadKinds, in no order.
func (s *Snapshot) AllWorkloads() iter.Seq[*Workload] {
	return func(yield func(*Workload) bool) {
		for _, ofKind := range s.controllers {
			for _, controller := range ofKind {
				if controller.Workload != nil && !yield(controller.Workload) {
					return
				}
			}
		}
	}
}
