package snapshot

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Claim is Karpenter's record of a node. Drift is judged on its labels, not the node's.
type Claim struct {
	Name     string
	NodeName string // empty until the node registers
	Created  time.Time
	Labels   labels.Set

	Hash, HashVersion string // of the pool's template at launch
	ClassHash         string // of the node class at launch
	ImageID           string
	Capacity          Resources

	Launched    bool
	Initialized bool
	Deleting    bool
	Terminating bool   // the instance itself is being shut down
	Drifted     string // Karpenter's reason; empty if it has not marked the claim
	DriftedAt   time.Time
	Course      Course

	// Startup is how long it took from its creation until it was initialized.
	Startup time.Duration
	// QuietSince is when consolidateAfter last started counting.
	QuietSince time.Time
	// Expires and GracePeriod are the claim's own: later edits of the pool do not reach them.
	Expires     time.Time // zero for never
	GracePeriod *time.Duration
}

// ClassHashAnnotation is where a provider keeps a node class's hash, on the class and on its claims.
func ClassHashAnnotation(class karpv1.NodeClassReference) string {
	return class.Group + "/" + strings.ToLower(class.Kind) + "-hash"
}

// trimClaim keeps what Berth needs of a NodeClaim.
func trimClaim(claim *karpv1.NodeClaim) *Claim {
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
	if class := claim.Spec.NodeClassRef; class != nil {
		c.ClassHash = claim.Annotations[ClassHashAnnotation(*class)]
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
			c.Initialized, c.Startup = true, condition.LastTransitionTime.Sub(c.Created)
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
