package plan

import (
	"time"

	"github.com/berth-dev/berth/internal/lists"
)

// PodFates are the pods that cannot simply move.
type PodFates struct {
	// PodsStranded have no node with room and no pool that could launch one.
	PodsStranded []string `json:"podsStranded,omitempty"`
	// PodsPending are those of them that will be left without a node: evicted, or created with nowhere to go.
	PodsPending []string `json:"podsPending,omitempty"`
	// PodsUnknown may or may not find a place.
	PodsUnknown []string `json:"podsUnknown,omitempty"`
	// PodsLost have no controller to recreate them.
	PodsLost []string    `json:"podsLost,omitempty"`
	Pods     []PodImpact `json:"pods,omitempty"`
}

func (f PodFates) measures() []measure {
	all := []measure{
		{name: "pods left without a node", size: len(f.PodsPending)},
		{name: "pods stranded", size: len(f.PodsStranded), widens: true},
		{name: "pods that will or may be stranded", size: len(f.PodsStranded) + len(f.PodsUnknown), widens: true},
		{name: "pods lost", size: len(f.PodsLost)},
	}
	for _, pod := range f.Pods {
		if pod.Fate == Stranded && pod.Workload != "" {
			all = append(all, measure{name: "stranded pods of " + pod.Workload, size: 1})
		}
	}
	return all
}

func (f PodFates) evicted() int { return len(lists.Filter(f.Pods, PodImpact.Evicted)) }

// disrupts leaves the answer to the part that makes the pods move.
func (PodFates) disrupts([]string) bool { return false }

func (f PodFates) clauses() (c clauses) {
	c.add("%s will have nowhere to run", len(f.PodsStranded)-f.evicted(), "pod")
	c.add("%s will be evicted and stay Pending", f.evicted(), "pod")
	c.add("whether %s will find a place is unknown", len(f.PodsUnknown), "pod")
	c.add("%s without a controller will be lost", len(f.PodsLost), "pod")
	return c
}

// Fate is what becomes of a pod that cannot simply move.
type Fate string

// The fates.
const (
	Stranded Fate = "stranded"
	Unknown  Fate = "unknown"
	Lost     Fate = "lost"
)

// PodImpact is a pod that cannot simply move.
type PodImpact struct {
	Name        string `json:"name"`
	Workload    string `json:"workload,omitempty"` // namespace/Kind/name
	Node        string `json:"node"`
	Fate        Fate   `json:"fate"`
	Reason      string `json:"reason"`
	Consequence string `json:"consequence"`
	// When is set if its node goes all the same, and says when the pod is taken off it.
	When string `json:"when,omitempty"`
	// NodeExpires is set if the pod keeps running only until its node expires.
	NodeExpires time.Time `json:"nodeExpires,omitzero"`
}

// Evicted reports whether it will surely be taken off its node, with nowhere to go.
func (p PodImpact) Evicted() bool { return p.Fate == Stranded && p.When != "" }

// Label is its fate in a word.
func (p PodImpact) Label() string {
	if p.Evicted() {
		return "evicted"
	}
	return string(p.Fate)
}
