package snapshot

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Node is a machine: its Node object, its NodeClaim if Karpenter launched it, and its pods.
type Node struct {
	Name    string
	Pool    string // empty unless Karpenter owns the node
	Created time.Time
	// Deleted is when the deletion of the Node or its claim was asked for; zero if it was not.
	Deleted time.Time
	Labels  labels.Set
	Taints  []corev1.Taint
	// Annotations has only those of the cluster-autoscaler and of Cluster API.
	Annotations map[string]string

	// Kubelet is its version, and System the image's own name.
	Kubelet, System string

	Capacity    Resources // with one of Nodes
	Allocatable Resources

	Ready        bool
	Suspended    bool // stopped on purpose, by its condition
	Cordoned     bool
	Deleting     bool
	Launching    bool // so far only the claim exists
	DoNotDisrupt bool

	Claim     *Claim
	Pods      []*Pod // by namespace and name
	Requested Resources
	// CPUShare and MemoryShare are how much of what is allocatable is requested.
	CPUShare, MemoryShare float64

	// Pages ask every node for these three labels, and a map is several cache misses away.
	zone, instanceType, capacityType string
	handle                           unique.Handle[string]
	// texts keep its name and labels interned for its pods, its claim and other nodes: package unique forgets what no handle refers to.
	texts []unique.Handle[string]
}

// TrimNode keeps what Berth needs of a Node.
func TrimNode(node *corev1.Node) *Node {
	n := &Node{
		Name:         node.Name,
		Pool:         node.Labels[karpv1.NodePoolLabelKey],
		Created:      node.CreationTimestamp.Time,
		Labels:       shared(node.Labels),
		Taints:       node.Spec.Taints,
		Annotations:  autoscalerAnnotations(node.Annotations),
		Capacity:     ResourcesOf(node.Status.Capacity),
		Allocatable:  ResourcesOf(node.Status.Allocatable),
		Kubelet:      unique.Make(node.Status.NodeInfo.KubeletVersion).Value(),
		System:       unique.Make(node.Status.NodeInfo.OSImage).Value(),
		Cordoned:     node.Spec.Unschedulable,
		Deleting:     node.DeletionTimestamp != nil,
		DoNotDisrupt: node.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true",
	}
	if n.Deleting {
		n.Deleted = node.DeletionTimestamp.Time
	}
	n.Capacity[Nodes] = 1
	n.texts = append(make([]unique.Handle[string], 0, 1+2*len(n.Labels)), unique.Make(n.Name))
	for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
		n.texts = append(n.texts, unique.Make(key), unique.Make(n.Labels[key]))
	}
	for _, condition := range node.Status.Conditions {
		switch condition.Type {
		case corev1.NodeReady:
			n.Ready = condition.Status == corev1.ConditionTrue
		case "Suspended":
			n.Suspended = condition.Status == corev1.ConditionTrue
		}
	}
	return n
}

// shared copies labels with one copy of each text: thousands of nodes have the same few.
func shared(from map[string]string) labels.Set {
	to := make(labels.Set, len(from))
	for key, value := range from {
		to[unique.Make(key).Value()] = unique.Make(value).Value()
	}
	return to
}

// Handle is its name as the entries of its pods have it.
func (n *Node) Handle() unique.Handle[string] { return n.handle }

// Zone is empty if the node does not say.
func (n *Node) Zone() string { return n.zone }

// InstanceType is empty if the node does not say.
func (n *Node) InstanceType() string { return n.instanceType }

// CapacityType is spot, on-demand or reserved; empty if the node does not say.
func (n *Node) CapacityType() string { return n.capacityType }

// capacityLabels are those by which Karpenter, the clouds' own node groups and self-managed ones tell it. The first that a node has decides.
var capacityLabels = []string{
	karpv1.CapacityTypeLabelKey, "eks.amazonaws.com/capacityType", "kubernetes.azure.com/scalesetpriority", "kubernetes.azure.com/priority",
	"cloud.google.com/gke-provisioning", "node.kubernetes.io/lifecycle", "node-lifecycle", "lifecycle",
}

// spotFlags are "true" on a spot node, and absent from others.
var spotFlags = []string{"cloud.google.com/gke-spot", "cloud.google.com/gke-preemptible"}

// CapacityTypeOf reads a node's labels. It is empty if they do not say.
func CapacityTypeOf(of labels.Set) string {
	for _, key := range capacityLabels {
		switch strings.ToLower(of[key]) {
		case karpv1.CapacityTypeSpot, "ec2spot", "preemptible":
			return karpv1.CapacityTypeSpot
		case karpv1.CapacityTypeReserved, "capacity_block":
			return karpv1.CapacityTypeReserved
		case karpv1.CapacityTypeOnDemand, "on_demand", "ondemand", "normal", "regular", "standard":
			return karpv1.CapacityTypeOnDemand
		}
	}
	if slices.ContainsFunc(spotFlags, func(key string) bool { return of[key] == "true" }) {
		return karpv1.CapacityTypeSpot
	}
	return ""
}

// Spot reports whether the node runs on spot capacity.
func (n *Node) Spot() bool { return n.CapacityType() == karpv1.CapacityTypeSpot }

// Drifted reports whether Karpenter has marked the node's claim.
func (n *Node) Drifted() bool { return n.Claim != nil && n.Claim.Drifted != "" }

// Leaving reports whether the node is being drained or deleted.
func (n *Node) Leaving() bool { return n.Deleting || n.HasTaint(karpv1.DisruptedTaintKey) }

// house gives the node the pods that were bound to its name, as the edits leave them. old is the node that had those, if any.
func (n *Node) house(before []*Pod, old *Node, edits podEdits) {
	if old != nil {
		n.Requested = old.Requested.Clone()
	} else {
		n.Requested = Resources{}
		for _, pod := range before {
			n.Requested.Add(pod.Requests)
		}
	}
	for _, e := range edits {
		n.Requested.addTimes(e.item.Requests, int64(e.sign))
	}
	maps.DeleteFunc(n.Requested, func(_ corev1.ResourceName, amount int64) bool { return amount == 0 })
	n.Pods, n.CPUShare, n.MemoryShare = edits.onto(before), n.share(corev1.ResourceCPU), n.share(corev1.ResourceMemory)
}

func (n *Node) share(name corev1.ResourceName) float64 {
	if allocatable := n.Allocatable[name]; allocatable > 0 {
		return float64(n.Requested[name]) / float64(allocatable)
	}
	return 0
}

// HasTaint looks for a taint by its key.
func (n *Node) HasTaint(key string) bool {
	return slices.ContainsFunc(n.Taints, func(t corev1.Taint) bool { return t.Key == key })
}
