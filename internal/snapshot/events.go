package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Event is Karpenter's word on a node, a pod or a launch.
type Event struct {
	// Object is what it is filed under. For an event on why a node is left alone, that is the node's or the claim's name.
	Object  string    `json:"-"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Time    time.Time `json:"time"`
	// Pool is set for a failed launch.
	Pool string `json:"-"`
}

// The other events are filed under these, which no node's name can start with.
const (
	aboutPod       = "pod/"
	aboutDeparture = "departure/"
	aboutLaunches  = "launches/"
)

// Disrupting is the reason of the event with which Karpenter starts to drain a node by choice.
const Disrupting = "DisruptionTerminating"

// trimEvent gives nil for the events that explain nothing that Berth shows.
func trimEvent(event *corev1.Event) *Event {
	object := fileUnder(event.InvolvedObject, event.Reason)
	if object == "" {
		return nil
	}
	e := &Event{Object: object, Reason: event.Reason, Message: event.Message, Time: cmp.Or(event.LastTimestamp.Time, event.CreationTimestamp.Time)}
	switch name := event.InvolvedObject.Name; {
	case event.InvolvedObject.Kind == PoolKind:
		e.Pool, e.Message = name, name+": "+e.Message
	case object == aboutLaunches: // Karpenter names a claim after its pool.
		e.Pool = name[:max(0, strings.LastIndex(name, "-"))]
	}
	return e
}

// Wanted is false for an event that a feed would not get, or would drop, and true for any other object.
func Wanted(object runtime.Object) bool {
	event, isEvent := object.(*corev1.Event)
	return !isEvent || cmp.Or(event.Source.Component, event.ReportingController) == "karpenter" && trimEvent(event) != nil
}

func fileUnder(about corev1.ObjectReference, reason string) string {
	switch about.Kind {
	case "Pod":
		if reason == "FailedScheduling" || reason == "Nominated" {
			return aboutPod + about.Namespace + "/" + about.Name
		}
	case PoolKind:
		if reason == "NoCompatibleInstanceTypes" {
			return aboutLaunches
		}
	case "Node", "NodeClaim":
		switch reason {
		case "DisruptionBlocked", "Unconsolidatable", "FailedDraining":
			return about.Name
		case "InsufficientCapacityError", "NodeClassNotReady":
			return aboutLaunches
		case Disrupting, "SpotInterrupted", "InstanceStopping", "InstanceTerminating", "InstanceUnhealthy", "TerminatingOnInterruption":
			return aboutDeparture + about.Name
		}
	}
	return ""
}

// LatestEventOn returns Karpenter's last word on a Pending pod, or nil.
func (s *Snapshot) LatestEventOn(pod *Pod) (latest *Event) {
	for _, event := range s.events[aboutPod+pod.Key()] {
		// An older one is about an earlier pod of the same name.
		if !event.Time.Before(pod.Created()) && (latest == nil || !event.Time.Before(latest.Time)) {
			latest = event
		}
	}
	return latest
}

// DepartureEvents lists the events that say why a node is going: Disrupting, or the provider's notice of an interruption.
func (s *Snapshot) DepartureEvents(node *Node) []*Event {
	events := s.events[aboutDeparture+node.Name]
	if node.Claim != nil && node.Claim.Name != node.Name {
		return slices.Concat(events, s.events[aboutDeparture+node.Claim.Name])
	}
	return events
}

// LaunchFailures lists the launches that Karpenter is retrying or has given up, newest first.
func (s *Snapshot) LaunchFailures() []*Event {
	failures := slices.Clone(s.events[aboutLaunches])
	for _, claim := range s.unlaunched {
		failures = append(failures, claim.Course.LaunchFailure)
	}
	slices.SortFunc(failures, func(a, b *Event) int { return cmp.Or(b.Time.Compare(a.Time), strings.Compare(a.Message, b.Message)) })
	return failures
}
