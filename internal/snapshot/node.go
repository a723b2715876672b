package snapshot

import (
	"cmp"
	"maps"
	"slices"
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
	Labels  labels.Set
	Taints  []corev1.Taint
	// Annotations has only those of the cluster-autoscaler and of Cluster API.
	Annotations map[string]string

	Capacity    Resources // with one of Nodes
	Allocatable Resources

	Ready        bool
	Cordoned     bool
	Deleting     bool
	Launching    bool // so far only the claim exists
	DoNotDisrupt bool

	Claim     *Claim
	Pods      []*Pod // by namespace and name
	Requested Resources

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
		Cordoned:     node.Spec.Unschedulable,
		Deleting:     node.DeletionTimestamp != nil,
		DoNotDisrupt: node.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true",
	}
	n.Capacity[Nodes] = 1
	n.texts = append(make([]unique.Handle[string], 0, 1+2*len(n.Labels)), unique.Make(n.Name))
	for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
		n.texts = append(n.texts, unique.Make(key), unique.Make(n.Labels[key]))
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			n.Ready = condition.Status == corev1.ConditionTrue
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

// Zone is empty if the node does not say.
func (n *Node) Zone() string { return n.Labels[corev1.LabelTopologyZone] }

// InstanceType is empty if the node does not say.
func (n *Node) InstanceType() string { return n.Labels[corev1.LabelInstanceTypeStable] }

// CapacityType is spot, on-demand or reserved; empty outside Karpenter.
func (n *Node) CapacityType() string { return n.Labels[karpv1.CapacityTypeLabelKey] }

// Spot reports whether the node runs on spot capacity.
func (n *Node) Spot() bool { return n.CapacityType() == karpv1.CapacityTypeSpot }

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
	n.Pods = edits.onto(before)
}

// HasTaint looks for a taint by its key.
func (n *Node) HasTaint(key string) bool {
	return slices.ContainsFunc(n.Taints, func(t corev1.Taint) bool { return t.Key == key })
}

// Claim is Karpenter's record of a node. Drift is judged on its labels, not the node's.
type Claim struct {
	Name     string
	NodeName string // empty until the node registers
	Created  time.Time
	Labels   labels.Set

	Hash, HashVersion string // of the pool's template at launch
	ImageID           string
	Capacity          Resources

	Launched    bool
	Initialized bool
	Deleting    bool
	Terminating bool   // the instance itself is being shut down
	Drifted     string // Karpenter's reason; empty if it has not marked the claim
	DriftedAt   time.Time
	Course      Course

	// QuietSince is when consolidateAfter last started counting.
	QuietSince time.Time
	// Expires and GracePeriod are the claim's own: later edits of the pool do not reach them.
	Expires     time.Time // zero for never
	GracePeriod *time.Duration
}

// TrimClaim keeps what Berth needs of a NodeClaim.
func TrimClaim(claim *karpv1.NodeClaim) *Claim {
	c := &Claim{
		Name:        claim.Name,
		NodeName:    claim.Status.NodeName,
		Created:     claim.CreationTimestamp.Time,
		Labels:      shared(claim.Labels),
		Hash:        claim.Annotations[karpv1.NodePoolHashAnnotationKey],
		HashVersion: claim.Annotations[karpv1.NodePoolHashVersionAnnotationKey],
		ImageID:     claim.Status.ImageID,
		Capacity:    ResourcesOf(claim.Status.Capacity),
		Deleting:    claim.DeletionTimestamp != nil,
		QuietSince:  claim.Status.LastPodEventTime.Time,
		Course:      courseOf(claim),
	}
	if after := claim.Spec.ExpireAfter.Duration; after != nil {
		c.Expires = c.Created.Add(*after)
	}
	if grace := claim.Spec.TerminationGracePeriod; grace != nil {
		c.GracePeriod = &grace.Duration
	}
	for _, condition := range claim.Status.Conditions {
		if !condition.IsTrue() {
			continue
		}
		switch condition.Type {
		case karpv1.ConditionTypeLaunched:
			c.Launched = true
		case karpv1.ConditionTypeInitialized:
			c.Initialized = true
			c.QuietSince = cmp.Or(c.QuietSince, condition.LastTransitionTime.Time)
		case karpv1.ConditionTypeInstanceTerminating:
			c.Terminating = true
		case karpv1.ConditionTypeDrifted:
			c.Drifted, c.DriftedAt = cmp.Or(condition.Reason, condition.Type), condition.LastTransitionTime.Time
		}
	}
	return c
}

// nodeName is the name that the claim's machine goes by.
func (c *Claim) nodeName() string { return cmp.Or(c.NodeName, c.Name) }

// placeholder stands in for a node that has not registered yet. It can already drift.
func (c *Claim) placeholder() *Node {
	capacity := c.Capacity.Clone()
	capacity[Nodes] = 1
	return &Node{Name: c.nodeName(), Created: c.Created, Labels: c.Labels, Capacity: capacity, Launching: true}
}
