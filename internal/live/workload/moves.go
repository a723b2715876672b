package workload

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
)

// Move is a change that will restart some of a workload's pods.
type Move struct {
	Brief
	// Running is false while it waits for approval, for its wave, or to be committed.
	Running bool `json:"running"`
	// Rollout is the state of a running one.
	Rollout plan.RolloutState `json:"rollout,omitempty"`
	// Pods will move, and Maybe more may. Of them, Stranded were predicted to have nowhere to go.
	Pods     int `json:"pods"`
	Maybe    int `json:"maybe,omitempty"`
	Stranded int `json:"stranded,omitempty"`
}

// MovesBy picks out the changes that have yet to move some of the pods.
func (f Footprint) MovesBy(cluster string, underWay, open []history.Change) (moves []Move) {
	add := func(c history.Change, t history.Target, running bool) {
		m := f.move(t, running)
		m.Brief = brief(c)
		if m.Pods+m.Maybe > 0 && !slices.ContainsFunc(moves, func(other Move) bool { return other.ID == c.ID }) {
			moves = append(moves, m)
		}
	}
	for _, c := range open {
		for _, t := range c.Targets {
			if t.Cluster == cluster && (t.Status == history.Waiting || t.Awaited()) {
				add(c, t, false)
			}
		}
	}
	for _, c := range underWay {
		add(c, c.Targets[0], true)
	}
	return moves
}

func (f Footprint) move(t history.Target, running bool) Move {
	impact := t.Impact
	sure, unsure := sets.New(impact.NodesReplaced...).Insert(impact.NodesReleased...), sets.New(impact.NodesMaybeReplaced...).Insert(impact.ScaleDownCandidates...)
	for _, node := range t.Rollout.Nodes {
		if node.State == plan.Gone || node.State == plan.Kept {
			sure.Delete(node.Name)
			unsure.Delete(node.Name)
		} else if node.Observed != "" {
			sure.Insert(node.Name)
		}
	}
	named, stranded := f.own(impact.PodsRecreated, impact.PodsDeleted), f.own(impact.PodsStranded)
	m := Move{Running: running, Rollout: t.Rollout.State}
	for _, pod := range f.pods {
		// A StatefulSet's pod keeps its name, so only its age tells that it has moved.
		switch {
		case sure.Has(pod.Node), named.Has(pod.Name) && (!running || pod.Created().Before(t.Started)):
			m.Pods++
		case unsure.Has(pod.Node):
			m.Maybe++
		default:
			continue
		}
		if stranded.Has(pod.Name) {
			m.Stranded++
		}
	}
	return m
}

// own returns the names of those of some namespace/name keys that are in the workload's namespace.
func (f Footprint) own(lists ...[]string) sets.Set[string] {
	names := sets.New[string]()
	for _, key := range slices.Concat(lists...) {
		if namespace, name, _ := strings.Cut(key, "/"); namespace == f.Namespace {
			names.Insert(name)
		}
	}
	return names
}
