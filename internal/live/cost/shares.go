package cost

import "github.com/berth-dev/berth/internal/snapshot"

// Share is what some pods cost by their requests. Only pods that are on a node count.
type Share struct {
	Pods int `json:"pods"`
	// Unpriced counts the pods on unpriced nodes, which the cost leaves out.
	Unpriced int `json:"unpricedPods"`
	// CPU, in millicores, Memory and GPUs are what the pods request together.
	CPU    int64 `json:"cpu"`
	Memory int64 `json:"memory"`
	GPUs   int64 `json:"gpus"`
	// Cost is left out if no pod is on a node with a price.
	Cost *Amount `json:"cost,omitempty"`
}

// Namespace is the share of all its workloads.
type Namespace struct {
	Name string `json:"name"`
	Share
}

// Workload is the share of its pods.
type Workload struct {
	snapshot.WorkloadRef
	Share
}

func (s *Share) add(other Share) {
	s.Pods += other.Pods
	s.Unpriced += other.Unpriced
	s.CPU += other.CPU
	s.Memory += other.Memory
	s.GPUs += other.GPUs
	if other.Cost == nil {
		return
	}
	if s.Cost == nil {
		s.Cost = &Amount{}
	}
	*s.Cost = *amountOf(s.Cost.Hourly + other.Cost.Hourly)
}

// biller charges pods to their workloads.
type biller struct {
	cluster   *snapshot.Snapshot
	workloads []*Workload
	byRef     map[snapshot.WorkloadRef]*Workload
	// byShape spares all replicas but the first the look-ups of their workload and requests.
	byShape map[*snapshot.Shape]payer
}

type payer struct {
	workload *Workload
	requests quantities
}

func newBiller(cluster *snapshot.Snapshot) *biller {
	return &biller{cluster: cluster, byRef: map[snapshot.WorkloadRef]*Workload{}, byShape: map[*snapshot.Shape]payer{}}
}

func (b *biller) bill(pods []*snapshot.Pod, shared split, priced bool) {
	for _, pod := range pods {
		p := b.payerOf(pod)
		share := Share{Pods: 1, CPU: p.requests[cpu], Memory: p.requests[memory], GPUs: p.requests[gpu]}
		if priced {
			share.Cost = amountOf(shared.charge(p.requests))
		} else {
			share.Unpriced = 1
		}
		p.workload.add(share)
	}
}

func (b *biller) payerOf(pod *snapshot.Pod) payer {
	if known, found := b.byShape[pod.Shape]; found {
		return known
	}
	ref := b.cluster.WorkloadOf(pod)
	if b.byRef[ref] == nil {
		b.byRef[ref] = &Workload{WorkloadRef: ref}
		b.workloads = append(b.workloads, b.byRef[ref])
	}
	p := payer{b.byRef[ref], quantitiesOf(pod.Requests)}
	if ref.Kind != snapshot.PodKind { // Bare pods can have one shape, and are a workload each.
		b.byShape[pod.Shape] = p
	}
	return p
}

func namespacesOf(workloads []*Workload) (namespaces []*Namespace) {
	byName := map[string]*Namespace{}
	for _, w := range workloads {
		if byName[w.Namespace] == nil {
			byName[w.Namespace] = &Namespace{Name: w.Namespace}
			namespaces = append(namespaces, byName[w.Namespace])
		}
		byName[w.Namespace].add(w.Share)
	}
	return namespaces
}
