package plan

import (
	"fmt"

	"github.com/berth-dev/berth/internal/words"
)

// ScaleDown is what the cluster-autoscaler makes of each node, before and after a change.
type ScaleDown struct {
	// The thresholds are on CPU and memory. They are negative where they cannot be read.
	ThresholdBefore float64       `json:"thresholdBefore"`
	Threshold       float64       `json:"threshold"`
	Nodes           []NodeVerdict `json:"nodes,omitempty"`

	// Deployment is the one that restarts, as namespace/name, and Flags a digest of the command line that it gets.
	Deployment string `json:"deployment,omitempty"`
	Flags      string `json:"flags,omitempty"`
}

// Outcome is the cluster-autoscaler's verdict on a node.
type Outcome string

// The outcomes.
const (
	Candidate Outcome = "candidate"
	Stays     Outcome = "stays"
	Undecided Outcome = "unknown"
	Outside   Outcome = "not autoscaled"
)

// NodeVerdict is one node of a ScaleDown.
type NodeVerdict struct {
	Name  string `json:"name"`
	Group string `json:"group,omitempty"`
	// Utilization is of Resource, from 0 to 1, as the new settings count it.
	Utilization float64 `json:"utilization"`
	Resource    string  `json:"resource,omitempty"`
	Before      Outcome `json:"before"`
	After       Outcome `json:"after"`
	Reason      string  `json:"reason"`
}

// Count returns how many nodes have an outcome before the change, and after it.
func (s ScaleDown) Count(outcome Outcome) (before, after int) {
	for _, node := range s.Nodes {
		if node.Before == outcome {
			before++
		}
		if node.After == outcome {
			after++
		}
	}
	return before, after
}

// Headline is "17 of 28 autoscaled nodes are candidates for removal".
func (s ScaleDown) Headline() string {
	_, outside := s.Count(Outside)
	_, candidates := s.Count(Candidate)
	return fmt.Sprintf("%d of %s %s for removal", candidates, words.Count(len(s.Nodes)-outside, "autoscaled node"),
		words.Pick(candidates, "is a candidate", "are candidates"))
}

func (s ScaleDown) summarize() string {
	text := s.Headline()
	switch before, after := s.Count(Candidate); {
	case after > before:
		text += fmt.Sprintf(", up from %d", before)
	case after < before:
		text += fmt.Sprintf(", down from %d", before)
	default:
		text += ", as many as now"
	}
	if _, unknown := s.Count(Undecided); unknown > 0 {
		text += fmt.Sprintf("; %d more may be", unknown)
	}
	return text
}
