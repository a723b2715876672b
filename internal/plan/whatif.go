package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/words"
)

// WhatIf answers a scenario, or says what comes of workloads' manifests. With an edit, it is of both together.
type WhatIf struct {
	// Scenario has a sentence on each thing that is supposed. It is empty for manifests alone.
	Scenario []string `json:"scenario,omitempty"`
	Verdict  Verdict  `json:"verdict"`
	Summary  string   `json:"summary"`
	// Pending counts the pods that are left without a node, beyond those that would be anyway.
	Pending Range[int] `json:"pending"`
	// NodesStaying counts those that should go and do not.
	NodesStaying int      `json:"nodesStaying,omitempty"`
	NodesLost    []string `json:"nodesLost,omitempty"`
	NodesDrained []string `json:"nodesDrained,omitempty"`
	// Workloads are those that it reaches, the worst off first.
	Workloads []WorkloadFate `json:"workloads"`
	Fixes     []Fix          `json:"fixes,omitempty"`
	Blockers  []DrainBlocker `json:"blockers,omitempty"`
	// Limits are those of the pools that launch nodes or refuse to, the tightest first.
	Limits []LimitUse `json:"limits,omitempty"`
}

// Verdict sums a WhatIf up.
type Verdict string

// The verdicts.
const (
	Fits       Verdict = "fits"
	DoesNotFit Verdict = "does-not-fit"
	Stalls     Verdict = "stalls" // no pod is left Pending, but some node cannot go
	MayFit     Verdict = "unknown"
)

// WorkloadFate is what becomes of a workload's pods.
type WorkloadFate struct {
	Name string `json:"name"` // namespace/Kind/name
	// Ready is as of now, and Wanted as of afterwards.
	Ready  int `json:"ready"`
	Wanted int `json:"wanted"`
	// Moving counts those whose node goes. AtWorst are Ready throughout.
	Moving  int `json:"moving"`
	AtWorst int `json:"atWorst"`
	// Pending are left without a node. Stuck keep running on a node that therefore stays, and Unmade are never made, since their rollout stops.
	Pending int `json:"pending"`
	Stuck   int `json:"stuck"`
	Unmade  int `json:"unmade"`
	// Unknown counts those that Berth cannot tell of.
	Unknown int `json:"unknown"`
	// Lost is set for a pod that has no controller to recreate it.
	Lost bool `json:"lost,omitempty"`
	// MostThatFit is nil unless it is scaled or some of its pods find no place. With OrMore, Berth has tried no more than that.
	MostThatFit *int   `json:"mostThatFit,omitempty"`
	OrMore      bool   `json:"orMore,omitempty"`
	Reason      string `json:"reason,omitempty"`
	Advice      string `json:"advice,omitempty"`
}

// Unplaced counts the pods that surely find no place.
func (w WorkloadFate) Unplaced() int { return w.Pending + w.Stuck + w.Unmade }

// Down reports whether it has Ready pods now, and none at the worst moment.
func (w WorkloadFate) Down() bool { return w.AtWorst == 0 && w.Ready > 0 && w.Wanted > 0 }

// Troubled reports whether some pod will or may not come back.
func (w WorkloadFate) Troubled() bool { return w.Unplaced()+w.Unknown > 0 || w.Lost }

// Shortfalls has a phrase on each way in which its pods do not come back.
func (w WorkloadFate) Shortfalls() (phrases []string) {
	add := func(count int, one, many string) {
		if count > 0 {
			phrases = append(phrases, fmt.Sprint(count, " ", words.Pick(count, one, many)))
		}
	}
	add(w.Pending, "stays Pending", "stay Pending")
	add(w.Stuck, "cannot move, and keeps its node", "cannot move, and keep their nodes")
	add(w.Unmade, "is never made", "are never made")
	add(w.Unknown, "may not be scheduled", "may not be scheduled")
	if w.Lost {
		phrases = append(phrases, "it is lost")
	}
	return phrases
}

// Most writes MostThatFit, and is empty without it.
func (w WorkloadFate) Most() string {
	switch {
	case w.MostThatFit == nil:
		return ""
	case w.OrMore:
		return fmt.Sprint(*w.MostThatFit, " or more")
	default:
		return fmt.Sprint(*w.MostThatFit)
	}
}

// Fix is an edit of a pool with which the scenario has been planned again, and has left no pod of its Workloads without a place.
type Fix struct {
	Pool string `json:"pool"`
	// Needs follows "the pool needs": "a limit of 192 vCPU".
	Needs     string   `json:"needs"`
	Workloads []string `json:"workloads"`
	// Document is zero for a pool that the plan has from a manifest.
	Document document.Document `json:"document,omitzero"`
}

// InManifest reports whether the edit belongs in the pool's manifest.
func (f Fix) InManifest() bool { return f.Document.Kind == "" }

// Title is a clause.
func (f Fix) Title() string { return "pool " + f.Pool + " needs " + f.Needs }

// DrainBlocker is what holds a drain up, or is lost by one.
type DrainBlocker struct {
	Sort BlockerSort `json:"sort"`
	// Subject is a workload as namespace/Kind/name, or else names a node or a pool.
	Subject string `json:"subject"`
	Nodes   int    `json:"nodes"`
	Why     string `json:"why"`
	Fix     string `json:"fix"`
}

// BlockerSort says what a DrainBlocker does.
type BlockerSort string

// The sorts, the gravest first.
const (
	LosesData BlockerSort = "loses-data"
	Blocks    BlockerSort = "blocks"
	LosesPod  BlockerSort = "loses-pod"
	Delays    BlockerSort = "delays"
)

// BlockerSorts lists them.
var BlockerSorts = []BlockerSort{LosesData, Blocks, LosesPod, Delays}

// Label is for people.
func (s BlockerSort) Label() string { return strings.ReplaceAll(string(s), "-", " ") }

// LimitUse is how much of one limit a pool uses afterwards. CPU is in millicores.
type LimitUse struct {
	Pool     string `json:"pool"`
	Resource string `json:"resource"`
	Used     int64  `json:"used"`
	Limit    int64  `json:"limit"`
}

// Share is of the limit.
func (l LimitUse) Share() float64 { return float64(l.Used) / float64(max(l.Limit, 1)) }

// Asked reports whether the target answers a scenario.
func (t Target) Asked() bool { return t.WhatIf != nil && len(t.WhatIf.Scenario) > 0 }

// LonePods are those of Impact.Pods that WhatIf does not tell of by their workload.
func (t Target) LonePods() []PodImpact {
	if t.WhatIf == nil {
		return t.Impact.Pods
	}
	told := lists.Filter(t.WhatIf.Workloads, WorkloadFate.Troubled)
	return lists.Filter(t.Impact.Pods, func(pod PodImpact) bool {
		return pod.Fate != Lost && !slices.ContainsFunc(told, func(w WorkloadFate) bool { return w.Name == pod.Workload })
	})
}
