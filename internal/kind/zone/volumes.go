package zone

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

func (a *assessment) checkVolumes() {
	a.checkDeleted()
	a.checkSuccessors()
	a.checkParted()
	for _, s := range a.where(func(s *step) bool { return s.Outlook != "" }) {
		for _, c := range s.next.claims {
			if class := a.classOf(c); class != nil && class.Immediate && !slices.Contains(a.findings.Codes(), "immediate-binding") {
				a.findings.Add(plan.Warning, "immediate-binding", "The storage class %s binds Immediately: it puts a volume in a zone before "+
					"its pod has a node, which can strand the pod. Use a class with volumeBindingMode WaitForFirstConsumer.", class.Name)
			}
		}
	}
}

// checkDeleted blocks the loss of a volume. A pod whose name is no longer called for takes its claims with it.
func (a *assessment) checkDeleted() {
	var kept, lost []string
	var unbound int
	for _, s := range a.where(func(s *step) bool { return s.Action == plan.Delete }) {
		for i, volume := range s.Volumes {
			if !slices.ContainsFunc(s.old.claims, func(c claim) bool { return c.own && c.name == volume.Claim }) {
				continue
			}
			detail := fmt.Sprintf("%s of the pod %s%s", volume.Claim, s.Name, whereabouts(volume))
			s.Volumes[i].Deleted = a.deletesClaimsOf(s)
			if !s.Volumes[i].Deleted {
				kept = append(kept, detail)
				continue
			}
			lost, a.impact.VolumesDeleted = append(lost, detail), append(a.impact.VolumesDeleted, a.key(volume.Claim))
			if volume.Unbound {
				unbound++
			}
		}
	}
	volumes, empty := words.Count(len(kept), "volume"), a.where(func(s *step) bool { return s.Action == plan.Create && len(s.Volumes) == 0 })
	switch name := Ref(a.will.Subject).Name; {
	case len(lost) > 0:
		f := a.findings.Add(plan.Error, "volumes-deleted", "This change deletes %s. To go ahead, confirm with the name %s.", losses(len(lost)-unbound, unbound), name)
		f.Details, f.Phrase = lost, name
		f.Steps, f.Sequence = a.safeWay(empty)
	case len(kept) == 0:
	case len(empty) > 0:
		f := a.findings.Add(plan.Warning, "volumes-left", "%s will be kept but no longer used, and the new pods start empty.", volumes)
		f.Details = kept
		f.Steps, f.Sequence = a.safeWay(empty)
	default:
		a.findings.Add(plan.Info, "volumes-left", "%s will be kept but no longer used.", volumes).Details = kept
	}
}

// deletesClaimsOf is for a replica that goes. A shard that goes whole is deleted, not scaled.
func (a *assessment) deletesClaimsOf(s *step) bool {
	if s.Shard != "" && !a.will.hasComponent(s.Shard) {
		return a.will.part.PersistentVolumeClaimRetentionPolicy.WhenDeleted != retain
	}
	return a.will.deletesClaims && (s.Exists || !a.heldBack(s))
}

// heldBack reports whether a database's missing pod is not made, because one before it is Pending. Only with a pod do its claims go.
func (a *assessment) heldBack(missing *step) bool {
	c := missing.old.component
	return c != nil && !c.parallel() && slices.ContainsFunc(a.steps, func(s *step) bool {
		return s.Shard == missing.Shard && s.Exists && s.Node == "" && a.was.pods[s.Name].Unschedulable != "" && byOrdinal(s, missing) < 0
	})
}

// losses is "2 volumes with their data and 1 unbound claim".
func losses(bound, unbound int) string {
	var parts []string
	if bound > 0 {
		parts = append(parts, words.Count(bound, "volume")+" with "+words.Pick(bound, "its", "their")+" data")
	}
	if unbound > 0 {
		parts = append(parts, words.Count(unbound, "unbound claim"))
	}
	return words.And(parts)
}

func whereabouts(volume plan.Volume) string {
	switch {
	case volume.Unbound:
		return ", which has never been bound and has no data"
	case len(volume.Zones) == 0:
		return ""
	default:
		return ", in " + words.Or(volume.Zones)
	}
}

// checkSuccessors warns if a replica that has run goes, while one that is to stay may not have its data.
func (a *assessment) checkSuccessors() {
	losing := sets.New(lists.Pick(a.doing(plan.Delete), func(s *step) (string, bool) { return s.Shard, s.Node != "" && len(s.Volumes) > 0 })...)
	unready := lists.Pick(a.steps, func(s *step) (string, bool) {
		return s.Name, losing.Has(s.Shard) && s.old != nil && s.next != nil && (!s.Exists || !a.will.pods[s.Name].Ready)
	})
	if len(unready) > 0 {
		a.findings.Add(plan.Warning, "replicas-not-ready", "%s %s not Ready, and so may not have the data of the removed replicas. "+
			"Wait until Ready, or fix that first.",
			words.And(unready), words.Pick(len(unready), "is", "are"))
	}
}

// checkParted blocks a pod from being sent where its volume cannot follow.
func (a *assessment) checkParted() {
	var details, templates, retained []string
	for _, s := range a.where(func(s *step) bool { return s.next != nil }) {
		for _, volume := range s.Volumes {
			if s.next.reaches(volume) || s.old != nil && !s.old.reaches(volume) {
				continue
			}
			templates = append(templates, s.Template)
			if s.old == nil {
				retained = append(retained, volume.Claim)
			}
			allowed := slices.DeleteFunc(Enabled(a.cluster), func(zone string) bool { return !s.next.selects(zone) })
			details = append(details, fmt.Sprintf("The pod %s may run only in %s, and its volume %s is in %s.",
				s.Name, cmp.Or(words.Or(allowed), "zones that are not enabled"), volume.Claim, words.Or(volume.Zones)))
		}
	}
	if len(details) == 0 {
		return
	}
	f := a.findings.Add(plan.Error, "volume-in-other-zone", "This change separates %s from a volume, which cannot leave its zone. %s",
		words.Count(len(details), "pod"), details[0])
	f.Details, f.Steps = details[1:], []string{
		"Keep each replica in its volume's zone. Add a template with a new name in the new zone, and raise replicas by as many.",
		"Wait until the new replica is Ready and has caught up, and switch over if the old one is the primary.",
		"Remove the old replica and lower replicas again, confirming the loss of its volume by name.",
	}
	switch {
	case a.will.Workload == "" && len(retained) == len(details):
		f.Steps = []string{fmt.Sprintf("%s %s left from an earlier replica of that name. Give the template another name, or the zone that it had; "+
			"or delete what is left, if its data is not needed.", words.And(retained), words.Pick(len(retained), "is", "are"))}
	case a.will.Workload == "":
		f.Sequence = a.moveSequence(lists.Distinct(templates))
	default:
		f.Steps = []string{
			"Keep the volume's zone among the chosen zones for now.",
			"Move the data: restore a snapshot into a claim of the same name in the new zone, or delete the claim and let the replica resync.",
			"Once no volume is left in the zone, make this change.",
		}
	}
}

func (m member) selects(zone string) bool {
	return selects(m.shape.NodeSelector, m.shape.Affinity, zone)
}

func (m member) reaches(volume plan.Volume) bool {
	return len(volume.Zones) == 0 || slices.ContainsFunc(volume.Zones, m.selects)
}
