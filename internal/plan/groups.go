package plan

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/words"
)

// alike groups the items that have one key, in the order of each group's first.
func alike[T any, Key comparable](items []T, keyOf func(T) Key) [][]T {
	groups := lists.GroupBy(items, keyOf)
	return lists.Map(lists.Distinct(lists.Map(items, keyOf)), func(key Key) []T { return groups[key] })
}

// podsOf is "8 pods of shop/Deployment/web".
func podsOf(workload string, pods int) string {
	if workload == "" {
		return words.Count(pods, "pod") + " without a controller"
	}
	return words.Count(pods, "pod") + " of " + workload
}

var namedVolume = regexp.MustCompile(`volume [a-z0-9.-]*[a-z0-9]`)

// anyVolume makes a reason hold for a pod's siblings: a StatefulSet's claim data-db-0 becomes data-*.
func anyVolume(reason, pod string) string {
	return namedVolume.ReplaceAllStringFunc(reason, func(volume string) string {
		if template, own := strings.CutSuffix(volume, "-"+path.Base(pod)); own {
			return template + "-*"
		}
		return volume
	})
}

// PodGroup is the pods of one workload that have the same fate for the same reason.
type PodGroup []PodImpact

// GroupPods has a group for each workload and cause.
func GroupPods(pods []PodImpact) []PodGroup {
	groups := alike(pods, func(p PodImpact) PodImpact {
		p.Reason = anyVolume(p.Reason, p.Name)
		p.Name, p.Node, p.NodeExpires = "", "", time.Time{}
		return p
	})
	return lists.Map(groups, func(group []PodImpact) PodGroup { return group })
}

// Title is a lone pod's name, or else the count and the workload.
func (g PodGroup) Title() string {
	if len(g) == 1 {
		return g[0].Name
	}
	return podsOf(g[0].Workload, len(g))
}

// Reason is why they have their fate.
func (g PodGroup) Reason() string {
	if len(g) == 1 {
		return g[0].Reason
	}
	return anyVolume(g[0].Reason, g[0].Name)
}

// Names has each pod with its node.
func (g PodGroup) Names() []string {
	return lists.Map(g, func(p PodImpact) string { return strings.TrimSuffix(p.Name+" on "+p.Node, " on ") })
}

// Consequence adds when the first of their nodes expires.
func (g PodGroup) Consequence() string {
	var first time.Time
	for _, pod := range g {
		if !pod.NodeExpires.IsZero() && (first.IsZero() || pod.NodeExpires.Before(first)) {
			first = pod.NodeExpires
		}
	}
	if first.IsZero() {
		return g[0].Consequence
	}
	return g[0].Consequence + " " + words.Pick(len(g), "The node", "The first node") + " expires on " + words.UTC(first) + "."
}

// NamePods lists pods in a sentence, by their workload where that has several among them.
func NamePods(pods []PodImpact) string {
	groups := alike(pods, func(p PodImpact) string { return cmp.Or(p.Workload, p.Name) })
	return words.And(lists.Map(groups, func(group []PodImpact) string { return PodGroup(group).Title() }))
}

// PodDetail is one of a finding's Details. Cause says the same as Line without naming a pod or a node.
type PodDetail struct {
	// Pod is empty for a detail that is about something else.
	Pod, Workload, Cause, Line string
}

// DetailGroup is one or more of a finding's Details as a person reads them.
type DetailGroup struct {
	Text string `json:"text"`
	// Pods are named here if there are several.
	Pods []string `json:"pods,omitempty"`
}

// GroupDetails has a group for each workload and cause.
func GroupDetails(details []PodDetail) []DetailGroup {
	groups := alike(details, func(d PodDetail) PodDetail {
		if d.Pod != "" {
			d.Pod, d.Line, d.Cause = "", "", anyVolume(d.Cause, d.Pod)
		}
		return d
	})
	return lists.Map(groups, func(group []PodDetail) DetailGroup {
		first := group[0]
		if len(group) == 1 || first.Pod == "" {
			return DetailGroup{Text: first.Line}
		}
		return DetailGroup{
			Text: strings.TrimSuffix(podsOf(first.Workload, len(group))+": "+anyVolume(first.Cause, first.Pod), ": "),
			Pods: lists.Map(group, func(d PodDetail) string { return d.Pod }),
		}
	})
}

// SetPods fills Details and Groups in. Details keeps a line for each pod, because the fingerprint counts them.
func (f *Finding) SetPods(details []PodDetail) {
	f.Details = lists.Map(details, func(d PodDetail) string { return d.Line })
	if groups := GroupDetails(details); len(groups) < len(details) {
		f.Groups = groups
	}
}

// ListPods is List for details about pods.
func (f *Findings) ListPods(details []PodDetail, severity Severity, code, format string, args ...any) {
	if len(details) > 0 {
		f.Add(severity, code, format, args...).SetPods(details)
	}
}

// Listed is what to show a person of the details.
func (f Finding) Listed() []DetailGroup {
	if len(f.Groups) > 0 {
		return f.Groups
	}
	return lists.Map(f.Details, func(line string) DetailGroup { return DetailGroup{Text: line} })
}

// ReplicaGroup is the replicas of a Layout to which the same happens for the same reason.
type ReplicaGroup []Replica

// Groups has one for each action, place and reason.
func (l Layout) Groups() []ReplicaGroup {
	groups := alike(l.Replicas, func(r Replica) [4]string {
		return [4]string{string(r.Action), string(r.Outlook), anyVolume(r.Reason, r.Name), strings.Join(r.After(), " ")}
	})
	return lists.Map(groups, func(group []Replica) ReplicaGroup { return group })
}

// Reason is why that happens to them.
func (g ReplicaGroup) Reason() string {
	if len(g) == 1 {
		return g[0].Reason
	}
	return anyVolume(g[0].Reason, g[0].Name)
}

// Names are the pods'.
func (g ReplicaGroup) Names() []string {
	return lists.Map(g, func(r Replica) string { return r.Name })
}

// Title is a lone pod's name, or else the count and the subject.
func (g ReplicaGroup) Title(s Subject) string {
	if len(g) == 1 {
		return s.Namespace + "/" + g[0].Name
	}
	return podsOf(s.String(), len(g))
}
