package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-dev/berth/internal/words"
)

// NodeRemovals is what the cluster-autoscaler will do to nodes.
type NodeRemovals struct {
	// ScaleDownCandidates are all the nodes that the cluster-autoscaler would find unneeded under the proposed settings.
	ScaleDownCandidates []string   `json:"scaleDownCandidates,omitempty"`
	ScaleDown           *ScaleDown `json:"scaleDown,omitempty"`
}

func (r NodeRemovals) measures() []measure {
	return []measure{{name: "scale-down candidates", size: len(r.ScaleDownCandidates)}}
}

func (r NodeRemovals) disrupts(pools []string) bool {
	if r.ScaleDown == nil || len(pools) > 0 {
		return false
	}
	before, after := r.ScaleDown.Count(Candidate)
	return after > before
}

func (r NodeRemovals) clauses() clauses {
	if r.ScaleDown == nil {
		return nil
	}
	return clauses{r.ScaleDown.summarize()}
}

// ScaleDown is what the cluster-autoscaler makes of each node, before and after a change.
type ScaleDown struct {
	// The thresholds are on CPU and memory. They are negative where they cannot be read.
	ThresholdBefore float64       `json:"thresholdBefore"`
	Threshold       float64       `json:"threshold"`
	Nodes           []NodeVerdict `json:"nodes,omitempty"`
	// Unreadable says why no verdict can be given, if that is so.
	Unreadable string         `json:"unreadable,omitempty"`
	Limits     []RemovalLimit `json:"limits,omitempty"`

	// Deployment is the one that restarts, as namespace/name, and Flags a digest of the command line that it gets.
	Deployment string `json:"deployment,omitempty"`
	Flags      string `json:"flags,omitempty"`
}

// merged keeps only the verdicts of two, which are of different clusters.
func (s *ScaleDown) merged(other *ScaleDown) *ScaleDown {
	if s == nil || other == nil {
		return cmp.Or(s, other)
	}
	return &ScaleDown{Nodes: slices.Concat(s.Nodes, other.Nodes)}
}

// RemovalLimit is a minimum that lets at most some of the candidates in Nodes go.
type RemovalLimit struct {
	Nodes  []string `json:"nodes"`
	Most   int      `json:"most"`
	Reason string   `json:"reason"`
}

// Notes has a finding for each limit.
func (s ScaleDown) Notes() (notes Findings) {
	for _, limit := range s.Limits {
		notes.Add(Info, "removal-limited", "%s", limit.Reason)
	}
	return notes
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

// Headline is "17 of 28 autoscaled nodes are candidates for removal". It never counts an unknown verdict as a no.
func (s ScaleDown) Headline() string { return s.headline("") }

func (s ScaleDown) headline(trend string) string {
	_, outside := s.Count(Outside)
	_, candidates := s.Count(Candidate)
	_, unknown := s.Count(Undecided)
	all := words.Count(len(s.Nodes)-outside, "autoscaled node")
	are := func(n int) string {
		if len(s.Nodes)-outside == 1 {
			n = 1
		}
		return words.Pick(n, "is a candidate", "are candidates") + " for removal"
	}
	switch {
	case unknown == 0:
		return fmt.Sprintf("%d of %s %s%s", candidates, all, are(candidates), trend)
	case candidates > 0:
		return fmt.Sprintf("%d of %s %s%s; %d more may be", candidates, all, are(candidates), trend, unknown)
	case unknown > 1 && unknown == len(s.Nodes)-outside:
		return fmt.Sprintf("it is unknown which of %s %s", all, are(unknown))
	default:
		return fmt.Sprintf("it is unknown whether %d of %s %s", unknown, all, are(unknown))
	}
}

func (s ScaleDown) summarize() string {
	unknownBefore, _ := s.Count(Undecided)
	switch before, after := s.Count(Candidate); {
	case before == 0 && unknownBefore > 0:
		return s.headline(", from an unknown number now")
	case after > before:
		return s.headline(fmt.Sprintf(", up from %d", before))
	case after < before:
		return s.headline(fmt.Sprintf(", down from %d", before))
	default:
		return s.headline(", as many as now")
	}
}
