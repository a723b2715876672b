package snapshot

import (
	"cmp"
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

// WorkloadOf names a pod's workload. The runs of a CronJob count as one.
func (s *Snapshot) WorkloadOf(pod *Pod) WorkloadRef { return s.scheduleOf(pod.ownerRef()) }

// ownerRef takes a bare or static pod for a workload by itself.
func (p *Pod) ownerRef() WorkloadRef {
	if p.Owner.Kind == "" || p.Owner.Kind == "Node" {
		return WorkloadRef{p.Namespace, PodKind, p.Name}
	}
	return WorkloadRef{p.Namespace, p.Owner.Kind, p.Owner.Name}
}

// scheduleOf returns the CronJob that a Job is a run of, and any other workload as it is.
func (s *Snapshot) scheduleOf(ref WorkloadRef) WorkloadRef {
	if ref.Kind == "Job" {
		// A CronJob names its Jobs after the minute that they are for.
		name, run := strings.CutSuffix(strings.TrimRight(ref.Name, "0123456789"), "-")
		if run && s.Workload("CronJob", ref.Namespace, name) != nil && s.Workload("Job", ref.Namespace, ref.Name) == nil {
			return WorkloadRef{ref.Namespace, "CronJob", name}
		}
	}
	return ref
}

// Resolve completes a kind that a person wrote in another case, without its group or not at all, unless there is a workload of just that kind.
func (s *Snapshot) Resolve(ref WorkloadRef) WorkloadRef {
	if ref.Name == "" {
		return ref
	}
	resolved := ref
	for _, a := range s.tallies {
		switch {
		case a.WorkloadRef == ref:
			return ref
		case a.Name != ref.Name || a.Namespace != ref.Namespace:
		case strings.EqualFold(BareKind(a.Kind), ref.Kind), strings.EqualFold(a.Kind, ref.Kind), ref.Kind == "" && resolved.Kind == "":
			resolved = a.WorkloadRef
		}
	}
	return resolved
}

// Owns reports whether a pod is of a workload. It is cheap for the pods that are not.
func (s *Snapshot) Owns(ref WorkloadRef, pod *Pod) bool {
	return pod.Namespace == ref.Namespace && (ref.Kind == PodKind || strings.HasPrefix(pod.Owner.Name, ref.Name)) && s.WorkloadOf(pod) == ref
}
